#include "sweep/watch_list.hpp"

#include <ranges>
#include <utility>

#include "rules/buffers.hpp"
#include "rules/stretches.hpp"
#include "sweep/part_sweep.hpp"

namespace scanbound::sweep {
namespace {

// The check has just probed it.
void read_probe(const std::vector<Contract>& contracts, const Evidence& evidence, std::int64_t least_budget,
                Suspect& suspect) {
  for (const auto& [contract, seen] : std::views::zip(contracts, evidence.contracts)) {
    for (const auto& [selector, probed] : std::views::zip(contract.selectors, seen.selectors)) {
      const auto found = std::ranges::find(probed.ranges, suspect.owner->params, &RangeEvidence::params);
      if (contract.name != suspect.owner->contract || selector.name != suspect.owner->selector ||
          found == probed.ranges.end())
        continue;
      const Range range(selector, probed.index.facts ? &*probed.index.facts : nullptr, *found);
      const auto cost = measure_cost(range, evidence.server->block_size);
      if (selector.takes_any_plan()) {
        if (found->custom.ending == Ending::finished && found->generic.ending <= Ending::finished)
          suspect.buffers_now =
              *std::max(buffers_of(range, PlanMode::custom, cost), buffers_of(range, PlanMode::generic, cost));
        continue;
      }
      if (!cost || found->generic.ending != Ending::finished) continue;
      const auto buffers = *buffers_of(range, PlanMode::generic, cost);
      suspect.buffers_now = buffers > selector.limits.buffer_budget() ? buffers : std::min(buffers, least_budget);
      suspect.surviving = cost->surviving.value_or(0);
    }
  }
}

/// Walks stretches that have no owner. It keeps what it last measured where it cannot.
class StretchReader {
 public:
  StretchReader(pg::Link& link, const std::vector<Contract>& contracts) : link_(link), contracts_(contracts) {}

  /// No value if it took too long, or failed.
  std::optional<Effort> read(const Sweep& sweep, const std::string& part_name, const Position& from,
                             std::int64_t rows) try {
    if (indexes_.empty()) indexes_ = read_swept_indexes(link_, contracts_);
    const auto swept = std::ranges::find(indexes_, sweep.index, &SweptIndex::name);
    if (swept == indexes_.end() || !swept->lookup.facts) return Effort{};
    const auto part = std::ranges::find(swept->index().parts, part_name, &IndexPart::sql_name);
    if (part == swept->index().parts.end() || from.key.size() > swept->index().keys.size()) return Effort{};
    Effort sum;
    for (const auto& row : Walker(link_, *swept, *part).read_rows(from, rows))
      sum = {sum.unusable + row.effort.unusable, sum.index_buffers + row.effort.index_buffers,
             sum.heap_buffers + row.effort.heap_buffers};
    return sum;
  } catch (const pg::Error&) {
    return std::nullopt;
  }

