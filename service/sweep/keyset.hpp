#pragma once

#include "judge/sweep_evidence.hpp"

namespace scanbound::sweep {

/// One key of an index, and how the index orders it.
struct Key {
  std::string expression;  ///< With the index's collation.
  std::string collation;   ///< A COLLATE clause, or nothing.
  std::string equals;
  std::string before;
  std::string after;
  std::string at_or_after;
  bool nulls_last = true;
  bool not_null = false;
};

/// Conditions whose rows, taken in turn, are those from `position` on; its own row too, if that is still there. Each
/// is one stretch of the index. A row comparison alone would lose NULLs, and cannot mix directions.
/// The position's values are appended to `params`, and `row` is the SQL for its ctid.
std::vector<std::string> conditions_after(const std::vector<Key>& keys, const Position& position,
                                          const std::string& row, sql::Values& params);

}  // namespace scanbound::sweep
