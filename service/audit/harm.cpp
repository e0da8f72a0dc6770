#include "audit/harm.hpp"

#include <fmt/format.h>

#include <bit>
#include "measure/scans.hpp"
#include "rules/any_plan.hpp"
#include "rules/hiding.hpp"
#include "rules/wording.hpp"

namespace scanbound::audit {
namespace {

constexpr std::size_t harms_kept = 3;

bool is_mostly_dead(const TableOutline& table) {
  return std::ranges::any_of(table.parts,
                             [](auto& part) { return 2 * part.second.dead_rows > part.second.live_rows + 100; });
}

// A sequential scan that no LIMIT stopped costs the same for every owner, unless an index can serve some of them.
bool scans_too_much(const BestPlan& best, const sweep::Trial& trial, std::int64_t budget) {
  return std::ranges::any_of(best.plan.nodes, [&](const sql::PlanNode& node) {
    const auto* table = best.schema.table_of(node);
    if (table == nullptr || node.type != "Seq Scan" || table->parts.size() > 1 ||
        table->parts.begin()->second.pages <= budget)
      return false;
    for (std::size_t i = 0; i < trial.plan.nodes.size(); ++i) {
      if (trial.plan.nodes[i].type != "Seq Scan" || best.schema.table_of(trial.plan.nodes[i]) != table) continue;
      for (const auto above : trial.plan.consumers(i)) {
        const auto& type = trial.plan.nodes[above].type;
        if (type == "Sort" || type == "Aggregate") return true;
        if (type == "Limit" || !trial.plan.nodes[above].join_type.empty() || !trial.plan.nodes[above].subplan.empty())
          return false;
      }
      return trial.plan.nodes[i].subplan.empty();
    }
    return false;
  });
}

Harm explain(const draft::AnyDraft& draft, const Selector& judged, const Hiding& hiding, const Call& call,
             const sweep::Trial& trial) {
  const auto budget = judged.limits.buffer_budget();
  Harm harm{.call = call, .status = Status::degraded, .needs_check = true};
  if (!trial.plan.nodes.empty()) harm.raw_plan = trial.plan;
  if (trial.buffers <= budget || trial.plan.nodes.empty()) {
    harm.cause = Cause::deadline;
    harm.reason =
        fmt::format("the server cancelled the read at its limit of 1 s, after {} buffers", count_text(trial.buffers));
    return harm;
  }
  auto plan = trial.plan;
  if (hides_any(hiding, judged)) hide_constants(plan);
  const auto found = explain_cost(judged, draft.best, {call.params, plan, call.mode, call.buffers, trial.finished()});
  harm.status = found.status;
  harm.cause = found.cause;
  harm.reason = fmt::format("{}: {}", found.message, found.detail);
  harm.plan = found.plan;
  harm.hint = found.hint;
  harm.hurts_everyone = scans_too_much(draft.best, trial, budget);
  harm.needs_check = found.cause == Cause::over_budget || found.cause == Cause::toasted_values ||
                     (found.cause == Cause::plan_flip && trial.finished()) ||
                     std::ranges::any_of(draft.best.schema.tables, is_mostly_dead) ||
                     std::ranges::any_of(plan.nodes, [&](auto& node) {
                       return 2 * node.buffers > call.buffers && may_cross_dead_rows(node);
                     });
  return harm;
}

// The first few are the likeliest owners. The later ones are kept ever more seldom.
void keep_in_spread(Probes& probes, const Call& call) {
  constexpr std::size_t first_kept = 4;
  constexpr std::size_t most_kept = 12;
  const auto number = ++probes.calls_made;
  if (probes.spread.size() < most_kept && (number <= first_kept || std::has_single_bit(number)) &&
      !std::ranges::contains(probes.spread, call.params, &Call::params))
    probes.spread.push_back(call);
}

// The steps that end a holder come with the VACUUM that then helps.
std::optional<Fix> fix_in(const Report& report) {
  std::optional<Fix> fix;
  for (const auto& step : report.recommendations) {
    const bool is_for_the_alarm = std::ranges::any_of(step.evidence, [](auto& finding) {
      return finding.status != Status::ok || finding.cause == Cause::stale_statistics;
    });
    if (!is_for_the_alarm || (fix && step.action == Action::fix_statement)) continue;
    if (!fix) {
      const bool is_upkeep = step.action == Action::vacuum || step.action == Action::reindex;
      fix = {is_upkeep ? "this step " + step.reason : step.reason, step.sql, step.rewrite};
      if (step.action == Action::fix_statement) break;
    } else if (step.sql && fix->sql) {
      fix->message += ". The next step " + step.reason;
      *fix->sql += "\n" + *step.sql;
    }
  }
  return fix;
}

// A finding of dead rows or thin leaves says why the read is over budget, and that of D4 only that it is.
const Finding* root_of(const Report& report) {
  const auto rank = [](const Finding& finding) {
    const bool is_alarm = finding.status == Status::violated || finding.status == Status::degraded;
    return std::tuple(is_alarm && finding.cause != Cause::range_overflow, finding.status,
                      finding.cause == Cause::horizon_held || finding.cause == Cause::jit,
                      finding.clause == Clause::P1 || finding.clause == Clause::P2, finding.clause == Clause::D4);
  };
  const auto root = std::ranges::max_element(report.findings, {}, rank);
  return root != report.findings.end() && std::get<0>(rank(*root)) ? &*root : nullptr;
}

}  // namespace

void note_trial(Subject& subject, const Selector& judged, const Hiding& hiding, const Call& call,
                const sweep::Trial& trial) {
  auto& probes = subject.probes;
  const bool is_over = !trial.finished() || trial.buffers > judged.limits.buffer_budget();
  const auto keep_if_costlier = [&](std::optional<Call>& kept) {
    if (!kept || call.buffers > kept->buffers) kept = call;
  };
  if (is_over) probes.over_budget[{call.params, call.mode}] = call.buffers;
  if (call.mode == PlanMode::generic && !subject.prepared) {
    if (is_over) keep_if_costlier(probes.in_generic_plan);
    return;
  }
  probes.first_buffers = probes.first_buffers.value_or(call.buffers);
  probes.least_buffers = std::min(probes.least_buffers.value_or(call.buffers), call.buffers);
  if (trial.finished()) probes.most_rows = std::max(probes.most_rows, trial.plan.nodes.front().rows);
  if (!is_over) {
    keep_in_spread(probes, call);
    return keep_if_costlier(probes.costliest);
  }

  auto& harms = probes.harms;
  const auto place = std::ranges::find_if(harms, [&](const Harm& harm) { return harm.call.buffers < call.buffers; });
  if (place == harms.end() && harms.size() == harms_kept) return;
  harms.insert(place, explain(*subject.draft, judged, hiding, call, trial));
  if (harms.size() > harms_kept) harms.pop_back();
}

void note_check(Subject& subject, const Report& report) {
  auto& probes = subject.probes;
  auto& harm = probes.harms.front();
  harm.needs_check = false;
  const auto* root = root_of(report);
  const auto measured = report.selectors.front().most_buffers();
  if (root == nullptr) {
    if (report.status == Status::unknown) return;  // The check failed, so the probe's own explanation stands.
    probes.healed = true;
    if (harm.has_witness && measured > probes.costliest.transform([](const Call& call) { return call.buffers; }))
      probes.costliest = Call{harm.call.params, *measured};
    probes.over_budget.erase({harm.call.params, harm.call.mode});
    probes.harms.erase(probes.harms.begin());
    return;
  }
  harm.status = root->status;
  // For the same cause the probe's own words stay, since they have the figure that the report shows.
  if (std::exchange(harm.cause, root->cause) != root->cause || harm.call.cut_short)
    harm.reason = fmt::format("{}: {}", root->message, root->detail);
  if (!root->plan.empty()) harm.plan = root->plan;
  // An audit prints no recommendations for that hint to point to.
  harm.hint = root->cause == Cause::stretch_over_budget
                  ? "end any old transaction that keeps the dead rows, and then VACUUM the table"
                  : root->hint;
  harm.fix = fix_in(report);
  const bool ended = std::ranges::none_of(report.selectors.front().probes,
                                          [](auto& probe) { return probe.outcome == Outcome::refused_time; });
  if (harm.call.cut_short && measured > harm.call.buffers)
    std::tie(harm.call.buffers, harm.call.cut_short) = std::pair(*measured, !ended);
}

}  // namespace scanbound::audit
