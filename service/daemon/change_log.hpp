#pragma once

#include <set>

#include "daemon/log.hpp"
#include "judge/report.hpp"

namespace scanbound::daemon {

/// Logs only what changed, so that a quiet log means a steady state.
class ChangeLog {
 public:
  explicit ChangeLog(const Log& log) : log_(log) {}

  void record(const Report& report, Duration interval);

 private:
  const Log& log_;
  std::optional<Status> status_;
  std::set<std::pair<Cause, sql::Values>> open_;
  bool slow_ = false;
};

}  // namespace scanbound::daemon
