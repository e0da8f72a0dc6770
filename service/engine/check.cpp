#include "engine/check.hpp"

#include <ranges>

#include "collect/gather.hpp"
#include "engine/aliases.hpp"
#include "report/render.hpp"
#include "rules/hiding.hpp"
#include "rules/integrity.hpp"
#include "rules/judge.hpp"
#include "store/checks.hpp"
#include "store/incidents.hpp"
#include "store/jobs.hpp"
#include "sweep/validity.hpp"
#include "sweep/watch_list.hpp"

namespace scanbound::engine {
namespace {

void with_state(Evidence& evidence, const std::function<void()>& work) try {
  work();
} catch (const store::StateError& error) {
  evidence.state_failure = error.what();
}

// Those beside the contracts' own: what the caller asks for, what sweeps have found, and those of open incidents.
std::vector<RangeName> more_ranges(const CheckOptions& options) {
  auto wanted = options.known.more_ranges;
  const auto add = [&](const std::vector<RangeName>& more) { wanted.insert(wanted.end(), more.begin(), more.end()); };
  add(sweep::ranges_to_probe(options.known.sweeps));
  if (options.backlog != nullptr) add(options.backlog->ranges_still_hurt(options.target));
  try {
    if (options.state != nullptr) add(store::ranges_still_hurt(*options.state, options.target));
  } catch (const store::StateError&) {
    // The check's own writes then report the fault.
  }
  std::vector<RangeName> ranges;
  for (auto& range : wanted) {
    if (auto real = with_real_values(std::move(range))) ranges.push_back(std::move(*real));
  }
  return ranges;
}

void add_ages(pg::Link& link, const CheckOptions& options, Evidence& evidence) {
  evidence.keeps_state = options.state != nullptr;
  if (!evidence.keeps_state || !evidence.server || evidence.contracts.empty()) return;
  const auto sightings = collect::gather_sightings(link, evidence);
  with_state(evidence, [&] {
    evidence.ages = store::note_sightings(*options.state, options.target, evidence, sightings, options.known.erased);
    evidence.unvacuumed = store::still_unvacuumed(*options.state, options.target, evidence);
  });
}

void add_known(const std::vector<Contract>& contracts, const Known& known, Evidence& evidence) {
  if (!known.cluster || evidence.cluster.empty() || evidence.cluster == known.cluster) evidence.sweeps = known.sweeps;
  sweep::withdraw_outdated(evidence.sweeps, contracts);
  evidence.verification = known.verification;
  if (known.cluster) follow_failover(evidence.verification, evidence.cluster, evidence.timeline);
  for (auto [contract, seen] : std::views::zip(contracts, evidence.contracts)) {
    for (auto [forget, locks] : std::views::zip(contract.forgets, seen.forgets)) {
      const auto held = known.lock_times.find({contract.name, forget.name});
      if (held != known.lock_times.end()) locks.own_longest_hold = held->second;
    }
  }
}

}  // namespace

Checked check(const std::vector<Contract>& contracts, const pg::Dsn& dsn, const CheckOptions& options) {
  const auto started = pg::Clock::now();
  const auto& known = options.known;
  pg::Link link(dsn, options.stop);

  std::optional<store::StateFile::Haste> haste;
  if (options.backlog != nullptr) haste.emplace();

  // 1. Collect.
  auto evidence = collect::gather(contracts, link, more_ranges(options));
  add_ages(link, options, evidence);
  add_known(contracts, known, evidence);
  sweep::measure_again(contracts, link, evidence);

  // 2. Judge.
  auto report = judge(contracts, evidence);

  // 3. Recommend.
  collect::gather_layouts(contracts, link, report.recommendations, evidence);
  if (evidence.keeps_state && std::ranges::any_of(report.recommendations, &Recommendation::can_be_applied))
    with_state(evidence,
               [&] { evidence.shortfalls = store::read_shortfalls(*options.state, options.target, instant_now()); });
  // Nothing more is asked of the server, so hidden values can go. All that is shown or stored comes from what is left.
  std::optional<std::vector<Contract>> shown;
  if (may_hide_values(contracts, evidence)) {
    auto sweeps = evidence.sweeps;
    hide_values(shown.emplace(contracts), evidence, alias_for);
    report = judge(*shown, evidence);
    report.unhidden_sweeps = std::move(sweeps);
  }
  recommend(shown ? *shown : contracts, evidence, report);

  // 4. Report.
  evidence.seconds = known.seconds + pg::seconds_since(started);
  if (evidence.keeps_state && !options.stop.stop_requested())
    with_state(evidence, [&] {
      evidence.forecasts = options.backlog != nullptr
                               ? options.backlog->add(*options.state, options.target, report, render_summary(report))
                               : store::add_to_history(*options.state, options.target, report, render_summary(report));
    });
  conclude(evidence, report);
  return {std::move(evidence), std::move(report), std::move(shown)};
}

}  // namespace scanbound::engine
