#pragma once

#include <mutex>
#include <thread>
#include "engine/config.hpp"
#include "store/state_file.hpp"
#include "watch/bulletin.hpp"
#include "watch/ledger.hpp"

namespace scanbound::watch {

/// Watches one database's workload, on a thread of its own. Any thread may call it.
class Watcher {
 public:
  /// `shown` stands until it has a bulletin of its own.
  Watcher(engine::TargetOptions options, store::StateFile& state, std::shared_ptr<const Bulletin> shown);

  [[nodiscard]] const engine::TargetOptions& options() const { return options_; }
  [[nodiscard]] std::shared_ptr<const Bulletin> bulletin() const;
  bool accept(const std::string& id, Accepted accepted);

  /// The bulletin's contracts, less any whose statement has come to reach code that may not run. It asks the server.
  [[nodiscard]] std::vector<Contract> trusted_contracts() const;

  void request_stop() { thread_.request_stop(); }
  void join() { thread_.join(); }
  [[nodiscard]] bool has_ended() const { return has_ended_; }

 private:
  void run(const std::stop_token& stop);
  Statements load();
  void read(const std::stop_token& stop);
  void read_log();
  void audit(const Batch& batch, const std::stop_token& stop);
  void save();
  void publish();
  void fail(const std::string& why);

  const engine::TargetOptions options_;
  store::StateFile& state_;
  std::optional<pg::Link> link_;
  std::optional<workload::Log> log_;
  std::string log_stamp_;  // Its size and time when it was read.
  bool has_new_calls_ = false;
  pg::Clock::time_point paid_until_;  // The pass goes on only once its pace allows.

  mutable std::mutex mutex_;  // For the next two. It is never held during I/O.
  std::optional<Ledger> ledger_;
  Circumstances around_;
  mutable std::mutex bulletin_mutex_;  // So that no request waits while the next one is written.
  std::shared_ptr<const Bulletin> bulletin_;

  std::atomic<bool> has_ended_ = false;
  std::jthread thread_;
};

/// The watchers of a daemon's targets, through every reload. Any thread may call `find`.
class Watchers {
 public:
  void configure(const std::vector<engine::TargetOptions>& targets, store::StateFile& state);
  /// Null for a target with no workload.
  [[nodiscard]] std::shared_ptr<Watcher> find(const std::string& target) const;
  /// Waits for their threads.
  void end();

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Watcher>> watchers_;
  std::vector<std::shared_ptr<Watcher>> ending_;
};

}  // namespace scanbound::watch
