#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "daemon/log.hpp"
#include "judge/report.hpp"

namespace scanbound::daemon {

/// Runs a target's checks on a thread of its own, since libpqxx blocks. The interval runs from the end of a check:
/// a slow server gets a rest.
class Checker {
 public:
  static constexpr std::size_t max_waiting = 64;

  using Check = std::function<Report(const std::stop_token&, const std::vector<RangeName>& more_ranges)>;
  /// Gets null if the check was not made.
  using Then = std::function<void(std::shared_ptr<const Report>)>;

  Checker(Duration interval, const Log& log, Check check) : interval_(interval), log_(log), check_(std::move(check)) {}
  ~Checker() { stop(); }
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;

  /// The first check comes after `delay`, or on request, and `first_pause` follows it.
  void start(Duration delay, Duration first_pause);
  /// Breaks off the check in progress.
  void stop();

  /// Has a check begin as soon as the running one has ended. Requests that wait share one.
  void request(const std::vector<RangeName>& more_ranges, Then then);
  std::shared_ptr<const Report> request_and_wait(const std::vector<RangeName>& more_ranges);

 private:
  void run(const std::stop_token& stop, Duration delay, Duration pause);

  Duration interval_;
  const Log& log_;
  Check check_;
  std::mutex mutex_;
  std::condition_variable_any asked_;
  std::vector<Then> waiting_;
  std::vector<RangeName> more_ranges_;
  bool stopped_ = false;
  std::jthread thread_;
};

}  // namespace scanbound::daemon
