#include <fmt/ranges.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "collect/server.hpp"
#include "contract/text_file.hpp"
#include "draft/any_draft.hpp"
#include "draft/exact_draft.hpp"
#include "draft/recorded.hpp"
#include "sql/quote.hpp"

namespace scanbound::cli {
namespace {

pg::Identity identity_of(const InitOptions& options, pg::Link& link) {
  return pg::Identity{options.role, collect::read_role(link, options.role).settings}.with(
      settings_of(options.settings));
}

// Places a complaint about SQL in its file.
class Source {
 public:
  Source(const InitOptions& options, pg::Link& link)
      : name_(options.file.empty() ? "the statement" : options.file),
        text_(options.sql ? *options.sql
              : options.query_id
                  ? draft::recorded_statement(link, *options.query_id, identity_of(options, link), options.trusted)
                  : read_text_file(options.file)) {}

  [[nodiscard]] std::vector<sql::ScriptEntry> entries(const InitOptions& options) const {
    auto entries = within({}, [&] { return sql::read_script(text_); });
    if (entries.empty()) throw FileError(name_, 0, "there is no SQL statement", "write the SELECT");
    if (entries.size() > 1 && (options.exact || !options.sample.empty()))
      throw FileError(name_, line_at(text_, entries[1].offset), "a second SQL statement starts here",
                      "--exact and --sample are for one statement");
    if (!options.sample.empty()) entries.front().sample.emplace(options.sample.begin(), options.sample.end());
    if (options.name && entries.size() == 1) entries.front().name = options.name;
    return entries;
  }

  template <class Work>
  std::invoke_result_t<Work> within(const sql::ScriptEntry& entry, const Work& work) const try {
    return work();
  } catch (const sql::SyntaxError& error) {
    throw FileError(name_, line_at(text_, std::min(text_.size(), entry.offset + error.offset)), error.what(),
                    error.hint);
  } catch (const pg::Error& error) {
    if (error.fault != pg::Fault::statement_failed && error.fault != pg::Fault::unusable) throw;
    throw FileError(name_, line_at(text_, entry.offset), error.what());
  }

 private:
  std::filesystem::path name_;
  std::string text_;
};

bool meets_exact(const draft::Planned& planned, const draft::AnyDraft& any) try {
  if (any.work.growth > Growth::filtered || any.selector.statement.writes) return false;
  const auto drafted = draft::draft_exact(planned);
  return !drafted.added_limit && drafted.planner_settings.empty() && !drafted.planner_prefers_another_index;
} catch (const std::exception&) {
  return false;  // Whatever it needs, `init --exact` says.
}

// Whoever sent the contract to a file should see the cure too.
int refuse_for_index(const std::string& why, const std::string& sql, const char* otherwise) {
  complain(fmt::format("no index can serve the statement: {}\nHINT: build this one, and run init again{}{}", why,
                       otherwise, ::isatty(STDOUT_FILENO) == 0 ? ": " + sql : ""));
  print_result(sql + '\n');
  return exit_code(Status::violated);
}

int init_exact(const collect::Application& app, const InitOptions& options, const sql::ScriptEntry& entry) try {
  collect::SchemaReader reader(app.server);
  const auto drafted = draft::draft_exact({app, reader, entry, {.rows = options.rows}});
  print_result(draft_text(drafted));
  if (drafted.filters)
    complain(
        fmt::format("the index does not serve all of the conditions, so a read can pass over any number of rows, and "
                    "no sweep can prove it\nHINT: {}",
                    drafted.better_index.empty() ? "put them in an index, as keys or in its WHERE"
                                                 : "build this one, and run init again: " + drafted.better_index));
  if (drafted.planner_prefers_another_index)
    complain(
        fmt::format("for some ranges the planner passes {} over, so `scanbound check` or `sweep` will find this "
                    "contract violated\nHINT: {}",
                    drafted.contract.selectors.front().index, row_of(Cause::wrong_index).hint));
  return 0;
} catch (const draft::NoIndex& missing) {
  return refuse_for_index(missing.what(), missing.sql, "");
}

int init_any(const collect::Application& app, const InitOptions& options, const Source& source) {
  constexpr std::size_t most_statements = 500;
  collect::SchemaReader reader(app.server);
  const auto entries = source.entries(options);
  if (entries.size() > most_statements)
    throw std::invalid_argument("a contract has at most 500 selectors\nHINT: use scanbound audit --write");
  std::vector<draft::AnyDraft> drafts;
  draft::TakenNames names;
  std::set<std::string> missing;
  for (const auto& entry : entries) {
    auto& drafted = drafts.emplace_back(source.within(entry, [&] {
      const draft::Planned planned(app, reader, entry,
                                   {.rows = options.rows, .may_vary_settings = entries.size() == 1});
      auto any = draft::draft_any(planned);
      any.meets_exact = meets_exact(planned, any);
      return any;
    }));
    drafted.selector.name = draft::unique_name(&drafted, drafted.selector.name, names);
    drafted.selector.prepared = options.prepared != "no";

    const auto why = drafted.work.reason(drafted.best.plan);
    if (drafted.advice && drafted.work.growth >= Growth::owner && !options.as_is) {
      if (missing.insert(drafted.advice->sql).second)
        refuse_for_index("at best, " + why, drafted.advice->sql, "; or add --as-is");
    } else if (drafted.advice) {
      complain(
          fmt::format("{}: {}\nHINT: this index would bound it: {}", drafted.selector.name, why, drafted.advice->sql));
    }
    for (const auto& doubt : drafted.doubts)
      complain(fmt::format("{}: as it is drafted, {}", drafted.selector.name, doubt));
    if (!drafted.assumptions.empty())
      complain(fmt::format(
          "{}: it is assumed that {}\nHINT: correct the draft, or give real values in a comment: -- sample: [...]",
          drafted.selector.name, fmt::join(drafted.assumed(), "; ")));
  }
  if (!missing.empty()) return exit_code(Status::violated);
  auto contract = app.contract;
  contract.settings = draft::settings_for(drafts.front(), contract.settings);
  contract.name = options.name.value_or(drafts.size() > 1 && !options.file.empty() ? options.file.stem().string()
                                                                                   : drafts.front().selector.name);
  print_result(draft::any_draft_text(contract, drafts));
  return 0;
}

}  // namespace

Settings settings_of(const std::vector<std::string>& words) {
  Settings settings;
  for (const auto& word : words) {
    const auto equals = word.find('=');
    if (equals == std::string::npos) throw std::invalid_argument("--set takes NAME=VALUE");
    const auto& setting = settings.emplace_back(setting_name(word.substr(0, equals)), word.substr(equals + 1));
    if (const auto why = why_reserved(setting.name))
      throw std::invalid_argument(fmt::format("a contract cannot set {}\nHINT: {}", setting.name, *why));
  }
  return settings;
}

int init(const InitOptions& options) {
  pg::Link link(options.dsn, {});
  if (!options.sql && !options.query_id && options.file.empty()) {
    print_result(draft::offer_recorded(link));
    return 0;
  }
  const Source source(options, link);
  const Contract contract{.role = options.role, .settings = settings_of(options.settings), .hiding = options.hiding};
  const auto server = collect::read_server(link);
  const auto role = collect::read_role(link, options.role);
  const collect::Application app{link, contract, role, server};
  if (!options.exact) return init_any(app, options, source);
  const auto entry = source.entries(options).front();
  return source.within(entry, [&] { return init_exact(app, options, entry); });
}

}  // namespace scanbound::cli
