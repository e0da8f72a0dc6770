#pragma once

#include "judge/job.hpp"
#include "maintain/state_file.hpp"

namespace scanbound::maintain {

/// A target's jobs: on disk, and in memory for readers that must not wait for a disk. Any thread may call it.
class Journal {
 public:
  /// Older jobs are dropped, unless they may have left something on the server.
  static constexpr std::size_t max_jobs = 200;

  /// Throws StateError.
  Journal(StateFile& state, std::string target);

  /// Takes in what another Journal of this target has written since. Throws StateError.
  void read();

  /// Gives the job its id. Throws StateError.
  void add(Job& job);
  /// On disk first, so that a crash takes back nothing that a reader has seen. Throws StateError, and then shows the
  /// job all the same.
  void save(const Job& job);
  /// In memory only.
  void show(const Job& job);

  /// Oldest first.
  [[nodiscard]] std::vector<Job> jobs() const;
  [[nodiscard]] std::optional<Job> find(std::int64_t id) const;

 private:
  StateFile& state_;
  std::string target_;
  mutable std::mutex mutex_;
  std::map<std::int64_t, Job> jobs_;
};

}  // namespace scanbound::maintain
