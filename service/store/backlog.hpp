#pragma once

#include <deque>
#include <mutex>

#include "model/report.hpp"
#include "store/state_file.hpp"

namespace scanbound::store {

/// The daemon's checks that the state file could not take, as while it is locked or its disk is full. They are written
/// in their order once it can, so that a fault which came and went meanwhile still has its incident.
///
/// Of a run of checks that found the same, only the first and the last are kept. Any thread may call it, but only one
/// at a time for each target.
class Backlog {
 public:
  /// For each target. Past it, the oldest changes but the first are forgotten.
  static constexpr std::size_t max_checks = 200;

  /// Writes what is owed, and then this check. Returns the forecasts. Throws StateError, and then keeps it.
  std::vector<Forecast> add(StateFile& state, const std::string& target, const Report& report, std::string summary);

  /// Writes all that is owed. Throws StateError.
  void flush(StateFile& state);

  /// Those of the last check that is owed. The state file knows nothing of them yet.
  std::vector<RangeName> ranges_still_hurt(const std::string& target);

 private:
  struct Check {
    Report report;
    std::string summary;
  };

  void write_owed(StateFile& state, const std::string& target);

  Instant started_at_ = instant_now();
  std::mutex mutex_;
  std::map<std::string, std::deque<Check>> owed_;
};

}  // namespace scanbound::store
