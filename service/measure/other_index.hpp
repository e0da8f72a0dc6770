#pragma once

#include "measure/growth.hpp"
#include "sql/terms.hpp"

// What a plan would be with another index. The planner cannot be told which to take, and on a small table, or with one
// owner in it, its choice says little. These need BestPlan::unindexed.

namespace scanbound {

/// The order in which the statement wants the rows of a scan's table; none if it has no sort of its own.
std::vector<sql::SortKey> order_wanted(const BestPlan& best, const sql::PlanNode& scan);

/// Whether a scan gives its rows from the highest value of `key` to the lowest. No value unless they come in its order.
std::optional<bool> scans_downward(const BestPlan& best, std::size_t scan, const std::string& key);

/// All that is asked of a scan's rows: its Index Cond and Filter, its index's predicate, and the condition that joins
/// it.
std::vector<sql::Expression> conditions_on(const sql::Plan& plan, std::size_t scan, const TableOutline& table);

/// A plan shows `name COLLATE "C"` as `(name)::text`, which is also how it shows any varchar.
bool may_hide_a_collation(const sql::Term& term, const TableOutline& table, const sql::Statement& statement);

/// The key that an index must have to serve `term`. That is `(id)::text` for `id::text = $1`, unless the catalog says
/// that the column is text already.
std::string indexable_key(const sql::Term& term, const TableOutline& table);

/// Whether `index`, past the keys that `terms` fix, gives the rows in this order.
bool gives_order(const IndexOutline& index, const std::vector<sql::Term>& terms,
                 const std::vector<sql::SortKey>& order);

/// The scan that makes the plan grow, or that feeds the node that does.
std::optional<std::size_t> scan_at_fault(const BestPlan& best, const Work& work);

/// The plan with one scan moved to `index`. No value if the index cannot serve it.
std::optional<sql::Plan> through_index(const BestPlan& best, std::size_t scan, const IndexOutline& index);

/// Moves scans to those of their table's indexes that lessen the plan's growth.
void take_better_indexes(BestPlan& best, const Selector& selector);

}  // namespace scanbound
