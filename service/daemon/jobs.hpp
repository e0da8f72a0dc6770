#pragma once

#include "daemon/board.hpp"
#include "daemon/checker.hpp"
#include "daemon/message.hpp"
#include "daemon/traffic.hpp"
#include "daemon/verifier.hpp"
#include "daemon/work_queue.hpp"
#include "maintain/runner.hpp"

namespace scanbound::daemon {

/// One target's jobs, as the API has them.
class Jobs {
 public:
  static constexpr std::size_t max_open = 64;

  /// Without `options`, jobs can only be listed.
  Jobs(maintain::StateFile& state, const std::string& target, const std::optional<maintain::JobOptions>& options,
       Board& board, Checker& checker, Traffic& traffic, Verifier& verifier);
  ~Jobs() { drain(); }
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;

  /// These two wait for the state file, and throw StateError.
  Response apply(std::string_view recommendation);
  Response cancel(std::string_view id);

  [[nodiscard]] std::optional<Job> find(std::string_view id) const;
  [[nodiscard]] bool any_open() const;
  [[nodiscard]] Response list() const;
  [[nodiscard]] Response show(std::string_view id) const;

  /// Reads the journal again. Throws StateError.
  void recall() { journal_.read(); }

  /// Has whatever an interrupted job left cleared away, in the background.
  void reconcile();

  /// Cancels every job, and waits for the running one to clear up.
  void drain();

 private:
  void run(std::int64_t id, const Recommendation& step, bool admitted);
  void note(const Job& job);

  Board& board_;
  Traffic& traffic_;
  Verifier& verifier_;
  maintain::Journal journal_;
  std::optional<maintain::Runner> runner_;
  std::mutex mutex_;
  std::map<std::int64_t, std::stop_source> ours_;  // The open jobs of this process.
  std::pair<std::int64_t, JobState> last_noted_;
  std::stop_source draining_;
  std::atomic<bool> reconciling_ = false;
  WorkQueue queue_{1, 2 * max_open};
};

}  // namespace scanbound::daemon
