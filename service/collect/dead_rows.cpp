#include "collect/dead_rows.hpp"

#include <fmt/format.h>
#include <ranges>

#include "collect/execution.hpp"
#include "embedded/queries.hpp"
#include "measure/scan_growth.hpp"
#include "measure/scans.hpp"
#include "rules/buffers.hpp"

namespace scanbound::collect {
namespace {

constexpr std::int64_t most_rows_walked = 20'000;

Settings index_scans_only() {
  return {{"enable_seqscan", "off"},
          {"enable_bitmapscan", "off"},
          {"enable_indexscan", "on"},
          {"jit", "off"},
          {"max_parallel_workers_per_gather", "0"},
          {"plan_cache_mode", "force_custom_plan"}};
}

/// What one run met in one table's indexes.
struct Met {
  std::int64_t entries = 0;
  std::int64_t fetched = 0;
  bool through_duplicates = false;  // One of those indexes is not unique.
  std::optional<double> seconds_since_vacuum;
};

struct CountedRun {
  bool finished = true;
  std::map<Oid, Met> tables;
};

CountedRun run_counted(pg::Transaction& transaction, const std::vector<Oid>& tables,
                       const std::function<void()>& work) {
  const auto read = [&] { return transaction.query(embedded::queries::index_entries, {pg::oid_array(tables)}).all(); };
  std::map<Oid, std::pair<std::int64_t, std::int64_t>> before;
  for (const auto& row : read()) before[row.integer("index_oid")] = {row.integer("entries"), row.integer("fetched")};
  CountedRun run;
  transaction.script("SAVEPOINT probe");
  try {
    work();
  } catch (const pg::Error& error) {
    if (!error.cancelled()) throw;
    transaction.script("ROLLBACK TO probe");
    run.finished = false;
  }
  for (const auto& row : read()) {
    const auto [entries, fetched] = before[row.integer("index_oid")];
    auto& met = run.tables[row.integer("table_oid")];
    met.entries += row.integer("entries") - entries;
    met.fetched += row.integer("fetched") - fetched;
    met.through_duplicates |= row.integer("entries") > entries && !row.flag("is_unique");
    met.seconds_since_vacuum = row.maybe_number("seconds_since_vacuum");
  }
  return run;
}

// The bitmap has every entry, and the scan above it only the live rows.
std::int64_t dead_in_bitmap(const sql::Plan& plan, std::size_t scan) {
  const auto& node = plan.nodes[scan];
  const auto* reader = node.type == "Bitmap Heap Scan" ? index_node_of(plan, scan) : nullptr;
  return reader != nullptr ? std::max<std::int64_t>(0, reader->rows - node.rows - node.rows_filtered) : 0;
}

// Whether the table is mostly dead, or would be within budget without its dead rows.
bool is_bloated(const TablePart& part, std::int64_t budget) {
  constexpr std::int64_t least_dead = 100;
  const auto dead = static_cast<double>(part.dead_rows);
  const auto live = static_cast<double>(part.live_rows);
  return part.dead_rows >= least_dead &&
         (dead > live || (part.pages > budget &&
                          static_cast<double>(part.pages) * live / (live + dead) <= static_cast<double>(budget)));
}

void count_survivors(const Application& app, const Range& range, std::map<Oid, DeadRows>& suspects) try {
  const auto& selector = range.selector;
  pg::Transaction transaction(app.link.connection(), selector.limits.time,
                              app.identity(selector.resolve(app.contract.settings, range.evidence.params))
                                  .with(index_scans_only())
                                  .with({{"enable_indexonlyscan", "off"}}));
  const auto statement = prepare(transaction, selector, range.evidence.params);
  const auto tables = suspects | std::views::keys | std::ranges::to<std::vector>();
  const auto run = [&] { return run_counted(transaction, tables, [&] { std::ignore = statement.analyze(); }); };
  auto first = run();
  // After a scan that was cancelled, the next would go further, and meet entries that nobody has tried to mark.
  auto second = first.finished ? run() : CountedRun{.finished = false};
  for (auto& [oid, rows] : suspects) {
    const auto& met = first.tables[oid];
    rows.met = met.entries - met.fetched;
    rows.may_share_entries = met.through_duplicates;
    rows.seconds_since_vacuum = met.seconds_since_vacuum;
    if (second.finished) rows.surviving = second.tables[oid].entries - second.tables[oid].fetched;
    // A bitmap under a LIMIT has entries that the scan never reached, so its count alone may be too high.
    rows.dead = rows.dead > 0 ? std::min(rows.dead, *rows.met) : *rows.met;
  }
} catch (const pg::Error& error) {
  if (error.sqlstate.empty()) throw;
}

}  // namespace

DeadRows DeadRowSurvey::survey_table(const TableOutline& table, const TablePart& part, Duration limit) {
  const auto [known, fresh] = tables_.try_emplace(
      part.oid, DeadRows{part.sql_name, table.sql_name, part.dead_rows, part.live_rows, true, part.pages});
  auto& rows = known->second;
  // A policy would hide live rows, which would then pass for dead ones.
  if (!fresh || table.row_security) return rows;
  try {
    pg::Transaction transaction(
        app_.link.connection(), limit,
        app_.identity_for_any_range().with(index_scans_only()).with({{"enable_indexonlyscan", "on"}}));
    const auto walk = [&]() -> std::optional<std::int64_t> {
      std::int64_t live = 0;
      auto run = run_counted(transaction, {part.oid}, [&] {
        live = transaction
                   .query(fmt::format(
                       "SELECT pg_catalog.count(*) AS live FROM (SELECT FROM ONLY {} LIMIT {}) AS scanbound_row",
                       part.sql_name, most_rows_walked))
                   .front()
                   .integer("live");
      });
      const auto& met = run.tables[part.oid];
      std::tie(rows.may_share_entries, rows.seconds_since_vacuum) =
          std::tie(met.through_duplicates, met.seconds_since_vacuum);
      return run.finished && met.entries >= live ? std::optional(met.entries - live) : std::nullopt;
    };
    if (!table.indexes.empty()) rows.met = walk();
    if (rows.met) rows.surviving = walk();
  } catch (const pg::Error& error) {
    if (error.sqlstate.empty()) throw;
  }
  return rows;
}

std::vector<DeadRows> DeadRowSurvey::of(const Range& range) {
  const auto& run = range.evidence.custom;
  const auto& limits = range.selector.limits;
  const bool finished = run.ending == Ending::finished;
  if (!app_.server.track_counts || !run.plan || range.evidence.failure ||
      !(finished ? is_costly(limits, run.plan->nodes.front().buffers) : run.ending == Ending::cancelled))
    return {};

  std::vector<DeadRows> found;
  std::map<Oid, DeadRows> suspects;
  std::map<Oid, DeadRows> read_whole;
  const auto& plan = *run.plan;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const auto& node = plan.nodes[i];
    const auto* table = best_.schema.table_of(node);
    // The counters of the main index have told of its own scans.
    if (table == nullptr || (!run.walks.empty() && std::ranges::contains(range.custom.scans, i))) continue;
    if (finished && 10 * node.buffers < plan.nodes.front().buffers && table->parts.size() == 1) continue;
    const auto& part = table->parts.at(node.schema + "." + node.relation);
    const auto live = node.rows + node.rows_filtered;
    if (node.type == "Seq Scan") {
      if (!is_bloated(part, limits.buffer_budget()) || std::ranges::contains(found, part.sql_name, &DeadRows::table))
        continue;
      auto& rows = found.emplace_back(survey_table(*table, part, limits.time));
      if (finished) rows.buffers = node.buffers;
    } else if (finished ? may_cross_dead_rows(node) || dead_in_bitmap(plan, i) > live
                        : part.dead_rows > limits.buffer_budget()) {
      auto& rows = suspects.try_emplace(part.oid, DeadRows{part.sql_name, table->sql_name}).first->second;
      // With no condition, a bitmap has the whole table, and no plain index scan can stand in for it.
      if (const auto* reader = index_node_of(plan, i);
          reader != nullptr && reader != &node && reader->index_condition.empty())
        read_whole.emplace(part.oid, survey_table(*table, part, limits.time));
      rows.dead += dead_in_bitmap(plan, i);
      rows.live += live;
      rows.buffers += node.buffers;
    }
  }
  if (!suspects.empty()) count_survivors(app_, range, suspects);
  for (auto& [oid, rows] : suspects) {
    if (const auto whole = read_whole.find(oid); whole != read_whole.end() && rows.met == 0 && whole->second.met) {
      std::tie(rows.met, rows.surviving, rows.may_share_entries) =
          std::tie(whole->second.met, whole->second.surviving, whole->second.may_share_entries);
      rows.dead = *rows.met;
    }
    if (rows.met) found.push_back(std::move(rows));
  }
  return found;
}

std::optional<std::int64_t> most_buffers_of_dead_rows(pg::Link& link, std::span<const TableOutline> tables) {
  std::vector<Oid> parts;
  for (const auto& table : tables) {
    for (const auto& [name, part] : table.parts) parts.push_back(part.oid);
  }
  return pg::observe(link, embedded::queries::dead_rows_if_settled, {pg::oid_array(parts)})
      .front()
      .maybe_integer("buffers");
}

}  // namespace scanbound::collect
