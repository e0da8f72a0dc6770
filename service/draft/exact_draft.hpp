#pragma once

#include "draft/index_choice.hpp"

namespace scanbound::draft {

/// A contract of one selector, and what its reader should know.
struct Draft {
  Contract contract;
  Settings planner_settings;  ///< Needed beside the contract's own.
  std::string better_index;
  bool added_limit = false;
  bool filters = false;
  bool planner_prefers_another_index = false;
};

/// Holds a SELECT to `plan: exact`. It is planned, and never run. Throws NoIndex, Error, and std::invalid_argument with
/// a hint.
Draft draft_exact(Planned planned);

/// As a contract file, with comments.
std::string draft_text(const Draft& draft);

}  // namespace scanbound::draft
