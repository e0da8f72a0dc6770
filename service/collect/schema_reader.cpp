#include "collect/schema_reader.hpp"

#include <fmt/format.h>

#include <ranges>

#include "collect/catalog.hpp"
#include "embedded/queries.hpp"
#include "sql/mentions.hpp"
#include "sql/quote.hpp"

namespace scanbound::collect {
namespace {

void read_index_outlines(pg::Transaction& transaction, TableOutline& table) {
  std::vector<Oid> parts;
  parts.reserve(table.parts.size());
  for (const auto& [name, part] : table.parts) parts.push_back(part.oid);
  const auto rows =
      transaction.ask(embedded::queries::index_columns, {std::to_string(table.oid), pg::oid_array(parts), std::nullopt})
          .all();
  const auto same_index = [](auto& one, auto& other) { return one.integer("oid") == other.integer("oid"); };
  for (const auto keys : rows | std::views::chunk_by(same_index)) {
    const auto& first = keys.front();
    const auto texts = first.flag("has_expressions")
                           ? transaction.query(embedded::queries::index_text, {first.text("oid")})
                           : pg::Rows();
    auto& index = table.indexes.emplace_back(outline_of(keys, texts.all()));
    if (!first.flag("partitioned")) continue;
    for (const auto& part :
         transaction
             .ask("SELECT relname FROM pg_partition_tree($1::oid) JOIN pg_class ON oid = relid", {first.text("oid")})
             .all())
      index.names.push_back(part.text("relname"));
    std::ranges::sort(index.names);
  }
}

}  // namespace

void SchemaReader::read_table(pg::Transaction& transaction, const sql::PlanNode& scan) {
  namespace queries = embedded::queries;
  const auto parts =
      transaction.ask(queries::outline_table, {scan.schema, scan.relation, std::to_string(max_partitions + 1)});
  if (parts.empty()) return;
  const auto first = parts.front();
  TableOutline table{first.integer("oid"), first.text("name"), first.text("sql_name"), first.flag("partitioned"),
                     first.flag("row_security")};
  if (parts.size() > max_partitions)
    throw pg::Error(pg::Fault::statement_failed,
                    fmt::format("{} has more than the limit of {} partitions", table.sql_name, max_partitions));
  for (const auto& part : parts.all()) {
    table.parts[part.text("part_name")] = {part.integer("part_oid"),        part.integer("toast_oid"),
                                           part.text("part_sql_name"),      part.integer("bytes") / block_size_,
                                           part.flag("has_toasted_values"), part.integer("live_rows"),
                                           part.integer("dead_rows")};
  }
  const sql::Values oid{std::to_string(table.oid)};
  for (const auto& column : transaction.ask(queries::outline_columns, oid).all())
    table.columns[column.text("name")] = {column.text("type"), column.flag("few_values"), column.flag("toastable"),
                                          column.flag("seldom_varies"), column.flag("is_text")};
  if (table.partitioned) {
    for (const auto& column : transaction.ask(queries::partition_columns, oid).all())
      table.partition_columns.push_back(column.text("name"));
  }
  std::map<Oid, ForeignKey> keys;
  for (const auto& pair : transaction.ask(queries::outline_foreign_keys, oid).all()) {
    auto& key = keys[pair.integer("oid")];
    key.references = pair.integer("references_oid");
    key.columns[pair.text("their_name")] = pair.text("own_name");
  }
  for (auto& [id, key] : keys) table.foreign_keys.push_back(std::move(key));
  read_index_outlines(transaction, table);
  std::erase_if(known_.tables, [&](const TableOutline& old) { return old.oid == table.oid; });
  known_.tables.push_back(std::move(table));
}

void SchemaReader::add_functions(pg::Transaction& transaction, const std::string& expression, Schema& schema,
                                 const std::set<std::string>& spared) {
  if (expression.empty()) return;
  auto [names, symbols, has_unicode_escapes] = sql::mentions_in(expression);
  std::erase_if(names, [&](const sql::Mention& each) {
    return (!each.is_called && !each.is_cast_to) || spared.contains(each.name);
  });
  for (const auto& symbol : symbols) names.push_back({symbol});
  for (const auto& [name, in_schema, is_called, is_quoted, is_cast_to] : names) {
    auto known = functions_.find({in_schema, name});
    if (known == functions_.end()) {
      const auto row = transaction.ask(embedded::queries::outline_function, {in_schema, name}).front();
      known = functions_
                  .emplace(std::pair(in_schema, name),
                           Habits{row.flag("is_volatile"), row.flag("may_read"), row.flag("may_look_up")})
                  .first;
    }
    schema.may_look_up |= known->second.may_look_up;
    auto& list = known->second.is_volatile ? schema.volatile_functions : schema.reading_functions;
    if ((known->second.is_volatile || known->second.may_read) && !std::ranges::contains(list, name))
      list.push_back(name);
  }
}

std::vector<std::string> SchemaReader::add_unseen_functions(pg::Transaction& transaction, const std::string& statement,
                                                            Schema& schema) {
  std::vector<std::string> texts;
  const auto words =
      sql::mentions_in(statement).names | std::views::transform(&sql::Mention::name) | std::ranges::to<std::set>();
  const auto path = transaction.query("SELECT pg_catalog.current_schemas(true) AS path").front().text("path");
  for (const auto& row :
       transaction.ask(embedded::queries::unseen_code, {sql::array_text({words.begin(), words.end()}), path}).all()) {
    const auto text = row.maybe_text("text");
    Schema unseen;
    if (text) add_functions(transaction, *text, unseen);
    schema.may_look_up |= !text || !unseen.only_scans_read() || !unseen.volatile_functions.empty();
    if (text) texts.push_back(*text);
  }
  return texts;
}

void SchemaReader::complete(pg::Transaction& transaction, const sql::Plan& plan, Schema& schema) {
  for (const auto& node : plan.nodes) {
    if (!node.relation.empty() && schema.table_of(node) == nullptr) {
      if (known_.table_of(node) == nullptr) read_table(transaction, node);
      if (const auto* table = known_.table_of(node)) schema.tables.push_back(*table);
    }
    for (const auto* text :
         {&node.index_condition, &node.filter, &node.join_filter, &node.one_time_filter, &node.function_call})
      add_functions(transaction, *text, schema);
    for (const auto& text : node.output) add_functions(transaction, text, schema);
  }
}

}  // namespace scanbound::collect
