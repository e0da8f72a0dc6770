// The pages that a cursor can ask for: step 5 of the argument in owner_sweeper.hpp.

#include <fmt/format.h>
#include <ranges>

#include "measure/key_use.hpp"
#include "measure/scan_growth.hpp"

#include "sweep/owner_sweeper.hpp"
#include "sweep/page_walk.hpp"

namespace scanbound::sweep {
namespace {

constexpr std::int64_t deepest_page = 50'000;  // In rows.

constexpr std::int64_t deepest_tried = 1000;  // In rows, for the plans between an owner's ends.

// Whether each row of the scan counts towards the LIMIT, if there is one. A group or a sort may take in any number.
bool passes_rows_on(const sql::Plan& plan, std::size_t scan) {
  bool passes = true;
  for (const auto above : plan.consumers(scan)) {
    const auto& node = plan.nodes[above];
    if (node.type == "Limit" && !passes) return false;
    passes &= node.filter.empty() && (node.type == "Limit" || node.type == "Result" || node.type == "Subquery Scan" ||
                                      node.type.ends_with("Append"));
  }
  return true;
}

// EXISTS stops at the first row, though no plan shows a LIMIT. A window may stop too.
bool is_read_to_its_end(const sql::Plan& plan, std::size_t scan) {
  if (plan.nodes[scan].supplies_value()) return false;
  for (const auto above : plan.consumers(scan)) {
    const auto& node = plan.nodes[above];
    if (node.type == "Sort" || node.strategy == "Plain" || node.strategy == "Hashed") return true;
    if (node.supplies_value() || !node.run_condition.empty()) return false;
  }
  return true;
}

}  // namespace

// Whether a walk of the counted index, with the best plan's Filter, does what this plan does.
bool OwnerSweep::is_as_walked(const sql::Plan& plan, const sql::Values& params) const {
  const auto work = work_in(plan, params);
  if (!bound_->stays_on_stretch(plan) || work.limited != paging_->is_limited() ||
      (work.limited && (work.growth > Growth::filtered || work.has_guessed_count)))
    return false;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const auto& scan = plan.nodes[i];
    if (scan.relation.empty()) continue;
    if (!scan.is_index_scan()) return false;
    // With a list, a page is not one run of the index: the cursor starts each member's anew.
    const KeyUses uses(*table_->index_named(scan.index), scan);
    if (work.limited && (!passes_rows_on(plan, i) || std::ranges::any_of(uses.keys, &KeyUse::listed))) return false;
    // Another index with the same keys has dead entries and leaves of its own.
    if (table_->index_named(scan.index)->sql_name != keys_->index.sql_name) return false;
  }
  return std::ranges::none_of(selector_.statement.blocks,
                              [](const sql::Block& block) { return block.limit && block.limit->with_ties; });
}

bool OwnerSweep::is_costly(const sql::Values& params) {
  const auto trial = probe(params, false);
  return trial && !is_within_budget(*trial);
}

// Where two plans cost about the same, the planner's rounding picks one or the other from page to page.
void OwnerSweep::try_pages_between(const CountedOwner& owner, Tried& tried) {
  if (!named_.contains(owner.key) || paging_->rival_orders().empty()) return;
  for (std::int64_t depth = 3; tried.is_as_walked && depth < std::min(owner.rows, deepest_tried); depth *= 3) {
    for (const auto& page : ranges_at(owner.key, depth)) {
      const auto trial = probe(page, false);
      if (trial && !bound_->stays_on_stretch(trial->plan))
        std::tie(tried.leaves_stretch, tried.is_as_walked) = std::pair(true, false);
    }
  }
}

// Whether a page has a plan that a walk speaks for, or sorts fewer rows than `few`.
bool OwnerSweep::sorts_fewer_than(std::int64_t few, const sql::Values& page, const sql::Plan& plan) const {
  std::int64_t read = 0;
  for (const auto& node : plan.nodes) read += node.relation.empty() ? 0 : node.rows + node.rows_filtered;
  return is_as_walked(plan, page) || (read < few && bound_->stays_on_stretch(plan));
}

// The same for the pages so deep in an owner's rows. `expected` is then at most the rows that the planner expected.
bool OwnerSweep::pages_sort_fewer_than(std::int64_t few, const std::vector<sql::Values>& pages,
                                       std::int64_t& expected) {
  return std::ranges::all_of(pages, [&](const sql::Values& page) {
    const auto trial = probe(page, false);
    if (!trial || !trial->finished()) return false;
    std::int64_t estimate = 0;
    for (const auto& node : trial->plan.nodes) estimate += node.relation.empty() ? 0 : node.estimated_rows;
    expected = std::min(expected, estimate);
    return sorts_fewer_than(few, page, trial->plan);
  });
}

bool OwnerSweep::middle_pages_are_as_walked(const CountedOwner& owner) {
  auto expected = unbounded;
  for (std::int64_t depth = 3; depth < std::min(owner.rows, deepest_page); depth *= 3) {
    if (!pages_sort_fewer_than(0, ranges_at(owner.key, depth), expected)) return false;
  }
  return true;
}

