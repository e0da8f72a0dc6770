#pragma once

#include "audit/audit.hpp"

namespace scanbound::audit {

/// Gives each entry that its file did not name a name that says what it reads, such as `runs by experiment_id, newest
/// first`; and gives each its group and its contract's name. No two get the same name.
void name_entries(std::vector<Entry>& entries);

}  // namespace scanbound::audit
