#pragma once

// Ways of writing a WHERE that no index can serve, and the same statement written so that one can.

#include <optional>
#include <string>
#include <vector>

#include "sql/quote.hpp"
#include "sql/statement.hpp"

namespace scanbound::sql {

struct Rewrite {
  std::string condition;  ///< The one at fault, as it is written.
  std::string advice;     ///< What to change, and whether the rows stay the same.
  std::string statement;  ///< All of it, changed. Empty where that takes more than the text shows.
};

/// For `$1 IS NULL OR key = $1`, a cursor with OR, a row comparison that cannot start the scan, and a LIKE whose value
/// in `values` has no wildcard.
std::optional<Rewrite> rewrite_conditions(const Statement& statement, const Values& values);

/// For `column = ANY (...)` or `column IN (...)` under ORDER BY and LIMIT. `type` is the column's.
std::optional<Rewrite> rewrite_list(const Statement& statement, const std::string& column, const std::string& type);

}  // namespace scanbound::sql
