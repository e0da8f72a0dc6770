#include "audit/gate.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>

#include "audit/statements.hpp"
#include "collect/catalog.hpp"
#include "collect/server.hpp"
#include "contract/load.hpp"
#include "contract/text_file.hpp"
#include "contract/yaml_value.hpp"
#include "draft/any_draft.hpp"
#include "measure/range.hpp"
#include "measure/scans.hpp"
#include "rules/row_limit.hpp"
#include "sql/fingerprint.hpp"
#include "sql/placeholders.hpp"
#include "sql/set_apart.hpp"
#include "sql/statement_kind.hpp"
#include "workload/trust.hpp"

namespace scanbound::audit {
namespace {

constexpr std::size_t most_parameters = 65'535;  // The server's own limit.

// Its reading part would still prepare after a column in its SET had gone.
void prepare_write(const collect::Application& app, const std::string& text) {
  if (app.server.standby) return;
  const auto parameters = sql::parameters_in(text);
  pg::Transaction transaction(app.link.connection(), pg::catalog_limit, app.identity_for_any_range());
  std::ignore = transaction.prepare(
      sql::set_apart(text), sql::Values(parameters.empty() ? 0 : std::min(*parameters.rbegin(), most_parameters)));
}

void hold_to(std::optional<Growth> allowed, const BestPlan& best, const Selector& selector, Passage& passage) {
  const auto work = work_of(best, selector);
  passage.growth = work.growth;
  // `growth: unknown` allows what cannot be told, and so an owner's rows, but no scan of a table.
  passage.passed =
      !is_worse(work.growth, allowed == Growth::unknown ? Growth::owner : allowed.value_or(Growth::unknown)) &&
      (work.growth != Growth::unknown || allowed.value_or(Growth::unknown) == Growth::unknown);
  if (!best.unindexed_keys.empty() && allowed != Growth::table) {
    const auto& [name, table, create_index] = best.unindexed_keys.front();
    passage.passed = false;
    passage.reason = fmt::format(
        "for each row that it changes, the server reads all of {}, since no index serves its foreign key {}", table,
        name);
    passage.index = create_index;
    return;
  }
  passage.reason =
      fmt::format("its growth is {}{}: {}", name_of(work.growth),
                  passage.passed || !allowed ? "" : fmt::format(", and may be at most {}", name_of(*allowed)),
                  work.reason(best.plan));
  const auto advice = passage.passed ? std::nullopt : advise_index(best, selector);
  if (!advice) return;
  passage.index = advice->sql;
  if (advice->growth > allowed.value_or(Growth::filtered))
    passage.reason +=
        fmt::format(". Even with the index it would be {0}, so it needs `growth: {0}` too", name_of(advice->growth));
}

// D1 and D3, on whichever index the best plan reads: one that was renamed, or built again alike, does as well.
void hold_to_exact(const collect::Application& app, collect::SchemaReader& reader, const Selector& selector,
                   Passage& passage) {
  const auto any = selector.under_any_plan();
  const auto best = collect::find_best_plan(app, reader, any);
  hold_to(Growth::filtered, best, any, passage);
  const auto* outline = main_index(best, any);
  collect::Catalog catalog(app.link, app.identity_for_any_range(), app.server);
  const auto lookup = outline != nullptr ? catalog.look_up(outline->sql_name) : IndexLookup{};
  const RangeEvidence evidence{.generic = {.plan = best.plan}};
  const Range range(selector, lookup.facts ? &*lookup.facts : nullptr, evidence);
  const auto rows = judge_row_limit(range);
  const auto fault = std::ranges::find_if(range.generic.faults, [&](const ShapeFault& each) {
    return each.cause != Cause::extra_node || !lookup.facts || !lookup.facts->partitioned ||
           !best.plan.nodes[each.node].is_index_scan();
  });
  passage.passed = false;
  if (fault != range.generic.faults.end()) {
    passage.reason = fmt::format("D3: at best, its {} {}", best.plan.nodes[fault->node].type, fault->note);
  } else if (!lookup.facts || !range_leads(*lookup.facts, selector.range)) {
    passage.reason = "D3: no B-tree index that it can use begins with the keys of its range";
  } else if (rows.verdict == Verdict::violated) {
    passage.reason = "D1: " + rows.findings.front().message;
  } else {
    passage.passed = true;
    passage.reason = "it is one ordered scan of " + lookup.facts->sql_name;
  }
  passage.index = passage.passed
                      ? std::nullopt
                      : advise_index(best, any).transform([](const IndexAdvice& advice) { return advice.sql; });
}

void hold_bare(const collect::Application& app, collect::SchemaReader& reader, const sql::ScriptEntry& entry,
               std::optional<Growth> allowed, Passage& passage) try {
  if (sql::kind_of(entry.text) == sql::StatementKind::inserts) {
    prepare_write(app, sql::number_placeholders(entry.text).text);
    passage = {passage.name, passage.file, passage.line, true, Growth::constant, "it reads no table"};
    return;
  }
  const auto draft = draft::draft_any(app, reader, entry, {.may_read_rows = false});
  if (draft.selector.statement.writes) prepare_write(app, draft.selector.statement.text);
  hold_to(allowed, draft.best, as_judged(draft.selector, draft.best), passage);
} catch (const pg::Error& error) {
  if (!reads_nothing(entry.text, error)) throw;
  passage = {passage.name, passage.file, passage.line, true, Growth::constant, "it reads no table"};
}

void attempt(Passage& passage, const std::function<void()>& work) try { work(); } catch (const pg::Error& error) {
  if (error.fault != pg::Fault::statement_failed && error.fault != pg::Fault::unusable) throw;
  passage = {passage.name, passage.file, passage.line, false, {}, "it does not prepare: " + in_one_line(error)};
} catch (const std::exception& error) {
  passage.reason = in_one_line(error);
}

void gate_contract(pg::Link& link, const ServerFacts& server, const std::filesystem::path& file,
                   std::vector<Passage>& passages) {
  const auto contract = load_contract(file);
  const auto top = YamlValue::load(file).entries(100);
  const auto places = std::ranges::find(top, "selectors", &YamlValue::key)->entries(contract.selectors.size());
  const auto role = collect::read_role(link, contract.role);
  const collect::Application app{link, contract, role, server};
  collect::SchemaReader reader(server);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto& selector = contract.selectors[i];
    auto& passage = passages.emplace_back(selector.name, file, places[i].line());
    attempt(passage, [&] {
      if (!selector.takes_any_plan()) return hold_to_exact(app, reader, selector, passage);
      if (selector.statement.writes) prepare_write(app, selector.statement.text);
      const auto best = collect::find_best_plan(app, reader, selector);
      hold_to(selector.growth, best, as_judged(selector, best), passage);
    });
  }
}

// A test suite also asks the catalog, makes tables of its own, and uses other databases. Those statements are left out.
void gate_log(const collect::Application& app, collect::SchemaReader& reader, const workload::Log& log,
              workload::Trust trust, std::vector<Passage>& passages) {
  std::set<std::string> seen;
  for (const auto& logged : log.statements) {
    const auto& call = logged.slowest.front();
    const auto text = sql::query_inside(call.text);
    const auto table = sql::first_table_in(text);
    const bool is_ours = logged.database.empty() || logged.database == app.server.database ||
                         sql::quote_name(logged.database) == app.server.database;
    if (!is_ours || table.empty() || table.starts_with("pg_") || logged.exact.contains("information_schema .") ||
        !seen.insert(logged.loose).second)
      continue;
    auto& passage = passages.emplace_back(fmt::format("{:.200}", sql::with_marks(text)), "log", passages.size() + 1);
    attempt(passage, [&] {
      if (const auto obstacle = trust.reach_of(app.link, app.identity_for_any_range(), text).obstacle;
          !obstacle.empty()) {
        passage = {passage.name, passage.file, passage.line, true, Growth::unknown, "it was not planned: " + obstacle};
        return;
      }
      hold_bare(app, reader, {.text = text, .sample = call.values.empty() ? std::nullopt : std::optional(call.values)},
                std::nullopt, passage);
    });
  }
}

std::optional<Growth> growth_allowed(const FileStatement& statement) {
  const auto& written = statement.entry.growth;
  if (!written) return std::nullopt;
  std::vector<std::string> words;
  boost::split(words, boost::to_lower_copy(written->substr(0, written->find('(')), std::locale::classic()),
               boost::is_any_of(" \t,;.:|"));
  std::optional<Growth> most;
  for (const auto growth : values_of<Growth>()) {
    if (std::ranges::contains(words, name_of(growth))) most = growth;
  }
  if (!most)
    throw FileError(statement.file, statement.line, "its `-- growth:` names no growth",
                    "write constant, filtered, owner, table or unknown");
  return most;
}

}  // namespace

