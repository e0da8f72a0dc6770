#pragma once

#include "collect/application.hpp"

namespace scanbound::sweep {

/// Picks the few calls of a statement that are likeliest to hurt, at a cost that does not grow with its table: for an
/// ordinary owner, whom a plan made for large ones can hurt, and for the largest. It serves one contract.
class LikelyOwners {
 public:
  /// The selector's samples, then an ordinary owner, then the largest. None for an empty table. Throws Error.
  std::vector<sql::Values> of(const collect::Application& app, const Selector& selector, const BestPlan& best);

 private:
  std::map<std::string, std::vector<sql::Values>> known_;  // By the table, and what its rows must give.
};

}  // namespace scanbound::sweep
