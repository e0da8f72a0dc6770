#pragma once

#include "model/evidence.hpp"

namespace scanbound::store {

/// IndexFacts as saved evidence has them.
struct SavedIndex {
  Oid oid = 0;
  Oid table_oid = 0;
  std::string sql_name;
  std::string table;
  std::string table_sql_name;
  bool valid = true;
  bool btree = true;
  bool partitioned = false;
  std::optional<bool> being_built = false;
  bool row_security = false;
  std::vector<std::string> keys;
  std::vector<std::string> key_columns;  ///< Each key's column name, or empty for an expression.
  std::vector<std::size_t> oid_keys;
  std::vector<std::string> included;
  std::string predicate;
  bool fixed_width = true;
  double least_key_bytes = 0;
  std::vector<IndexPart> parts;
  bool backward_twice = false;
};

SavedIndex to_saved(const IndexFacts& index);
IndexFacts from_saved(const SavedIndex& saved);

}  // namespace scanbound::store
