#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

namespace scanbound::workload {

inline constexpr std::size_t max_log_entry_bytes = 1 << 20;

/// One message of the server's log, with the lines that belong to it.
struct LogEntry {
  std::string session;  ///< Its backend's pid. This and the next two are empty if the log does not say.
  std::string role;
  std::string database;
  std::string severity;
  std::string message;
  std::string detail;
  std::string context;
  std::string statement;
};

/// How many entries could not be read, by the reason.
using Unread = std::map<std::string, std::int64_t>;

/// Reads a log as stderr with any log_line_prefix, as csvlog or as jsonlog, also inside Cloud SQL's and CloudNativePG's
/// JSON. It may be compressed with gzip, and `-` is standard input. The entries of one session come in their order.
/// Throws FileError.
void read_log(const std::filesystem::path& file, const std::function<void(const LogEntry&)>& take, Unread& unread,
              std::int64_t from_byte = 0);

}  // namespace scanbound::workload
