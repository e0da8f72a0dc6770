#pragma once

#include "measure/growth.hpp"
#include "sql/terms.hpp"

// What the planner has to tell two calls apart by, beside the common values of a key.
namespace scanbound {

/// The conditions of a node. A text that has no parameter is left out.
std::vector<sql::Expression> tests_in(const sql::PlanNode& node);

/// Those of `texts` that have the parameter.
std::vector<sql::Expression> with_parameter(const std::vector<std::string>& texts, std::size_t number);

/// Whether a value can decide what the plan is otherwise than through the planner's statistics. No plan shows a LIMIT's
/// count, or the rows of a VALUES list. What is only returned for the rows of the scan `except` does not count.
bool shapes_the_plan(const BestPlan& best, const Selector& selector, std::size_t number,
                     std::optional<std::size_t> except = {});

/// The columns of a table that a plan's conditions name.
std::set<std::string> tested_columns(const BestPlan& best, const TableOutline& table);

/// Whether the planner can work out a part of the statement from a parameter's value, and so drop or change the rest.
bool has_shaping_parameter(const BestPlan& best, const Selector& selector);

/// Whether the planner has more than a key's common values to tell two calls apart by: an index's predicate on a column
/// that a parameter is compared with, a second test of an owner's parameter in one scan, or an expression
/// that it can work out from a value.
bool may_plan_by_value(const BestPlan& best, const Selector& selector);

/// Whether the predicate of some index tells the values of one of these columns apart.
bool has_predicate_on(const TableOutline& table, const std::set<std::string>& columns);

/// Whether every call must read the table of `scan` sequentially.
bool no_index_can_serve(const BestPlan& best, const Selector& selector, std::size_t scan);

/// Whether every call does no more than that, once, to a table that fits any budget. No value can then matter.
bool only_scans_a_tiny_table(const BestPlan& best, const Selector& selector);

/// Whether a column's value may rule out some of a table's partitions or children.
bool may_be_split_by(const TableOutline& table, const std::string& column);

}  // namespace scanbound
