#include "rules/buffers.hpp"

#include <fmt/format.h>

#include <numeric>

#include "rules/wording.hpp"

namespace scanbound {
namespace {

struct Reason {
  Cause cause;
  std::string detail;
};

std::int64_t visibility_map_buffers(const Range& range, const Cost& cost) {
  std::int64_t heap_fetches = 0;
  for (const auto scan : range.first_shape().scans) {
    const auto& node = range.first_run().plan->nodes[scan];
    heap_fetches += node.type == "Index Only Scan" ? node.heap_fetches : cost.total.entries;
  }
  return cost.total.heap_buffers - heap_fetches;
}

std::int64_t dead_rows_crossed(const Range& range, const std::optional<Cost>& cost) {
  std::int64_t elsewhere = 0;
  for (const auto& rows : range.evidence.dead_rows) elsewhere += rows.dead;
  return std::max(elsewhere, cost ? cost->unusable.value_or(0) : 0);
}

std::vector<Reason> reasons_for(const Range& range, const Cost& cost, std::int64_t buffers) {
  std::vector<Reason> reasons;
  const auto& total = cost.total;
  const auto leaves = std::accumulate(cost.inner_leaves.begin(), cost.inner_leaves.end(), std::int64_t{0});
  const auto partitions = std::ranges::count_if(range.first_run().walks, [](auto& walk) { return walk.descents > 0; });
  if (cost.filtered > 0) {
    reasons.push_back(
        {Cause::filtered_rows, fmt::format("the Filter discarded {} live rows", count_text(cost.filtered))});
  }
  if (total.toast_buffers > 0) {
    reasons.push_back(
        {Cause::toasted_values, fmt::format("{} went to values stored out of line", count_text(total.toast_buffers))});
  }
  if (partitions > 1) {
    reasons.push_back({Cause::partition_fanout, fmt::format("the scan descended into {} partitions", partitions)});
  }
  // Leaves that only discarded rows needed are the Filter's doing, and descents into further partitions the fan-out's.
  const auto kept = std::max<std::int64_t>(0, *cost.live - cost.filtered);
  const auto one_descent = (total.index_buffers - leaves) / std::max<std::int64_t>(1, total.descents);
  if (leaves * kept / std::max<std::int64_t>(1, *cost.live) + one_descent > index_buffer_allowance) {
    reasons.push_back({Cause::wide_keys, fmt::format("{} were index pages, where the default budget allows for {}",
                                                     count_text(total.index_buffers), index_buffer_allowance)});
  }
  if (const auto map = visibility_map_buffers(range, cost); map > partitions) {
    reasons.push_back(
        {Cause::visibility_map, fmt::format("{} were visibility map pages, read again and again", count_text(map))});
  }
  const auto elsewhere = buffers - total.index_buffers - total.heap_buffers - total.toast_buffers;
  if (elsewhere > index_buffer_allowance ||
      (reasons.empty() && buffers - elsewhere <= range.selector.limits.buffer_budget())) {
    reasons.push_back(
        {Cause::other_relations, fmt::format("{} went to other tables and indexes", count_text(elsewhere))});
  }
  if (reasons.empty()) {
    reasons.push_back({Cause::budget_too_small,
                       fmt::format("{} index and {} heap pages held its {} entries", count_text(total.index_buffers),
                                   count_text(total.heap_buffers), count_text(total.entries))});
  }
  return reasons;
}

std::optional<std::int64_t> buffers_of_any_plan(const Range& range, PlanMode mode, const std::optional<Cost>& cost) {
  const auto& run = range.run(mode);
  const bool first = mode == range.first_mode();
  if (run.ending != Ending::finished)
    return first && cost
               ? std::optional(cost->total.index_buffers + cost->total.heap_buffers + cost->total.toast_buffers)
               : std::nullopt;
  const auto& again = range.evidence.rescan;
  const bool only_warmed = first && again.ending == Ending::finished && !(cost && cost->unusable > 0);
  return std::min(run.plan->nodes.front().buffers, (only_warmed ? again : run).plan->nodes.front().buffers);
}

}  // namespace

std::optional<std::int64_t> buffers_of(const Range& range, PlanMode mode, const std::optional<Cost>& cost) {
  const auto& run = range.run(mode);
  if (range.selector.takes_any_plan()) return buffers_of_any_plan(range, mode, cost);
  const auto explained =
      scanned(run, range.shape(mode)) ? std::optional(run.plan->nodes.front().buffers) : std::nullopt;
  if (mode == PlanMode::custom || !cost) return explained;
  const auto counted = cost->total.index_buffers + cost->total.heap_buffers + cost->total.toast_buffers;
  // A backend's first execution also reads a few catalog pages, as for a sort's operators, which no later one does.
  const auto relations = std::ranges::count_if(run.plan->nodes, [](auto& node) { return !node.relation.empty(); });
  const bool only_the_range = static_cast<std::size_t>(relations) == range.first_shape().scans.size();
  return !explained || (only_the_range && *explained - counted <= first_use_catalog_buffers) ? counted : *explained;
}

Ruling judge_buffers(const Range& range, const std::optional<Cost>& cost, Verdict p1, Verdict p2) {
  Ruling ruling;
  const auto budget = range.selector.limits.buffer_budget();
  const auto buffers = std::max(buffers_of(range, PlanMode::generic, cost), buffers_of(range, PlanMode::custom, cost));
  if (buffers <= budget) {
    const bool complete =
        range.selector.takes_any_plan()
            ? range.evidence.custom.ending == Ending::finished && range.evidence.generic.ending <= Ending::finished
            : scanned(range.evidence.generic, range.generic) && scanned(range.evidence.custom, range.custom);
    ruling.verdict = complete ? Verdict::holds : Verdict::unknown;
    return ruling;
  }
  const auto over = [&](Cause cause, std::string detail) {
    return finding(cause, std::move(detail), count_text(*buffers), count_text(budget));
  };
  if (p1 == Verdict::violated || p2 == Verdict::violated) {
    // Outside P1 and P2 a costly read is allowed (D5): calling it a breach would blame the statement for bloat.
    ruling.verdict = Verdict::not_claimed;
    ruling.findings.push_back(
        over(Cause::outside_preconditions,
             p1 == Verdict::violated
                 ? fmt::format("it crosses {} dead rows (P1), so the statement is not at fault",
                               count_text(dead_rows_crossed(range, cost)))
                 : "deletes have left its index pages nearly empty (P2), so the statement is not at fault"));
  } else if (p1 == Verdict::holds && p2 == Verdict::holds) {
    for (const auto& [cause, detail] : reasons_for(range, *cost, *buffers)) {
      ruling.violate(over(cause, detail + ". The index is in good order here (P1, P2), so no maintenance will help"));
      ruling.steps.push_back({.action = Action::fix_statement, .reason = ruling.findings.back().hint});
    }
  } else if (p1 == Verdict::holds && cost->filtered > 0 &&
             cost->total.heap_buffers - cost->unusable.value_or(0) > budget) {
    // Thin leaves would add index pages, and these are the heap pages of live rows.
    ruling.violate(over(
        Cause::filtered_rows,
        fmt::format("the Filter discarded {} live rows, so no maintenance will help", count_text(cost->filtered))));
    ruling.steps.push_back({.action = Action::fix_statement, .reason = ruling.findings.back().hint});
  } else if (range.first_shape().filters_inside_index && p1 == Verdict::holds) {
    ruling.findings.push_back(
        over(Cause::filtered_rows,
             "the Index Cond skips entries inside the index; churn may add to that, and cannot be told apart")
            .advising("put keys that are compared by equality first in the index")
            .at_most(Status::degraded));
  } else {
    ruling.findings.push_back(
        over(Cause::over_budget, "P1 or P2 could not be measured, so the statement cannot be told from bloat"));
  }
  return ruling;
}

}  // namespace scanbound
