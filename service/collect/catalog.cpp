#include "collect/catalog.hpp"

#include <fmt/format.h>

#include <ranges>

#include "collect/failure.hpp"
#include "collect/locks.hpp"
#include "embedded/queries.hpp"

namespace scanbound::collect {
namespace {

namespace queries = embedded::queries;

IndexFacts facts_of(const pg::Rows& columns, const pg::Rows& texts) {
  IndexFacts index{outline_of(columns.all(), texts.all())};
  const auto first = columns.front();
  index.oid = first.integer("oid");
  index.table = first.text("table_name");
  index.table_sql_name = first.text("table_sql_name");
  index.valid = first.flag("valid");
  index.partitioned = first.flag("partitioned");
  index.row_security = first.flag("row_security");
  for (std::size_t position = 0; const auto& column : columns.all()) {
    if (column.flag("compares_as_oid")) index.oid_keys.push_back(position);
    index.fixed_width &= column.integer("fixed_bytes") > 0;
    index.least_key_bytes += static_cast<double>(std::max<std::int64_t>(1, column.integer("fixed_bytes")));
    ++position;
  }
  return index;
}

void read_parts(pg::Transaction& transaction, std::int64_t block_size, bool may_have_children, IndexFacts& index) {
  sql::Values params{std::to_string(index.oid), std::to_string(max_partitions + 1)};
  std::vector<Oid> twins;
  if (may_have_children) {
    for (const auto& row : transaction.query(queries::child_indexes, params).all()) twins.push_back(row.integer("oid"));
  }
  params.emplace_back(pg::oid_array(twins));
  const auto parts = transaction.query(queries::index_parts, params);
  if (parts.size() > max_partitions) {
    throw pg::Error(pg::Fault::statement_failed,
                    fmt::format("{} has more than the limit of {} partitions", index.sql_name, max_partitions));
  }
  for (const auto& part : parts.all()) {
    index.parts.push_back({.oid = part.integer("oid"),
                           .table_oid = part.integer("table_oid"),
                           .toast_oid = part.integer("toast_oid"),
                           .toast_index_oid = part.integer("toast_index_oid"),
                           .schema = part.text("schema_name"),
                           .name = part.text("name"),
                           .table = part.text("table_name"),
                           .sql_name = part.text("sql_name"),
                           .table_sql_name = part.text("table_sql_name"),
                           .pages = part.integer("bytes") / block_size,
                           .table_pages = part.integer("table_bytes") / block_size,
                           .fillfactor = part.integer("fillfactor"),
                           .live_tuples = part.integer("live_tuples"),
                           .dead_tuples = part.integer("dead_tuples"),
                           .entries = part.integer("entries"),
                           .has_toasted_values = part.integer("toast_bytes") > block_size,
                           .has_invalid_index = part.flag("has_invalid_index"),
                           .excludes = part.flag("excludes"),
                           .autovacuum = part.flag("autovacuum"),
                           .autovacuum_trigger = part.integer("autovacuum_trigger"),
                           .counted = part.flag("counted"),
                           .deletes = part.integer("deletes"),
                           .updates = part.integer("updates"),
                           .hot_updates = part.integer("hot_updates"),
                           .changed_since_analyze = part.integer("changed_since_analyze"),
                           .seconds_since_vacuum = part.maybe_number("seconds_since_vacuum"),
                           .ever_analyzed = part.flag("ever_analyzed")});
  }
}

// The search path silently skips a schema that the role may not use, which must not pass for a dropped index.
IndexLookup explain_absence(pg::Transaction& transaction, const std::string& name) {
  const auto parts = sql::read_qualified_name(name);
  const auto found = transaction.ask(queries::find_namesake, {parts.back()});
  if (found.empty()) return {};
  const auto namesake = found.front().text("sql_name");
  if (parts.size() > 1 || found.front().flag("usable")) return {.namesake = namesake};
  return {.failure =
              Failure{Cause::missing_privilege, fmt::format("the role has no USAGE on the schema of {}", namesake)}};
}

}  // namespace

IndexOutline outline_of(std::span<const pg::Rows::Row> columns, std::span<const pg::Rows::Row> texts) {
  const auto& first = columns.front();
  IndexOutline index{.sql_name = first.text("sql_name"),
                     .names = {first.text("name")},
                     .btree = first.text("method") == "btree",
                     .unique = first.flag("is_unique"),
                     .whole_table = first.flag("whole_table"),
                     .predicate = texts.empty() ? "" : texts.front().text("predicate")};
  if (!index.btree) index.method = first.text("method");
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto& column = columns[i];
    KeyOutline key{.text = i < texts.size() ? texts[i].text("expression") : column.text("column_name"),
                   .descending = column.flag("descending"),
                   .nulls_first = column.flag("nulls_first"),
                   .collation = column.text("collation"),
                   .operator_class = column.text("operator_class")};
    key.plain = key.collation.empty() && key.operator_class.empty();
    column.flag("is_key") ? index.keys.push_back(key) : index.included.push_back(key.text);
  }
  return index;
}

