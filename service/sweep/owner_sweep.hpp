#pragma once

#include "collect/schema_reader.hpp"
#include "sweep/census.hpp"
#include "sweep/heap_walk.hpp"
#include "sweep/owner_trials.hpp"
#include "sweep/proof.hpp"
#include "sweep/unusual_owners.hpp"

namespace scanbound::sweep {

/// What the statements of one contract share in one pass, so that an index or a table is walked once for all of them.
struct SharedWalks {
  collect::SchemaReader reader;
  std::map<std::string, CensusProgress> censuses;
  std::map<std::string, HeapValues> heaps;
  std::map<std::string, OwnersWithoutRows> absent;

  /// Drops the walks if they hold too many keys. A later statement that needs one then makes it again.
  void trim();
};

/// Finds the costliest owners of a selector with `plan: any`, and shows that the rest are within budget, or says why it
/// could not. Throws Error.
Proof sweep_owners(const collect::Application& app, const Selector& selector, BestPlan best, SharedWalks& shared,
                   const Spend& spend, Sweep& sweep, const TrialOptions& options = {});

/// For a selector that takes no parameter, and whose `values` with these numbers are a list of owners: shows that every
/// list of that length is within budget. No value if it cannot. Its calls are made up, so they raise no alarm. Throws
/// Error.
std::optional<Proof> prove_lists(const collect::Application& app, const Selector& selector, const BestPlan& best,
                                 const std::set<std::size_t>& list, SharedWalks& shared, const Spend& spend,
                                 const TrialOptions& options);

}  // namespace scanbound::sweep
