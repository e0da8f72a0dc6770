// The plan that a prepared statement may keep for all owners: step 7 of the argument in owner_sweeper.hpp.

#include <fmt/format.h>

#include <utility>

#include "measure/scan_growth.hpp"
#include "measure/scans.hpp"
#include "sweep/owner_sweeper.hpp"

namespace scanbound::sweep {

// A custom plan may have the result of an expression that the generic one works out for each row.
bool OwnerSweep::is_off_generic(const sql::Plan& plan) const {
  const auto& generic = trials_.generic_plan();
  return generic && (expressions_may_read(best_.schema) || !same_steps(plan, *generic));
}

void OwnerSweep::keep_if_dearest(const sql::Values& params, const sql::Plan& plan) {
  // The server adds a charge for planning each table, which is this by default.
  constexpr double for_each_table = 2.5;
  const auto tables = std::ranges::count_if(plan.nodes, [](auto& node) { return !node.relation.empty(); });
  const auto cost = plan.estimated_cost + for_each_table * static_cast<double>(tables);
  if (cost > dearest_.cost) dearest_ = {params, cost};
}

// The server adopts it once its custom plans seem no cheaper. So if the call that seems the dearest does not make it,
// none does.
bool OwnerSweep::may_adopt_generic() {
  if (adopter_ || (off_generic_.empty() && made_up_.empty()) || std::exchange(dearest_.was_asked, true))
    return adopter_.has_value();
  const auto identity = app_.identity(selector_.resolve(app_.contract.settings, dearest_.params));
  pg::Transaction transaction(app().link.connection(), std::max(selector_.limits.time, pg::catalog_limit), identity);
  // A call for the partitions that no probe has planned may seem dearer still.
  if ((seen_ && !seen_->unplanned_parts(*table_).empty()) ||
      collect::server_adopts(transaction, selector_, dearest_.params))
    adopter_ = dearest_.params;
  return adopter_.has_value();
}

// The planner estimates by a setting's value even in a generic plan, so there is one for each owner. With no parameter,
// the first call's is kept at once.
void OwnerSweep::doubt_plans_kept_for_a_setting() {
  const auto is_setting = [](const sql::Term& term) {
    return term.value.has([](const sql::Expression& part) { return part.calls("current_setting"); });
  };
  if (!selector_.prepared || !seen_ || !seen_->differ() || selector_.arity() == selector_.placeholders() ||
      std::ranges::none_of(all_terms_of(best_.plan, *scan_), is_setting))
    return;
  tally_.not_shown(
      "a setting names its owner, and owners get different plans. A prepared statement keeps one owner's for the "
      "others; if it is never prepared, say so");
}

void OwnerSweep::hold_bound_to_the_generic_plan() {
  const auto& generic = *trials_.generic_plan();
  if (proof_.bound && proof_.bound->by == BoundKind::whole_scan)
    tally_.not_shown("its generic plan differs, and was tried for only a few owners");
  if (bound_ && !keys_->keys.empty() && census_of(*keys_) != nullptr && !bound_->bounds_none()) {
    const auto& indexes = bound_->indexes();
    const auto known = indexes.size();
    bound_->allow_for(generic, work_in(generic, *adopter_));
    if (indexes.size() > known && indexes.back()->sql_name != keys_->index.sql_name) bound_->give_up();
    try_large_owners(*keys_);
    if (lacks_other_values_ && !try_every_other_value()) try_commonest_values();
  }
}

// Each call's plan lacks the partitions that its values rule out, so the first call's does not show all of it.
void OwnerSweep::note_generic_run(const sql::Values& params, const Trial& trial) {
  if (!trial.finished()) return;
  const auto reach = [&] {
    return std::pair(std::ranges::count(other_columns_, true, &OtherColumn::is_joined), reads_uncounted_rows_);
  };
  const auto before = reach();
  note_plan(trial.plan, PlanMode::generic);
  if (reach() != before) tally_.not_shown("its generic plan differs, and was tried for only a few owners");
  if (absent_calls_.contains(params)) absent_plans_.emplace_back(params, trial.plan);
  if (!bound_) return;
  bound_->allow_for(trial.plan, work_in(trial.plan, params));
  const auto rests_on_a_walk = [&](auto& each) {
    return each.second.rows_walked > 0 || (each.second.paged_as && pages_probed_ == 0);
  };
  if (paging_->has_cursor() && may_be_proven() && !is_as_walked(trial.plan, params) &&
      std::ranges::any_of(tried_, rests_on_a_walk))
    tally_.not_shown("its generic plan differs, and was tried for only a few pages");
}

bool OwnerSweep::is_costly_in_generic_plan(const sql::Values& params) {
  const auto trial = may_be_proven() ? trials_.run_unreported(params, PlanMode::generic) : std::nullopt;
  if (trial) note_generic_run(params, *trial);
  return trial && !is_within_budget(*trial);
}

void OwnerSweep::try_made_up_calls_in_generic_plan() {
  if (!may_adopt_generic()) return;
  for (const auto& [params, what] : std::exchange(made_up_, {})) {
    if (is_costly_in_generic_plan(params))
      tally_.not_shown(fmt::format("{} would be over budget in the generic plan", what));
  }
}

void OwnerSweep::hold_generic_plan_to_the_same() {
  doubt_plans_kept_for_a_setting();
  if (!may_adopt_generic()) return;
  if (adoption_is_sure_ && generic_plan_differs_)
    sweep_.flipped.push_back({sweep_.contract, selector_.name, *adopter_});
  if (!off_generic_.empty()) hold_bound_to_the_generic_plan();
  for (const auto& params : off_generic_) {
    if (!adoption_is_sure_) {
      if (is_costly_in_generic_plan(params))
        tally_.not_shown("the server may adopt its generic plan, which is over budget for some owner");
    } else if (const auto trial = tally_.gave_up() ? std::nullopt : trials_.run(params, PlanMode::generic)) {
      tally_.add(params, *trial);
      note_generic_run(params, *trial);
    }
  }
  try_made_up_calls_in_generic_plan();
}

}  // namespace scanbound::sweep
