#pragma once

#include "sweep/owner_trials.hpp"

namespace scanbound::sweep {

/// Adds it to the sweep's `costliest`, if it is among them.
void keep_costliest(Sweep& sweep, const RangeCost& cost);

/// Writes what the probes of one statement's owners found into its Sweep. It does no I/O.
class OwnerTally {
 public:
  OwnerTally(const Selector& selector, std::int64_t most_spent_over_budget, Sweep& sweep)
      : selector_(selector), sweep_(sweep), left_over_budget_(most_spent_over_budget) {}

  void add(const sql::Values& params, const Trial& trial);
  /// The server refused an owner's values.
  void add_refusal(const std::string& error);
  void add_typical(std::int64_t buffers) { typical_.push_back(buffers); }
  void add_gap(const Suspect& gap);
  void not_shown(const std::string& why);
  void finish();

  /// So much has been found over budget, or has failed, that more probes would only load the server.
  [[nodiscard]] bool gave_up() const { return gave_up_; }

 private:
  const Selector& selector_;
  Sweep& sweep_;
  std::int64_t left_over_budget_;
  std::vector<std::int64_t> typical_;
  int timed_out_ = 0;
  int refused_ = 0;
  bool gave_up_ = false;
};

}  // namespace scanbound::sweep
