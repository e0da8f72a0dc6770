#pragma once

#include <functional>
#include "advice/index_trial.hpp"

namespace scanbound::advice {

struct ChosenIndex {
  const Index* index = nullptr;
  Tested tested = Tested::untested;
  std::int64_t bytes = 0;  ///< 0 if that is not known.
};

/// What the set does for one statement that it cures.
struct Gain {
  std::int64_t before = 0;
  std::int64_t after = 0;
  std::set<const Index*> indexes;
  std::optional<std::int64_t> for_largest_owner;  ///< If the audit did not make that call, and the trial could.
};

struct IndexSet {
  std::vector<ChosenIndex> indexes;   ///< The most useful first.
  std::map<std::size_t, Gain> gains;  ///< By the position of a case.
  bool is_complete = true;            ///< Otherwise the time ran out, or the set was full.
};

struct ChoiceOptions {
  std::size_t most_indexes = 0;
  /// What an index costs to keep up, beyond its size. 0 is nothing, and 1 halves its worth.
  std::function<double(const Index&)> upkeep;
  std::function<bool()> must_stop;
  std::function<void(std::size_t tried)> on_trial;
};

/// Chooses a few of the candidates, one at a time: the one that cures the most, for what it costs, and makes no call
/// of any case worse. Throws Error, unless the options say that it must stop.
IndexSet choose_indexes(const std::vector<Case>& cases, const std::vector<Index>& candidates, IndexTrial& trial,
                        const ChoiceOptions& options);

}  // namespace scanbound::advice
