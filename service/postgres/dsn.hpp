#pragma once

#include <string>

namespace scanbound::postgres {

/// Throws Error for a connection string that is malformed. libpq's own complaint would quote it, password and all.
void require_well_formed(const std::string& dsn);

}  // namespace scanbound::postgres
