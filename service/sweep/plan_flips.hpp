#pragma once

#include "judge/sweep_evidence.hpp"
#include "sweep/subject.hpp"

namespace scanbound::sweep {

/// The walk bounds the generic plan only. A custom plan follows from how common the planner takes the range's values
/// to be, so one is made for an owner of each size that its statistics tell apart. None is run.
/// Adds to the sweep's `flipped` and `not_shown`. Throws Error if the server failed.
void find_plan_flips(postgres::Link& link, const Subject& subject, Sweep& sweep);

}  // namespace scanbound::sweep
