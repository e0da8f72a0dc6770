#pragma once

#include "model/history.hpp"
#include "pg/link.hpp"

// The record: what pg_stat_statements knows of the application's statements.

namespace scanbound::workload {

inline constexpr std::size_t max_recorded = 10'000;

/// What the calls of one statement have cost over some time.
struct Usage {
  std::int64_t calls = 0;
  std::int64_t rows = 0;
  std::int64_t buffers = 0;
  double seconds = 0;
  std::optional<Instant> since;  ///< An old version of the extension does not say.

  void operator+=(const Usage& more) {
    calls += more.calls;
    rows += more.rows;
    buffers += more.buffers;
    seconds += more.seconds;
  }

  [[nodiscard]] double buffers_per_call() const { return per_call(buffers); }
  [[nodiscard]] double rows_per_call() const { return per_call(rows); }

 private:
  [[nodiscard]] double per_call(std::int64_t sum) const {
    return static_cast<double>(sum) / static_cast<double>(std::max<std::int64_t>(1, calls));
  }
};

/// One statement, as one role sends it.
struct Recorded {
  std::optional<std::int64_t> id;  ///< None where this role may not see it.
  Oid role_oid = 0;
  std::string role;
  std::string text;      ///< As it is recorded. It may be empty, or lack some bytes, where there is an `obstacle`.
  std::string obstacle;  ///< Why the text cannot be sent again.
  Usage usage;
  double longest_ms = 0;
  std::optional<std::string> search_path;  ///< The role's, where it matters.
  bool only_in_log = false;                ///< The record lacks it, so `usage` has only the log's calls and their time.
};

/// One reading of pg_stat_statements, for this database.
struct Record {
  std::vector<Recorded> statements;  ///< The costliest first, and none of Scanbound's own.
  std::int64_t left_out = 0;         ///< Those past `max_recorded`.
  Instant read_at = 0;               ///< By the server's clock.
  std::string hint;                  ///< What would make the record better, if anything.
};

enum class Texts : std::uint8_t { wanted, not_needed };

/// No value if the extension is not installed, or not loaded. Throws Error, and std::invalid_argument with a hint if it
/// is too old to be read.
std::optional<Record> read_record(pg::Link& link, Texts texts = Texts::wanted, std::optional<std::int64_t> only = {});

/// The same in a transaction from `begin_reading`, as its last query. The roles' search paths are left out.
std::optional<Record> read_record(pg::Transaction& transaction, Texts texts, std::optional<std::int64_t> only = {});
pg::Transaction begin_reading(pg::Link& link);

/// The calls that were made between two readings of one entry, the first of them at `first_read_at`. No value if there
/// were none.
std::optional<Usage> usage_between(const Usage& first, Instant first_read_at, const Usage& second);

}  // namespace scanbound::workload
