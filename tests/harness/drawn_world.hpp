#pragma once

#include "harness/statements.hpp"

namespace scanbound::testing {

struct Drawn {
  std::string sql;
  std::string calls = "SELECT id::text FROM team";  ///< Gives the arguments of every call.
  std::string sample;
  bool is_everyday = false;
};

/// A database and some statements, drawn from a seed. A world has only two of the grammar's features, so that a rare
/// combination of a feature, its index and a damage comes up often. The damage falls on one team, who is not the
/// largest. One everyday statement runs beside them.
struct DrawnWorld {
  explicit DrawnWorld(unsigned seed);

  Database database;
  std::vector<Drawn> statements;
  std::string story;  ///< The indexes and the damage, for a failure's message.
};

}  // namespace scanbound::testing
