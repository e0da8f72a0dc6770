#pragma once

#include "audit/audit.hpp"

namespace scanbound::audit {

SCANBOUND_ENUM(Change, same, better, worse, broken)

/// What a migration does to one statement.
struct Rehearsed {
  std::string name;
  std::optional<std::int64_t> query_id;
  std::string sql;
  Change change = Change::same;
  std::optional<Call> before;  ///< Both are for the owner that it changes most for. An INSERT has neither.
  std::optional<Call> after;
  std::string owner;  ///< `org_id = 5`
  std::int64_t budget = 0;
  std::string reason;  ///< The server's error, if it is broken.

  [[nodiscard]] bool fails() const {
    return change == Change::broken || (change == Change::worse && after->buffers > budget);
  }
};

struct Rehearsal {
  std::filesystem::path migration;
  std::vector<Rehearsed> statements;  ///< The worst change first.
  std::int64_t not_measured = 0;      ///< Statements of the workload that could not be run on the copy, even before.
  bool was_cut_short = false;         ///< The audit did not reach every statement.
  std::vector<std::string> warnings;

  [[nodiscard]] Status status() const;
};

/// Takes the workload from `options.dsn`, and measures it on `options.scratch_dsn` before and after the migration,
/// which is then rolled back. Throws Error, and FileError, also if the migration fails.
Rehearsal rehearse(const std::filesystem::path& migration, Options options);

std::string rehearsal_text(const Rehearsal& rehearsal);
std::string rehearsal_json(const Rehearsal& rehearsal);
std::string rehearsal_github(const Rehearsal& rehearsal);

}  // namespace scanbound::audit
