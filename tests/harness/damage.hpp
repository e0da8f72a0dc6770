#pragma once

#include <fmt/format.h>

#include "harness/database.hpp"

// Ways to ruin one owner's range of Database::seed_items.
namespace scanbound::testing {

/// Leaves `times` dead versions of each row.
inline void rewrite_range(Database& database, int times, int owner = 7) {
  for (int i = 0; i < times; ++i) database.sql(fmt::format("UPDATE item SET seq = -1 - seq WHERE owner = {}", owner));
}

/// Spreads `live` rows over the leaves that `gap` times as many need, and deletes the rest.
inline void thin_range(Database& database, int live, int gap, int owner = 7) {
  database.sql(
      fmt::format("DELETE FROM item WHERE owner = {0}; INSERT INTO item (owner, seq, body) SELECT {0}, g, 'n' FROM "
                  "generate_series(1, {1} * {2}) g;"
                  "DELETE FROM item WHERE owner = {0} AND seq % {2} <> 0",
                  owner, live, gap));
}

inline constexpr const char* invalid_indexes = "SELECT count(*) FROM pg_index WHERE NOT indisvalid";

}  // namespace scanbound::testing
