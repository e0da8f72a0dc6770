#pragma once

#include "collect/application.hpp"
#include "sweep/keyset.hpp"

namespace scanbound::sweep {

/// Is told of all buffers as they are spent, with no transaction open. It may wait, or throw.
using Spend = std::function<void(std::int64_t buffers)>;

/// How one scan finds an owner's rows in one index: by constants for the first keys, and by the owner's for the next.
struct OwnerKeys {
  /// No value unless the scan's Index Cond fixes the leading keys of a B-tree. Throws Error.
  static std::optional<OwnerKeys> of(const collect::Application& app, const BestPlan& best, std::size_t scan);

  /// For the owners that a B-tree's first keys name. Throws Error.
  static OwnerKeys first_of(const collect::Application& app, const TableOutline& table, const IndexOutline& index,
                            std::size_t count = 1);

  /// Whether another index has the same rows, and begins with the same keys.
  [[nodiscard]] bool are_first_in(const IndexOutline& other) const;

  /// The keys in such an index; no value for any other.
  [[nodiscard]] std::optional<OwnerKeys> on(const collect::Application& app, const IndexOutline& other) const;

  /// `key` is one owner's.
  [[nodiscard]] std::string condition_for(const sql::Values& key) const;

  /// The selector's parameters for the rows that lie `depth` rows from either end of those that the statement can read
  /// of one owner's; or if it can read none, for the owner's first and last. Throws Error.
  [[nodiscard]] std::vector<sql::Values> ranges_at(const collect::Application& app, const Selector& selector,
                                                   const sql::Values& key, std::int64_t depth) const;

  /// The same for each of the owner's first `count` rows.
  [[nodiscard]] std::vector<sql::Values> first_ranges(const collect::Application& app, const Selector& selector,
                                                      const sql::Values& key, std::int64_t count) const;

  /// The same for the first `count` rows of all owners that meet a condition. `source` is the table or a partition.
  [[nodiscard]] std::vector<sql::Values> ranges_in_order(const collect::Application& app, const Selector& selector,
                                                         const std::string& source, const std::string& condition,
                                                         const std::string& order, std::int64_t count) const;

  /// The keys of the first owner in one partition's index who comes after `key`, or of the first of all. Throws Error.
  [[nodiscard]] std::optional<sql::Values> next_in(const collect::Application& app, const TablePart& part,
                                                   const sql::Values& key) const;

  /// Whether two owners' plans may be for different partitions, each with statistics of its own.
  [[nodiscard]] bool may_choose_partition() const;

  /// Whether a plan reads the table only through this index, and sorts nothing.
  [[nodiscard]] bool is_walked_by(const sql::Plan& plan) const;

  const TableOutline* table = nullptr;
  IndexFacts index;
  std::string alias;      ///< Quoted.
  std::string constants;  ///< The condition on the keys before the owner's, and the index's predicate.
  std::size_t first = 0;  ///< The position of the owner's first key.
  std::vector<Key> keys;  ///< The owner's. There are none where every call reads the same stretch.
  std::string forward;    ///< ORDER BY lists.
  std::string backward;

  /// How the statement's own index pages through an owner's rows, whichever index is counted.
  struct Pages {
    std::vector<std::string> keys;
    std::string condition;  ///< On the constant keys behind the owner's. Each term begins with AND.
    std::pair<std::string, std::string> orders;  ///< Forward and backward.
  } pages;
};

}  // namespace scanbound::sweep
