// The owners who have no row at all: part of step 8 of the argument in owner_sweeper.hpp.

#include <fmt/format.h>
#include <ranges>

#include "measure/scan_growth.hpp"
#include "sql/index_condition.hpp"
#include "sweep/owner_sweeper.hpp"
#include "sweep/unusual_owners.hpp"

namespace scanbound::sweep {

// They raise no alarm, since nobody may ever send them.
void OwnerSweep::try_made_up_calls(const std::vector<sql::Values>& calls, const char* whose) {
  for (const auto mode : {PlanMode::custom, PlanMode::generic}) {
    if ((mode == PlanMode::custom || adopter_) && is_any_costly_unreported(calls, mode))
      tally_.not_shown(fmt::format("{} with no rows would be over budget in the {} plan", whose, name_of(mode)));
  }
}

void OwnerSweep::try_owners_without_rows() {
  const auto range = selector_.range.empty() ? "" : selector_.range.front();
  const auto is_key = [&](const Parameter& each) { return sql::column_of(*each.from).value_or(*each.from) == range; };
  const auto key_parameter = std::ranges::find_if(selector_.params, is_key);
  if (key_parameter == selector_.params.end() || tally_.gave_up() || !sweep_.suspects.empty() ||
      sweep_.costliest.empty() || only_looks_up(best_, selector_) || must_name_a_state(*table_, *key_parameter->from))
    return;
  trials_.rest();
  const auto [keys, are_real] = owners_without_rows(app_, *table_, *key_parameter->from, spend_);
  if (keys.empty()) tally_.not_shown(fmt::format("no value of {} could be made up for an owner with no rows", range));
  for (const auto& key : keys) {
    auto params = sweep_.costliest.front().owner.params;
    for (auto [value, parameter] : std::views::zip(params, selector_.params)) value = is_key(parameter) ? key : value;
    if (are_real && std::ranges::all_of(selector_.params, is_key)) {
      probe(params, false);
    } else {
      try_made_up_calls({params}, "an owner");
    }
  }
  try_purged_owners();
  if (bound_ && keys_->keys.size() > 1)
    try_combinations_without_rows(
        named_by_key_,
        census_of(*keys_)->largest | std::views::transform(&CountedOwner::key) | std::ranges::to<std::set>(), sources_);
}

// The statistics name them, and no row of theirs is left to give a cursor. So another owner's are borrowed.
void OwnerSweep::try_purged_owners() {
  const auto lender = std::ranges::find_if(tried_, [](auto& each) { return !each.second.ranges.empty(); });
  if (lender == tried_.end()) return;
  for (const auto& [key, tried] : tried_) {
    for (auto params :
         tried.ranges.empty() && sweep_.not_shown.empty() ? lender->second.ranges : std::vector<sql::Values>()) {
      for (auto [value, source] : std::views::zip(params, sources_)) value = source ? key[*source] : value;
      try_made_up_calls({params}, "an owner");
    }
  }
}

// The planner expects many rows of two common values, even if no row has both.
// `sources` has the key that gives each parameter.
void OwnerSweep::try_combinations_without_rows(std::vector<std::vector<sql::Values>> named,
                                               const std::set<sql::Values>& present,
                                               const std::vector<std::optional<std::size_t>>& sources) {
  if (!sweep_.not_shown.empty() || !sweep_.suspects.empty() || sweep_.costliest.empty()) return;
  trials_.rest();
  // One that the statistics do not name is the rarest.
  for (std::set<std::size_t> done; const auto& [parameter, source] : std::views::zip(selector_.params, sources)) {
    if (!source || !done.insert(*source).second) continue;
    for (const auto& key : owners_without_rows(app_, *table_, *parameter.from, spend_).keys | std::views::take(1))
      named[*source].push_back({key});
  }
  const auto absent = commonest_absent(present, named);
  if (!absent) return tally_.not_shown("too many combinations of common values have no rows for each to be tried");
  std::vector<sql::Values> calls;
  for (const auto& key : *absent) {
    auto& params = calls.emplace_back(sweep_.costliest.front().owner.params);
    for (auto [value, source] : std::views::zip(params, sources)) value = source && key[*source] ? key[*source] : value;
  }
  try_made_up_calls(calls, "a combination of common values");
}

// Any other kind, such as BRIN, may read other owners' rows for a value that lies between theirs.
void OwnerSweep::doubt_lossy_indexes(const TableOutline& table, const std::string& key) {
  std::int64_t pages = 0;
  for (const auto& [name, part] : table.parts) pages += part.pages;
  for (const auto& index : table.indexes) {
    const bool is_exact = index.btree || index.method == "hash" || index.method == "gin";
    if (!is_exact && sql::find_key(index.key_texts(), key) && pages + census_overhead > sweep_.budget)
      tally_.not_shown(fmt::format("{} may read other owners' rows for an owner who has none", index.sql_name));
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
    named.push_back(named_values(*table_, keys.emplace_back(*parameter.from)));
    doubt_lossy_indexes(*table_, keys.back());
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
  if (const auto dead = step_facts().dead_rows(*table_);
      !dead || dead->each_time + dead->once + lookup_buffers > sweep_.budget)
    tally_.not_shown(fmt::format("an owner who has only dead rows in {} would not be found", table_->sql_name));
}

}  // namespace scanbound::sweep
