#pragma once

#include "measure/growth.hpp"
#include "measure/other_index.hpp"
#include "sql/terms.hpp"

// Which index to advise. These need BestPlan::unindexed.

namespace scanbound {

struct IndexAdvice {
  std::string sql;                   ///< Its CREATE INDEX.
  Growth growth = Growth::constant;  ///< With it.
  Oid table = 0;
  IndexOutline outline;
};

/// Whether an index may hold it: it is the same in every call, and for every session.
bool is_immutable(const sql::Expression& expression, const sql::PlanNode& scan, const TableOutline& table);

/// As CREATE INDEX takes them.
std::string key_list(const std::vector<KeyOutline>& keys);

/// All that follows `CREATE INDEX name`.
std::string index_on(const std::string& table_name, const IndexOutline& index);

/// With CONCURRENTLY, where the server allows that.
std::string create_index(const TableOutline& table, const IndexOutline& index);

/// An index that the schema lacks, and that would lessen the statement's growth: first the keys that it compares by
/// equality, then its order, and its constant conditions as the predicate.
std::optional<IndexAdvice> advise_index(const BestPlan& best, const Selector& selector);

/// The index for a selector whose declared one does not exist, under that name.
std::optional<std::string> missing_index(const BestPlan& best, const Selector& selector);

/// A scan's `key LIKE 'prefix%'` that only filters.
std::optional<sql::Term> unserved_prefix(const BestPlan& best, std::size_t scan);

}  // namespace scanbound
