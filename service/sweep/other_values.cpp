// The parameters that are compared with a column outside the owner's key: step 13 of the argument in owner_sweeper.hpp.

#include <fmt/format.h>
#include <ranges>
#include <utility>

#include "measure/key_use.hpp"
#include "sql/index_condition.hpp"
#include "sweep/owner_sweeper.hpp"
#include "sweep/unusual_owners.hpp"

namespace scanbound::sweep {
namespace {

// Even one of them rules out the values that it cannot hold.
bool has_partitions(const TableOutline& table) { return table.partitioned || table.parts.size() > 1; }

}  // namespace

// Where the owners and the one other parameter have few values, each owner is tried with each, and with one that no row
// has. False where they are too many.
bool OwnerSweep::try_every_other_value() {
  if (paging_->has_cursor() || other_parameters_.size() > 1 || keys_->keys.size() != 1 || !may_be_proven() ||
      sweep_.owners > most_pages_probed / 2 || owner_sources().empty())
    return false;
  const auto& key = *selector_.params[other_parameters_.front()].from;
  // One value that no row has must speak for all such.
  const auto is_plain = [&](const auto& each) {
    return each.second != other_parameters_.front() || only_picks_rows(uses_, *scan_, each.first, key);
  };
  if (plans_by_value_ || !std::ranges::all_of(parameter_places(selector_), is_plain) ||
      (has_partitions(*table_) && may_be_split_by(*table_, sql::column_of(key).value_or(""))))
    return false;
  const auto& rows = heap_values(*table_, sources_of_parameters(), {});
  auto values = absent_values(key).keys | std::ranges::to<std::set>();
  if (!rows.complete || values.empty()) return false;
  const auto& of_any_row = heap_values(*table_, {fmt::format("({}\n)", key)}, {}).values;  // Some rows have no owner.
  for (const auto& value : std::views::keys(of_any_row)) values.insert(value.front());
  for (const auto& value : statistics_.named_values(*table_, key)) values.insert(value.front());
  const auto owner_key = *owner_sources().begin();
  auto owners = absent_values(owner_key).keys | std::ranges::to<std::set>();
  for (const auto& owner : census_of(*keys_)->largest) owners.insert(owner.key.front());
  for (const auto& owner : named_) owners.insert(owner.front());
  if (std::cmp_greater(owners.size() * values.size(), most_pages_probed)) return false;
  bound_->give_up();
  try_large_owners(*keys_);
  for (const auto& [owner, value] : std::views::cartesian_product(owners, values)) {
    const auto call =
        with_key(selector_, with_key(selector_, sql::Values(selector_.arity()), owner_key, owner), key, value);
    if (rows.values.contains(call)) {
      probe(call, false);
    } else {
      require_within_budget(call, "a value that its owner has in no row");
    }
  }
  return true;
}

// Rank 0 is the commonest.
sql::Values OwnerSweep::with_common_keys(sql::Values call, std::size_t rank) const {
  for (auto [value, source] : std::views::zip(call, sources_))
    value = source && rank < named_by_key_[*source].size() ? named_by_key_[*source][rank].front() : value;
  return call;
}

// Each call, also with the values of `key` for which the planner expects the fewest rows and the most.
void OwnerSweep::add_extremes(std::vector<sql::Values>& calls, const std::string& key) {
  auto values = absent_values(key).keys | std::views::take(1) | std::ranges::to<std::vector>();
  for (const auto& common : statistics_.named_values(*table_, key) | std::views::take(1))
    values.push_back(common.front());
  for (const auto& call : std::vector(calls)) {
    for (const auto& value : values) {
      auto extreme = with_key(selector_, call, key, value);
      if (calls.size() <= most_made_up_calls && !std::ranges::contains(calls, extreme))
        calls.push_back(std::move(extreme));
    }
  }
}

std::set<std::string> OwnerSweep::owner_sources() const {
  std::set<std::string> keys;
  for (const auto& [parameter, source] : std::views::zip(selector_.params, sources_)) {
    if (source) keys.insert(*parameter.from);
  }
  return keys;
}

// The different plans that leave the owner's stretch. No value if a call is over budget.
std::optional<std::vector<sql::Plan>> OwnerSweep::strays_among(const std::vector<sql::Values>& calls) {
  std::vector<sql::Plan> strays;
  for (const auto& params : calls) {
    const auto plan = plan_of_made_up(params, "a value from the statistics, or one that no row has");
    if (!plan) return std::nullopt;
    if (bound_->stays_on_stretch(*plan)) {
      bound_->allow_for(*plan, work_in(*plan, params));
      some_cursor_sorts_ |= paging_->has_cursor() && !is_as_walked(*plan, params);
    } else if (std::ranges::none_of(strays, [&](auto& each) { return same_way(each, *plan); })) {
      strays.push_back(*plan);
    }
  }
  return strays;
}

// A plan that reads the stretch of another parameter's value is within budget for the values with few rows. The others
// must not get it in any of `calls`.
bool OwnerSweep::only_small_values_stray(const sql::Plan& plan, const std::vector<sql::Values>& calls) {
  const auto scan = std::ranges::find_if(plan.nodes, [](auto& node) { return !node.relation.empty(); });
  if (table_->parts.size() != 1 || bound_->bounds_none() || !reads_one_table_once(plan, best_.schema, *table_))
    return false;
  const auto* reader = index_node_of(plan, static_cast<std::size_t>(scan - plan.nodes.begin()));
  const auto* index = reader != nullptr ? table_->index_named(reader->index) : nullptr;
  if (index == nullptr || !index->btree || !index->whole_table) return false;
  const KeyUses uses(*index, *reader);
  if (!uses.keys.front().fixed || uses.filters_inside() || std::ranges::any_of(uses.keys, &KeyUse::listed))
    return false;
  const auto place = std::ranges::find_if(other_parameters_, [&](std::size_t each) {
    return sql::find_key(index->key_texts(), *selector_.params[each].from) == 0;
  });
  const auto* census =
      place != other_parameters_.end() ? census_of(OwnerKeys::first_of(app(), *table_, *index)) : nullptr;
  if (census == nullptr || !census->gaps.empty() || !bound_->bounds(census->largest_left_out)) return false;
  std::set<sql::Values> large;
  for (const auto& value : census->largest) {
    if (value.rows <= bound_->most_rows()) {
      bound_->allow_for_another_stretch(value.rows);
      continue;
    }
    for (auto call : calls) {
      call[*place] = value.key.front();
      large.insert(std::move(call));
    }
  }
  const auto strays =
      large.size() <= most_made_up_calls ? strays_among(large | std::ranges::to<std::vector>()) : std::nullopt;
  return strays && strays->empty();
}

void OwnerSweep::try_extremes_of_other_parameters(const Census& census) {
  if (other_parameters_.empty() || !sweep_.not_shown.empty() || census.largest.empty()) return;
  // Each partition has extremes of its own, and so has each owner in extended statistics.
  const auto is_named_jointly = [&](std::size_t place) {
    return !statistics_.named_jointly(*table_, *selector_.params[place].from).empty();
  };
  if (has_partitions(*table_) || std::ranges::any_of(other_parameters_, is_named_jointly))
    return void(lacks_other_values_ = true);
  std::vector<sql::Values> calls;
  for (const auto* owner : {&census.largest.front(), &census.largest.back()})
    std::ranges::move(ranges_of(owner->key) | std::views::take(1), std::back_inserter(calls));
  // The commonest owner may be neither of those. And two indexes may be combined only for one of middle size.
  if (!calls.empty()) {
    const auto smallest = calls.back();
    const auto named = std::ranges::max(named_by_key_ | std::views::transform(std::ranges::size));
    for (const auto rank : some_ranks(named)) calls.push_back(with_common_keys(smallest, rank));
  }
  for (const auto place : other_parameters_) {
    const auto& key = *selector_.params[place].from;
    add_extremes(calls, key);
    if (absent_values(key).keys.empty() || calls.size() > most_made_up_calls) return void(lacks_other_values_ = true);
  }
  const auto strays = strays_among(calls);
  if (!strays || !std::ranges::all_of(*strays, [&](auto& plan) { return only_small_values_stray(plan, calls); }))
    lacks_other_values_ = true;
}

// No proof comes of this. The likeliest to be hurt are the calls with the most rows, and those with a value that has
// many rows though the statistics do not name it.
void OwnerSweep::try_commonest_values() {
  constexpr std::size_t most_tried = 20;
  constexpr std::size_t most_unnamed = 3;
  tally_.not_shown("a parameter is not part of the owner's key, and only some of its values were tried");
  if (paging_->has_cursor() || tally_.gave_up()) return;
  using Counted = std::pair<sql::Values, std::int64_t>;
  const auto& all = heap_values(*table_, sources_of_parameters(), {}).values;
  const auto try_largest = [&](std::vector<Counted> calls, std::size_t count) {
    std::ranges::stable_sort(calls, std::greater{}, &Counted::second);
    for (const auto& [params, rows] : calls | std::views::take(count)) probe(params, false);
  };
  try_largest(all | std::ranges::to<std::vector<Counted>>(), most_tried);
  for (const auto place : other_parameters_) {
    const auto named = statistics_.named_values(*table_, *selector_.params[place].from) | std::ranges::to<std::set>();
    std::map<sql::Value, Counted> by_value;  // The last call that has it, and its rows.
    for (const auto& [params, rows] : all) {
      if (named.contains({params[place]})) continue;
      auto& counted = by_value[params[place]];
      counted = {params, counted.second + rows};
    }
    try_largest(by_value | std::views::values | std::ranges::to<std::vector>(), most_unnamed);
  }
}

}  // namespace scanbound::sweep
