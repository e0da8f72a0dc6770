#include "rules/plan_clause.hpp"

#include <fmt/ranges.h>

#include "rules/steps.hpp"
#include "rules/wording.hpp"

namespace scanbound {
namespace {

Recommendation pinning_step(const Settings& settings, const RoleFacts& role, const ServerFacts& server) {
  std::vector<std::string> statements;
  for (const auto& setting : settings) {
    if (!setting.steers_planner() && setting.name != "jit") continue;
    // The server accepted the name, so it is a plain identifier.
    statements.push_back(fmt::format("ALTER ROLE {} IN DATABASE {} SET {} = {};", role.sql_name, server.database,
                                     setting.name, sql::quote_literal(setting.value)));
  }
  // Before PostgreSQL 18, a plan that a pin cannot avoid looks costly enough to compile.
  if (!std::ranges::contains(settings, "jit", &Setting::name))
    statements.push_back(fmt::format("ALTER ROLE {} IN DATABASE {} SET jit = 'off';", role.sql_name, server.database));
  return {.action = Action::tune,
          .object = "planner settings of " + role.sql_name,
          .sql = fmt::format("{}", fmt::join(statements, "\n")),
          .reason = fmt::format("the last resort, since it steers all of the role's statements. First try SET LOCAL of "
                                "the same, around this statement alone; or `plan: any`, if it is cheap as it is{}",
                                stand_in_note(role))};
}

Finding fault_finding(const Range& range, PlanMode mode, const ShapeFault& fault, bool pinning_helps) {
  const auto& plan = *range.run(mode).plan;
  const bool in_both =
      mode == PlanMode::generic && std::ranges::contains(range.custom.faults, fault.cause, &ShapeFault::cause);
  auto found = finding(fault.cause,
                       in_both ? "in the generic plan, shown here, and in the custom plan"
                               : fmt::format("in the {} plan", name_of(mode)),
                       plan.nodes[fault.node].type, fault.note)
                   .showing(plan_lines(plan, fault.node, fault.note));
  if (pinning_helps) {
    found.hint =
        "with enable_seqscan, enable_bitmapscan and enable_sort off, both plans have the right shape: set them in the "
        "application, and under the contract's `settings`";
  }
  return found;
}

Finding invalid_finding(const IndexFacts& index) {
  const auto because = [&](const char* detail) { return finding(Cause::index_invalid, detail, index.sql_name); };
  if (index.being_built == true)
    return because("a build is running on its table").advising("wait for the build to end");
  if (index.partitioned) {
    return because("a partition has no valid index attached to it")
        .advising("build each partition's index, and ALTER INDEX ... ATTACH PARTITION it");
  }
  if (!index.being_built.has_value())
    return because("its build has failed, or is still running; a standby cannot tell which")
        .advising("check the primary");
  return because("a concurrent build failed or was interrupted");
}

std::string cost_as_stored(const Range& range) {
  const auto& run = range.evidence.as_stored;
  if (run.ending == Ending::not_run || run.ending == Ending::failed) return {};
  if (run.ending != Ending::finished) return ", and it does not end in time";
  return fmt::format(", and it visits {} buffers; the budget is {}", count_text(run.plan->nodes.front().buffers),
                     count_text(range.selector.limits.buffer_budget()));
}

void note_dependence(const Range& range, const Contract& contract, const RoleFacts& role, const ServerFacts& server,
                     Ruling& ruling) {
  for (const auto& plan : range.evidence.plans_as_stored) {
    const auto shape = read_shape(plan, range.index, range.selector.range);
    if (shape.faults.empty() || shape.opaque()) continue;
    const auto& fault = shape.faults.front();
    ruling.findings.push_back(
        finding(Cause::depends_on_settings,
                fmt::format("under those stored for role {}, the plan is this{}", role.sql_name, cost_as_stored(range)),
                contract.role ? "" : ", and name that role in the contract's `role`")
            .showing(plan_lines(plan, fault.node, fault.note)));
    ruling.steps.push_back(pinning_step(contract.settings, role, server));
    return;
  }
}

}  // namespace

Finding opaque_finding(const sql::Plan& plan, const Shape& shape) {
  const auto& fault = shape.faults.front();
  const auto& node = plan.nodes[fault.node];
  return finding(Cause::opaque_scan,
                 node.type == "Foreign Scan" ? "a foreign table's rows are read elsewhere"
                                             : "an extension reads these rows in its own way",
                 node.type, fault.note)
      .showing(plan_lines(plan, fault.node, fault.note));
}

Settings pinning_settings() {
  return {{"enable_seqscan", "off"}, {"enable_bitmapscan", "off"}, {"enable_sort", "off"}};
}

Ruling judge_index_state(const std::string& name, const IndexLookup& index) {
  Ruling ruling;
  if (index.failure) return ruling;
  ruling.verdict = Verdict::holds;
  if (!index.facts) {
    ruling.violate(finding(Cause::index_missing,
                           index.namesake.empty()
                               ? "it was dropped, renamed or never built in this database"
                               : fmt::format("{} exists, but is not what this name finds", index.namesake),
                           name)
                       .about(name));
  } else if (const auto& facts = *index.facts; !facts.valid) {
    ruling.violate(invalid_finding(facts).about(facts.sql_name));
    if (facts.being_built == false && !facts.partitioned)
      ruling.steps.push_back(reindex_step(facts.sql_name, "makes the index valid"));
  }
  return ruling;
}

Ruling judge_index(const Selector& selector, const IndexLookup& index) {
  auto ruling = judge_index_state(selector.index, index);
  if (index.facts && !index.facts->btree) {
    ruling.violate(finding(Cause::wrong_index, "only a B-tree keeps a range together, in order", "", "")
                       .saying(index.facts->sql_name + " is not a B-tree index")
                       .advising("declare a B-tree index whose leading keys are the range"));
  } else if (index.facts && !range_leads(*index.facts, selector.range)) {
    ruling.violate(finding(Cause::range_not_leading,
                           fmt::format("the range is ({}), and {} is on ({})", fmt::join(selector.range, ", "),
                                       index.facts->sql_name, fmt::join(index.facts->key_texts(), ", ")),
                           "", "")
                       .saying("the range is not a prefix of the index key")
                       .advising("correct `range`, or build an index that starts with these keys"));
  }
  return ruling;
}

Ruling judge_plans(const Range& range, const Contract& contract, const RoleFacts& role, const ServerFacts& server) {
  Ruling ruling{.verdict = range.generic.sound() && range.custom.sound() ? Verdict::holds : Verdict::unknown};
  const auto& pinned = range.evidence.plans_when_pinned;
  const bool pinning_helps = !pinned.empty() && std::ranges::all_of(pinned, [&](const sql::Plan& plan) {
    return read_shape(plan, range.index, range.selector.range).sound();
  });
  for (const auto mode : values_of<PlanMode>()) {
    for (const auto& fault : range.shape(mode).faults) {
      if (std::ranges::contains(ruling.findings, fault.cause, &Finding::cause)) continue;
      if (fault.cause == Cause::opaque_scan)
        ruling.findings.push_back(opaque_finding(*range.run(mode).plan, range.shape(mode)));
      else
        ruling.violate(fault_finding(range, mode, fault, pinning_helps));
    }
  }
  if (pinning_helps) {
    ruling.steps.push_back(pinning_step(pinning_settings(), role, server));
  } else if (ruling.verdict == Verdict::violated && range.index != nullptr && range.index->valid) {
    const auto first = std::ranges::find(ruling.findings, Status::violated, &Finding::status);
    ruling.steps.push_back({.action = Action::fix_statement, .reason = first->hint});
  }
  note_dependence(range, contract, role, server, ruling);
  return ruling;
}

}  // namespace scanbound
