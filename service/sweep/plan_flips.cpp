#include "sweep/plan_flips.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ranges>
#include <utility>

#include "collect/probe.hpp"
#include "sweep/walker.hpp"

namespace scanbound::sweep {

OwnerSizer::OwnerSizer(const IndexPart& part, std::int64_t stride)
    : share_of_a_sample_(static_cast<double>(stride) /
                         static_cast<double>(std::max({stride, part.entries, part.live_tuples}))) {}

void OwnerSizer::end_run(Cursor& cursor) {
  if (samples_ == 0) return;
  const double share = share_of_a_sample_ * static_cast<double>(std::exchange(samples_, 0));
  const auto size = std::llround(-4 * std::log(share));
  if (cursor.owners_by_size.try_emplace(size, owners_).second) cursor.deepest[size] = deepest_;
}

void OwnerSizer::add(const Window& window, Cursor& cursor) {
  for (const auto& [key, owners] : std::views::zip(window.sampled_keys, window.samples)) {
    if (key != leading_) end_run(cursor);
    if (samples_++ == 0) std::tie(leading_, owners_) = std::tie(key, owners);
    deepest_ = owners;
  }
  if (window.last) end_run(cursor);
}

void find_plan_flips(pg::Link& link, const SweptIndex& swept, Cursor& cursor) try {
  auto& sweep = cursor.sweep;
  const auto& parts = swept.index().parts;
  if (parts.empty() || std::ranges::none_of(swept.members, &Member::may_flip)) return;
  Walker walker(link, swept, *std::ranges::max_element(parts, {}, &IndexPart::pages));
  auto owners = walker.owners_of_each_size();
  sweep.buffers += walker.take_spent();
  std::ranges::copy(std::views::values(cursor.owners_by_size), std::back_inserter(owners));
  for (std::size_t m = 0; m < swept.members.size(); ++m) {
    const auto& member = swept.members[m];
    if (!member.may_flip()) continue;
    std::vector<sql::Values> ranges;
    for (const auto& each : owners) {
      // A pass that resumes may have begun with other selectors.
      if (m < each.size() && each[m].size() == member.selector->arity()) ranges.push_back(each[m]);
    }
    const auto flipped = collect::first_unsound({link, *member.contract, member.role, swept.server}, *member.selector,
                                                swept.index(), ranges);
    if (!flipped) continue;
    const auto& range = sweep.flipped.emplace_back(member.contract->name, member.selector->name, *flipped);
    sweep.not_shown.push_back(fmt::format("{}.{}: its custom plan for ({}) is not one ordered scan of the index",
                                          range.contract, range.selector,
                                          sweep.has_hidden_keys ? "hidden" : sql::quote_list(range.params)));
  }
} catch (const pg::Error& error) {
  if (error.sqlstate.empty() && error.fault != pg::Fault::deadline) throw;
  cursor.sweep.not_shown.push_back(fmt::format("the custom plans could not be made ({})", error.what()));
}

}  // namespace scanbound::sweep
