#include "sweep/owner_tally.hpp"

#include <bit>

#include "sweep/part_sweep.hpp"

namespace scanbound::sweep {
namespace {

constexpr std::size_t max_costliest = 5;
constexpr int most_timed_out = 3;
constexpr int most_refused = 3;  // Each leaves an error in the server's log.

// Once for each owner, with its greatest figure; greatest first.
void keep_worst(auto& list, auto item, auto figure, std::size_t most) {
  const auto known = std::ranges::find_if(list, [&](auto& each) { return each.owner == item.owner; });
  if (known != list.end() && std::invoke(figure, *known) >= std::invoke(figure, item)) return;
  if (known != list.end()) list.erase(known);
  const auto place = std::ranges::upper_bound(list, std::invoke(figure, item), std::greater{}, figure);
  list.insert(place, std::move(item));
  if (list.size() > most) list.pop_back();
}

}  // namespace

void keep_costliest(Sweep& sweep, const RangeCost& cost) {
  keep_worst(sweep.costliest, cost, &RangeCost::buffers, max_costliest);
}

void OwnerTally::add(const sql::Values& params, const Trial& trial) {
  const RangeName owner{sweep_.contract, selector_.name, params};
  const auto buffers = trial.buffers;
  ++sweep_.probed;
  if (trial.end != Trial::End::timed_out) {
    keep_costliest(sweep_, {owner, buffers});
    const auto step = static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(buffers) / 2));
    sweep_.spread.resize(std::max(sweep_.spread.size(), step + 1));
    ++sweep_.spread[step];
  }
  if (trial.finished()) {
    if (const auto rows = trial.plan.nodes.front().rows; rows > selector_.limits.rows)
      keep_worst(sweep_.crowded, Crowded{owner, rows, true}, &Crowded::rows, max_candidates);
    if (buffers <= sweep_.budget) return;
  }
  // A call that timed out stays a suspect until a check sees it end, however few buffers it had visited.
  keep_worst(sweep_.suspects,
             Suspect{.part = sweep_.index,
                     .owner = owner,
                     .buffers = buffers,
                     .buffers_now = std::max(buffers, sweep_.budget + 1),
                     .cut_short = !trial.finished()},
             &Suspect::buffers, max_suspects);
  left_over_budget_ -= buffers;
  timed_out_ += trial.end == Trial::End::timed_out ? 1 : 0;
  if (left_over_budget_ >= 0 && timed_out_ < most_timed_out && sweep_.suspects.size() < max_suspects) return;
  gave_up_ = true;
  not_shown("so much is over budget that the remaining owners were not probed");
}

void OwnerTally::add_refusal(const std::string& error) {
  if (refused_ == 0) not_shown("the statement failed for some owners' values: " + error);
  if (++refused_ < most_refused) return;
  gave_up_ = true;
  not_shown("it failed so often that the remaining owners were not probed");
}

void OwnerTally::add_gap(const Suspect& gap) {
  if (std::ranges::none_of(sweep_.suspects, [&](const Suspect& known) { return same_stretch(known, gap); }))
    sweep_.suspects.push_back(gap);
  std::ranges::stable_sort(sweep_.suspects, std::greater{}, &Suspect::buffers);
}

void OwnerTally::not_shown(const std::string& why) {
  if (!std::ranges::contains(sweep_.not_shown, why)) sweep_.not_shown.push_back(why);
}

void OwnerTally::finish() {
  std::ranges::sort(typical_);
  if (!typical_.empty()) sweep_.typical_buffers = typical_[typical_.size() / 2];
}

}  // namespace scanbound::sweep
