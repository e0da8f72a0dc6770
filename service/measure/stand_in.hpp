#pragma once

#include "measure/growth.hpp"

// A probe is a plain SELECT, which stands in for a write or a lock. What its text and its plans show of the difference.
namespace scanbound {

/// Why the SELECT may read less than the statement itself.
std::vector<std::string> how_the_stand_in_differs(const BestPlan& best, const Selector& selector);

/// A name in the statement's FROM clauses that the plan does not scan as often as it is named. The planner leaves out
/// what a SELECT does not need, and a write or a lock may need it. A view counts, since it may hide such a part.
std::optional<std::string> name_left_out(const sql::Statement& statement, const sql::Plan& plan, const Schema& schema);

/// Whether the plan joins a table by its index alone. A write keeps the place of each joined row, so it visits them.
bool joins_by_index_alone(const sql::Statement& statement, const sql::Plan& plan);

}  // namespace scanbound
