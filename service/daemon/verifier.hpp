#pragma once

#include <condition_variable>
#include <thread>

#include "daemon/config.hpp"
#include "maintain/state_file.hpp"

namespace scanbound::daemon {

/// Verifies one target on its schedule, on a thread of its own, and remembers the result across restarts.
class Verifier {
 public:
  /// Does nothing unless the options have a `verify_interval`. They must outlive it.
  Verifier(const TargetOptions& options, maintain::StateFile& state, std::function<void()> on_result);

  /// Reads the saved result again, before `start`. Throws StateError.
  void recall();

  void start();
  void stop() { thread_ = {}; }

  /// Has it verify now. False if it is turned off.
  bool request();

  /// Drops a result that is of another database than the one just checked, or from before a failover, and verifies
  /// again. After a failover a result with failures stands until then.
  void follow(const std::string& cluster, std::int64_t timeline);

  /// Null before the first.
  [[nodiscard]] std::shared_ptr<const Verification> latest() const;

  /// What keeps a selector from being run, if anything does.
  [[nodiscard]] std::optional<Examined> damage_under(const std::string& contract, const std::string& selector) const;

 private:
  void run(const std::stop_token& stop);

  const TargetOptions& options_;
  maintain::StateFile& state_;
  std::function<void()> on_result_;
  mutable std::mutex mutex_;
  std::condition_variable_any asked_;
  bool requested_ = false;
  std::shared_ptr<const Verification> latest_;
  std::jthread thread_;
};

}  // namespace scanbound::daemon
