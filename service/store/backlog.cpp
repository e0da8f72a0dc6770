#include "store/backlog.hpp"

#include <ranges>
#include <set>

#include "rules/incidents.hpp"
#include "store/checks.hpp"

namespace scanbound::store {
namespace {

bool found_the_same(const Report& one, const Report& other) {
  const auto alarms_in = [](const Report& report) {
    std::set<std::tuple<Cause, sql::Value, sql::Value, std::string>> alarms;
    for (const auto& finding : report.findings) {
      if (finding.status != Status::ok)
        alarms.emplace(finding.cause, finding.contract, finding.selector, finding.object);
    }
    return alarms;
  };
  return alarms_in(one) == alarms_in(other);
}

}  // namespace

void Backlog::write_owed(StateFile& state, const std::string& target) {
  std::unique_lock lock(mutex_);
  auto checks = owed_.extract(target);
  lock.unlock();
  try {
    for (; checks && !checks.mapped().empty(); checks.mapped().pop_front())
      add_to_history(state, target, checks.mapped().front().report, checks.mapped().front().summary, started_at_);
  } catch (const StateError&) {
    lock.lock();
    owed_.insert(std::move(checks));
    throw;
  }
}

std::vector<Forecast> Backlog::add(StateFile& state, const std::string& target, const Report& report,
                                   std::string summary) try {
  write_owed(state, target);
  return add_to_history(state, target, report, summary, started_at_);
} catch (const StateError&) {
  const std::scoped_lock lock(mutex_);
  auto& checks = owed_[target];
  if (checks.size() >= 2 && found_the_same(checks.back().report, report) &&
      found_the_same(checks[checks.size() - 2].report, report))
    checks.pop_back();
  if (checks.size() == max_checks) checks.erase(checks.begin() + 1);
  checks.push_back({report, std::move(summary)});
  throw;
}

void Backlog::flush(StateFile& state) {
  std::unique_lock lock(mutex_);
  const auto targets = owed_ | std::views::keys | std::ranges::to<std::vector>();
  lock.unlock();
  for (const auto& target : targets) write_owed(state, target);
}

std::vector<RangeName> Backlog::ranges_still_hurt(const std::string& target) {
  const std::scoped_lock lock(mutex_);
  std::vector<RangeName> ranges;
  const auto checks = owed_.find(target);
  for (const auto& fault : checks != owed_.end() ? faults_in(checks->second.back().report) : std::vector<Incident>{})
    std::ranges::copy(ranges_to_see(fault), std::back_inserter(ranges));
  return ranges;
}

}  // namespace scanbound::store
