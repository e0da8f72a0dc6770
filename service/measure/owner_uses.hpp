#pragma once

#include "measure/growth.hpp"
#include "sql/terms.hpp"

// Where a plan uses an owner's parameter, beside the owner's scan. An owner who has no row in that scan may be costly
// there. Positions are in Plan::nodes.
namespace scanbound {

/// Where each parameter stands in the selector's `params`, by its number. Those of settings follow the statement's own.
std::map<std::size_t, std::size_t> parameter_places(const Selector& selector);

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

/// The columns of a table that a plan's conditions name.
std::set<std::string> tested_columns(const BestPlan& best, const TableOutline& table);

/// Whether the planner can work out a part of the statement from a parameter's value, and so drop or change the rest.
bool has_shaping_parameter(const BestPlan& best, const Selector& selector);

/// Whether the planner has more than a key's common values to tell two calls apart by: an index's predicate on a column
/// that a parameter is compared with, a second test of an owner's parameter in one scan, or an expression
/// that it can work out from a value.
bool may_plan_by_value(const BestPlan& best, const Selector& selector);

/// The keys of the owner's `scan` that a cursor bounds, each with the side.
std::map<std::string, sql::Test> cursor_keys(const BestPlan& best, const Selector& selector, std::size_t scan);

/// Whether a plan runs every scan with the alias of `other` only for rows that the scan with the alias of `own` has
/// found.
bool is_driven_by(const sql::Plan& plan, const sql::PlanNode& own, const sql::PlanNode& other);

}  // namespace scanbound
