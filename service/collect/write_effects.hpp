#pragma once

#include <map>

#include "model/schema.hpp"
#include "pg/transaction.hpp"
#include "sql/statement.hpp"

namespace scanbound::collect {

/// Finds what a write sets off beyond the rows that it picks. For each row that is deleted, or whose key changes, the
/// server looks up the rows that refer to it, and a cascade goes on from those. The same lookups are added to the
/// write's reading part, so that they are planned and measured like any other read.
class WriteEffects {
 public:
  /// Fills in `judged_sql`, `unmeasured` and `unindexed_keys`. The transaction has the application's role and
  /// search_path. Throws Error.
  void add(pg::Transaction& transaction, const sql::Statement& write, BestPlan& best);

 private:
  struct KeyColumn {
    std::string own;
    std::string referred;
    std::string equals;  // The operator, with its schema.
  };

  /// A foreign key that refers to a table.
  struct IncomingKey {
    Oid oid = 0;
    std::string name;
    Oid table = 0;
    std::string table_sql_name;
    bool partitioned = false;
    bool readable = false;
    bool indexed = false;
    bool is_plain = false;  // One column, with the type and the collation of the one that it refers to.
    char on_delete = 'a';   // As in pg_constraint.
    char on_update = 'a';
    std::vector<KeyColumn> columns;
  };

  struct Written {
    std::string sql_name;
    bool is_view = false;
    bool hides_keys = false;              // Some refer to a table under it, or to a generated column.
    std::set<std::string> plain_columns;  // To change them changes no key.
    std::int64_t triggers = 0;
    std::vector<IncomingKey> keys;
  };

  class Walk;

  const Written& written(pg::Transaction& transaction, Oid table);

  std::map<Oid, Written> known_;
};

}  // namespace scanbound::collect
