#pragma once

#include <thread>

#include "maintain/state_file.hpp"
#include "sweep/cursor.hpp"
#include "sweep/watch.hpp"

namespace scanbound::daemon {

/// Sweeps one target again and again, on a thread of its own, and goes on after a restart from where it was.
class Sweeper {
 public:
  struct Options {
    std::string target;
    postgres::Dsn dsn;
    std::int64_t buffers_per_second = 0;
    Duration pause{};  ///< Between passes, and after a failure.
  };

  /// `on_news` is called when a suspect awaits its first check. The contracts must outlive it.
  Sweeper(const std::vector<Contract>& contracts, Options options, maintain::StateFile& state, sweep::Watch& watch,
          std::function<void()> on_news)
      : contracts_(contracts),
        options_(std::move(options)),
        state_(state),
        watch_(watch),
        on_news_(std::move(on_news)) {}

  /// Takes up the saved pass and its watch list, before the first check. Throws StateError.
  void recall();

  /// False if what it has found is of another database than this.
  [[nodiscard]] bool is_of(const std::string& cluster) const { return cluster.empty() || cluster == cluster_; }

  /// `cluster` is the database that the last check reached. What was found on another is dropped.
  void follow(const std::string& cluster, Duration first_pause);
  void stop() { thread_ = {}; }

 private:
  void run(const std::stop_token& stop, Duration pause);
  void save();

  const std::vector<Contract>& contracts_;
  Options options_;
  maintain::StateFile& state_;
  sweep::Watch& watch_;
  std::function<void()> on_news_;
  std::string cluster_;
  std::vector<sweep::Cursor> cursors_;
  std::jthread thread_;
};

}  // namespace scanbound::daemon
