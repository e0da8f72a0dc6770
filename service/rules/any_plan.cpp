#include "rules/any_plan.hpp"

#include <fmt/format.h>

#include "measure/better_index.hpp"
#include "measure/scans.hpp"
#include "rules/buffers.hpp"
#include "rules/wording.hpp"

namespace scanbound {
namespace {

Work work_in(const Range& range, PlanMode mode, const BestPlan& best) {
  return work_of(*range.run(mode).plan, best.schema, range.selector, range.selector.bind(range.evidence.params));
}

// A scan of a small table grows with that table, but it is not why this call was costly. It counts as a lookup.
Work costly_work_in(const Selector& selector, const BestPlan& best, const CostlyCall& call) {
  constexpr std::int64_t negligible_share = 10;
  const auto values = selector.bind(call.params);
  auto plan = call.plan;
  for (auto& node : plan.nodes) {
    const auto* table = node.type == "Seq Scan" ? best.schema.table_of(node) : nullptr;
    if (table == nullptr) continue;
    // A call that was stopped has no counts, and then the table's size stands in.
    const auto buffers = call.finished ? node.buffers : table->parts.at(node.schema + "." + node.relation).pages;
    if (negligible_share * buffers < call.buffers) node.type = "Tid Scan";
  }
  const auto work = work_of(plan, best.schema, selector, values);
  return work.growth != Growth::constant ? work : work_of(call.plan, best.schema, selector, values);
}

// Live ones, whether they were kept or not.
std::int64_t rows_read(const sql::Plan& plan) {
  std::int64_t rows = 0;
  for (const auto& node : plan.nodes) rows += node.relation.empty() ? 0 : node.rows + node.rows_filtered;
  return rows;
}

// Its scans cost little, and nothing else that it runs can read.
bool has_gone_to_toast(const Selector& selector, const BestPlan& best, const CostlyCall& call) {
  std::int64_t scanned = 0;
  for (const auto& node : call.plan.nodes) scanned += node.relation.empty() ? 0 : node.buffers;
  return call.finished && 2 * scanned <= selector.limits.buffer_budget() && best.schema.only_scans_read() &&
         std::ranges::any_of(best.schema.tables, has_toasted_values);
}

// Where a call read more live rows than it would if nothing went wrong, or crossed entries inside the index, no
// maintenance will help, whatever else is unknown.
bool is_explained(const Selector& selector, const BestPlan& best, const CostlyCall& call) {
  if (has_gone_to_toast(selector, best, call)) return false;
  const auto best_work = work_of(best, selector);
  const auto most_rows = std::min(best_work.ranged_rows + best_work.lookups + 1, selector.limits.buffer_budget() / 2);
  return costly_work_in(selector, best, call).growth != Growth::constant &&
         (!call.finished || call.skips_entries || rows_read(call.plan) > most_rows);
}

std::string cost_so_far(const Range& range, PlanMode mode, std::optional<std::int64_t> buffers) {
  const auto& run = range.run(mode);
  if (run.ending == Ending::not_run)
    return "in the generic plan. The server would not adopt it for any range that was probed, so it was not run";
  if (run.ending != Ending::finished) return fmt::format("in the {} plan, which did not end in time", name_of(mode));
  const auto budget = range.selector.limits.buffer_budget();
  const auto rows = rows_read(*run.plan);
  return fmt::format("in the {} plan. It read {} rows for {} of its {} buffers{}", name_of(mode), count_text(rows),
                     count_text(*buffers), count_text(budget),
                     rows > 0 && buffers > 0
                         ? fmt::format(", and would go over at about {} rows", count_text(1 + rows * budget / *buffers))
                         : "");
}

Cause cause_of(Growth actual, Growth best) {
  if (is_worse(actual, best) && actual != Growth::unknown) return Cause::plan_flip;
  if (actual == Growth::filtered) return Cause::filtered_rows;
  return actual == Growth::owner   ? Cause::whole_owner
         : actual == Growth::table ? Cause::other_owners
                                   : Cause::over_budget;
}

}  // namespace

Ruling judge_statement(const Selector& selector, const BestPlan& best, SelectorReport& report) {
  const auto work = work_of(best, selector);
  report.growth = work.growth;
  report.growth_reason = work.reason(best.plan);
  if (selector.statement.writes) report.judged_sql = selector.statement.unlocked;
  report.better_index = advise_index(best, selector).transform([](const IndexAdvice& advice) { return advice.sql; });
  if (const auto why = why_not_run(best)) {
    return {.findings = {finding(Cause::not_judged, *why,
                                 best.schema.volatile_functions.empty()
                                     ? "write the contract for the table that holds the rows, on its own server"
                                     : "if the function changes nothing, declare it STABLE; or else leave the call out "
                                       "of the contract's statement")}};
  }
  if (work.unseen.empty()) return {};
  return {.findings = {finding(Cause::growth_unknown,
                               (work.growth == Growth::unknown ? report.growth_reason : "it " + work.unseen) +
                                   ". Each range that is probed is still judged by its cost")}};
}

Ruling judge_rows_returned(const Range& range) {
  const auto& run = range.evidence.custom;
  if (run.ending != Ending::finished) return {};
  Ruling ruling{.verdict = Verdict::holds};
  if (const auto rows = run.plan->nodes.front().rows; rows > range.selector.limits.rows) {
    ruling.findings.push_back(
        finding(Cause::range_overflow,
                fmt::format("the statement {} {} rows", range.selector.statement.writes ? "would change" : "returned",
                            count_text(rows)),
                count_text(range.selector.limits.rows))
            .advising("read it in pages, with a LIMIT; or raise `rows`"));
  }
  return ruling;
}

Ruling judge_growth(const Range& range, const BestPlan& best, const std::optional<Cost>& cost) {
  Ruling ruling{.verdict = Verdict::not_claimed};
  const auto allowed = range.selector.growth.value_or(work_of(best, range.selector).growth);
  for (const auto mode : {PlanMode::custom, PlanMode::generic}) {
    const auto& run = range.run(mode);
    const auto buffers = buffers_of(range, mode, cost);
    if (!run.plan || (run.ending == Ending::finished && buffers > range.selector.limits.buffer_budget())) continue;
    if (mode == PlanMode::generic && range.evidence.custom.plan && same_way(*run.plan, *range.evidence.custom.plan))
      continue;
    const auto work = work_in(range, mode, best);
    const bool too_slow = run.ending == Ending::cancelled && work.growth > Growth::constant;
    if (work.growth == Growth::unknown || (work.growth <= allowed && !too_slow)) continue;
    auto& note = ruling.findings.emplace_back(
        finding(Cause::plan_grows, cost_so_far(range, mode, buffers), run.plan->nodes[work.node].type, work.why)
            .showing(plan_lines(*run.plan, work.node, work.why)));
    note.plan_mode = mode;
    if (!too_slow) continue;
    note.hint = row_of(cause_of(work.growth, work_of(best, range.selector).growth)).hint;
    ruling.steps.push_back({.action = Action::fix_statement, .reason = note.hint});
  }
  return ruling;
}

Finding explain_cost(const Selector& selector, const BestPlan& best, const CostlyCall& call) {
  const auto& plan = call.plan;
  if (has_gone_to_toast(selector, best, call)) {
    auto found = finding(Cause::toasted_values, "its scans cost little, and the rest went to values stored out of line",
                         count_text(call.buffers), count_text(selector.limits.buffer_budget()));
    found.plan_mode = call.mode;
    return found;
  }
  const auto work = costly_work_in(selector, best, call);
  const auto cause =
      is_explained(selector, best, call) ? cause_of(work.growth, work_of(best, selector).growth) : Cause::over_budget;
  const auto rows = call.finished ? fmt::format("It read {} rows to return {}", count_text(rows_read(plan)),
                                                count_text(plan.nodes.front().rows))
                                  : "It was stopped before its end";
  auto found = finding(cause, fmt::format("in the {} plan, {}. {}", name_of(call.mode), work.reason(plan), rows),
                       (call.finished ? "" : "more than ") + count_text(call.buffers),
                       count_text(selector.limits.buffer_budget()))
                   .showing(plan_lines(plan, work.node, work.why));
  if (cause == Cause::over_budget)
    found.hint = "look for dead rows or large values in the tables that it reads, or raise `buffers`";
  if (cause == Cause::filtered_rows)
    found.hint =
        "give the condition a place in an index, as a key or in its WHERE; or remove the rows that are passed over";
  if (const auto& node = plan.nodes[work.node]; call.finished && node.type == "Seq Scan" &&
                                                2 * node.buffers > call.buffers &&
                                                node.buffers > 2 * (node.rows + node.rows_filtered + node.loops))
    found.hint = fmt::format(
        "most pages of {} hold no live row, and a sequential scan reads them all. VACUUM gives back only those at the "
        "table's end; VACUUM FULL, which blocks the table, or pg_repack gives back the rest",
        node.relation);
  found.plan_mode = call.mode;
  return found;
}

Ruling judge_any_buffers(const Range& range, const BestPlan& best, const std::optional<Cost>& cost, Verdict p1,
                         Verdict p2) {
  const auto mode = buffers_of(range, PlanMode::generic, cost) > buffers_of(range, PlanMode::custom, cost)
                        ? PlanMode::generic
                        : PlanMode::custom;
  const auto& run = range.run(mode);
  const auto buffers = buffers_of(range, mode, cost);
  const auto budget = range.selector.limits.buffer_budget();
  const bool bloated = mode == range.first_mode() && (p1 == Verdict::violated || p2 == Verdict::violated);
  if (buffers <= budget || run.ending != Ending::finished || bloated) return judge_buffers(range, cost, p1, p2);

  const bool skips = range.shape(mode).filters_inside_index && p1 == Verdict::holds;
  const CostlyCall call{range.evidence.params, *run.plan, mode, *buffers, true, skips};
  // Cheap scans rule bloat out, even where it could not be measured.
  const bool is_plainly_toast =
      (p1 != Verdict::holds || p2 != Verdict::holds) && has_gone_to_toast(range.selector, best, call);
  if (mode == range.first_mode() && cost && !is_plainly_toast && !is_explained(range.selector, best, call))
    return judge_buffers(range, cost, p1, p2);
  const auto found = explain_cost(range.selector, best, call);
  Ruling ruling{.verdict = found.status == Status::violated ? Verdict::violated : Verdict::unknown,
                .findings = {found}};
  ruling.steps.push_back({.action = Action::fix_statement, .reason = found.hint});
  return ruling;
}

}  // namespace scanbound
