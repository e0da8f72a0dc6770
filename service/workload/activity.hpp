#pragma once

#include <set>
#include "pg/link.hpp"
#include "workload/log_calls.hpp"

namespace scanbound::workload {

/// Collects real calls from pg_stat_activity, where a driver that sends literals leaves them.
class ActivitySampler {
 public:
  /// Takes a sample, unless the last was less than a tenth of a second ago. It keeps at most 4 MiB of text.
  void sample(pg::Link& link);

  [[nodiscard]] Log calls() const { return calls_in(entries_); }

 private:
  pg::Clock::time_point next_;
  std::vector<LogEntry> entries_;
  std::set<std::string> seen_;
  std::size_t bytes_ = 0;
};

}  // namespace scanbound::workload