std::vector<Passage> run_gate(const std::vector<std::filesystem::path>& files, const workload::Log& log,
                              const pg::Dsn& dsn, const std::optional<std::string>& role, const Settings& settings,
                              const std::vector<std::string>& trusted) {
  pg::Link link(dsn, {});
  const auto server = collect::read_server(link);
  const Contract bare{.role = role, .settings = settings};
  const auto bare_role = collect::read_role(link, role);
  const collect::Application app{link, bare, bare_role, server};
  collect::SchemaReader reader(server);
  std::vector<Passage> passages;
  draft::TakenNames names;
  for (const auto& file : files) {
    if (!boost::iequals(file.extension().string(), ".sql", std::locale::classic())) {
      gate_contract(link, server, file, passages);
      continue;
    }
    for (auto& statement : read_statements(file)) {
      statement.entry.text = sql::query_inside(statement.entry.text);
      const auto kind = sql::kind_of(statement.entry.text);
      if (kind != sql::StatementKind::reads && kind != sql::StatementKind::inserts) continue;
      const auto allowed = growth_allowed(statement);
      auto& passage = passages.emplace_back(draft::unique_name(nullptr, statement.entry.name.value_or(""), names), file,
                                            statement.line);
      attempt(passage, [&] { hold_bare(app, reader, statement.entry, allowed, passage); });
    }
  }
  gate_log(app, reader, log, workload::Trust(trusted), passages);
  return passages;
}

}  // namespace scanbound::audit
