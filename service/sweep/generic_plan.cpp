// The plan that a prepared statement may keep for all owners: step 7 of the argument in owner_sweeper.hpp.

#include "sweep/owner_sweeper.hpp"

namespace scanbound::sweep {

void OwnerSweep::hold_generic_plan_to_the_same() {
  if (!adopter_ || off_generic_.empty()) return;
  if (adoption_is_sure_) sweep_.flipped.push_back({sweep_.contract, selector_.name, *adopter_});
  if (proof_.bound && proof_.bound->by == BoundKind::whole_scan)
    tally_.not_shown("its generic plan differs, and was tried for only a few owners");
  if (bound_ && !keys_->keys.empty() && census_of(*keys_) != nullptr && !bound_->bounds_none()) {
    const auto& indexes = bound_->indexes();
    const auto known = indexes.size();
    bound_->allow_for(*trials_.generic_plan(), work_in(*trials_.generic_plan(), *adopter_));
    if (indexes.size() > known && indexes.back()->sql_name != keys_->index.sql_name) bound_->give_up();
    try_large_owners(*census_of(*keys_));
  }
  if (bound_ && !cursors_.empty() && !is_as_walked(*trials_.generic_plan(), *adopter_) &&
      std::ranges::any_of(tried_, [&](auto& each) {
        return each.second.rows_walked > 0 || (each.second.is_paged && pages_probed_ == 0);
      }))
    tally_.not_shown("its generic plan differs, and was tried for only a few pages");
  if (!adoption_is_sure_) {
    if (sweep_.not_shown.empty() && is_any_costly_unreported(off_generic_, PlanMode::generic))
      tally_.not_shown("the server is close to adopting its generic plan, which is over budget for some owner");
    return;
  }
  for (const auto& params : off_generic_) {
    if (const auto trial = tally_.gave_up() ? std::nullopt : trials_.run(params, PlanMode::generic))
      tally_.add(params, *trial);
  }
}

}  // namespace scanbound::sweep
