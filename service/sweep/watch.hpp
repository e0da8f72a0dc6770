#pragma once

#include <mutex>

#include "postgres/check.hpp"

namespace scanbound::sweep {

/// Feeds what sweeps found into checks. A suspect shows with its first measurement once. From then on each check
/// measures the worst ones again, so that a repair clears them before the next pass. Any thread may call it.
class Watch {
 public:
  /// The fullest ranges of each index that a check probes.
  static constexpr std::size_t max_crowded = 4;

  explicit Watch(const std::vector<Contract>& contracts) : contracts_(contracts) {}

  /// Takes a pass, finished or not. What the last pass found stays until this one finishes. True if there is news.
  bool update(const std::vector<Sweep>& pass);

  /// Makes a check with these options probe the watch list, and report the sweeps, both as they stand now. What is
  /// found during the check waits for the next one: without its probe, a suspect would come with no recommendation.
  postgres::CheckOptions extend(postgres::CheckOptions options);

  [[nodiscard]] std::vector<Sweep> sweeps() const;

 private:
  void measure_again(postgres::Link& link, Evidence& evidence);

  const std::vector<Contract>& contracts_;
  mutable std::mutex mutex_;
  std::vector<Sweep> sweeps_;
};

}  // namespace scanbound::sweep
