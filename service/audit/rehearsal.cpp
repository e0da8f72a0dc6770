#include "audit/rehearsal.hpp"
#include <fmt/format.h>
#include <fmt/ranges.h>
#include "advice/scratch_copy.hpp"
#include "audit/discretion.hpp"
#include "audit/statements.hpp"
#include "contract/text_file.hpp"
#include "rules/wording.hpp"
#include "sql/insert_shape.hpp"
#include "sql/keys.hpp"
#include "sql/migration.hpp"
#include "sql/statement_kind.hpp"

namespace scanbound::audit {

namespace {

/// A change of fewer buffers than these is none.
constexpr std::int64_t least_change = 20;

// The server's error, or nothing.
std::string failure_of(const std::function<void()>& work) try {
  work();
  return {};
} catch (const pg::Error& error) {
  if (error.sqlstate.empty()) throw;
  return error.sqlstate.starts_with("22") ? sql::without_quoted_value(in_one_line(error)) : in_one_line(error);
}

// Planning a write could run another role's code, so the catalog is asked what would refuse an INSERT.
std::string failure_of_write(const std::string& statement, const Settings& settings, advice::ScratchCopy& copy) {
  if (auto failure = failure_of([&] { copy.prepare(statement, settings); }); !failure.empty()) return failure;
  const auto insert = sql::insert_shape_of(statement);
  if (!insert) return {};
  const auto keys = fmt::format("{}", fmt::join(insert->conflict_keys, "\n"));
  bool has_key = keys.empty();
  for (const auto& demand : copy.demands_of(insert->table, settings).all()) {
    has_key |= demand.text("columns") == keys;
    if (demand.text("kind") == "column" && !insert->columns.empty() && !insert->columns.contains(demand.text("name")))
      return fmt::format("it gives no value for {}, which is NOT NULL and has no default", demand.text("name"));
  }
  return has_key ? "" : "no unique index matches its ON CONFLICT";
}

/// One statement's calls on the copy.
struct Measured {
  std::string failure_to_prepare;
  std::vector<std::optional<std::int64_t>> buffers;  ///< No value for a call that fails.
  std::string failure;
};

Measured measure(const Entry& entry, advice::ScratchCopy& copy) {
  Measured measured;
  // A write's reading part does not name the columns that it sets.
  if (const auto& statement = entry.draft->selector.statement; statement.writes)
    measured.failure_to_prepare = failure_of_write(statement.text, entry.samples.front().settings, copy);
  for (const auto& call : entry.samples) {
    auto& buffers = measured.buffers.emplace_back();
    const auto failure = failure_of([&] {
      buffers = copy.buffers_of(call);
      // The first call also reads the catalog, and marks the rows that the migration has left dead.
      if (buffers && measured.buffers.size() == 1) buffers = copy.buffers_of(call);
      if (!buffers) buffers = advice::too_slow;
    });
    if (!failure.empty()) measured.failure = failure;
    if (buffers == advice::too_slow) break;
  }
  return measured;
}

std::optional<Rehearsed> compare(const Entry& entry, const Measured& before, const Measured& after,
                                 const Hiding& hiding) {
  Rehearsed result{.name = entry.name, .query_id = entry.query_id, .sql = entry.sql, .budget = entry.budget()};
  std::optional<std::size_t> shown;
  const auto change_of = [&](std::size_t i) {
    const auto was = *before.buffers[i];
    const auto now = after.buffers[i];
    if (!now) return Change::broken;
    if (*now > 2 * was + least_change || (was <= result.budget && *now > std::max(result.budget, was + was / 4)))
      return Change::worse;
    return was > 2 * *now + least_change ? Change::better : Change::same;
  };
  const auto rank = [&](std::size_t i) {
    return std::pair(change_of(i), std::max(before.buffers[i], after.buffers[i]));
  };
  for (std::size_t i = 0; i < std::min(before.buffers.size(), after.buffers.size()); ++i) {
    if (before.buffers[i] && (!shown || rank(i) > rank(*shown))) shown = i;
  }
  if (!shown) return std::nullopt;
  result.change = change_of(*shown);
  if (result.change == Change::broken) result.reason = after.failure;
  if (before.failure_to_prepare.empty() && !after.failure_to_prepare.empty())
    std::tie(result.change, result.reason) = std::pair(Change::broken, after.failure_to_prepare);
  const auto params = shown_params(entry, hiding, after.buffers[*shown] > result.budget, entry.samples[*shown].params);
  const auto call = [&](std::int64_t buffers) { return Call{params, buffers, buffers == advice::too_slow}; };
  result.before = before.buffers[*shown].transform(call);
  if (result.change != Change::broken) result.after = after.buffers[*shown].transform(call);
  result.owner = params.empty() ? "" : range_text(key_names(entry.draft->selector), params);
  return result;
}

void migrate(const std::filesystem::path& file, const std::string& text, const std::vector<sql::MigrationStep>& steps,
             advice::ScratchCopy& copy) {
  copy.shield_sequences();
  for (const auto& step : steps) {
    if (const auto failure = failure_of([&] { copy.change(step.text); }); !failure.empty())
      throw FileError(file, line_at(text, step.offset),
                      "the migration failed on the copy, which is unchanged: " + failure);
  }
  copy.start_afresh();
}

std::vector<sql::MigrationStep> steps_in(const std::filesystem::path& file, const std::string& text) try {
  auto steps = sql::read_migration(text);
  if (steps.empty()) throw FileError(file, 0, "there is no SQL statement");
  return steps;
} catch (const sql::SyntaxError& error) {
  throw FileError(file, line_at(text, error.offset), error.what(), error.hint);
}

}  // namespace

Status Rehearsal::status() const {
  if (std::ranges::any_of(statements, &Rehearsed::fails)) return Status::violated;
  return statements.empty() || was_cut_short ? Status::unknown : Status::ok;
}

Rehearsal rehearse(const std::filesystem::path& migration, Options options) {
  const auto text = read_text_file(migration, sql::max_script_bytes);
  const auto steps = steps_in(migration, text);
  options.depth = Depth::first_turns;
  options.seeks_cures = false;
  options.watch = {};
  options.time_limit = std::min<Duration>(options.time_limit / 2, std::chrono::minutes(10));
  const auto audit = run_audit(options);
  pg::Link audited(options.dsn, options.stop);
  advice::ScratchCopy copy(audited, *options.scratch_dsn, audit.role, options.stop);
  const auto measure_all = [&](const char* stage) {
    std::vector<Measured> all;
    for (const auto& entry : audit.entries) {
      if (options.on_progress) options.on_progress(stage, all.size(), audit.entries.size());
      all.push_back(entry.samples.empty() ? Measured() : measure(entry, copy));
    }
    for (const auto& insert : audit.counted_inserts)
      all.push_back({failure_of_write(insert.sql, insert.settings, copy)});
    return all;
  };
  const auto before = measure_all("before");
  migrate(migration, text, steps, copy);
  const auto after = measure_all("after");

  Rehearsal rehearsal{.migration = migration,
                      .was_cut_short = !std::ranges::all_of(audit.entries, &Entry::reached),
                      .warnings = audit.warnings};
  for (std::size_t i = 0; i < audit.entries.size(); ++i) {
    auto result = compare(audit.entries[i], before[i], after[i], options.hiding);
    result ? rehearsal.statements.push_back(std::move(*result)) : void(++rehearsal.not_measured);
  }
  for (std::size_t i = audit.entries.size(); const auto& insert : audit.counted_inserts) {
    if (const auto& failure = after[i].failure_to_prepare; before[i++].failure_to_prepare.empty())
      rehearsal.statements.push_back({.name = "insert into " + sql::first_table_in(insert.sql),
                                      .query_id = insert.query_id,
                                      .sql = sql::without_strings(insert.sql),
                                      .change = failure.empty() ? Change::same : Change::broken,
                                      .reason = failure});
  }
  std::ranges::stable_sort(rehearsal.statements, std::greater{},
                           [](const Rehearsed& each) { return std::pair(each.change, each.fails()); });
  return rehearsal;
}

}  // namespace scanbound::audit
