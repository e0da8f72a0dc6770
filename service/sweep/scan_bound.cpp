#include "sweep/scan_bound.hpp"

#include <fmt/format.h>
#include "measure/planning_by_value.hpp"
#include "measure/scan_growth.hpp"
#include "sweep/size_bound.hpp"

namespace scanbound::sweep {

ScanBound::ScanBound(const BestPlan& best, const Selector& selector, std::size_t scan, const HeapValues& owners)
    : schema_(best.schema), table_(*best.schema.table_of(best.plan.nodes[scan])) {
  std::int64_t pages = 0;
  for (const auto& [name, part] : table_.parts) {
    if (part.has_toasted_values) return;
    pages += part.pages;
  }
  if (pages + census_overhead > selector.limits.buffer_budget()) return;

  const bool one_plan = only_scans(best.plan) && no_index_can_serve(best, selector, scan);
  const auto terms = sql::terms_of(best.plan.nodes[scan]);
  const bool only_equalities = std::ranges::all_of(selector.params, [&](const Parameter& parameter) {
    return std::ranges::any_of(terms, [&](const sql::Term& term) {
      return term.test == sql::Test::equal && term.parameter && term.key == parameter.from;
    });
  });
  if (!one_plan && only_equalities && selector.params.size() == 1 && table_.parts.size() == 1)
    column_ = sql::column_of(*selector.params.front().from);
  applies_ = one_plan || column_;

  if (const auto returned = work_of(best, selector).rows; returned && returned <= selector.limits.rows) return;
  most_rows_ = selector.limits.rows;
  // Under an OR or a bound, a call also returns rows that were counted for other values.
  std::int64_t all_rows = 0;
  for (const auto& [key, rows] : owners.values) all_rows += rows;
  if (!only_equalities && all_rows > most_rows_) applies_ = false;
}

bool ScanBound::only_scans(const sql::Plan& plan) const {
  return reads_one_table_once(plan, schema_, table_) && std::ranges::all_of(plan.nodes, [](const sql::PlanNode& node) {
           return node.relation.empty() || node.type == "Seq Scan";
         });
}

void ScanBound::allow_for(const Trial& trial) {
  applies_ &= trial.finished() && only_scans(trial.plan);
  cost_ = trial.buffers;
}

Bound ScanBound::as_bound() const {
  Bound bound{BoundKind::whole_scan};
  for (const auto& [name, part] : table_.parts) bound.buffers += part.pages;
  bound.premises = {fmt::format("their plan scans {} once, and it has no value in TOAST", table_.sql_name),
                    column_ ? "the owners whom the planner's statistics name were probed"
                            : "no index can give any owner another plan"};
  return bound;
}

std::optional<std::int64_t> ScanBound::cost_of(std::int64_t rows) const {
  return applies_ && rows <= most_rows_.value_or(rows) ? cost_ : std::nullopt;
}

}  // namespace scanbound::sweep
