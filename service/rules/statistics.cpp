#include "rules/statistics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rules/wording.hpp"
#include "sql/terms.hpp"

namespace scanbound {

Ruling judge_statistics(const Range& range) {
  const auto& estimate = range.evidence.estimate;
  if (!estimate || range.index == nullptr || range.index->keys.empty()) return {};
  const auto far_above = [](std::int64_t one, std::int64_t other) { return one >= Estimate::far_above(other); };
  // Taking an owner for larger than it is makes the planner walk past other owners' rows. It never makes it sort.
  const bool sorts = range.evidence.custom.plan &&
                     std::ranges::contains(range.evidence.custom.plan->nodes, "Bitmap Heap Scan", &sql::PlanNode::type);
  const bool too_many = estimate->counted_all && far_above(estimate->expected, estimate->counted) && !sorts;
  if (!too_many && !far_above(estimate->counted, estimate->expected)) return {};

  std::int64_t changed = 0;
  bool unknown = false;
  for (const auto& part : range.index->parts) {
    changed += part.changed_since_analyze;
    unknown |= !part.counted || (!part.ever_analyzed && part.table_pages > 0);
  }
  const bool outdated = unknown || 2 * changed >= std::abs(estimate->counted - estimate->expected);
  const auto& table = range.index->table_sql_name;
  auto found = finding(Cause::stale_statistics,
                       fmt::format("it expects {}, and there are {}{}. {}", count_text(estimate->expected),
                                   estimate->counted_all ? "" : "at least ", count_text(estimate->counted),
                                   unknown ? "The server does not know when the table was analyzed"
                                           : count_text(changed) + " rows have changed since the last ANALYZE"),
                       estimate->condition);
  if (outdated)
    return {.findings = {found},
            .steps = {{.action = Action::analyze,
                       .object = table,
                       .sql = fmt::format("ANALYZE {};", table),
                       .reason = "shows the planner how large this owner is now"}}};
  const auto column = sql::column_of(range.index->keys.front().text).value_or("");
  if (column.empty()) return {};
  found.hint = "the statistics are recent, so their n_distinct is off, or their sample too small: take a larger one";
  return {.findings = {found},
          .steps = {{.action = Action::tune,
                     .object = "statistics of " + table,
                     .sql = fmt::format("ALTER TABLE {0} ALTER {1} RESET (n_distinct, n_distinct_inherited), ALTER {1} "
                                        "SET STATISTICS 1000;\nANALYZE {0};",
                                        table, sql::quote_name(column)),
                     .reason = found.hint}}};
}

}  // namespace scanbound
