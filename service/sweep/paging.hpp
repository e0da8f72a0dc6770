#pragma once

#include "sql/terms.hpp"
#include "sweep/owner_keys.hpp"

namespace scanbound::sweep {

/// How a statement's cursor bounds the owner's scan, as the best plan shows it. It does no I/O.
class Paging {
 public:
  /// An index gives all owners' rows in the order of this key. The second part is the condition for the rows that the
  /// statement can read in it.
  using RivalOrder = std::pair<std::string, std::string>;

  Paging(const BestPlan& best, const Selector& selector, std::size_t scan);

  /// For a parameter that gives no key of the owner's stretch. False if it does not bound the scan either.
  bool take_if_cursor(std::size_t number, const std::string& from);
  /// Before the cursor's key may stand keys that the statement compares with constants.
  void find_rival_orders(const OwnerKeys& owner);

  /// The bounds whose value is only a cursor, by its `from`.
  [[nodiscard]] const std::map<std::string, sql::Term>& bounds() const { return bounds_; }
  /// The parameters that were taken.
  [[nodiscard]] const std::set<std::size_t>& numbers() const { return numbers_; }
  [[nodiscard]] bool has_cursor() const { return !numbers_.empty(); }
  [[nodiscard]] const std::set<RivalOrder>& rival_orders() const { return rival_orders_; }
  /// One of them is given by an index that only some partition has.
  [[nodiscard]] bool has_rival_in_a_part() const { return has_rival_in_a_part_; }

  /// Whether each is compared as it is with the key that gives it. Otherwise a row's place does not tell where its page
  /// lies.
  [[nodiscard]] bool is_plain() const { return is_plain_; }
  /// Whether the statement tests for a cursor that is NULL.
  [[nodiscard]] bool may_be_null() const { return may_be_null_; }
  [[nodiscard]] bool is_limited() const { return is_limited_; }
  [[nodiscard]] bool bounds_one_side() const { return tests_.size() == 1; }
  /// As in `at >= $2 AND at < $2 + 7`.
  [[nodiscard]] bool moves_a_window() const {
    return tests_.contains(sql::Test::lower_bound) && tests_.contains(sql::Test::upper_bound);
  }
  /// Whether the cursor only says where in the owner's stretch the scan begins.
  [[nodiscard]] bool starts_scan() const;
  /// Whether a plan only walks an index of the `rival_orders`.
  [[nodiscard]] bool walks_a_rival(const sql::Plan& plan) const;

 private:
  const BestPlan& best_;
  std::size_t scan_;
  const TableOutline& table_;
  bool is_limited_;
  std::map<std::string, sql::Term> bounds_;
  bool has_rival_in_a_part_ = false;
  bool is_plain_ = true;
  bool may_be_null_ = false;
  std::set<std::size_t> numbers_;
  std::set<sql::Test> tests_;
  std::set<RivalOrder> rival_orders_;
};

/// As `at` in `at >= $2 AND at < $3`, where both have a `from`. One row gives both, so no call that is tried has them
/// far apart.
std::optional<std::string> key_between_two_parameters(const BestPlan& best, const Selector& selector, std::size_t scan);

}  // namespace scanbound::sweep
