#include "daemon/checker.hpp"

#include <malloc.h>

#include <future>
#include <utility>

namespace scanbound::daemon {

void Checker::start(Duration delay, Duration first_pause) {
  thread_ = std::jthread([=, this](const std::stop_token& stop) { run(stop, delay, first_pause); });
}

void Checker::stop() {
  thread_ = {};
  std::unique_lock lock(mutex_);
  stopped_ = true;
  const auto waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (const auto& then : waiting) then(nullptr);
}

void Checker::request(const std::vector<RangeName>& more_ranges, Then then) {
  std::unique_lock lock(mutex_);
  if (stopped_ || waiting_.size() >= max_waiting) {
    lock.unlock();
    return then(nullptr);
  }
  waiting_.push_back(std::move(then));
  more_ranges_.insert(more_ranges_.end(), more_ranges.begin(), more_ranges.end());
  asked_.notify_one();
}

std::shared_ptr<const Report> Checker::request_and_wait(const std::vector<RangeName>& more_ranges) {
  const auto made = std::make_shared<std::promise<std::shared_ptr<const Report>>>();
  request(more_ranges, [made](auto report) { made->set_value(std::move(report)); });
  return made->get_future().get();
}

void Checker::run(const std::stop_token& stop, Duration delay, Duration pause) {
  std::unique_lock lock(mutex_);
  const auto is_asked = [this] { return !waiting_.empty(); };
  asked_.wait_for(lock, stop, delay, is_asked);
  for (int failures = 0; !stop.stop_requested();) {
    auto waiting = std::exchange(waiting_, {});
    const auto more_ranges = std::exchange(more_ranges_, {});
    lock.unlock();
    std::shared_ptr<const Report> report;
    try {
      report = std::make_shared<const Report>(check_(stop, more_ranges));
    } catch (const std::exception& error) {
      log_.warning(std::string("the check failed: ") + error.what());  // The board turns unknown by itself.
    }
    for (const auto& then : std::exchange(waiting, {})) then(stop.stop_requested() ? nullptr : report);
    // The pause stays under three intervals, so that the reason for the failure does not expire.
    failures = report && report->server ? 0 : std::min(failures + 1, 3);
    report.reset();
    ::malloc_trim(0);  // A check needs far more than the daemon does between checks.
    lock.lock();
    asked_.wait_for(lock, stop, std::exchange(pause, interval_) + failures * interval_ / 2, is_asked);
  }
}

}  // namespace scanbound::daemon