// Where the planner expects about a page of rows, it may read all that remain and sort them, though it does not for
// one row or for many. That is within budget if it does so for no more rows than a small owner has. Such pages also
// seem the dearest, and so make the server adopt a generic plan.
bool OwnerSweep::only_its_tail_is_sorted(const CountedOwner& owner, const Tried& tried, std::int64_t page_rows) {
  const auto tail = bound_->most_rows();
  const bool is_sorted = !tried.unwalked_ends.empty();
  if (is_sorted && (tried.unwalked_ends.size() > 1 || tried.leaves_stretch || tail == 0 || owner.is_among_dead))
    return false;
  auto expected = unbounded;
  const auto pages = ranges_at(owner.key, tail);
  if ((is_sorted && pages.empty()) || !pages_sort_fewer_than(0, pages, expected)) return false;
  // A few pages are better probed than sampled.
  if (expected <= page_rows && !owner.is_among_dead && owner.rows <= deepest_tried &&
      pages_probed_ + owner.rows <= most_pages_probed / 2)
    return false;
  const bool tries_more = !std::exchange(has_tried_tail_, true) || expected <= page_rows;
  for (std::int64_t depth = 1; tries_more && depth < std::min(owner.rows, deepest_tried); depth *= 3) {
    if (!pages_sort_fewer_than(tail, ranges_at(owner.key, depth), expected)) return false;
  }
  // Many of its rows lie where the planner expects few, so the pages that it sorts may be anywhere.
  if (expected <= page_rows && (named_.contains(owner.key) || some_cursor_sorts_)) {
    for (const auto& [key, value] : sampled_cursors_) {
      const auto page = with_key(selector_, tried.ranges.front(), key, value);
      const auto plan = plan_of_made_up(page, "a cursor from the statistics");
      if (!plan || !sorts_fewer_than(tail, page, *plan)) return false;
    }
  }
  if (!is_sorted || owner.rows != unbounded) return true;
  // The census has not come to this owner's end.
  const auto worst =
      walk_pages(app(), selector_, *keys_, best_.plan, *scan_, paging_->numbers(), tail, pages.front(), spend_);
  return worst && worst->buffers <= sweep_.budget;
}

// Once one page has left its owner's stretch, another may, whatever the plans at that owner's ends are.
void OwnerSweep::doubt_walks() {
  if (!cursor_may_stray_ && std::ranges::none_of(tried_, [](auto& each) { return each.second.leaves_stretch; })) return;
  for (auto& [key, tried] : tried_) {
    if (tried.rows_walked == 0 || !sweep_.not_shown.empty()) continue;
    tried.is_as_walked = false;
    try_every_page({key, tried.rows_walked}, tried);
  }
}

void OwnerSweep::try_every_page(const CountedOwner& owner, Tried& tried) {
  lacks_other_values_ |= !other_parameters_.empty();
  if (!paging_->has_cursor()) return;
  // A NULL cursor empties the plan, where any other would have the Filter pass over all of the owner's rows.
  if (!paging_->starts_scan() &&
      std::ranges::any_of(tried.ranges, [](auto& page) { return std::ranges::contains(page, sql::Value()); }))
    return tally_.not_shown("for some owners, the cursor's column is NULL, so no row gives a page to try");
  if ((paging_->moves_a_window() || !paging_->starts_scan() || !paging_->is_plain()) && keys_->constants != "true" &&
      !bound_->bounds(owner.rows))
    tally_.not_shown(fmt::format("a row that {} lacks may give a cursor too, and only those of its own were tried",
                                 keys_->index.sql_name));
  try_pages_between(owner, tried);
  const auto& params = tried.ranges.front();
  const auto work = work_in(best_.plan, params);
  // Wherever the planner expects few rows in a window, it reads them all and sorts them.
  const bool may_be_walked =
      !plans_by_value_ && !cursor_may_stray_ && !paging_->moves_a_window() && paging_->starts_scan() &&
      (work.limited || paging_->bounds_one_side()) && tried.is_as_walked && is_as_walked(best_.plan, params) &&
      (work.limited ? only_its_tail_is_sorted(owner, tried, work.ranged_rows)
                    : paging_->is_plain() && is_read_to_its_end(best_.plan, *scan_) && tried.unwalked_ends.empty() &&
                          !some_cursor_sorts_ && middle_pages_are_as_walked(owner));
  // With no LIMIT and one plan, the cursor at one end takes in all that any other does.
  if (!work.limited && (may_be_walked || (!tried.leaves_stretch && !bound_->bounds_none() &&
                                          bound_->cost_at(owner.rows) <= sweep_.budget)))
    return;
  const auto worst = may_be_walked ? walk_pages(app(), selector_, *keys_, best_.plan, *scan_, paging_->numbers(),
                                                work.ranged_rows, params, spend_)
                                   : std::nullopt;
  if (worst && worst->buffers <= sweep_.budget) {
    tried.rows_walked = owner.rows;
    return;
  }
  if (worst && worst->params.empty())
    tally_.not_shown("for some owners, a cursor before the first row may be over budget");
  bool costly = worst && !worst->params.empty() && is_costly(worst->params);
  // Near either end, the planner may find a cheap way that it has not for the pages between.
  for (auto depth = sweep_.budget; !costly && depth < std::min(owner.rows, deepest_page); depth *= 8)
    costly = std::ranges::any_of(ranges_at(owner.key, depth), [&](auto& page) { return is_costly(page); });
  // Only a walk covers a cursor that lies before the first row, and so before any dead ones there.
  const bool has_few =
      sweep_.live_rows <= most_pages_probed ||
      (reads_one_table_once(best_.plan, best_.schema, *table_) && pages_probed_ + owner.rows <= most_pages_probed);
  if (!costly && sweep_.not_shown.empty() && has_few && !owner.is_among_dead) {
    const auto pages = keys_->first_ranges(app(), selector_, owner.key, most_pages_probed + 1);
    pages_probed_ += std::ssize(pages);
    if (pages_probed_ <= most_pages_probed &&
        std::ranges::none_of(pages, [&](auto& page) { return costly = is_costly(page); }))
      return;
  }
  costly ? void(costly_.insert(owner.key)) : tally_.not_shown("for some owners, only a few pages were tried");
}

}  // namespace scanbound::sweep
