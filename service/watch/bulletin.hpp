#pragma once

#include "report/metrics.hpp"
#include "watch/watched.hpp"

namespace scanbound::watch {

/// What the routes serve of one database's workload.
struct Bulletin {
  Status status = Status::unknown;  ///< What is known does not count.
  std::string json;
  Metrics metrics;
  std::vector<Contract> contracts;  ///< For the worst incidents.
};

/// What a bulletin says beside its statements.
struct Circumstances {
  std::string target;
  std::optional<std::string> failure = "the workload has not been read yet";
  std::vector<std::string> warnings;
  std::string database;
  std::string server_version;
  std::optional<Instant> last_progress;
  std::map<std::string, std::string> redundant_indexes;  ///< The reasons, by name.
};

Bulletin bulletin_of(const Statements& statements, const Circumstances& around);

/// The JSON of each of an audit's entries.
std::vector<std::string> reports_in(const audit::Audit& audit);

/// For the state file. `hiding` is what the reports were written under; one that was written under another is left out.
std::string to_record(const Watched& statement, const Hiding& hiding);
/// Throws store::StateError.
Watched from_record(const std::string& record, const Hiding& hiding);

/// From `{"reason": "...", "until": "2027-03-01"}`. Throws std::invalid_argument.
Accepted read_accepted(const std::string& body, Instant now);

}  // namespace scanbound::watch
