#pragma once

#include "collect/application.hpp"
#include "collect/execution.hpp"
#include "sweep/owner_keys.hpp"

namespace scanbound::sweep {

/// One call of a statement, and what it cost.
struct Trial {
  /// `far_over` is a call that was stopped early, since it had already visited several times its budget.
  enum class End : std::uint8_t { finished, far_over, timed_out };

  End end = End::finished;
  sql::Plan plan;            ///< With actual counts if it finished. Empty if planning itself timed out.
  std::int64_t buffers = 0;  ///< A lower bound unless it finished.
  bool adopts_generic = false;

  [[nodiscard]] bool finished() const { return end == End::finished; }
};

/// How gently a statement's owners are tried. By default each call runs to its end, or to the selector's deadline.
struct TrialOptions {
  /// A call is stopped after this long. It is run again, to the deadline, only if it was not yet far over budget.
  std::optional<Duration> first_try;
  bool plans_generic = true;           ///< Otherwise the generic plan is neither made nor run.
  bool names_vanished_owners = false;  ///< A stretch with no live row is searched for the owner whose it was.
  /// No more owners are tried once those that are over budget have cost so many buffers.
  std::int64_t most_spent_over_budget = 500'000;
  /// The buffers of a call that is already known to be over budget, and so is not made again.
  std::function<std::optional<std::int64_t>(const sql::Values&, PlanMode)> recall;
  /// Is told of each call as soon as it has ended, while its transaction is still open.
  std::function<void(const sql::Values&, PlanMode, const Trial&)> on_trial;
};

/// Runs one statement for many owners, as the application would. It prepares it once for each short transaction.
class OwnerTrials {
 public:
  OwnerTrials(const collect::Application& app, const Selector& selector, const Schema& schema, const Spend& spend,
              const TrialOptions& options);

  /// No value if the server refuses these values, as when `from` gives text that a parameter cannot take. Throws Error.
  std::optional<Trial> run(const sql::Values& params, PlanMode mode);
  /// The same for a call that is made up. Nobody is told of it, so it raises no alarm.
  std::optional<Trial> run_unreported(const sql::Values& params, PlanMode mode);

  /// Ends the transaction, so that the connection is free, and spends what it cost.
  void rest();

  /// Known once one trial has been run, unless the options leave it out.
  [[nodiscard]] const std::optional<sql::Plan>& generic_plan() const { return generic_.plan; }

  /// The server's error for the last values that it refused, without any value that it quotes.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

  /// Whether some call could not be made to fetch the values in TOAST that it returns.
  [[nodiscard]] bool has_left_out_toast() const { return has_left_out_toast_; }

 private:
  void begin(const sql::Values& params, PlanMode mode);
  Trial measure(const sql::Values& params);
  Trial run_briefly(const pg::Prepared& statement);
  Trial run_once(const pg::Prepared& statement);
  void end_first_tries();
  std::int64_t read_counters();

  const collect::Application& app_;
  const Selector& selector_;
  const Spend& spend_;
  const TrialOptions& options_;
  std::string tables_;  // An array of the oids of all that the statement reads.
  std::optional<pg::Transaction> transaction_;
  std::optional<collect::Probed> statement_;
  std::optional<collect::PlanChoice> choice_;
  PlanMode mode_ = PlanMode::custom;
  pg::Clock::time_point began_;
  bool in_first_tries_ = false;  // The transaction has the short time limit.
  std::int64_t counted_ = 0;     // What `read_counters` would give, or a little more.
  std::int64_t unspent_ = 0;
  bool may_read_toast_ = false;
  bool has_left_out_toast_ = false;
  std::string refusal_;
  Settings owner_settings_;  // Empty unless the contract's settings name a parameter.
  Run generic_;
  Run custom_;
};

}  // namespace scanbound::sweep
