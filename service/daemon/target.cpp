#include "daemon/target.hpp"

#include <fmt/format.h>

#include "daemon/change_log.hpp"
#include "daemon/log.hpp"
#include "postgres/check.hpp"

namespace scanbound::daemon {

Target::Target(TargetOptions options)
    : options_(std::move(options)),
      board_(options_.name, options_.contracts, options_.interval),
      gateway_(options_.name, options_.contracts, options_.dsn, options_.forget_dsn) {}

void Target::start() {
  checker_ = std::jthread([this](const std::stop_token& stop) { keep_checking(stop); });
}

void Target::drain() {
  checker_.request_stop();
  gateway_.drain();
}

// libpqxx blocks, so this has a thread of its own. The interval runs from the end of a check: a slow server gets a
// rest.
void Target::keep_checking(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any asleep;
  ChangeLog changes;
  do {
    try {
      const auto report = postgres::check(options_.contracts, options_.dsn, stop,
                                          [this](Evidence& evidence) { gateway_.add_lock_times(evidence); });
      if (stop.stop_requested()) return;
      board_.post(report, std::chrono::steady_clock::now());
      changes.record(report, options_.interval);
    } catch (const std::exception& error) {
      log_warning(fmt::format("the check failed: {}", error.what()));  // The board turns unknown by itself.
    }
  } while (!asleep.wait_for(lock, stop, options_.interval, [&] { return stop.stop_requested(); }));
}

}  // namespace scanbound::daemon
