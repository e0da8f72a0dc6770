#include "rules/incidents.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "rules/hiding.hpp"
#include "rules/horizon.hpp"
#include "rules/wording.hpp"

namespace scanbound {
namespace {

constexpr std::size_t most_at_once = 2000;
constexpr std::size_t ranges_followed = 8;
constexpr std::size_t ranges_charted = 8;
constexpr std::string_view bloat = "bloat";

const SelectorReport* selector_of(const Report& report, const Incident& incident) {
  return incident.contract && incident.selector ? report.selector_named(*incident.contract, *incident.selector)
                                                : nullptr;
}

bool same_subject(const Incident& one, const Incident& other) {
  return std::tuple(one.contract, one.selector, one.object, one.params.has_value()) ==
         std::tuple(other.contract, other.selector, other.object, other.params.has_value());
}

// Dead rows show as several causes, one after another. A sweep's finding names none, and is then empty.
std::string_view root_cause(const Incident& incident) {
  std::string_view first;
  for (const auto& cause : incident.causes) {
    for (const auto each :
         {Cause::horizon_held, Cause::vacuum_needed, Cause::thin_leaves, Cause::outside_preconditions}) {
      if (cause == name_of(each)) return bloat;
    }
    if (first.empty() && cause != name_of(Cause::stretch_over_budget)) first = cause;
  }
  return first;
}

// An earlier release kept only `params`.
std::vector<sql::Values> ranges_of(const Incident& incident) {
  return incident.ranges.empty() && incident.params ? std::vector<sql::Values>{*incident.params} : incident.ranges;
}

Incident incident_for(const Finding& finding) {
  const auto name = finding.selector ? finding.selector : finding.read ? finding.read : finding.forget;
  return {.status = finding.status,
          .contract = finding.contract,
          .selector = name,
          .params = finding.params,
          .range = finding.range,
          .object = name ? "" : finding.object,
          .causes = {std::string(name_of(finding.cause))}};
}

void absorb(Incident& known, const Incident& seen) {
  known.status = std::max(known.status, seen.status);
  if (seen.worst_buffers > known.worst_buffers)
    std::tie(known.worst_buffers, known.params, known.range) = std::tie(seen.worst_buffers, seen.params, seen.range);
  if (seen.holder) known.holder = seen.holder;
  if (known.table.empty()) known.table = seen.table;
  for (const auto& cause : seen.causes) {
    if (!std::ranges::contains(known.causes, cause)) known.causes.push_back(cause);
  }
}

// A report has each cause once, for its worst range. The other ranges that are over budget are as much hurt, and so are
// those that a sweep found and no check had room to probe.
void add_other_ranges(const Report& report, const SelectorReport& selector, std::vector<Incident>& faults) {
  const auto is_over_budget = [&](const Finding& finding) {
    return finding.contract == selector.contract && finding.selector == selector.name && finding.clause == Clause::D4 &&
           finding.status != Status::ok;
  };
  const auto first = std::ranges::find_if(report.findings, is_over_budget);
  if (first == report.findings.end()) return;
  std::set<sql::Values> known;
  for (const auto& finding : report.findings) {
    if (finding.selector == selector.name && finding.params && (finding.accepted || is_over_budget(finding)))
      known.insert(*finding.params);
  }
  const auto add = [&](const sql::Values& params, std::int64_t buffers) {
    if (buffers <= selector.buffer_budget || !known.insert(params).second) return;
    auto& other = faults.emplace_back(incident_for(*first));
    std::tie(other.params, other.range, other.worst_buffers) =
        std::tuple(params, range_text(selector.keys, params), buffers);
    other.causes.clear();
  };
  for (const auto& probe : selector.probes) add(probe.params, probe.buffers.value_or(0));
  for (const auto& sweep : report.sweeps) {
    for (const auto& suspect : sweep.suspects) {
      if (suspect.owner && suspect.owner->contract == selector.contract && suspect.owner->selector == selector.name)
        add(suspect.owner->params, suspect.buffers_now);
    }
  }
}

// One for each range, or for each subject that has none.
std::vector<Incident> faults_by_range(const Report& report) {
  std::vector<Incident> faults;
  for (const auto& finding : report.findings) {
    if (finding.status == Status::ok) continue;
    const auto seen = incident_for(finding);
    const auto known = std::ranges::find_if(
        faults, [&](auto& each) { return same_subject(each, seen) && each.params == seen.params; });
    known != faults.end() ? absorb(*known, seen) : faults.push_back(seen);
  }
  for (const auto& selector : report.selectors) add_other_ranges(report, selector, faults);
  for (auto& fault : faults) {
    const auto* selector = selector_of(report, fault);
    if (selector == nullptr) continue;
    fault.table = selector->table;
    for (const auto& probe : selector->probes) {
      if (fault.params.value_or(probe.params) == probe.params)
        fault.worst_buffers = std::max(fault.worst_buffers, probe.buffers);
    }
  }
  return faults;
}

void add_holder(const Report& report, Incident& fault) {
  for (const auto& step : report.recommendations) {
    const auto is_for_it = [&](const Finding& finding) {
      return same_subject(incident_for(finding), fault) &&
             (!fault.params || root_cause(fault) == bloat || finding.params == fault.params);
    };
    if (std::ranges::none_of(step.evidence, is_for_it)) continue;
    if (fault.table.empty() || (step.action == Action::vacuum && root_cause(fault) == bloat && !step.table.empty()))
      fault.table = step.table;
    if (step.action != Action::release_horizon || !report.horizon) continue;
    for (const auto& holder : *report.horizon) {
      if (!fault.holder && release_step(holder, "").object == step.object)
        fault.holder = {holder.pid, holder.application, holder_text(holder)};
    }
  }
}

// A fault goes on in an incident that it shares a range with, or in one that is still open for the same cause.
bool continues(const Incident& fault, const Incident& incident) {
  if (!same_subject(fault, incident)) return false;
  const auto ranges = ranges_of(incident);
  return !fault.params || (!incident.ended_at && root_cause(fault) == root_cause(incident)) ||
         std::ranges::contains(fault.ranges, *incident.params) ||
         std::ranges::find_first_of(fault.ranges, ranges) != fault.ranges.end();
}

bool is_still_watched(const Report& report, const Incident& incident) {
  if (!incident.contract || !report.server) return true;
  if (!incident.selector) return report.contracts.contains(*incident.contract);
  const auto is_it = [&](const auto& each) {
    return each.contract == incident.contract && each.name == incident.selector;
  };
  return std::ranges::any_of(report.selectors, is_it) || std::ranges::any_of(report.reads, is_it) ||
         std::ranges::any_of(report.forgets, is_it);
}

// What could not be looked at has not been seen to recover.
bool was_looked_at(const Report& report, const Incident& incident) {
  if (!incident.contract) return report.server || incident.status == Status::unknown;
  const auto* selector = selector_of(report, incident);
  // After a restart, nothing says which range a hidden value stood for.
  const auto was_missed = [&](const RangeName& range) {
    return !selector->probes.empty() && selector->probes.front().params.size() == range.params.size() &&
           std::ranges::none_of(range.params, is_alias) &&
           !std::ranges::contains(selector->probes, range.params, &Probe::params);
  };
  if (selector != nullptr && std::ranges::any_of(ranges_to_see(incident), was_missed)) return false;
  const auto is_blind = [&](const Finding& finding) {
    return finding.status == Status::unknown && finding.contract == incident.contract &&
           finding.selector.value_or(*incident.selector) == incident.selector;
  };
  return report.server &&
         (selector == nullptr || incident.status == Status::unknown || std::ranges::none_of(report.findings, is_blind));
}

void note_absence(Incident& incident, const Report& report, Instant watched_since) {
  const bool is_watched = is_still_watched(report, incident);
  if (!incident.ended_at &&
      (!is_watched || incident.last_seen_at < watched_since || (!report.server && incident.status != Status::unknown)))
    incident.end_observed = false;
  if (is_watched && !was_looked_at(report, incident)) return;
  incident.ended_at = incident.ended_at.value_or(report.checked_at.value_or(0));
  ++incident.quiet_checks;
}

}  // namespace

std::vector<RangeName> ranges_to_see(const Incident& incident) {
  // Values that the statement refuses, as after a key's type has changed, would keep it open for good.
  if (incident.ended_at || !incident.contract || !incident.selector || incident.status == Status::unknown ||
      std::ranges::contains(incident.causes, name_of(Cause::statement_failed)))
    return {};
  std::vector<RangeName> ranges;
  for (auto& params : ranges_of(incident))
    ranges.push_back({*incident.contract, *incident.selector, std::move(params)});
  return ranges;
}

std::vector<Incident> faults_in(const Report& report) {
  auto by_range = faults_by_range(report);
  // Those whose cause is known come first, so that the others can join them. Then the costliest.
  std::ranges::stable_sort(by_range, std::greater{}, [](const Incident& each) {
    return std::pair(!root_cause(each).empty(), each.worst_buffers);
  });
  std::vector<Incident> faults;
  std::vector<std::set<sql::Values>> owners;
  for (const auto& seen : by_range) {
    const auto known = std::ranges::find_if(faults, [&](const Incident& fault) {
      return same_subject(fault, seen) &&
             (root_cause(seen).empty() ? fault.status != Status::unknown : root_cause(fault) == root_cause(seen));
    });
    const auto place = static_cast<std::size_t>(known - faults.begin());
    known != faults.end() ? absorb(*known, seen) : faults.push_back(seen);
    owners.resize(faults.size());
    if (!seen.params) continue;
    auto& fault = faults[place];
    if (fault.ranges.size() < ranges_followed) fault.ranges.push_back(*seen.params);
    const auto* selector = selector_of(report, seen);
    owners[place].insert(selector != nullptr ? values_at(selector->owner_keys, *seen.params) : *seen.params);
    fault.owners = std::ssize(owners[place]);
  }
  for (auto& fault : faults) add_holder(report, fault);
  return faults;
}

void follow_incidents(std::vector<Incident>& incidents, const Report& report, const std::vector<Job>& jobs,
                      Instant watched_since) {
  const auto now = report.checked_at.value_or(0);
  std::set<std::size_t> going_on;
  for (auto fault : faults_in(report)) {
    auto known = std::ranges::find_if(incidents, [&](const Incident& each) { return continues(fault, each); });
    if (known == incidents.end() && incidents.size() >= most_at_once) {
      fault = {.status = fault.status,
               .object = fmt::format("the faults beyond the limit of {} incidents at once", most_at_once),
               .causes = fault.causes};
      known = std::ranges::find_if(incidents, [&](const Incident& each) { return continues(fault, each); });
    }
    if (known == incidents.end()) {
      fault.began_at = now;
      known = incidents.insert(known, fault);
    }
    absorb(*known, fault);
    known->relapses += std::exchange(known->ended_at, std::nullopt) ? 1 : 0;
    known->owners = std::max(known->owners, fault.owners);
    std::tie(known->ranges, known->last_seen_at, known->end_observed, known->quiet_checks) =
        std::tuple(fault.ranges, now, true, 0);
    going_on.insert(static_cast<std::size_t>(known - incidents.begin()));
  }
  for (std::size_t i = 0; i < incidents.size(); ++i) {
    auto& incident = incidents[i];
    if (!going_on.contains(i)) note_absence(incident, report, watched_since);
    for (const auto& job : jobs) {
      const bool meanwhile =
          job.queued_at >= incident.began_at && job.queued_at <= incident.ended_at.value_or(job.queued_at);
      if (meanwhile && job.table == incident.table && !std::ranges::contains(incident.jobs, job.id))
        incident.jobs.push_back(job.id);
    }
  }
}

std::vector<Series> points_of(const Report& report) {
  std::vector<Series> all;
  for (const auto& selector : report.selectors) {
    std::vector<Series> ranges;
    Point worst{report.checked_at.value_or(0)};
    for (const auto& probe : selector.probes) {
      if (!probe.buffers) continue;
      if (ranges.empty() || ranges.back().params != probe.params)
        ranges.push_back({selector.contract,
                          selector.name,
                          probe.params,
                          range_text(selector.keys, probe.params),
                          selector.buffer_budget,
                          selector.row_limit,
                          {{worst.at}}});
      for (auto* point : {&ranges.back().points.front(), &worst}) {
        point->buffers = std::max(point->buffers, *probe.buffers);
        point->rows = std::max(point->rows, probe.rows.value_or(0));
      }
    }
    if (ranges.empty()) continue;
    all.push_back({selector.contract, selector.name, {}, {}, selector.buffer_budget, selector.row_limit, {worst}});
    std::ranges::stable_sort(ranges, std::greater{}, [](const Series& series) {
      const auto& point = series.points.front();
      return std::max(point.buffers * 1000 / std::max<std::int64_t>(1, series.buffer_budget),
                      series.row_limit ? point.rows * 1000 / *series.row_limit : 0);
    });
    std::ranges::move(ranges | std::views::take(ranges_charted), std::back_inserter(all));
  }
  return all;
}

}  // namespace scanbound
