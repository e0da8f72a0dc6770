#pragma once

#include "sweep/owner_keys.hpp"
#include "sweep/sweep.hpp"
#include "sweep/swept_index.hpp"

namespace scanbound::sweep {

/// Plans an exact selector for the values in the planner's statistics: the common ones, in each partition and in each
/// mix, cursors from end to end, and one value that they lack. No row need have them, as after a large owner was
/// deleted, so this raises no alarm by itself. `call` gives an ordinary value for each parameter.
///
/// Says why the walk may not speak for some call. Empty if all keep their plan. Throws Error.
std::string why_some_call_may_flip(pg::Link& link, const SweptIndex& swept, const Member& member,
                                   const sql::Values& call, const Spend& spend);

}  // namespace scanbound::sweep
