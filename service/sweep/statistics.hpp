#pragma once

#include "sweep/owner_tally.hpp"

namespace scanbound::sweep {

/// What the planner knows of the values of a statement's keys. Statistics that cannot be read are told to the tally,
/// since no proof can do without them. Every call throws Error.
class Statistics {
 public:
  /// `link` gives a connection with no transaction open.
  Statistics(std::function<pg::Link&()> link, const BestPlan& best, OwnerTally& tally)
      : link_(std::move(link)), best_(best), tally_(tally) {}

  /// The values that it tells apart from all others, the commonest first.
  const std::vector<sql::Values>& named_values(const TableOutline& table, const std::string& key);
  const std::vector<sql::Values>& named_values(const OwnerKeys& keys, std::size_t key);

  /// Those that extended statistics name, each under the combination that it is part of.
  std::multimap<std::string, sql::Value> named_jointly(const TableOutline& table, const std::string& key);

  /// Values from all over the histogram, to try as cursors.
  sql::Values from_end_to_end(const TableOutline& table, const std::string& key);

 private:
  std::vector<sql::Values> commonest_first(Oid relation, const std::string& column);
  std::vector<std::pair<Oid, std::string>> places_of(const TableOutline& table, const std::string& key);

  std::function<pg::Link&()> link_;
  const BestPlan& best_;
  OwnerTally& tally_;
  std::map<std::pair<Oid, std::string>, std::vector<sql::Values>> named_;
};

}  // namespace scanbound::sweep
