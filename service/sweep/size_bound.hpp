#pragma once

#include "measure/growth.hpp"
#include "sweep/census.hpp"
#include "sweep/plan_cost.hpp"
#include "sweep/proof.hpp"

namespace scanbound::sweep {

/// Whether a plan reads nothing but `table`, and none of its partitions twice.
bool reads_one_table_once(const sql::Plan& plan, const Schema& schema, const TableOutline& table);

/// How many of a table's partitions one call may read.
std::int64_t parts_read(const BestPlan& best, const TableOutline& table);
/// How many a probe did read. The server may prune none after all, as when their key has another collation.
std::int64_t parts_scanned(const sql::Plan& plan, const TableOutline& table);

/// Tells which owners are within budget by their size alone, given the plans that it has been shown. These are steps 2
/// and 4 of the argument in owner_sweeper.hpp. Only its StepFacts do any I/O.
class SizeBound {
 public:
  SizeBound(const BestPlan& best, const Selector& selector, const OwnerKeys& keys, std::int64_t block_size);

  /// Takes in a plan that owners may get who are not probed.
  void allow_for(const sql::Plan& plan, const Work& work);
  /// They may also read so many rows of another index, in place of their own.
  void allow_for_another_stretch(std::int64_t rows) { at_any_size_ = std::max(at_any_size_, own_cost_.at(rows)); }

  /// All of those owners get the same plan, so a LIMIT that stops it bounds them too.
  void expect_one_plan() { most_read_ = 0; }
  /// The same for a join, which is then bounded step by step.
  void expect_one_join(std::string owner_alias, StepFacts facts);
  /// Withdraws that, if no such plan has been seen.
  void require_a_plan();
  /// A call names several owners, and `cost_at` is for each of them.
  void expect_lists() { takes_lists_ = true; }
  void give_up() { bounds_none_ = true; }

  /// Whether a plan reads only one owner's stretch, or a table that is within budget.
  [[nodiscard]] bool stays_on_stretch(const sql::Plan& plan) const;

  [[nodiscard]] bool bounds_none() const { return bounds_none_; }
  /// The most rows with which an owner is within budget even if all are read.
  [[nodiscard]] std::int64_t most_rows() const { return bounds_none_ ? 0 : most_rows_; }
  /// The entries after which those plans stop.
  [[nodiscard]] std::int64_t most_read() const { return most_read_; }
  [[nodiscard]] bool bounds(std::int64_t rows) const;
  /// The most that an owner whom it bounds can cost.
  [[nodiscard]] std::int64_t cost_at(std::int64_t rows) const {
    return std::max(cost_.at(std::min(rows, most_read_)), at_any_size_);
  }
  /// The bound for the owners with up to so many rows.
  [[nodiscard]] Bound up_to(std::int64_t rows) const;
  /// Those that the plans read. The bound rests on a census of each.
  [[nodiscard]] const std::vector<const IndexOutline*>& indexes() const { return indexes_; }

 private:
  [[nodiscard]] const IndexOutline* index_of_stretch(const sql::Plan& plan, std::size_t scan) const;
  void allow_for_descents(std::int64_t count);
  void allow_for_scan(const sql::Plan& plan, std::size_t scan);
  void allow_for_join(const sql::Plan& plan);

  const Schema& schema_;
  const Selector& selector_;
  const OwnerKeys& keys_;
  std::string owner_alias_;  // Empty unless it is a join.
  StepFacts facts_;
  bool has_plan_ = false;
  bool takes_lists_ = false;
  Linear own_cost_;  // Of the owner's scan.
  Linear cost_;      // Of every plan that it has been shown, unless the owner's size has no part in it.
  std::int64_t at_any_size_ = 0;
  std::int64_t for_each_row_ = 1;
  std::int64_t parts_read_ = 1;
  std::int64_t table_pages_ = 0;
  std::int64_t scanned_beside_ = 0;  // The pages of the partitions that a plan scans whole, while it seeks in others.
  bool bounds_none_;
  bool table_fits_ = false;  // A scan of all of it is within budget.
  std::int64_t most_rows_;
  std::int64_t most_read_ = unbounded;
  std::vector<const IndexOutline*> indexes_;
};

}  // namespace scanbound::sweep
