#pragma once

#include <span>
#include "model/evidence.hpp"
#include "pg/link.hpp"

namespace scanbound::collect {

inline constexpr std::size_t max_partitions = 10'000;

/// From one index's rows of index_columns.sql, and those of index_text.sql. The latter may be left out unless it has an
/// expression or a predicate.
IndexOutline outline_of(std::span<const pg::Rows::Row> columns, std::span<const pg::Rows::Row> texts);

/// One contract's view of the catalog during one check. Each index is read once, and a locked table waited for once.
class Catalog {
 public:
  /// Names resolve as they do for `identity`.
  Catalog(pg::Link& link, const pg::Identity& identity, const ServerFacts& server);

  /// Never throws Error: a failure is part of the result.
  const IndexLookup& look_up(const std::string& name);

  /// The selector's index. If it reads FROM ONLY the table, the child tables are left out.
  IndexLookup look_up(const Selector& selector);

  /// On the tables of the indexes found so far.
  std::vector<Leftover> leftovers();

 private:
  IndexLookup read(const std::string& name, std::optional<Oid>& table);

  pg::Link& link_;
  pg::Identity identity_;
  std::int64_t block_size_;
  bool standby_;
  std::map<std::string, IndexLookup> known_;
  std::map<Oid, Failure> locked_;
};

/// The index's table, and its partitions or children.
std::vector<Oid> tables_of(const IndexFacts& index);

}  // namespace scanbound::collect
