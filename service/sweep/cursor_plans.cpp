// The plans that a cursor's value can lead to, whoever the owner is: part of step 5 of the argument in
// owner_sweeper.hpp.

#include <fmt/format.h>
#include <ranges>

#include "sweep/owner_sweeper.hpp"

namespace scanbound::sweep {

// An application asks for its first page with a cursor that lies before every row, or with NULL. No row gives either.
void OwnerSweep::try_first_page(const sql::Values& page, bool stands_for_others) {
  if (paging_->bounds().empty() || paging_->moves_a_window()) return;
  auto far = page;
  auto near = page;
  auto null = page;
  bool has_one = false;
  for (const auto& [key, bound] : paging_->bounds()) {
    null = with_key(selector_, null, key, std::nullopt);
    if (!cursor_types_.contains(key)) cursor_types_[key] = type_of(app(), *table_, bound.key);
    const auto value = before_every_row(cursor_types_[key], bound.test);
    if (!value) continue;
    has_one = true;
    far = with_key(selector_, far, key, value);
    const auto& own = page[std::ranges::find(selector_.params, key, &Parameter::from) - selector_.params.begin()];
    near = with_key(selector_, near, key, before_its_own_row(cursor_types_[key], bound.test, own));
  }
  if (!has_one)
    withdrawal_ = fmt::format("no value of {} could be made up for a first page", paging_->bounds().begin()->first);
  for (const auto& call : {far, near, paging_->may_be_null() ? null : page}) {
    if (call == page || !first_pages_.insert(call).second) continue;
    const auto plan = require_within_budget(call, "a first page, from a cursor before every row,");
    if (plan && stands_for_others) bound_->allow_for(*plan, work_in(*plan, call));
  }
}

// The planner knows a cursor only by where it falls in the statistics. So these are tried from end to end, for an owner
// whom it does not know and for the commonest. A rival index is left to `try_outermost_pages`. Any other plan that
// leaves the stretch has every page probed.
void OwnerSweep::try_cursors_across_the_table(const Census& census) {
  if (paging_->bounds().empty() || census.largest.empty() || !may_be_proven() ||
      !reads_one_table_once(best_.plan, best_.schema, *table_))
    return;
  auto owners = ranges_of(census.largest.back().key) | std::views::take(1) | std::ranges::to<std::vector>();
  for (const auto& key : owner_sources()) add_extremes(owners, key);
  if (owners.size() > 1 && keys_->keys.size() == 1 && !table_->partitioned &&
      !absent_values(*owner_sources().begin()).keys.empty())
    owners.erase(owners.begin());
  std::vector<sql::Values> calls;
  for (const auto& [key, value] : sampled_cursors_) {
    for (const auto& owner : owners) calls.push_back(with_key(selector_, owner, key, value));
  }
  const auto strays = calls.size() <= most_made_up_calls ? strays_among(calls) : std::nullopt;
  // Those two owners do not speak for the partitions of others.
  cursor_may_stray_ |= (keys_->may_choose_partition() && !paging_->rival_orders().empty()) || !strays ||
                       !std::ranges::all_of(*strays, [&](auto& plan) { return paging_->walks_a_rival(plan); });
  if (cursor_may_stray_) bound_->give_up();
}

// Where few rows of a table or a partition lie beyond the cursor, the planner may read those, whoever the owner is.
void OwnerSweep::try_outermost_pages() {
  const auto is_named = [&](const CountedOwner& owner) { return named_.contains(owner.key); };
  if (!paging_->has_cursor() || !sweep_.not_shown.empty() ||
      (sweep_.owners <= std::ssize(named_) && std::ranges::all_of(census_of(*keys_)->largest, is_named)))
    return;
  for (const auto& [key, predicate] : paging_->rival_orders()) {
    if (paging_->moves_a_window())
      return tally_.not_shown(fmt::format(
          "wherever the planner expects few rows between two values of {}, it may leave the owner's index", key));
    for (const auto& [part, direction] :
         std::views::cartesian_product(std::views::values(table_->parts), std::array{"", " DESC"})) {
      if (part.pages > 0 &&
          !try_pages_from_an_end(part, fmt::format("{} AND {} IS DISTINCT FROM NULL", predicate, key), key + direction))
        return tally_.not_shown(
            fmt::format("a cursor near an end of {} may leave the owner's index, and only some were tried", key));
    }
  }
}

// The planner expects more rows with each, so it goes on until an owner whom it does not know stays on its stretch.
bool OwnerSweep::try_pages_from_an_end(const TablePart& part, const std::string& condition, const std::string& order) {
  constexpr std::int64_t at_first = 16;
  std::size_t done = 0;
  for (const auto count : {at_first, most_pages_probed}) {
    const auto pages =
        keys_->ranges_in_order(app(), selector_, table_->parts.size() > 1 ? "ONLY " + part.sql_name : table_->sql_name,
                               condition, order, count);
    spend_(std::ssize(pages));
    for (const auto& page : pages | std::views::drop(std::exchange(done, pages.size()))) {
      const auto is_named = [&](const auto& each) { return std::get<0>(each) && named_.contains({std::get<1>(each)}); };
      if (std::ranges::contains(page, sql::Value()) || std::ranges::any_of(std::views::zip(sources_, page), is_named))
        continue;
      const auto trial = probe(page, false);
      if (!trial) return true;
      if (!is_within_budget(*trial) || !bound_->stays_on_stretch(trial->plan)) continue;
      bound_->allow_for(trial->plan, work_in(trial->plan, page));
      // With several keys, owners of commoner values are bounded too, and they leave their stretch further from the
      // end.
      const auto strays = keys_->keys.size() > 1 ? strays_among({with_common_keys(page, 0)}) : std::vector<sql::Plan>();
      if (strays && strays->empty()) return true;
    }
    if (std::ssize(pages) < count) return true;
  }
  return false;
}

}  // namespace scanbound::sweep
