#include "rules/selector.hpp"

#include <fmt/format.h>

#include "measure/scans.hpp"
#include "rules/acceptance.hpp"
#include "rules/any_plan.hpp"
#include "rules/buffers.hpp"
#include "rules/cures.hpp"
#include "rules/dead_rows.hpp"
#include "rules/deadline.hpp"
#include "rules/plan_clause.hpp"
#include "rules/preconditions.hpp"
#include "rules/row_limit.hpp"
#include "rules/statistics.hpp"
#include "rules/waits.hpp"
#include "rules/wording.hpp"

namespace scanbound {
namespace {

struct RangeRuling {
  Verdicts verdicts;
  std::vector<Probe> probes;
  Ruling notes;
  std::optional<std::int64_t> buffers;
};

Probe probe_of(const Range& range, PlanMode mode, const std::optional<Cost>& cost) {
  const auto& run = range.run(mode);
  Probe probe{
      .params = range.evidence.params, .mode = mode, .seconds = run.seconds, .buffers = buffers_of(range, mode, cost)};
  if (run.plan) probe.planning_buffers = run.plan->planning_buffers;
  const bool any = range.selector.takes_any_plan();
  if (run.ending == Ending::finished)
    probe.rows = any ? run.plan->nodes.front().rows : rows_at_limit(*run.plan, range.shape(mode));
  probe.outcome =
      outcome_of(run.ending, any ? probe.rows > range.selector.limits.rows : overflows(range.selector, probe.rows));
  if (mode == range.first_mode() && cost) {
    probe.index_buffers = cost->total.index_buffers;
    probe.heap_buffers = cost->total.heap_buffers;
    probe.toast_buffers = cost->total.toast_buffers;
    probe.unusable_entries = cost->unusable;
    probe.churn_per_row = cost->churn_per_row;
  }
  return probe;
}

bool ran_no_scan(const Range& range, PlanMode mode) {
  const auto& run = range.run(mode);
  if (range.selector.takes_any_plan())
    return mode == range.first_mode() && run.ending == Ending::finished && run.plan->nodes.front().buffers == 0 &&
           run.plan->nodes.size() <= 2 && run.plan->nodes.back().relation.empty();
  return run.plan &&
         (!range.shape(mode).anchor || (run.ending == Ending::finished && !scanned(run, range.shape(mode))));
}

Finding no_scan_finding() {
  return finding(Cause::no_scan,
                 "its conditions ruled out every row beforehand: a NULL or contradictory parameter, a range in no "
                 "partition, or a row-security policy on a setting that is not set");
}

void note_planner_warnings(const Range& range, Ruling& ruling) {
  for (const auto mode : values_of<PlanMode>()) {
    for (const auto& warning : range.run(mode).planner_warnings) {
      if (!warning.starts_with("pg_pathcheck:")) continue;
      ruling.findings.emplace_back(finding(Cause::planner_path, warning, name_of(mode))).plan_mode = mode;
    }
  }
}

// The first probe gives the verdict. The later runs are not always made, and can only worsen it.
Ruling judge_deadlines(const Range& range) {
  const auto limit = range.selector.limits.time;
  auto ruling = judge_deadline(range.first_run().ending, range.first_run().seconds, limit);
  for (const auto* run : {&range.evidence.generic, &range.evidence.rescan, &range.evidence.custom}) {
    if (run == &range.first_run() || run->ending == Ending::not_run) continue;
    const auto later = judge_deadline(run->ending, run->seconds, limit);
    ruling.verdict = std::max(ruling.verdict, later.verdict);
    ruling.absorb(later);
  }
  if (ran_no_scan(range, range.first_mode()) && ruling.verdict == Verdict::holds) ruling.verdict = Verdict::unknown;
  return ruling;
}

void explain_further(const Range& range, const Surroundings& around, Ruling& ruling) {
  auto statistics = judge_statistics(range);
  const auto is_bad_plan = [](const Finding& found) {
    return found.status == Status::violated && (found.clause == Clause::D3 || found.cause == Cause::plan_flip);
  };
  if (!statistics.findings.empty() && std::ranges::any_of(ruling.findings, is_bad_plan)) {
    // The planner gets its chance before the statement or its settings are changed.
    std::erase_if(ruling.steps, [](const Recommendation& step) {
      return !step.can_be_applied() && step.action != Action::release_horizon;
    });
    auto& evidence = statistics.steps.front().evidence = statistics.findings;
    for (auto& found : ruling.findings) {
      if (is_bad_plan(found)) {
        found.hint = statistics.findings.front().hint;
        evidence.push_back(found);
      }
    }
    ruling.absorb(statistics);
  }
  ruling.absorb(judge_compiling(range, around.role, around.server));
  ruling.absorb(judge_row_locks(range));
  ruling.absorb(judge_planning(range));
}

// `best` is null under `plan: exact`.
RangeRuling judge_range(const Range& range, const BestPlan* best, const Surroundings& around) {
  const auto cost = measure_cost(range, around.server.block_size);
  RangeRuling result{.probes = {probe_of(range, PlanMode::generic, cost), probe_of(range, PlanMode::custom, cost)}};
  result.buffers = std::max(result.probes[0].buffers, result.probes[1].buffers);
  const auto record = [&](Clause clause, const Ruling& ruling) {
    result.notes.absorb(ruling);
    return result.verdicts[clause] = ruling.verdict;
  };
  const bool matters =
      is_costly(range.selector.limits, result.buffers.value_or(0)) || range.first_run().ending == Ending::cancelled;
  const auto if_broken = matters ? Status::degraded : Status::ok;
  // With any plan, P1 and P2 are only there to explain a cost.
  const bool unclaimed = best != nullptr && range.first_run().ending == Ending::finished && (!cost || !matters);
  const auto precondition = [&](Clause clause, Ruling ruling) {
    if (unclaimed && ruling.verdict == Verdict::unknown) ruling = {.verdict = Verdict::not_claimed};
    return record(clause, ruling);
  };
  record(Clause::D1, best != nullptr ? judge_rows_returned(range) : judge_row_limit(range));
  record(Clause::D2, judge_deadlines(range));
  record(Clause::D3, best != nullptr ? judge_growth(range, *best, cost)
                                     : judge_plans(range, around.contract, around.role, around.server));
  auto unusable = cost ? judge_unusable(range, *cost, if_broken, around.suspects) : Ruling{};
  const auto elsewhere = judge_dead_rows(range, unusable.verdict == Verdict::violated, around.suspects);
  for (auto& step : unusable.steps) step.evidence = step.evidence.empty() ? unusable.findings : step.evidence;
  unusable.absorb(elsewhere);
  if (elsewhere.verdict == Verdict::violated) unusable.verdict = Verdict::violated;
  const auto p1 = precondition(Clause::P1, unusable);
  const auto p2 = precondition(Clause::P2, cost ? judge_churn(range, *cost, if_broken) : Ruling{});
  record(Clause::D4,
         best != nullptr ? judge_any_buffers(range, *best, cost, p1, p2) : judge_buffers(range, cost, p1, p2));

  if (ran_no_scan(range, PlanMode::generic) || ran_no_scan(range, PlanMode::custom)) {
    result.notes.findings.push_back(no_scan_finding());
    if (best != nullptr) result.verdicts[Clause::D4] = Verdict::unknown;
  } else if (best == nullptr && !cost && around.server.track_counts &&
             range.evidence.generic.ending == Ending::finished) {
    result.notes.findings.push_back(
        failure_finding({Cause::statement_failed,
                         "the scan moved none of this backend's counters, as when a parallel worker runs it"}));
  }
  note_planner_warnings(range, result.notes);
  explain_further(range, around, result.notes);
  if (range.evidence.failure) result.notes.findings.push_back(failure_finding(*range.evidence.failure));
  result.notes.for_each_finding([&](Finding& finding) { finding.params = range.evidence.params; });
  return result;
}

void keep_worst_of_each_cause(std::vector<Finding>& findings) {
  std::vector<Finding> kept;
  for (auto& finding : findings) {
    const auto twin = std::ranges::find_if(kept, [&](const Finding& other) {
      return other.cause == finding.cause && other.plan_mode == finding.plan_mode && other.accepted == finding.accepted;
    });
    if (twin == kept.end()) {
      kept.push_back(std::move(finding));
    } else if (finding.status > twin->status) {
      *twin = std::move(finding);
    }
  }
  findings = std::move(kept);
}

// A foreign table can have no index here, so one that is missing proves nothing.
Ruling judge_index_unless_opaque(const Selector& selector, const SelectorEvidence& evidence) {
  const auto& plan = evidence.ranges.empty() ? evidence.plan_without_index : evidence.ranges.front().generic.plan;
  if (plan && !evidence.index.facts) {
    if (const auto shape = read_shape(*plan, nullptr, {}); shape.opaque())
      return {.findings = {opaque_finding(*plan, shape)}};
  }
  return judge_index(selector, evidence.index);
}

void note_limits_of_the_probe(const Selector& selector, const SelectorEvidence& evidence, Ruling& ruling) {
  for (const auto& failure : {evidence.index.failure, evidence.failure}) {
    if (failure) ruling.findings.push_back(failure_finding(*failure));
  }
  const bool found_none = evidence.ranges.empty() && !evidence.failure;
  if (found_none && evidence.best && !why_not_run(*evidence.best)) {
    ruling.findings.push_back(finding(Cause::empty_table, "it has no live row", "the statement's table"));
  } else if (found_none && !evidence.best && evidence.index.facts) {
    ruling.findings.push_back(
        finding(Cause::empty_table, "it has no live row that the index covers", evidence.index.facts->table_sql_name));
  }
  if (selector.statement.locks_rows) {
    ruling.findings.push_back(
        finding(Cause::locking_clause,
                "it takes no row lock, so the time spent waiting for locked rows, or skipping them, is not measured"));
  }
}

}  // namespace

SelectorReport unjudged(const Contract& contract, const Selector& selector) {
  SelectorReport report{.contract = contract.name,
                        .name = selector.name,
                        .buffer_budget = selector.limits.buffer_budget(),
                        .plan = selector.plan,
                        .keys = key_names(selector),
                        .owner_keys = owner_keys(selector)};
  if (selector.overflow == Overflow::refuse) report.row_limit = selector.limits.rows;
  for (const auto clause : values_of<Clause>()) {
    if (clause != Clause::D6) report.verdicts[clause] = Verdict::unknown;
  }
  return report;
}

Ruling judge_selector(const Selector& written, const SelectorEvidence& evidence, const Surroundings& around,
                      SelectorReport& report) {
  const auto* best = evidence.best ? &*evidence.best : nullptr;
  if (written.takes_any_plan() && best == nullptr) {
    auto failed = failure_finding(evidence.failure.value_or(Failure{}));
    failed.selector = written.name;
    return {.findings = {failed}};
  }
  const auto selector = best != nullptr ? as_judged(written, *best) : written;
  report.buffer_budget = selector.limits.buffer_budget();
  const auto* index = evidence.index.facts ? &*evidence.index.facts : nullptr;
  std::vector<RangeRuling> ranges;
  ranges.reserve(evidence.ranges.size());
  for (const auto& range : evidence.ranges) ranges.push_back(judge_range({selector, index, range}, best, around));
  if (ranges.empty()) {
    // The text alone may still break D1.
    ranges.push_back(judge_range({selector, index, {}}, best, around));
    ranges.back().probes.clear();
    ranges.back().notes.for_each_finding([](Finding& finding) { finding.params.reset(); });
  }
  report.verdicts = ranges.front().verdicts;
  for (const auto& range : ranges) {
    for (const auto& [clause, verdict] : range.verdicts)
      report.verdicts[clause] = std::max(report.verdicts[clause], verdict);
    report.probes.insert(report.probes.end(), range.probes.begin(), range.probes.end());
  }
  if (index != nullptr) report.table = index->table_sql_name;
  const auto of_index =
      best != nullptr ? judge_statement(selector, *best, report) : judge_index_unless_opaque(selector, evidence);
  if (best == nullptr) report.verdicts[Clause::D3] = std::max(report.verdicts[Clause::D3], of_index.verdict);
  Ruling ruling;
  ruling.absorb(of_index);
  std::ranges::stable_sort(ranges, std::greater{}, &RangeRuling::buffers);
  for (const auto& range : ranges) ruling.absorb(range.notes);
  note_limits_of_the_probe(selector, evidence, ruling);
  const auto place = [&](Finding& finding) {
    finding.selector = selector.name;
    apply_acceptances(around.contract, around.now, finding);
  };
  ruling.for_each_finding(place);
  if (const auto& plan = best != nullptr ? evidence.best : evidence.remedial) add_cure(selector, *plan, ruling);
  ruling.for_each_finding(place);
  keep_worst_of_each_cause(ruling.findings);
  for (auto& step : ruling.steps) {
    if (step.action == Action::fix_statement) step.object = around.contract.name + "." + selector.name;
  }
  return ruling;
}

}  // namespace scanbound
