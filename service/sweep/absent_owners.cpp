// The owners who have no row at all: part of step 8 of the argument in owner_sweeper.hpp.

#include <fmt/format.h>
#include <ranges>

#include "embedded/queries.hpp"
#include "measure/scan_growth.hpp"
#include "sql/index_condition.hpp"
#include "sweep/owner_sweeper.hpp"
#include "sweep/unusual_owners.hpp"

namespace scanbound::sweep {

const OwnersWithoutRows& OwnerSweep::absent_values(const std::string& key) {
  const auto name = fmt::format("{} {}", table_->sql_name, key);
  if (!shared_.absent.contains(name)) {
    shared_.absent.emplace(name, owners_without_rows(app(), *table_, key, spend_));
  }
  return shared_.absent.at(name);
}

// Where none can be made up, all that the type has.
sql::Values OwnerSweep::values_for_absent_owners(const std::string& key) {
  auto values = absent_values(key).keys;
  if (values.empty()) values = every_value_of(app(), *table_, key);
  if (values.empty() && !only_looks_up(best_, selector_))
    tally_.not_shown(fmt::format("no value of {} could be made up for an owner with no rows", key));
  return values;
}

std::optional<sql::Plan> OwnerSweep::try_absent_owner(const sql::Values& params, const char* what) {
  auto plan = require_within_budget(params, what);
  if (!plan) return plan;
  // What runs for such an owner is not behind the owner's scan, whatever the plan's shape suggests.
  for (auto& column : other_columns_) {
    column.is_joined = column.is_joined && std::ranges::none_of(plan->nodes, [&](const sql::PlanNode& node) {
                         return node.loops > 0 && node.alias == best_.plan.nodes[column.scan].alias;
                       });
  }
  absent_calls_.insert(params);
  absent_plans_.emplace_back(params, *plan);
  try_first_page(params, false);
  return plan;
}

void OwnerSweep::try_owners_without_rows() {
  const auto key = first_owner_key(selector_);
  if (!key || tally_.gave_up() || sweep_.costliest.empty() ||
      (proof_.bound && proof_.bound->by == BoundKind::unique_key))
    return;
  const auto costliest = sweep_.costliest.front().owner.params;
  const bool are_real = absent_values(*key).are_real;
  for (const auto& value : values_for_absent_owners(*key)) {
    const auto params = with_key(selector_, costliest, *key, value);
    if (are_real && takes_one_key()) probe(params, false);
    try_absent_owner(params, "an owner with no rows");
  }
  try_purged_owners();
  // One who has rows only behind the owner's scan is in the other table's statistics, and so may get another plan.
  for (const auto& column : std::vector(other_columns_)) {
    if (!column.is_joined || !may_be_proven()) continue;
    for (const auto& value : statistics_.named_values(*column.table, column.key)) {
      if (!tried_.contains(value))
        try_absent_owner(with_key(selector_, costliest, column.from, value.front()), "an owner with no rows");
    }
  }
  if (bound_ && keys_->keys.size() > 1)
    try_combinations_without_rows(
        named_by_key_,
        census_of(*keys_)->largest | std::views::transform(&CountedOwner::key) | std::ranges::to<std::set>(), sources_);
}

// The planner estimates each key by itself, so its plans lie between those for the commonest values and for unknown
// ones. True if all of those stay on the owner's stretch.
bool OwnerSweep::try_extremes_of_the_keys(const Census& census) {
  if (census.largest.empty() || !may_be_proven()) return false;
  auto calls = ranges_of(census.largest.back().key) | std::views::take(1) | std::ranges::to<std::vector>();
  for (const auto& key : owner_sources()) add_extremes(calls, key);
  bool all_stay = calls.size() <= most_made_up_calls;
  for (const auto& params : calls) {
    const auto* what = "a combination of common values with no rows";
    const auto plan = params == calls.front() ? require_within_budget(params, what) : try_absent_owner(params, what);
    all_stay &= plan && bound_->stays_on_stretch(*plan);
  }
  return all_stay;
}

// The statistics name them, and no row of theirs is left to give a cursor. So another owner's are borrowed.
void OwnerSweep::try_purged_owners() {
  const auto lender = std::ranges::find_if(tried_, [](auto& each) { return !each.second.ranges.empty(); });
  if (lender == tried_.end()) return;
  for (const auto& [key, tried] : tried_) {
    for (auto params :
         tried.ranges.empty() && sweep_.not_shown.empty() ? lender->second.ranges : std::vector<sql::Values>()) {
      for (auto [value, source] : std::views::zip(params, sources_)) value = source ? key[*source] : value;
      try_absent_owner(params, "an owner with no rows");
    }
  }
}

// Extended statistics give a combination an estimate of its own, which those of its values say nothing of.
void OwnerSweep::try_joint_combinations(const std::set<std::string>& keys) {
  std::map<std::string, std::map<std::string, sql::Value>> combinations;
  for (const auto& key : keys) {
    for (const auto& [item, value] : statistics_.named_jointly(*table_, key)) combinations[item][key] = value;
  }
  for (std::size_t tried = 0; const auto& combination : std::views::values(combinations)) {
    std::vector<sql::Values> calls{sweep_.costliest.front().owner.params};
    for (const auto& [key, value] : combination) calls.front() = with_key(selector_, calls.front(), key, value);
    for (const auto& key : keys) {
      if (!combination.contains(key)) add_extremes(calls, key);
    }
    tried += calls.size();
    if (tried > most_made_up_calls)
      return tally_.not_shown("extended statistics name too many combinations of values for each to be tried");
    for (const auto& params : calls) try_absent_owner(params, "a combination that extended statistics name");
  }
}

// The planner expects many rows of two common values, even if no row has both.
// `sources` has the key that gives each parameter.
void OwnerSweep::try_combinations_without_rows(std::vector<std::vector<sql::Values>> named,
                                               const std::set<sql::Values>& present,
                                               const std::vector<std::optional<std::size_t>>& sources) {
  if (!may_be_proven() || sweep_.costliest.empty()) return;
  std::set<std::string> keys;
  // One that the statistics do not name is the rarest.
  for (const auto& [parameter, source] : std::views::zip(selector_.params, sources)) {
    if (!source || !keys.insert(*parameter.from).second) continue;
    auto values = values_for_absent_owners(*parameter.from);
    if (!absent_values(*parameter.from).keys.empty()) values.resize(1);
    for (const auto& value : values) {
      if (!std::ranges::contains(named[*source], sql::Values{value})) named[*source].push_back({value});
    }
  }
  try_joint_combinations(keys);
  const auto absent = commonest_absent(present, named);
  if (!absent) return tally_.not_shown("too many combinations of common values have no rows for each to be tried");
  for (const auto& key : *absent) {
    auto params = sweep_.costliest.front().owner.params;
    for (auto [value, source] : std::views::zip(params, sources)) value = source && key[*source] ? key[*source] : value;
    try_absent_owner(params, "a combination of common values with no rows");
  }
}

// A B-tree finds only a value's own entries. BRIN and trigrams may find other owners' rows for a value that none has,
// and a hash index reads their entries.
void OwnerSweep::doubt_lossy_indexes() {
  for (const auto& [index, read] : seen_->lossy_reads()) {
    if (!may_be_proven()) return;
    auto pages = pg::observe(app().link, embedded::queries::index_pages, {index->sql_name}).front().integer("pages");
    const bool is_hash = index->method == "hash";
    for (const auto& [name, part] : read.table->parts) pages += is_hash ? 0 : part.pages;
    if ((!is_hash && !read.only_by_bitmap) ||
        pages * seen_->most_loops(index->sql_name) + census_overhead > sweep_.budget)
      tally_.not_shown(fmt::format("{} may read other owners' rows for an owner who has none", index->sql_name));
  }
}

// The table's rows do not show them, and no census has. But the statistics may still name one.
void OwnerSweep::try_owners_that_are_gone(const HeapValues& all) {
  std::vector<std::string> keys;
  std::vector<std::vector<sql::Values>> named;
  std::vector<std::optional<std::size_t>> sources;
  for (const auto& parameter : selector_.params) {
    sources.emplace_back(std::ranges::find(keys, *parameter.from) - keys.begin());
    if (sources.back() < keys.size()) continue;
    named.push_back(statistics_.named_values(*table_, keys.emplace_back(*parameter.from)));
  }
  if (keys.size() == 1) {
    for (const auto& key : named.front()) {
      if (const sql::Values params(selector_.arity(), key.front()); !all.values.contains(params)) probe(params, false);
    }
  } else {
    std::set<sql::Values> present;
    for (const auto& params : std::views::keys(all.values)) {
      sql::Values key(keys.size());
      for (const auto& [value, source] : std::views::zip(params, sources)) key[*source] = value;
      present.insert(std::move(key));
    }
    try_combinations_without_rows(std::move(named), present, sources);
  }
  const auto finds_owner = [](const sql::Term& term) { return term.indexed && term.varies; };
  if (std::ranges::none_of(all_terms_of(best_.plan, *scan_), finds_owner)) return;
  if (const auto dead = step_facts().dead_rows(*table_); !dead || *dead + lookup_buffers > sweep_.budget)
    tally_.not_shown(fmt::format("an owner who has only dead rows in {} would not be found", table_->sql_name));
}

}  // namespace scanbound::sweep
