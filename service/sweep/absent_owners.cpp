// The owners who have no row at all: part of step 8 of the argument in owner_sweeper.hpp.

#include <fmt/format.h>
#include <ranges>

#include "measure/scan_growth.hpp"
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
  if (bound_ && keys_->keys.size() > 1) try_pairs_without_rows();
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
void OwnerSweep::try_pairs_without_rows() {
  if (!sweep_.not_shown.empty()) return;
  auto values = named_by_key_;
  trials_.rest();
  // One that the statistics do not name is the rarest.
  for (const auto& [parameter, source] : std::views::zip(selector_.params, sources_)) {
    if (!source || values[*source].size() > named_by_key_[*source].size()) continue;
    for (const auto& key : owners_without_rows(app_, *table_, *parameter.from, spend_).keys | std::views::take(1))
      values[*source].push_back({key});
  }
  const auto absent = commonest_absent(*census_of(*keys_), values);
  if (!absent) return tally_.not_shown("too many combinations of common values have no rows for each to be tried");
  std::vector<sql::Values> calls;
  for (const auto& key : *absent) {
    auto& params = calls.emplace_back(sweep_.costliest.front().owner.params);
    for (auto [value, source] : std::views::zip(params, sources_))
      value = source && key[*source] ? key[*source] : value;
  }
  try_made_up_calls(calls, "a combination of common values");
}

}  // namespace scanbound::sweep
