#include "sweep/narrower.hpp"

#include <ranges>
#include <set>
#include <utility>

#include "sql/quote.hpp"

namespace scanbound::sweep {
namespace {

constexpr std::int64_t uncertain_turns = 2;
constexpr std::int64_t most_vanished = 64;
constexpr std::size_t max_owners = 8;       // Probed in one stretch, for each selector.
constexpr std::int64_t plain_row_cost = 2;  // Its heap page, and a turn to the next leaf.

}  // namespace

void Narrower::trim(std::size_t size) {
  for (; rows_.size() > size; rows_.pop_front(), ++first_number_) before_ = std::move(rows_.front().position);
}

void Narrower::add(WalkedRow row) {
  const auto fetch = static_cast<std::size_t>(swept_.fetch);
  if (row.starts_group) {
    if (!rows_.empty() && (over_budget_ || over(sum_ + row.first_cost()))) {
      resolve(&row);
    } else {
      carried_ = 0;
    }
    trim(0);
    sum_ = 0;
    over_budget_ = false;
    if (row.position.key.empty()) return resolve_gap(row, carried_);
  }
  sum_ += row.first_cost() - (rows_.size() >= fetch ? rows_[rows_.size() - fetch].first_cost() : 0);
  rows_.push_back(std::move(row));
  over_budget_ |= over(sum_);
  if (over_budget_ && (!over(sum_) || rows_.size() >= 4 * fetch)) {
    resolve(nullptr);
    over_budget_ = false;
  }
  if (!over_budget_) trim(fetch);
}

void Narrower::finish() {
  if (std::exchange(over_budget_, false)) resolve(nullptr);
  trim(0);
}

// Describes the stretch that the rows in hand make. `closing` is the next group's first row, if this group has ended.
// The keys that the user sees leave out the cheap rows at either end, so that they point at the damage. The cost is
// that of the costliest `fetch` rows in a row, since no call reads more.
Narrower::Found Narrower::describe(const WalkedRow* closing) const {
  const auto size = static_cast<std::int64_t>(rows_.size());
  const auto count = size + (closing != nullptr ? 1 : 0);
  const auto at = [&](std::int64_t i) -> const WalkedRow& { return i < size ? rows_[i] : *closing; };
  const auto before = [&](std::int64_t i) -> const Position& { return i == 0 ? before_ : rows_[i - 1].position; };
  Found found{.first = count, .last = -1};
  Effort sum;
  std::int64_t surviving = 0;
  const auto take = [&](const WalkedRow& row, int sign) {
    sum = {sum.unusable + sign * (row.effort.unusable + row.healed.unusable),
           sum.index_buffers + sign * row.effort.index_buffers,
           sum.heap_buffers + sign * (row.first_cost() - row.effort.index_buffers)};
    surviving += sign * row.effort.unusable;
  };
  for (std::int64_t i = 0; i < count; ++i) {
    take(at(i), 1);
    if (i >= swept_.fetch) take(at(i - swept_.fetch), -1);
    if (at(i).first_cost() > plain_row_cost) std::tie(found.first, found.last) = std::pair{std::min(found.first, i), i};
    if (sum.buffers() <= found.suspect.buffers) continue;
    const auto start = std::max<std::int64_t>(0, i + 1 - swept_.fetch);
    found.suspect = {.buffers = sum.buffers(),
                     .unusable_entries = sum.unusable,
                     .from = before(start),
                     .rows = i + 1 - start,
                     .leaves_now = sum.index_buffers,
                     .surviving = surviving};
  }
  if (found.last < 0) std::tie(found.first, found.last) = std::pair{0, count - 1};
  found.suspect.after = before(found.first).key;
  found.suspect.through = at(found.last).position.key;
  found.first += first_number_;
  found.last += first_number_;
  return found;
}

// The ranges that may contain the damage, likeliest first. Where ranges nest, as /a/ and /a/b/ do, a range is named by
// its first row. So the candidates are the rows just before the damage, nearest first, and then the stretch's first
// row.
std::vector<sql::Values> Narrower::owners_of(std::size_t member, const Found& stretch) const {
  std::vector<sql::Values> owners;
  const auto add = [&](const WalkedRow& row) {
    if (!std::ranges::contains(owners, row.owners[member])) owners.push_back(row.owners[member]);
  };
  for (auto i = std::min<std::size_t>(rows_.size(), stretch.first - first_number_ + 1);
       i-- > 0 && owners.size() + 1 < max_owners;)
    add(rows_[i]);
  add(rows_.front());
  return owners;
}

// What this owner's call cost before the sweep came by. The sweep's walk has marked the dead entries, so the probe
// skips their heap pages, and those are added back from the walk's own counts:
//
// - Dead entries between the owner's rows are surely its own. They count toward `low`.
// - Those before its first row or after its last may belong to a neighbour, whose keys cannot be seen. They count
//   toward `high`, so that the owner is not cleared by mistake. They count toward `low`, and so can accuse it, only if
//   its probe turned nearly all of the leaves that they lie on.
Narrower::Estimate Narrower::estimate(const Member& member, const OwnerCost& probed, const WalkedRow* closing) const {
  const auto size = static_cast<std::int64_t>(rows_.size());
  const auto rows = std::min(size, member.fetch);
  // A backward scan with no cursor reads the group's last rows. Unless those are in hand, the walk found nothing there.
  const bool from_end = member.disjoint && member.backward;
  if (from_end && closing == nullptr) return {probed.buffers, probed.buffers, probed.unusable, true};
  const bool whole_group = rows_.front().starts_group && rows == size && closing != nullptr;
  Estimate first{probed.buffers, probed.buffers, probed.unusable,
                 probed.live == rows && (from_end || whole_group || (member.disjoint && rows_.front().starts_group))};
  if (!first.exact_rows) return first;
  auto turns_outside = probed.page_turns;
  for (const auto& row : rows_ | std::views::drop(from_end ? size - rows + 1 : 1) | std::views::take(rows - 1)) {
    first.low += row.healed.buffers();
    first.unusable += row.healed.unusable;
    turns_outside -= row.effort.index_buffers;
  }
  Effort outside;
  std::int64_t leaves = 0;
  const bool to_far_end = rows < member.fetch;
  for (const auto* edge :
       {!from_end || to_far_end ? &rows_.front() : nullptr, from_end || to_far_end ? closing : nullptr}) {
    if (edge == nullptr) continue;
    outside = {outside.unusable + edge->healed.unusable, 0, outside.heap_buffers + edge->healed.buffers()};
    leaves += edge->effort.index_buffers;
  }
  first.high = first.low + outside.buffers();
  if (turns_outside < 2 * uncertain_turns || turns_outside + uncertain_turns < leaves) return first;
  const auto crossed = std::min(leaves, turns_outside - uncertain_turns + 1);
  first.low += outside.buffers() * crossed / std::max<std::int64_t>(1, leaves);
  first.unusable += outside.unusable * crossed / std::max<std::int64_t>(1, leaves);
  return first;
}

// The rows in hand are over budget. Each selector is run on its likely owners, and the stretch is recorded under the
// first that is over budget. If none is, and not every selector could be cleared, it is recorded with no owner.
void Narrower::resolve(const WalkedRow* closing) {
  auto stretch = describe(closing);
  std::int64_t inner = 0;
  for (std::size_t i = 1; i < rows_.size(); ++i) inner += rows_[i].first_cost();
  std::int64_t outside = 0;  // What an owner was seen to pay of the dead entries around the group.
  std::set<const Contract*> accused;
  bool whole_group_cleared = false;
  std::size_t cleared = 0;
  std::set<std::size_t> measured;  // The members whose only call on this group is now within budget.
  for (std::size_t m = 0; m < swept_.members.size(); ++m) {
    const auto& member = swept_.members[m];
    if (!member.names_owners) continue;
    const auto owners = owners_of(m, stretch);
    for (const auto& params : owners) {
      const auto probed = probe_(member, params);
      if (!probed) continue;
      const auto first = estimate(member, *probed, closing);
      const auto budget = member.selector->limits.buffer_budget();
      outside = std::max(outside, first.low - descent_ - inner);
      if (first.low > budget || probed->cancelled) {
        auto named = stretch;
        named.suspect.owner = RangeName{member.contract->name, member.selector->name, params};
        named.suspect.buffers = std::max(first.low, probed->cancelled ? stretch.suspect.buffers : 0);
        named.suspect.unusable_entries = first.unusable;
        named.suspect.surviving = probed->unusable;
        record(std::move(named));
        accused.insert(member.contract);
        break;
      }
      // It speaks for the other selectors only if it has run from one edge of the group to the other, the dearer way.
      whole_group_cleared |= member.disjoint && (member.backward || swept_.leaf_visits == 1) && first.exact_rows &&
                             first.high <= swept_.budget && std::cmp_equal(probed->live, rows_.size()) &&
                             probed->live < member.fetch;
      // A disjoint selector reads only one end of its group.
      if (member.disjoint && owners.size() == 1) measured.insert(m);
      if (member.disjoint && owners.size() == 1 &&
          (first.exact_rows ? first.high <= budget : !member.backward && !rows_.front().starts_group))
        ++cleared;
    }
  }
  if (accused.empty() && !whole_group_cleared && cleared < swept_.members.size() &&
      stretch.suspect.buffers + descent_ > swept_.budget) {
    stretch.doubtful = true;
    stretch.harmless = is_out_of_reach(measured, closing);
    record(std::move(stretch));
  } else if (!accused.empty() && std::ranges::any_of(swept_.members, [&](const Member& member) {
               return !member.disjoint && !accused.contains(member.contract) &&
                      stretch.suspect.buffers + descent_ > member.selector->limits.buffer_budget();
             })) {
    // Another contract's cursor can lead into the same damage from a place that no live row names.
    record(std::move(stretch));
  }
  const auto opening_cost = rows_.front().starts_group ? rows_.front().first_cost() : 0;
  const auto closing_cost = closing != nullptr ? closing->first_cost() : 0;
  if (rows_.front().starts_group)
    resolve_gap(rows_.front(), carried_ + std::max<std::int64_t>(0, outside - closing_cost));
  carried_ = std::max<std::int64_t>(0, outside - opening_cost);
}

// The stretch takes in the neighbours' dead entries, and the dearest direction. No one call need do either.
bool Narrower::is_out_of_reach(const std::set<std::size_t>& measured, const WalkedRow* closing) const {
  if (measured.size() == swept_.members.size()) return true;
  const auto edges = rows_.front().starts_group || closing != nullptr ? edges_(rows_.front().position) : Edges{};
  return std::ranges::all_of(std::views::iota(0UZ, swept_.members.size()), [&](std::size_t m) {
    const auto& member = swept_.members[m];
    return measured.contains(m) ||
           worst_call(swept_, member, rows_, closing, edges) <= member.selector->limits.buffer_budget();
  });
}

// Between tenant 5's last row and tenant 9's first lie dead entries. Some may be theirs, and `explained` is what their
// probes were seen to pay. The rest belongs to tenants 6 to 8, who have no live row to name them, but can still be
// read.
void Narrower::resolve_gap(const WalkedRow& row, std::int64_t explained) {
  const auto left = row.first_cost() - explained;
  if (!over(left)) return;
  record({.suspect = {.after = before_.key,
                      .through = row.position.key,
                      .buffers = left,
                      .unusable_entries = (row.effort.unusable + row.healed.unusable) * left /
                                          std::max<std::int64_t>(1, row.first_cost()),
                      .from = before_,
                      .rows = 1,
                      .leaves_now = row.effort.index_buffers,
                      .surviving = row.effort.unusable},
          .first = first_number_,
          .last = first_number_,
          .harmless = is_the_neighbours(row) || is_shared_thinly(row)});
}

// A scan of the keys between the two groups shows how much of the gap belongs to neither. It has no heap pages to show
// for the entries that the walk has marked, so it is charged its share of those.
bool Narrower::is_the_neighbours(const WalkedRow& row) const {
  const auto vanished = between_(before_, row.position);
  if (!vanished) return false;
  const auto leaves = std::max<std::int64_t>(1, row.effort.index_buffers);
  const auto share =
      row.healed.buffers() * std::clamp<std::int64_t>(vanished->index_buffers - uncertain_turns, 1, leaves) / leaves;
  return leaf_cost(swept_.leaf_visits > 1, vanished->index_buffers / swept_.leaf_visits,
                   vanished->unusable + row.healed.unusable) +
             vanished->heap_buffers + share <=
         swept_.budget;
}

// Where the owners are whole numbers, the few that fit in a gap can be named, and probed. Each is charged with its
// share of the entries that the walk has marked, by the leaves that it crosses.
bool Narrower::is_shared_thinly(const WalkedRow& row) const {
  const auto number_in = [&](const Position& place) {
    return swept_.group_keys == 1 && swept_.counts_owners && !place.key.empty()
               ? sql::whole_number(place.key.front().value_or(""))
               : std::nullopt;
  };
  const auto one = number_in(before_);
  const auto other = number_in(row.position);
  if (!one || !other || std::max(*one, *other) / 2 - std::min(*one, *other) / 2 > most_vanished / 2) return false;
  for (auto owner = std::min(*one, *other) + 1; owner < std::max(*one, *other); ++owner) {
    for (const auto& member : swept_.members) {
      const auto probed = probe_(member, {std::to_string(owner)});
      if (!probed || probed->cancelled) return false;
      const auto leaves = std::max<std::int64_t>(1, row.effort.index_buffers);
      const auto share =
          row.healed.buffers() * std::clamp<std::int64_t>(probed->page_turns + uncertain_turns, 1, leaves) / leaves;
      if (probed->buffers + share > member.selector->limits.buffer_budget()) return false;
    }
  }
  return true;
}

// Merges a stretch with those already found: an owner is listed once, with its worst cost; a named stretch replaces a
// doubtful one inside it; and stretches with no owner that overlap become one.
void Narrower::record(Found found) {
  // One that no call was shown to pay for is listed, and leaves the status alone. So is one with no owner that is over
  // only by the pages at its two edges, which are its neighbours'.
  auto& suspect = found.suspect;
  found.harmless |= suspect.buffers <= swept_.budget + 2 * uncertain_turns;
  suspect.buffers_now = suspect.owner    ? std::max(suspect.buffers, swept_.budget + 1)
                        : found.harmless ? std::min(suspect.buffers, swept_.budget)
                                         : suspect.buffers;
  const auto within = [](const Found& inner, const Found& outer) {
    return outer.first <= inner.first && inner.last <= outer.last;
  };
  std::erase_if(found_, [&](const Found& old) { return old.doubtful && found.suspect.owner && within(old, found); });
  for (auto& old : found_) {
    if (found.doubtful && old.suspect.owner && within(found, old)) return;
    if (found.suspect.owner && old.suspect.owner && old.suspect.owner == found.suspect.owner) {
      if (found.suspect.buffers > old.suspect.buffers) old = std::move(found);
      return;
    }
    if (found.suspect.owner || old.suspect.owner || found.first > old.last || old.first > found.last) continue;
    const auto after = found.first < old.first ? found.suspect.after : old.suspect.after;
    const auto through = found.last > old.last ? found.suspect.through : old.suspect.through;
    if (found.suspect.buffers_now > old.suspect.buffers_now) old.suspect = found.suspect;
    old = {old.suspect, std::min(old.first, found.first), std::max(old.last, found.last),
           old.doubtful && found.doubtful};
    old.suspect.after = after;
    old.suspect.through = through;
    return;
  }
  found_.push_back(std::move(found));
}

std::vector<Suspect> Narrower::take() {
  std::vector<Suspect> settled;
  std::erase_if(found_, [&](const Found& found) {
    const bool behind = rows_.empty() || found.last < first_number_;
    if (behind) settled.push_back(found.suspect);
    return behind;
  });
  return settled;
}

}  // namespace scanbound::sweep
