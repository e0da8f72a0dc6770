#pragma once

#include "model/evidence.hpp"
#include "pg/transaction.hpp"

namespace scanbound::collect {

/// A holder's age is read after the probes, and that of a table's last VACUUM before them. So a holder that began just
/// after a VACUUM would seem to have outlasted it. Where one seems to, this reads the VACUUM's age again. Throws Error.
void catch_up_vacuum_ages(pg::Link& link, Evidence& evidence);

}  // namespace scanbound::collect
