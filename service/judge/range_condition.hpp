#pragma once

#include "judge/evidence.hpp"

namespace scanbound {

/// SQL that is true of the rows, under the scan's alias, that a sound index would give this scan of a custom plan.
/// `collations` are the index's, by key. No value if one of the first `range_keys` keys depends on a subquery alone.
std::optional<std::string> range_condition(const sql::PlanNode& scan, const IndexFacts& index,
                                           const sql::Values& collations, std::size_t range_keys);

}  // namespace scanbound
