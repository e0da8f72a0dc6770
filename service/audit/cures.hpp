#pragma once

#include "audit/audit.hpp"
#include "audit/examiner.hpp"

namespace scanbound::audit {

/// Gives each statement that hurts, or is heavy, the cure that its trial bears out, and the audit its set of indexes.
/// The entries have their names, and nothing is hidden yet. Whatever fails on the way becomes a warning.
void find_cures(Audit& audit, Examiner& examiner, const Options& options, pg::Clock::time_point deadline);

}  // namespace scanbound::audit
