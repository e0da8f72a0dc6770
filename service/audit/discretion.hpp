#pragma once

#include "audit/audit.hpp"

namespace scanbound::audit {

/// Takes out of an entry, and of the contract that may be written from it, the values that came from the database and
/// may not be shown. A value is shown only if its statement hurts, or if it is a number or a state; and never if
/// `hiding` hides its column.
void hide_values(Entry& entry, const Hiding& hiding);

/// The same for the parameters of one more of its calls.
sql::Values shown_params(const Entry& entry, const Hiding& hiding, bool is_hurt, sql::Values params);

}  // namespace scanbound::audit
