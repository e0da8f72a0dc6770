#pragma once

#include "sweep/cursor.hpp"
#include "sweep/swept_index.hpp"

// The walk bounds the generic plan only. A custom plan follows from how common the planner takes the range's values to
// be, so one is made for an owner of each size: by the statistics, which may be stale, and by the walk, since a role
// may not see the statistics.
namespace scanbound::sweep {

/// Sizes the runs of equal leading values in one physical index, from its windows' samples.
class OwnerSizer {
 public:
  OwnerSizer(const IndexPart& part, std::int64_t stride);

  /// Adds to the cursor's `owners_by_size`.
  void add(const Window& window, Cursor& cursor);

 private:
  void end_run(Cursor& cursor);

  double share_of_a_sample_;
  sql::Value leading_;
  Owners owners_;
  Owners deepest_;
  std::int64_t samples_ = 0;
};

/// Adds to the sweep's `flipped` and `not_shown`, and runs no selector. Throws Error if the server failed.
void find_plan_flips(pg::Link& link, const SweptIndex& swept, Cursor& cursor);

}  // namespace scanbound::sweep