Catalog::Catalog(pg::Link& link, const pg::Identity& identity, const ServerFacts& server)
    : link_(link), identity_(identity), block_size_(server.block_size), standby_(server.standby) {
  std::erase_if(identity_.settings, [](const Setting& setting) { return setting.name != "search_path"; });
  identity_.settings.push_back({"jit", "off"});
}

IndexLookup Catalog::read(const std::string& name, std::optional<Oid>& table) {
  pg::Transaction transaction(link_.connection(), pg::catalog_limit, identity_);
  const auto found = transaction.query(queries::find_index, {name});
  if (found.empty()) return explain_absence(transaction, name);
  const auto oid = found.front().text("oid");
  const Oid table_oid = found.front().integer("table_oid");
  if (locked_.contains(table_oid)) return {.failure = locked_.at(table_oid)};
  table = table_oid;
  const auto texts = transaction.query(queries::index_text, {oid});
  transaction.set({pg::own_search_path()});
  const auto columns = transaction.query(queries::index_columns, {std::to_string(table_oid), "{}", oid});
  if (columns.empty()) return {};  // It has been dropped since it was found.
  auto index = facts_of(columns, texts);
  index.table_oid = table_oid;
  index.backward_twice = link_.connection().server_version() < 180000;
  read_parts(transaction, block_size_, columns.front().flag("may_have_children"), index);
  if (index.parts.empty() && !index.partitioned) return {};
  if (!index.valid && standby_) {
    index.being_built.reset();
  } else if (!index.valid) {
    index.being_built =
        transaction.query(queries::being_built, {std::to_string(index.table_oid)}).front().flag("being_built");
  }
  return {.facts = std::move(index)};
}

const IndexLookup& Catalog::look_up(const std::string& name) {
  const auto [entry, fresh] = known_.try_emplace(name);
  auto& lookup = entry->second;
  if (!fresh) return lookup;
  std::optional<Oid> table;
  try {
    lookup = read(name, table);
  } catch (const pg::Error& error) {
    lookup.failure = failure_of(error);
  }
  if (table && lookup.failure && lookup.failure->cause == Cause::table_locked) {
    name_the_blocker(link_, {*table}, {}, *lookup.failure);
    locked_.emplace(*table, *lookup.failure);
  }
  return lookup;
}

IndexLookup Catalog::look_up(const Selector& selector) {
  auto lookup = look_up(selector.index);
  if (!lookup.facts || !lookup.facts->has_children()) return lookup;
  auto& index = *lookup.facts;
  auto uses = selector.statement.sources;
  std::erase_if(uses, [&](const sql::Source& source) { return source.name != index.table; });
  if (!uses.empty() && std::ranges::all_of(uses, &sql::Source::only))
    std::erase_if(index.parts, [&](const IndexPart& part) { return part.oid != index.oid; });
  return lookup;
}

std::vector<Leftover> Catalog::leftovers() {
  std::vector<Oid> tables;
  for (const auto& [name, lookup] : known_) {
    if (!lookup.facts) continue;
    for (const auto& part : lookup.facts->parts) {
      if (part.has_invalid_index) tables.push_back(part.table_oid);
    }
  }
  std::vector<Leftover> found;
  if (tables.empty()) return found;
  for (const auto& row : pg::observe(link_, queries::leftovers, {pg::oid_array(tables)}).all()) {
    found.push_back(
        {row.text("sql_name"), row.flag("rebuild_succeeded"), row.text("table_sql_name"), row.integer("bytes")});
  }
  return found;
}

std::vector<Oid> tables_of(const IndexFacts& index) {
  std::vector tables{index.table_oid};
  for (const auto& part : index.parts) {
    if (part.table_oid != index.table_oid) tables.push_back(part.table_oid);
  }
  return tables;
}

}  // namespace scanbound::collect
