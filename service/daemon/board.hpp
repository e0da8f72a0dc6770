#pragma once

#include <memory>
#include <mutex>

#include "judge/report.hpp"

namespace scanbound::daemon {

/// A report, rendered once. A request only copies one of these texts, so it sends no SQL and cannot wait on any.
struct Posting {
  Status status = Status::unknown;
  std::string health;
  std::string metrics;
  std::string report;
  std::string recommendations;
  std::shared_ptr<const Report> source;
};

/// Where one target's checks leave their result for the HTTP thread.
class Board {
 public:
  using Time = std::chrono::steady_clock::time_point;

  Board(std::string target, const std::vector<Contract>& contracts, Duration interval);

  void post(const Report& report, Time now);

  /// The last report; or one in which everything is unknown, if that is older than three intervals or there is none.
  [[nodiscard]] std::shared_ptr<const Posting> current(Time now) const;

 private:
  [[nodiscard]] std::shared_ptr<const Posting> render(const Report& report) const;

  std::string target_;
  Duration lifetime_;
  Report expired_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Posting> fresh_;
  std::shared_ptr<const Posting> stale_;
  Time fresh_until_ = Time::min();
};

}  // namespace scanbound::daemon
