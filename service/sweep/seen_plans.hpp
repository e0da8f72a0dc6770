#pragma once

#include "measure/owner_uses.hpp"

namespace scanbound::sweep {

/// A scan that finds its rows by a key that an owner's parameter is compared with.
struct OwnerRead {
  const OtherColumn* column = nullptr;
  const IndexOutline* index = nullptr;
  const TablePart* part = nullptr;
  std::string name;  ///< The table's alias in the statement.
  std::int64_t loops = 0;
  bool filters_by_another_key = false;  ///< Of the same owner.
  bool makes_bitmap = false;
  bool skips = false;  ///< It descends anew for each value of an earlier key, as PostgreSQL 18 can.

  bool is_combined = false;      ///< With the bitmap of another index.
  std::size_t keys_sought = 1;   ///< Of the owner's: those that it descends by.
  std::size_t leading_keys = 0;  ///< Of the index, up to the last of those. 0 if a census cannot count by them.
  std::int64_t passes = 1;       ///< How often it may pay for a leaf.

  [[nodiscard]] bool leads_a_btree() const;
};

/// The reads by an owner's key of one index that is no B-tree.
struct LossyRead {
  const TableOutline* table = nullptr;
  bool only_by_bitmap = true;  ///< So no page of the table is visited twice.
};

/// What the plans of a statement's probes tell of the calls that were not made. It does no I/O.
class SeenPlans {
 public:
  SeenPlans(const BestPlan& best, const Selector& selector, std::size_t scan, std::vector<OtherColumn> other_columns,
            bool plans_by_value);

  void add(const sql::Plan& plan, PlanMode mode);
  /// Notes a plan that was within budget for an owner with no rows, so with none of its scans cut short.
  void add_for_absent_owner(const sql::Plan& plan, const sql::Values& params);

  [[nodiscard]] bool differ() const { return differ_; }
  [[nodiscard]] const std::map<const IndexOutline*, LossyRead>& lossy_reads() const { return lossy_reads_; }
  /// How often one scan of an index may pay for a leaf of its stretch.
  [[nodiscard]] std::int64_t most_passes(const std::string& index) const {
    return most_passes_.contains(index) ? most_passes_.at(index) : 1;
  }
  /// The partitions that no custom plan has had.
  [[nodiscard]] std::vector<const TablePart*> unplanned_parts(const TableOutline& table) const;
  /// Whether one call has read more than one of its partitions.
  [[nodiscard]] bool scans_several_parts(const TableOutline& table) const { return unpruned_.contains(&table); }
  /// How often one call has scanned an index; at least 1.
  [[nodiscard]] std::int64_t most_loops(const std::string& index) const;

  [[nodiscard]] std::vector<OwnerRead> reads_by_an_owner(const sql::Plan& plan) const;
  /// Those of any call, of the scans and partitions that no owner without rows came to read.
  [[nodiscard]] std::vector<OwnerRead> reads_beyond_absent_owners() const;

  /// One owner with no rows does not speak for those in another partition, or inside an index's predicate. This is a
  /// table that such an owner may have read to its end.
  [[nodiscard]] std::optional<std::string> table_open_to_absent_owners() const;

 private:
  using Scan = std::pair<const TablePart*, std::string>;  // With its alias in the statement.
  using Way = std::pair<Scan, std::string>;               // With the index, if any.

  // `is_for_anyone` says that an owner with no rows may get the plan, even if the planner expects fewer rows of it.
  void add_new(const sql::Plan& plan, bool is_for_anyone);
  void note_keys(const sql::Plan& plan, std::size_t scan, const sql::PlanNode& reader, OwnerRead& read) const;
  [[nodiscard]] bool names_an_owner(const sql::PlanNode& scan, const std::string& condition) const;
  [[nodiscard]] bool passes_other_owners(const sql::Plan& plan, std::size_t scan) const;
  [[nodiscard]] bool tests_owner_among_entries(const sql::Plan& plan, std::size_t scan) const;
  [[nodiscard]] const TablePart* part_of(const sql::PlanNode& scan) const;
  [[nodiscard]] Way way_of(const sql::PlanNode& scan) const;

  const Schema& schema_;
  std::int64_t budget_;
  std::vector<OtherColumn> columns_;                 // The owner's own keys too.
  std::map<std::size_t, std::size_t> owner_places_;  // By the parameter's number.
  std::set<std::string> known_;
  std::optional<sql::Plan> first_;
  bool differ_ = false;
  std::map<std::string, std::int64_t> most_loops_;
  std::map<std::string, std::int64_t> most_passes_;
  std::set<const TablePart*> planned_;
  // Some plan searches each for its owner, within budget.
  std::map<const TableOutline*, std::set<const TablePart*>> small_tables_;
  std::set<const TableOutline*> unpruned_;
  sql::Values fixed_values_;
  bool plans_by_value_;
  std::map<Way, bool> passing_;  // The scans that pass other owners' rows, and whether anyone may get them.
  std::set<Scan> direct_;        // Some call has read these otherwise.
  std::map<const IndexOutline*, LossyRead> lossy_reads_;
  std::map<std::tuple<const TablePart*, const IndexOutline*, std::string>, OwnerRead> reads_;

  std::set<Way> of_absent_owners_;
};

}  // namespace scanbound::sweep
