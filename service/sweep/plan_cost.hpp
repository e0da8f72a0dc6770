#pragma once

#include <functional>
#include "measure/growth.hpp"

namespace scanbound::sweep {

/// A figure that grows in step with the rows of one owner.
struct Linear {
  std::int64_t fixed = 0;
  std::int64_t for_each_row = 0;

  [[nodiscard]] std::int64_t at(std::int64_t rows) const { return fixed + for_each_row * rows; }
};

/// What the server has to be asked, for a bound on a plan's other steps than the owner's scan.
struct StepFacts {
  /// The most buffers that a table's dead rows add to each lookup in it: an entry that shares its place in the index
  /// with a live one is never marked. A level of an unusually tall index counts as one. No value if they are not known,
  /// or if something keeps them alive.
  std::function<std::optional<std::int64_t>(const TableOutline&)> dead_rows;
  /// The most rows that one execution of a scan finds. No value unless a census of its index shows that.
  std::function<std::optional<std::int64_t>(const sql::Plan&, std::size_t scan)> fan_out;
  std::int64_t block_size = 0;
};

struct PlanCost {
  Linear buffers;
  std::optional<Linear> rows;  ///< Those that it returns.
};

/// A bound on a plan that is made of a few kinds of step: the owner's scan, which costs `own`; lookups by a unique key;
/// sequential scans; scans whose fan-out is known; and nested loops, hash joins and subqueries of those. Any other plan
/// has none.
std::optional<PlanCost> cost_of_plan(const sql::Plan& plan, const Schema& schema, const Selector& selector,
                                     const std::string& owner_alias, Linear own, const StepFacts& facts);

}  // namespace scanbound::sweep
