#pragma once

#include <set>
#include <stop_token>

#include "model/report.hpp"
#include "pg/dsn.hpp"
#include "store/backlog.hpp"
#include "store/state_file.hpp"

namespace scanbound::engine {

/// The longest that our own forgets held their locks, in seconds, by contract and forget.
using LockTimes = std::map<std::pair<std::string, std::string>, double>;

/// What the caller knows beforehand, and a check cannot ask the server for.
struct Known {
  std::vector<RangeName> more_ranges;  ///< To probe beside those that the contracts give.
  std::vector<Sweep> sweeps;
  std::optional<Verification> verification;
  /// Where the sweeps and the verification may be old: the database that was swept. If the check reaches another, or a
  /// standby that has taken over, it leaves out what no longer applies.
  std::optional<std::string> cluster;
  LockTimes lock_times;
  std::set<std::string> erased;  ///< The indexes of a chunked forget that has just ended.
  double seconds = 0;            ///< Already spent on this report, by a sweep or a verification.
};

struct CheckOptions {
  Known known;
  store::StateFile* state = nullptr;  ///< For index ages and history. If it fails, that is a finding.
  std::string target = "default";
  std::stop_token stop;
  store::Backlog* backlog = nullptr;  ///< With one, the check never waits for the state file, and its history can wait.
};

struct Checked {
  Evidence evidence;
  Report report;
  std::optional<std::vector<Contract>> contracts;  ///< Where values were hidden: those that go with the evidence.
};

/// The one way from a database to a report, for every command and for the daemon. Whatever the server does, it ends in
/// bounded time.
Checked check(const std::vector<Contract>& contracts, const pg::Dsn& dsn, const CheckOptions& options = {});

}  // namespace scanbound::engine
