#pragma once

#include "advice/need.hpp"
#include "advice/sample.hpp"

namespace scanbound::advice {

/// A statement as the choice of indexes sees it. One that wants no cure is there so that no index makes it worse.
struct Case {
  std::vector<Sample> calls;  ///< The costliest first.
  std::set<Oid> tables;
  double weight = 0;  ///< 0 if it wants no cure.
  std::int64_t budget = 0;
  std::int64_t before = 0;  ///< Of its costliest call, on the audited database.
  std::vector<Need> needs;  ///< Of that call.
  bool may_show_strings = true;

  /// The index that the model of its growth calls for, and what a call then costs if the model can tell.
  std::optional<Index> called_for;
  std::optional<std::int64_t> cost_with_it;
};

/// Whether a statement that cost `before` is cured at `after`: it has come within its budget, or costs a fifth.
inline bool is_cured(const Case& statement, std::int64_t before, std::int64_t after) {
  return (before > statement.budget && after <= statement.budget) || 5 * after <= before;
}

}  // namespace scanbound::advice
