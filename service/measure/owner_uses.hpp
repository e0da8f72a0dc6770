#pragma once

#include "measure/growth.hpp"
#include "sql/terms.hpp"

// Where a plan uses an owner's parameter, beside the owner's scan. An owner who has no row in that scan may be costly
// there. Positions are in Plan::nodes.
namespace scanbound {

/// A key that an owner's parameter is compared with.
struct OtherColumn {
  const TableOutline* table = nullptr;
  std::string key;
  std::string from;  ///< That parameter's.
  std::size_t scan = 0;
  bool is_indexed = false;
  bool is_joined = false;      ///< The best plan reads it only for rows of the owner's scan. Another plan may not.
  bool finds_one_row = false;  ///< By a unique key, and no other scan depends on it.
};

/// Those whose values a list of the rows of the owner's `scan` may lack.
std::vector<OtherColumn> other_owner_columns(const BestPlan& best, const Selector& selector, std::size_t scan);

/// An owner's parameter that also decides what is read in a way that no column's values cover, as in `$1 = 0 OR org =
/// $1`.
std::optional<std::size_t> uncovered_parameter(const BestPlan& best, const Selector& selector, std::size_t scan);

/// Whether all that a parameter does is to pick the rows of `scan` whose `from` equals it. Then all values that no row
/// has cost the same.
bool only_picks_rows(const BestPlan& best, std::size_t scan, std::size_t number, const std::string& from);

}  // namespace scanbound
