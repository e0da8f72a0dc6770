// The owners who have only dead rows: step 6 of the argument in owner_sweeper.hpp. Such an owner gets the plan of one
// with no rows, and pays beside that for the dead entries in each stretch that this plan reads.

#include <fmt/format.h>
#include <ranges>

#include "measure/driven_scans.hpp"
#include "measure/scan_growth.hpp"
#include "sql/index_condition.hpp"
#include "sweep/owner_sweeper.hpp"

namespace scanbound::sweep {

// No row is left that could give the owner's key. But a whole number can be found by halving the stretch.
void OwnerSweep::name_vanished_owner(const OwnerKeys& keys, const Suspect& gap) {
  if (!options_.names_vanished_owners || !takes_one_key()) return;
  if (const auto key = vanished_owner(app(), keys, gap, spend_)) probe(sql::Values(selector_.arity(), key), false);
}

void OwnerSweep::note_dead_stretches(std::size_t scan, std::int64_t count, std::int64_t wasted) {
  auto& [stretches, most] = dead_stretches_[scan];
  stretches = std::max(stretches, count);
  most = std::max(most, wasted + deepest_descent);
}

void OwnerSweep::note_gaps(const OwnerKeys& keys, const Census& census, std::size_t scan) {
  const bool pays_twice = keys.index.backward_twice && best_.plan.nodes[scan].backward;
  if (counted_.insert(keys.index.sql_name).second && !census.gaps.empty() &&
      census.most_cost_of(census.gaps.front()) > sweep_.budget)
    name_vanished_owner(keys, census.gaps.front());
  const sql::Values nulls(selector_.statement.parameter_count);
  note_dead_stretches(scan,
                      seen_->most_loops(keys.index.sql_name) * seen_->most_passes(keys.index.sql_name) *
                          scan_growth(best_.plan, scan, best_.schema, {nulls, selector_.range}, false).descents,
                      census.most_wasted());
  const auto descents = deepest_descent * (seen_->scans_several_parts(*keys.table) ? std::ssize(keys.table->parts)
                                                                                   : parts_read(best_, *keys.table));
  if (census.most_wasted_outside_gaps() + descents - deepest_descent > sweep_.budget)
    tally_.not_shown("the budget is so small that a few dead rows of an owner who has no others may exceed it");
  if (census.gaps.size() == max_census_gaps && census.gaps.back().buffers > sweep_.budget)
    tally_.not_shown(fmt::format("only the {} worst stretches with no live row are listed", max_census_gaps));
  for (const auto& gap : census.gaps) {
    if (gap.buffers > sweep_.budget) {
      tally_.add_gap(gap);
    } else if (census.most_cost_of(gap) + lookup_buffers + descents + (pays_twice ? gap.leaves_now : 0) >
               sweep_.budget) {
      tally_.not_shown("a stretch with no live row is close to the budget, and its owners cannot be probed");
    }
  }
}

void OwnerSweep::add_up_dead_stretches() {
  std::int64_t stretches = 0;
  std::int64_t buffers = 0;
  for (const auto& [count, each] : std::views::values(dead_stretches_)) {
    stretches += count;
    buffers += count * each;
  }
  std::int64_t rest = 0;  // What such a call costs beside its descents.
  for (const auto& plan : std::views::values(absent_plans_))
    rest = std::max(rest, plan.nodes.front().buffers - deepest_descent * stretches * std::ssize(table_->parts));
  rest += lookups_of_absent_owners_;
  if (stretches + (rest > 0 ? 1 : 0) > 1 && buffers + rest > sweep_.budget && buffers > deepest_descent * stretches)
    tally_.not_shown(
        "a call reads several stretches, and for an owner with only dead rows they may add up to more than the budget");
}

// Its place in the best plan.
std::size_t OwnerSweep::scan_of(const OwnerRead& read) const {
  const auto& nodes = best_.plan.nodes;
  const auto same = std::ranges::find_if(
      nodes, [&](auto& node) { return !node.relation.empty() && name_of_scan(node) == read.name; });
  const bool is_the_columns = name_of_scan(nodes[read.column->scan]) == read.name;
  return is_the_columns || same == nodes.end() ? read.column->scan : static_cast<std::size_t>(same - nodes.begin());
}

// The index is one that an owner with no rows has read, and that no census has counted so far.
void OwnerSweep::search_for_dead_owners(const OwnerRead& read, std::int64_t buffers) {
  const auto& table = *read.column->table;
  const auto scan = scan_of(read);
  const auto loops = std::max<std::int64_t>(1, read.loops);
  if (const auto dead = step_facts().dead_rows(table); dead && buffers + loops * *dead <= sweep_.budget / 2)
    return note_dead_stretches(scan, loops, *dead);
  auto keys = &table == table_ && bound_ && !keys_->keys.empty() ? keys_->on(app(), *read.index) : std::nullopt;
  if (!keys && read.leads_a_btree()) keys = OwnerKeys::first_of(app(), table, *read.index, read.leading_keys);
  if (const auto* census = keys ? census_of(*keys) : nullptr) return note_gaps(*keys, *census, scan);
  tally_.not_shown(fmt::format("an owner who has only dead rows in {} would not be found", table.sql_name));
}

// The scan finds its rows by one of the owner's keys, and filters them by another. So a combination that no row has
// passes over all the rows of the first.
void OwnerSweep::try_large_values_of_one_key(const OwnerRead& read, const sql::Values& params, std::int64_t buffers) {
  const auto* why = "a plan finds an owner by only one of its keys, and not all of that key's large values were tried";
  const auto* census = read.leads_a_btree() && read.keys_sought == 1
                           ? census_of(OwnerKeys::first_of(app(), *read.column->table, *read.index))
                           : nullptr;
  const auto is_small = [&](std::int64_t rows) { return buffers + census_overhead + 2 * rows <= sweep_.budget; };
  if (census == nullptr || !is_small(census->largest_left_out)) return tally_.not_shown(why);
  auto absent = params;
  for (const auto& key : owner_sources()) {
    for (const auto& value : absent_values(key).keys) absent = with_key(selector_, absent, key, value);
  }
  for (const auto& [place, value] : std::views::enumerate(census->largest)) {
    if (is_small(value.rows)) break;
    if (read.is_combined || std::cmp_greater(place, most_made_up_calls)) return tally_.not_shown(why);
    for (const auto& call : std::set{params, absent})
      require_within_budget(with_key(selector_, call, read.column->from, value.key.front()),
                            "a combination of values with no rows");
  }
}

void OwnerSweep::doubt_absent_owners() {
  std::set<const IndexOutline*> searched;
  std::set<const IndexOutline*> tried_by_one_key;
  for (const auto& [params, plan] : absent_plans_) {
    seen_->add_for_absent_owner(plan, params);
    for (const auto& read : seen_->reads_by_an_owner(plan) | std::views::filter(&OwnerRead::loops)) {
      if (may_be_proven() && !counted_.contains(read.index->sql_name) && searched.insert(read.index).second)
        search_for_dead_owners(read, plan.nodes.front().buffers);
      // One whose key lies between others may take two descents where this one took a step to the next leaf.
      if (read.skips && 2 * (deepest_descent + 1) * plan.nodes.front().buffers > sweep_.budget)
        tally_.not_shown(fmt::format("a scan that skips through {} may cost more for another owner with no rows",
                                     read.index->sql_name));
      if (may_be_proven() && read.filters_by_another_key && tried_by_one_key.insert(read.index).second)
        try_large_values_of_one_key(read, params, plan.nodes.front().buffers);
    }
  }
  for (const auto& read : absent_plans_.empty() ? std::vector<OwnerRead>() : seen_->reads_beyond_absent_owners()) {
    const auto is_behind = [&](const OtherColumn& each) { return each.is_joined && each.scan == scan_of(read); };
    if (may_be_proven() && std::ranges::none_of(other_columns_, is_behind) &&
        !counted_.contains(read.index->sql_name) && searched.insert(read.index).second)
      search_for_dead_owners(read, lookup_buffers);
  }
  if (const auto table = absent_plans_.empty() ? std::nullopt : seen_->table_open_to_absent_owners())
    tally_.not_shown(fmt::format("an owner with no rows would have all of {} read", *table));
  // Its bounds or a CHECK may rule out every part that has rows.
  const auto reads_the_table = [&](const sql::Plan& plan) {
    return std::ranges::any_of(plan.nodes, [&](const sql::PlanNode& node) {
      return best_.schema.table_of(node) == table_ && table_->parts.at(node.schema + "." + node.relation).pages > 0;
    });
  };
  if (starts_elsewhere_ && (table_->partitioned || !absent_plans_.empty()) &&
      std::ranges::none_of(std::views::values(absent_plans_), reads_the_table))
    tally_.not_shown(fmt::format(
        "{} could not hold the owner with no rows who was tried, so its join had nothing to do", table_->sql_name));
  doubt_lossy_indexes();
  add_up_dead_stretches();
}

}  // namespace scanbound::sweep
