#pragma once

#include "audit/subject.hpp"
#include "model/report.hpp"
#include "sweep/owner_trials.hpp"

// From measurements to harms. These do no I/O.

namespace scanbound::audit {

/// Takes one probe into what is known of a statement. One that is over budget is explained at once, from its plan, so
/// that the finding is whole whenever the audit stops. `judged` is the draft's selector as it is run.
void note_trial(Subject& subject, const Selector& judged, const Hiding& hiding, const Call& call,
                const sweep::Trial& trial);

/// Takes in a full check of the owner of `subject`'s worst harm. That names dead rows, their holder and stale
/// statistics, which no plan shows.
void note_check(Subject& subject, const Report& report);

}  // namespace scanbound::audit
