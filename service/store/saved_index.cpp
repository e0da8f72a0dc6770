#include "store/saved_index.hpp"
#include "sql/terms.hpp"

namespace scanbound::store {
namespace {

auto fields_in_common(auto& index) {
  return std::tie(index.oid, index.table_oid, index.sql_name, index.table, index.table_sql_name, index.valid,
                  index.btree, index.partitioned, index.being_built, index.row_security, index.oid_keys, index.included,
                  index.predicate, index.fixed_width, index.least_key_bytes, index.parts, index.backward_twice);
}

}  // namespace

SavedIndex to_saved(const IndexFacts& index) {
  SavedIndex saved{.keys = index.key_texts()};
  fields_in_common(saved) = fields_in_common(index);
  for (const auto& key : saved.keys) saved.key_columns.push_back(sql::column_of(key).value_or(""));
  return saved;
}

IndexFacts from_saved(const SavedIndex& saved) {
  IndexFacts index;
  fields_in_common(index) = fields_in_common(saved);
  for (const auto& key : saved.keys) index.keys.push_back({key});
  return index;
}

}  // namespace scanbound::store
