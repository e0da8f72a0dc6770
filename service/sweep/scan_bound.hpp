#pragma once

#include "sweep/heap_walk.hpp"
#include "sweep/owner_trials.hpp"
#include "sweep/proof.hpp"

namespace scanbound::sweep {

/// Tells when one probe speaks for every owner. A sequential scan visits each page of its table at most once, whoever
/// it is for. So if the table is within budget, so is each owner that gets that plan. It does no I/O.
class ScanBound {
 public:
  /// `scan` is the owner's, and `owners` are all that its table has.
  ScanBound(const BestPlan& best, const Selector& selector, std::size_t scan, const HeapValues& owners);

  /// Where an index could give some owners another plan: the column whose common values the planner tells apart. Those
  /// are not covered.
  [[nodiscard]] const std::optional<std::string>& column_to_ask_about() const { return column_; }

  /// Takes in the probe of an owner that the planner does not know by name.
  void allow_for(const Trial& trial);

  /// What such an owner with so many rows costs. No value if it has to be probed.
  [[nodiscard]] std::optional<std::int64_t> cost_of(std::int64_t rows) const;

  [[nodiscard]] Bound as_bound() const;

 private:
  [[nodiscard]] bool only_scans(const sql::Plan& plan) const;

  const Schema& schema_;
  const TableOutline& table_;
  std::optional<std::string> column_;
  bool applies_ = false;
  std::optional<std::int64_t> most_rows_;  // An owner with more could return too many.
  std::optional<std::int64_t> cost_;
};

}  // namespace scanbound::sweep
