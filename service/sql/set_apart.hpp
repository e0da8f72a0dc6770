#pragma once

#include <string>

namespace scanbound::sql {

/// An application's statement, changed so that it gets the same plan but another query id.
///
/// pg_stat_statements keeps the first text that it sees for an id, and adds every later call to that entry. Prepared as
/// it is, the statement would put Scanbound's text on the application's entry, and its probes among the calls.
std::string set_apart(const std::string& statement);

}  // namespace scanbound::sql
