#include "rules/judge.hpp"

#include <fmt/format.h>

#include <set>

#include "measure/prediction.hpp"
#include "rules/acceptance.hpp"
#include "rules/deadline.hpp"
#include "rules/horizon.hpp"
#include "rules/integrity.hpp"
#include "rules/lock_hold.hpp"
#include "rules/plan_clause.hpp"
#include "rules/practice.hpp"
#include "rules/selector.hpp"
#include "rules/steps.hpp"
#include "rules/stretches.hpp"
#include "rules/wording.hpp"

namespace scanbound {
namespace {

Ruling judge_read(const std::vector<ReadRun>& runs, Duration limit, ReadReport& report) {
  Ruling ruling{.verdict = runs.empty() ? Verdict::unknown : Verdict::holds};
  if (!runs.empty()) report.outcome = Outcome::answered;
  for (const auto& run : runs) {
    auto each = judge_deadline(run.ending, run.seconds, limit);
    if (run.failure) each.findings.push_back(failure_finding(*run.failure));
    if (run.overflowed) {
      each.findings.push_back(finding(Cause::range_overflow, "one of its phases has more rows than its limit", "")
                                  .saying("the read is refused on this range")
                                  .advising("split or prune the range, or raise `rows`"));
    }
    for (auto& finding : each.findings) {
      finding.read = report.name;
      finding.params = run.params;
      if (!std::ranges::contains(ruling.findings, finding.cause, &Finding::cause)) ruling.findings.push_back(finding);
    }
    ruling.verdict = std::max(ruling.verdict, each.verdict);
    report.outcome = std::max(report.outcome, outcome_of(run.ending, run.overflowed));
    report.seconds = std::max(report.seconds, run.seconds);
  }
  report.verdicts[Clause::D2] = ruling.verdict;
  return ruling;
}

void list_index(const std::string& contract, const IndexFacts& index, const ServerFacts& server, Report& report) {
  IndexReport listed{contract, index.sql_name, index.valid};
  TableReport table{contract, index.table_sql_name};
  for (const auto& part : index.parts) {
    listed.bytes += part.pages * server.block_size;
    // On a standby, and without track_counts, the table's counters read zero whatever is there.
    if (server.standby || !server.track_counts) continue;
    table.live_tuples = table.live_tuples.value_or(0) + part.live_tuples;
    table.dead_tuples = table.dead_tuples.value_or(0) + part.dead_tuples;
  }
  const auto add_once = [](auto& list, auto item) {
    const auto same = [&](const auto& other) { return other.contract == item.contract && other.name == item.name; };
    if (std::ranges::none_of(list, same)) list.push_back(std::move(item));
  };
  add_once(report.indexes, std::move(listed));
  add_once(report.tables, std::move(table));
}

Ruling judge_contract(const ContractEvidence& evidence, const Surroundings& around, Report& report) {
  const auto& contract = around.contract;
  Ruling ruling;
  for (std::size_t i = 0; i < contract.selectors.size(); ++i) {
    const auto& selector = contract.selectors[i];
    const auto& seen = evidence.selectors[i];
    ruling.absorb(judge_selector(selector, seen, around, report.selectors.emplace_back(unjudged(contract, selector))));
    if (!seen.index.facts) continue;
    list_index(contract.name, *seen.index.facts, around.server, report);
    ruling.absorb(judge_table_practice(*seen.index.facts, selector.limits));
  }
  for (std::size_t i = 0; i < contract.reads.size(); ++i) {
    auto& read = report.reads.emplace_back(contract.name, contract.reads[i].name);
    ruling.absorb(judge_read(evidence.reads[i], contract.limits.time, read));
  }
  for (std::size_t i = 0; i < contract.forgets.size(); ++i) {
    auto holds = judge_lock_holds(evidence.forgets[i], contract.limits, around.server);
    for (auto& finding : holds.findings) finding.forget = contract.forgets[i].name;
    report.forgets.push_back(
        {contract.name, contract.forgets[i].name, {{Clause::D6, holds.verdict}}, evidence.forgets[i].own_longest_hold});
    ruling.absorb(holds);
  }
  for (const auto& [name, index] : evidence.other_indexes) {
    // No selector reads these, so no clause depends on them.
    auto state = judge_index_state(name, index);
    for (auto& note : state.findings) note = std::move(note).under({}).at_most(Status::ok);
    ruling.absorb(state);
    if (index.failure)
      ruling.findings.push_back(
          failure_finding({index.failure->cause, fmt::format("reading index {}: {}", name, index.failure->detail)}));
    if (index.facts) list_index(contract.name, *index.facts, around.server, report);
  }
  ruling.absorb(judge_leftovers(evidence.leftovers, around.server));
  ruling.absorb(judge_role_practice(around.role, around.server));
  return ruling;
}

void list_unjudged(const Contract& contract, Report& report) {
  for (const auto& selector : contract.selectors) report.selectors.push_back(unjudged(contract, selector));
  for (const auto& read : contract.reads) {
    report.reads.push_back(
        {.contract = contract.name, .name = read.name, .verdicts = {{Clause::D2, Verdict::unknown}}});
  }
  for (const auto& forget : contract.forgets) {
    report.forgets.push_back({contract.name, forget.name, {{Clause::D6, Verdict::unknown}}});
  }
}

Ruling judge_server(const Evidence& evidence) {
  Ruling ruling;
  if (evidence.failure) ruling.findings.push_back(failure_finding(*evidence.failure));
  if (!evidence.server) return ruling;
  if (!evidence.server->track_counts) {
    ruling.findings.push_back(failure_finding({Cause::track_counts_off, "the server's counters stand still"}));
  }
  if (!evidence.server->sees_all_backends) {
    ruling.findings.push_back(
        failure_finding({Cause::missing_privilege, "without pg_monitor, the horizon's holders cannot be told"}));
  }
  ruling.absorb(judge_server_practice(*evidence.server, evidence.horizon.value_or(std::vector<Holder>{})));
  return ruling;
}

std::vector<std::string> keys_for(const Contract& contract, const Finding& finding) {
  const auto selector = std::ranges::find(contract.selectors, finding.selector, &Selector::name);
  if (selector != contract.selectors.end()) return key_names(*selector);
  const auto read = std::ranges::find(contract.reads, finding.read, &Operation::name);
  const auto first =
      read != contract.reads.end() && !read->selectors.empty() ? read->selectors.front() : contract.selectors.size();
  return first < contract.selectors.size() ? key_names(contract.selectors[first]) : std::vector<std::string>{};
}

bool reads_exactly(const Contract& contract, const ContractEvidence& seen, const std::string& index) {
  for (std::size_t i = 0; i < seen.selectors.size(); ++i) {
    const auto& facts = seen.selectors[i].index.facts;
    if (!contract.selectors[i].takes_any_plan() && facts && facts->sql_name == index) return true;
  }
  return false;
}

Status worst_status(const std::vector<Finding>& findings) {
  auto status = Status::ok;
  for (const auto& finding : findings) status = std::max(status, finding.status);
  return status;
}

}  // namespace

Report judge(const std::vector<Contract>& contracts, const Evidence& evidence) {
  Report report{.checked_at = evidence.checked_at,
                .server = evidence.server,
                .horizon = evidence.horizon,
                .sweeps = evidence.sweeps,
                .verification = evidence.verification,
                .cluster = evidence.cluster,
                .timeline = evidence.timeline};
  const auto suspects = suspects_of(evidence);
  auto all = judge_server(evidence);
  const auto of_server = worst_status(all.findings);
  for (std::size_t i = 0; i < contracts.size(); ++i) {
    const auto* seen = i < evidence.contracts.size() ? &evidence.contracts[i] : nullptr;
    Ruling ruling;
    if (seen != nullptr && seen->role) {
      ruling = judge_contract(
          *seen, {contracts[i], *seen->role, *evidence.server, suspects, evidence.checked_at.value_or(0)}, report);
    } else {
      list_unjudged(contracts[i], report);
    }
    if (seen != nullptr) {
      ruling.absorb(judge_erasures(*seen, evidence.ages));
      ruling.absorb(judge_unvacuumed(*seen, evidence.unvacuumed, ruling.steps));
    }
    const auto indexes = seen != nullptr ? seen->indexes() : std::vector<const IndexFacts*>{};
    for (const auto& sweep : evidence.sweeps) {
      const auto index = std::ranges::find(indexes, sweep.index, &IndexFacts::sql_name);
      if (sweep.contract != contracts[i].name &&
          (!sweep.selector.empty() || seen == nullptr || !reads_exactly(contracts[i], *seen, sweep.index)))
        continue;
      ruling.absorb(judge_sweep(sweep, contracts[i].name, index != indexes.end() ? *index : nullptr, suspects));
    }
    if (evidence.verification) ruling.absorb(judge_integrity(*evidence.verification, contracts[i].name));
    if (seen != nullptr && seen->failure) ruling.findings.push_back(failure_finding(*seen->failure));
    for (const auto* index : indexes) {
      for (auto& step : ruling.steps) allow_for_exclusion(step, *index);
    }
    std::set<std::pair<Cause, std::string>> said;
    std::erase_if(ruling.findings, [&](const Finding& finding) {
      return !finding.selector && !finding.read && !finding.forget &&
             !said.emplace(finding.cause, finding.object).second;
    });
    ruling.for_each_finding([&](Finding& finding) {
      finding.contract = contracts[i].name;
      if (finding.params) finding.range = range_text(keys_for(contracts[i], finding), *finding.params);
      apply_acceptances(contracts[i], evidence.checked_at.value_or(0), finding);
    });
    report.contracts[contracts[i].name] = std::max(of_server, worst_status(ruling.findings));
    all.absorb(ruling);
  }
  report.status = worst_status(all.findings);
  report.findings = std::move(all.findings);
  std::ranges::stable_sort(report.findings, std::greater{}, &Finding::status);
  report.recommendations = std::move(all.steps);
  report.unproven = list_unproven(report);
  for (auto& index : report.indexes) {
    if (const auto age = evidence.ages.find(index.name); age != evidence.ages.end()) index.age = age->second;
  }
  return report;
}

void recommend(const std::vector<Contract>& contracts, const Evidence& evidence, Report& report) {
  put_in_working_order(report.recommendations);
  predict(contracts, evidence, report);
  withhold_futile(report.recommendations, evidence.shortfalls);
  add_blockers(report.recommendations, suspects_of(evidence));
}

void conclude(const Evidence& evidence, Report& report) {
  report.seconds = evidence.seconds;
  report.forecasts = evidence.forecasts;
  if (evidence.keeps_state) report.state_works = !evidence.state_failure;
  if (evidence.state_failure) report.findings.push_back(finding(Cause::state_failed, *evidence.state_failure));
}

Report report_on(const std::vector<Contract>& contracts, const Evidence& evidence) {
  auto report = judge(contracts, evidence);
  recommend(contracts, evidence, report);
  conclude(evidence, report);
  return report;
}

}  // namespace scanbound