 private:
  pg::Link& link_;
  const std::vector<Contract>& contracts_;
  std::vector<SweptIndex> indexes_;
};

void carry_over(const Sweep& from, Sweep& to) {
  for (auto& suspect : to.suspects) {
    const auto known = std::ranges::find_if(from.suspects, [&](const Suspect& each) {
      return same_stretch(each, suspect) && each.buffers == suspect.buffers;
    });
    if (known == from.suspects.end()) continue;
    const bool reported = suspect.reported || known->reported;
    suspect = *known;
    suspect.reported = reported;
  }
}

// An unfinished pass clears nothing that was found before it, unless the index has gone.
Sweep overlay(const Sweep& known, const Sweep& unfinished) {
  auto shown = known.finished && !unfinished.failure ? known : unfinished;
  // Its age runs on, so that passes which keep failing become overdue.
  shown.pass = shown.finished ? unfinished.pass : known.pass;
  shown.finished_at = known.finished_at;
  shown.coverage = unfinished.coverage;
  if (unfinished.failure && unfinished.failure->cause == Cause::index_missing) return shown;
  shown.crowded = known.crowded;
  shown.flipped = known.flipped;
  shown.suspects = known.suspects;
  std::erase_if(shown.suspects, [&](const Suspect& old) {
    return std::ranges::any_of(unfinished.suspects, [&](auto& found) { return same_stretch(old, found); });
  });
  shown.suspects.insert(shown.suspects.end(), unfinished.suspects.begin(), unfinished.suspects.end());
  std::ranges::stable_sort(shown.suspects, std::greater{}, &Suspect::buffers);
  shown.suspects.resize(std::min(shown.suspects.size(), max_suspects));
  return shown;
}

}  // namespace

bool WatchList::update(const std::vector<Sweep>& pass) {
  auto merged = pass;
  bool news = false;
  for (auto& sweep : merged) {
    const auto known = std::ranges::find_if(sweeps_, [&](auto& each) { return each.is_of(sweep); });
    if (known == sweeps_.end()) continue;
    // A suspect that this pass has already shown keeps what checks have measured since.
    if (known->pass == sweep.pass || !known->finished) carry_over(*known, sweep);
    if (!sweep.finished) sweep = overlay(*known, sweep);
  }
  for (const auto& sweep : merged) news |= !std::ranges::all_of(watched(sweep), &Suspect::reported);
  sweeps_ = std::move(merged);
  return news;
}

void WatchList::take_measurements(const std::vector<Sweep>& measured) {
  for (const auto& sweep : measured) {
    const auto kept = std::ranges::find_if(sweeps_, [&](auto& each) { return each.is_of(sweep); });
    if (kept != sweeps_.end() && kept->pass == sweep.pass) carry_over(sweep, *kept);
  }
}

void WatchList::distrust(const std::string& table) {
  for (auto& each : sweeps_) sweep::distrust(each, table);
}

void distrust(Sweep& sweep, const std::string& table) {
  if (sweep.table != table) return;
  for (auto& suspect : sweep.suspects) suspect.reported = true;
  if (!sweep.selector.empty() && std::erase_if(sweep.suspects, [](const Suspect& each) { return !each.owner; }) > 0)
    sweep.not_shown.emplace_back("a stretch was over budget before a job, and has not been walked since");
}

std::vector<RangeName> ranges_to_probe(const std::vector<Sweep>& sweeps) {
  std::vector<RangeName> ranges;
  for (const auto& sweep : sweeps) {
    for (const auto* suspect : watched(sweep)) {
      if (suspect->owner) ranges.push_back(*suspect->owner);
    }
    for (const auto& crowded : sweep.crowded | std::views::take(max_crowded)) ranges.push_back(crowded.owner);
    std::ranges::copy(sweep.flipped, std::back_inserter(ranges));
    // Those that would be next.
    for (const auto& cost : sweep.costliest | std::views::take(max_next)) {
      if (2 * cost.buffers > sweep.budget && cost.buffers <= sweep.budget) ranges.push_back(cost.owner);
    }
  }
  return ranges;
}

void measure_again(const std::vector<Contract>& contracts, pg::Link& link, Evidence& evidence) {
  if (!evidence.server) return;
  StretchReader reader(link, contracts);
  for (auto& sweep : evidence.sweeps) {
    for (const auto* watched_one : watched(sweep)) {
      auto& suspect = sweep.suspects[watched_one - sweep.suspects.data()];
      if (!std::exchange(suspect.reported, true)) continue;
      if (suspect.owner) {
        read_probe(contracts, evidence, sweep.budget, suspect);
      } else if (!sweep.selector.empty()) {
        continue;  // The next pass measures it again.
      } else if (const auto effort = reader.read(sweep, suspect.part, suspect.from, suspect.rows)) {
        std::tie(suspect.buffers_now, suspect.leaves_now, suspect.surviving) =
            std::tuple{effort->buffers(), effort->index_buffers, effort->unusable};
      }
    }
  }
}

}  // namespace scanbound::sweep
