#include "judge/steps.hpp"

#include <fmt/format.h>

namespace scanbound {

// Plain VACUUM skips the indexes when few of the table's pages have dead items, which is the case of one bad range.
// Truncation would take ACCESS EXCLUSIVE.
Recommendation vacuum_step(const std::string& table) {
  return {.action = Action::vacuum,
          .object = table,
          .sql = fmt::format("VACUUM (INDEX_CLEANUP ON, TRUNCATE false) {};", table),
          .reason = "removes dead index entries; run it on the primary, as the table's owner"};
}

Recommendation reindex_step(const std::string& index, std::string reason) {
  return {.action = Action::reindex,
          .object = index,
          .sql = fmt::format("REINDEX INDEX CONCURRENTLY {};", index),
          .reason = std::move(reason)};
}

}  // namespace scanbound
