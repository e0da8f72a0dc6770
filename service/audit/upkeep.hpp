#pragma once

#include "advice/index.hpp"
#include "audit/audit.hpp"

namespace scanbound::audit {

/// What an index would cost the application's writes: 0 is nothing, and 1 would halve its worth.
double upkeep_of(const Audit& audit, const advice::Index& index);

/// Which updates it would make dearer. Empty if none.
std::string note_on(const Audit& audit, const advice::Index& index);

}  // namespace scanbound::audit
