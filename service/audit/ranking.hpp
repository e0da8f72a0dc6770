#pragma once

#include "audit/audit.hpp"

namespace scanbound::audit {

/// Puts the most harmful first: those that hurt, by the buffers that they take; then the heavy ones; then the rest.
void rank_by_harm(std::vector<Entry>& entries);

}  // namespace scanbound::audit
