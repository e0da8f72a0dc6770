#pragma once

#include <optional>
#include <set>
#include <string>

namespace scanbound::sql {

/// What an INSERT asks of its table, beyond what preparing it checks.
struct InsertShape {
  std::string table;                    ///< As written.
  std::set<std::string> columns;        ///< Empty if it lists none.
  std::set<std::string> conflict_keys;  ///< The columns after ON CONFLICT, if they are only columns.
};

/// No value for any other statement. Throws SyntaxError.
std::optional<InsertShape> insert_shape_of(const std::string& statement);

}  // namespace scanbound::sql
