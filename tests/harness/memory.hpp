#pragma once

#include <fmt/format.h>

#include "embedded/reference.hpp"
#include "harness/database.hpp"

// The reference schema, for tests of reads and forgets.
namespace scanbound::testing {

inline constexpr const char* memory_contract = SCANBOUND_SOURCE "/contracts/memory.yaml";

inline sql::Values subtree() { return {"acme", "main", "/a/"}; }

/// SQL that adds rows under `path` + a number + `/`.
inline std::string memory_rows(int nodes, int edges, int progress, const std::string& path = "/a/",
                               const std::string& tenant = "acme", int version = 1) {
  const auto owner = fmt::format("SELECT '{}', 'main', {}, '{}' || g || '/'", tenant, version, path);
  return fmt::format(
      "INSERT INTO memory_nodes (tenant_id, scope_id, scope_version, path, content) {0}, 'n' FROM generate_series(1, "
      "{1}) g;"
      "INSERT INTO memory_edges (tenant_id, scope_id, scope_version, path, source_id, target_id, relation) {0}, 1, 2, "
      "'r' FROM generate_series(1, {2}) g;"
      "INSERT INTO memory_workset_progress (tenant_id, scope_id, scope_version, path, workset_id) {0}, 1 FROM "
      "generate_series(1, {3}) g;",
      owner, nodes, edges, progress);
}

/// The schema, with 12 rows in each table that lie close to acme's `/a/` and are not in it.
inline std::string memory_with_bystanders() {
  return embedded::reference::schema + memory_rows(3, 3, 3, "/a-x/") + memory_rows(3, 3, 3, "/ab/") +
         memory_rows(3, 3, 3, "/a/", "other") + memory_rows(3, 3, 3, "/a/", "acme", 0);
}

/// The rows of nodes, edges and progress beyond those 12, as in `1024 0 7`.
inline constexpr const char* memory_census =
    "SELECT concat_ws(' ', (SELECT count(*) - 12 FROM memory_nodes), (SELECT count(*) - 12 FROM memory_edges), (SELECT "
    "count(*) - 12 FROM memory_workset_progress))";

inline constexpr const char* exclusive_locks =
    "SELECT count(*) FROM pg_locks WHERE locktype = 'relation' AND mode = 'ExclusiveLock' AND granted";

}  // namespace scanbound::testing
