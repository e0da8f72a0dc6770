#pragma once

#include "measure/cost.hpp"
#include "rules/ruling.hpp"

// The rules that differ under `plan: any`, where measured cost decides and a plan's shape only explains it.
namespace scanbound {

/// What holds for the statement on any range. It fills in the report's growth.
Ruling judge_statement(const Selector& selector, const BestPlan& best, SelectorReport& report);

/// D1: the rows that it returned.
Ruling judge_rows_returned(const Range& range);

/// D3 is not claimed. A plan that grows more than the statement need is a note, as long as it is within budget.
Ruling judge_growth(const Range& range, const BestPlan& best, const std::optional<Cost>& cost);

/// A call that was over budget.
struct CostlyCall {
  const sql::Values& params;
  const sql::Plan& plan;  ///< With actual counts if it `finished`.
  PlanMode mode = PlanMode::custom;
  std::int64_t buffers = 0;
  bool finished = true;
  bool skips_entries = false;  ///< It was seen to pass over live entries inside an index.
};

/// What its plan alone says of why. The cause is `over_budget` where the live rows that it read do not explain it.
Finding explain_cost(const Selector& selector, const BestPlan& best, const CostlyCall& call);

/// D4.
Ruling judge_any_buffers(const Range& range, const BestPlan& best, const std::optional<Cost>& cost, Verdict p1,
                         Verdict p2);

}  // namespace scanbound
