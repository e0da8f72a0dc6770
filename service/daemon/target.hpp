#pragma once

#include "daemon/change_log.hpp"
#include "daemon/config.hpp"
#include "daemon/gateway.hpp"
#include "daemon/jobs.hpp"
#include "daemon/sweeper.hpp"
#include "maintain/ledger.hpp"

namespace scanbound::daemon {

/// One database, and everything that the daemon does on it.
class Target {
 public:
  /// Throws for a malformed connection string, or a damaged journal.
  Target(TargetOptions options, maintain::StateFile& state);
  ~Target() { drain(); }
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;

  /// Begins to check, as number `place` (from 0) of `count` targets that start together.
  void start(int place, int count);
  /// Breaks off the check, cancels the jobs, and lets running calls finish.
  void drain();

  /// Answers off the HTTP thread, with what waits for the state file.
  void answer_later(std::function<Response()> answer, Reply reply);

  [[nodiscard]] const std::string& name() const { return options_.name; }
  [[nodiscard]] const TargetOptions& options() const { return options_; }
  Board& board() { return board_; }
  Traffic& traffic() { return traffic_; }
  Verifier& verifier() { return verifier_; }
  Gateway& gateway() { return gateway_; }
  maintain::Ledger& ledger() { return ledger_; }
  Checker& checker() { return checker_; }
  Jobs& jobs() { return jobs_; }

 private:
  void recall();
  Report check(const std::stop_token& stop, const std::vector<RangeName>& more_ranges);

  TargetOptions options_;
  Log log_{options_.name};
  Duration first_pause_{};
  Board board_;
  Traffic traffic_;
  Verifier verifier_;
  Gateway gateway_;
  maintain::Ledger ledger_;
  ChangeLog changes_{log_};
  sweep::Watch watch_;
  Checker checker_;
  Sweeper sweeper_;
  Jobs jobs_;
  WorkQueue errands_{1, 64};
};

}  // namespace scanbound::daemon
