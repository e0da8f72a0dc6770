#include "sweep/watch.hpp"

#include <ranges>
#include <utility>

#include "judge/buffers.hpp"
#include "judge/stretches.hpp"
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
          found == probed.ranges.end() || !probed.index.facts)
        continue;
      const Range range(selector, &*probed.index.facts, *found);
      const auto cost = measure_cost(range, evidence.server->block_size);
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
  StretchReader(postgres::Link& link, const std::vector<Contract>& contracts) : link_(link), contracts_(contracts) {}

  /// No value if it took too long, or failed.
  std::optional<Effort> read(const Sweep& sweep, const std::string& part_name, const Position& from,
                             std::int64_t rows) try {
    if (!subjects_) subjects_ = read_subjects(link_, contracts_);
    const auto subject = std::ranges::find(*subjects_, sweep.index, &Subject::name);
    if (subject == subjects_->end() || !subject->lookup.facts) return Effort{};
    const auto part = std::ranges::find(subject->index().parts, part_name, &IndexPart::sql_name);
    if (part == subject->index().parts.end() || from.key.size() > subject->index().keys.size()) return Effort{};
    return Walker(link_, *subject, *part).read(from, rows, rows + 2, 1).effort;
  } catch (const postgres::Error&) {
    return std::nullopt;
  }

 private:
  postgres::Link& link_;
  const std::vector<Contract>& contracts_;
  std::optional<std::vector<Subject>> subjects_;
};

void carry_over(const Sweep& from, Sweep& to) {
  for (auto& suspect : to.suspects) {
    const auto known = std::ranges::find_if(from.suspects, [&](const Suspect& each) {
      return same_stretch(each, suspect) && each.buffers == suspect.buffers;
    });
    if (known != from.suspects.end()) suspect = *known;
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

bool Watch::update(const std::vector<Sweep>& pass) {
  const std::scoped_lock lock(mutex_);
  auto merged = pass;
  bool news = false;
  for (auto& sweep : merged) {
    const auto known = std::ranges::find(sweeps_, sweep.index, &Sweep::index);
    if (known == sweeps_.end()) continue;
    // A suspect that this pass has already shown keeps what checks have measured since.
    if (known->pass == sweep.pass || !known->finished) carry_over(*known, sweep);
    if (!sweep.finished) sweep = overlay(*known, sweep);
  }
  for (const auto& sweep : merged) news |= !std::ranges::all_of(watched(sweep), &Suspect::reported);
  sweeps_ = std::move(merged);
  return news;
}

std::vector<Sweep> Watch::sweeps() const {
  const std::scoped_lock lock(mutex_);
  return sweeps_;
}

postgres::CheckOptions Watch::extend(postgres::CheckOptions options) {
  auto known = sweeps();
  for (const auto& sweep : known) {
    for (const auto* suspect : watched(sweep)) {
      if (suspect->owner) options.more_ranges.push_back(*suspect->owner);
    }
    for (const auto& crowded : sweep.crowded | std::views::take(max_crowded))
      options.more_ranges.push_back(crowded.owner);
    std::ranges::copy(sweep.flipped, std::back_inserter(options.more_ranges));
  }
  options.add_own = [this, known = std::move(known), others = std::move(options.add_own)](postgres::Link& link,
                                                                                          Evidence& evidence) {
    evidence.sweeps = known;
    if (others) others(link, evidence);
    measure_again(link, evidence);
  };
  return options;
}

void Watch::measure_again(postgres::Link& link, Evidence& evidence) {
  if (!evidence.server) return;
  StretchReader reader(link, contracts_);
  for (auto& sweep : evidence.sweeps) {
    for (const auto* watched_one : watched(sweep)) {
      auto& suspect = sweep.suspects[watched_one - sweep.suspects.data()];
      if (!std::exchange(suspect.reported, true)) continue;
      if (suspect.owner) {
        read_probe(contracts_, evidence, sweep.budget, suspect);
      } else if (const auto effort = reader.read(sweep, suspect.part, suspect.from, suspect.rows)) {
        std::tie(suspect.buffers_now, suspect.leaves_now, suspect.surviving) =
            std::tuple{effort->buffers(), effort->index_buffers, effort->unusable};
      }
    }
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& measured : evidence.sweeps) {
    const auto kept = std::ranges::find(sweeps_, measured.index, &Sweep::index);
    if (kept != sweeps_.end() && kept->pass == measured.pass) carry_over(measured, *kept);
  }
}

}  // namespace scanbound::sweep
