#pragma once

#include "sql/plan.hpp"

// Which parts of a plan have nothing to do unless one scan finds a row. Positions are in Plan::nodes.
namespace scanbound {

std::size_t common_ancestor(const sql::Plan& plan, std::size_t one, std::size_t other);

/// Whether each branch of an Append is a partition of the table of `scan`. Otherwise it is a UNION's.
bool has_only_partitions(const sql::Plan& plan, std::size_t append, const sql::PlanNode& scan);

/// Whether `top` and the nodes between give no row unless `scan` does.
bool needs_its_rows(const sql::Plan& plan, std::size_t scan, std::size_t top);

/// Whether an owner who has no row in `scan` gives `other` nothing to do.
bool is_behind(const sql::Plan& plan, std::size_t scan, std::size_t other);

/// Its alias in the statement, which the partitions of a table share.
const std::string& name_of_scan(const sql::PlanNode& scan);

/// Whether a plan runs every scan with the alias of `other` only for rows that the scan with the alias of `own` has
/// found.
bool is_driven_by(const sql::Plan& plan, const sql::PlanNode& own, const sql::PlanNode& other);

/// Whether a plan joins a scan with the alias of `own` to one that runs even if that has no rows.
bool joins_from_another_table(const sql::Plan& plan, const sql::PlanNode& own);

}  // namespace scanbound
