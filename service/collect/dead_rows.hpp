#pragma once

#include <span>

#include "collect/application.hpp"
#include "measure/range.hpp"

namespace scanbound::collect {

/// The most buffers that dead rows can add to a read of the tables, by the server's counters. No value where those
/// cannot be trusted, or something may keep the rows alive. Throws Error.
std::optional<std::int64_t> most_buffers_of_dead_rows(pg::Link& link, std::span<const TableOutline> tables);

/// Finds the dead rows behind a costly read whose plan is not one index scan: a bitmap, a sequential scan or a join.
///
/// Only an index scan marks the dead entries that no snapshot needs, so only two of them in a row can tell whether a
/// holder keeps them. The statement is therefore run twice more with the planner held to index scans. For a sequential
/// scan, the start of one of the table's indexes is walked instead. It serves one selector in one check.
class DeadRowSurvey {
 public:
  DeadRowSurvey(const Application& app, const BestPlan& best) : app_(app), best_(best) {}

  /// None unless the range is costly, and its plan or the table's counters give cause. An error of the server's leaves
  /// a figure unmeasured; any other is thrown.
  std::vector<DeadRows> of(const Range& range);

 private:
  DeadRows survey_table(const TableOutline& table, const TablePart& part, Duration limit);

  const Application& app_;
  const BestPlan& best_;
  std::map<Oid, DeadRows> tables_;  // Each is walked once, for all ranges.
};

}  // namespace scanbound::collect
