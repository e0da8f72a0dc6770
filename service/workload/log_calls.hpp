#pragma once

#include "contract/hiding.hpp"
#include "sql/expression.hpp"
#include "sql/quote.hpp"
#include "sql/session.hpp"
#include "workload/log_entries.hpp"

namespace scanbound::workload {

/// One call that the application really made.
struct RealCall {
  std::string text;
  sql::Values values;  ///< $1, $2, ...
  Settings settings;   ///< What its session had SET.
  double ms = 0;       ///< 0 if the log does not say.
  bool timed_out = false;
};

/// The calls of one statement, by one role in one database.
struct Logged {
  std::string database;  ///< This and the role are empty if the log does not say.
  std::string role;
  std::string exact;  ///< As in sql::Fingerprint.
  std::string loose;
  std::int64_t calls = 0;
  std::int64_t timeouts = 0;
  double seconds = 0;
  bool prepared = false;          ///< Some call was of a named prepared statement.
  std::vector<RealCall> slowest;  ///< The slowest first, and never empty.
  std::vector<RealCall> spread;   ///< A few from all over the log.
  std::vector<bool> varies;       ///< For each constant or parameter: whether the calls differ in it.
  sql::Values first_values;       ///< Those of the first call, for each of them.
};

inline constexpr std::size_t max_logged = 10'000;

struct Log {
  std::vector<Logged> statements;  ///< Those that took the most time first. There is no utility statement among them.
  Unread unread;
};

/// Of a file that is not compressed, only the last `most_bytes` are read, if that is given. Throws FileError.
Log read_calls(const std::vector<std::filesystem::path>& files, std::optional<std::int64_t> most_bytes = {});

/// The same for entries from elsewhere.
Log calls_in(const std::vector<LogEntry>& entries);

/// What the user should know of a log: what could not be read, and how to get calls if it has none.
std::vector<std::string> warnings_about(const Log& log);

/// Whether a statement compares a hidden column with a value, or writes values that may be for one.
bool may_hold_secret(const std::string& statement, const Hiding& hiding, const sql::Values& values = {});

/// Whether this is a hidden column, or takes a JSON member of such a name. `values` are the statement's parameters.
bool names_a_secret(const sql::Expression& part, const Hiding& hiding, const sql::Values& values = {});

}  // namespace scanbound::workload
