#pragma once

#include "sql/statement.hpp"

// pg_stat_statements has a parameter for each constant. The constant's type, and that two were equal, is lost.

namespace scanbound::sql {

/// The statement, with a cast to `type` on each parameter whose type nothing around it tells, as in `THEN $1 ELSE $2`
/// and `$1 + $2`. An expression that is repeated in GROUP BY or ORDER BY gets the same parameters in both places.
std::string with_likely_types(const Statement& statement, const std::string& type);

}  // namespace scanbound::sql
