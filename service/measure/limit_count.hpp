#pragma once

#include "contract/contract.hpp"
#include "sql/plan.hpp"

namespace scanbound {

struct LimitCount {
  std::optional<std::int64_t> rows;  ///< None where it has only an OFFSET.
  std::int64_t skipped = 0;
  bool with_ties = false;
  bool is_guessed = false;  ///< Only the server can work out its LIMIT or its OFFSET.
};

/// The planner makes none for a lone OFFSET 0.
bool makes_a_limit_node(const sql::Block& block);

/// How many Limits the rows of `node` pass through.
std::ptrdiff_t limits_over(const sql::Plan& plan, std::size_t node);

/// The value of a Limit node, from the statement's text and its $1, $2, ... Where several LIMITs could be the node's,
/// it is the largest. Where the text does not tell, as for a view's, it is the selector's `rows`.
LimitCount limit_count(const sql::Plan& plan, std::size_t node, const Selector& selector, const sql::Values& values);

}  // namespace scanbound
