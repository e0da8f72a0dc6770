#pragma once

#include <set>

#include "maintain/state_file.hpp"
#include "postgres/check.hpp"

namespace scanbound::maintain {

/// A target's checks, with a memory.
class Ledger {
 public:
  static constexpr int max_history = 1000;

  Ledger(StateFile& state, std::string target) : state_(state), target_(std::move(target)) {}

  /// Checks, with each index's age, and with the maintenance that chunked forgets left to do. `erased` names the
  /// indexes of one that has just ended. A state file that fails becomes a finding.
  Report check(const std::vector<Contract>& contracts, const postgres::Dsn& dsn, postgres::CheckOptions options = {},
               const std::set<std::string>& erased = {});

  /// `{"checks": [...]}`, oldest first. Throws StateError.
  std::string history();

 private:
  void recall(postgres::Link& link, Evidence& evidence, const std::set<std::string>& erased);

  StateFile& state_;
  std::string target_;
};

}  // namespace scanbound::maintain
