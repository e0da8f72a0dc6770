#pragma once

#include "audit/audit.hpp"

namespace scanbound::audit {

/// The read that `call` made. `session` is the role and its stored settings, and `settings` are the contract's.
Witness witness_of(const Selector& judged, const Call& call, const Settings& session, const Settings& settings);

/// The same as statements to paste into psql. They change nothing, and leave nothing behind.
std::string witness_script(const Witness& witness);

}  // namespace scanbound::audit
