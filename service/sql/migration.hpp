#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace scanbound::sql {

struct MigrationStep {
  std::string text;
  std::size_t offset = 0;  ///< In the file.
};

/// A migration as tools write it, made fit to run inside one transaction that is rolled back. BEGIN, COMMIT, VACUUM and
/// CONCURRENTLY are left out, and so is all from the mark of its way down. Throws SyntaxError, also for a ROLLBACK.
std::vector<MigrationStep> read_migration(std::string_view text);

}  // namespace scanbound::sql
