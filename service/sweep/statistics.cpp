#include "sweep/statistics.hpp"

#include <fmt/format.h>
#include <ranges>

#include "embedded/queries.hpp"
#include "measure/planning_by_value.hpp"
#include "sql/quote.hpp"

namespace scanbound::sweep {

std::vector<sql::Values> Statistics::commonest_first(Oid relation, const std::string& column) {
  for (const auto& hidden :
       pg::observe(link_(), embedded::queries::hidden_statistics, {std::to_string(relation), column}).all())
    tally_.not_shown(
        fmt::format("the role may not read the statistics of {}, which tell whom the planner treats unlike the others; "
                    "that takes pg_read_all_data, and BYPASSRLS under row security",
                    hidden.text("sql_name")));
  std::vector<sql::Values> values;
  for (const auto& row :
       pg::observe(link_(), embedded::queries::common_values, {std::to_string(relation), column}).all())
    values.push_back({row.maybe_text("value")});
  return values;
}

std::multimap<std::string, sql::Value> Statistics::named_jointly(const TableOutline& table, const std::string& key) {
  const auto column = sql::column_of(key).value_or("");
  sql::Values tested;
  for (const auto& name : tested_columns(best_, table)) tested.emplace_back(name);
  if (!column.empty() && tested.size() < 2) return {};
  std::multimap<std::string, sql::Value> values;
  for (const auto& row : pg::observe(link_(), embedded::queries::joint_values,
                                     {std::to_string(table.oid), column, sql::array_text(tested)})
                             .all()) {
    if (const auto value = row.maybe_text("value")) values.emplace(row.text("item"), value);
    if (const auto unread = row.maybe_text("unread"))
      tally_.not_shown(
          fmt::format("the extended statistics {} may name owners whom the planner treats unlike the others; they are "
                      "read only for "
                      "a role that owns the table, and only for columns",
                      *unread));
  }
  return values;
}

// Where pg_stats has a column or an expression. The statistics of an expression are its indexes'.
std::vector<std::pair<Oid, std::string>> Statistics::places_of(const TableOutline& table, const std::string& key) {
  if (const auto column = sql::column_of(key)) return {{table.oid, *column}};
  std::vector<std::pair<Oid, std::string>> places;
  for (const auto& index : table.indexes) {
    const auto place = sql::find_key(index.key_texts(), key);
    if (!place) continue;
    for (const auto& row :
         pg::observe(link_(), embedded::queries::expression_statistics, {index.sql_name, std::to_string(*place + 1)})
             .all()) {
      const std::pair found(static_cast<Oid>(row.integer("index")), row.text("name"));
      if (!std::ranges::contains(places, found)) places.push_back(found);
    }
  }
  return places;
}

const std::vector<sql::Values>& Statistics::named_values(const TableOutline& table, const std::string& key) {
  if (const auto known = named_.find({table.oid, key}); known != named_.end()) return known->second;
  std::vector<sql::Values> values;
  std::set<sql::Values> seen;
  const auto add = [&](const std::vector<sql::Values>& more) {
    std::ranges::copy_if(more, std::back_inserter(values), [&](auto& value) { return seen.insert(value).second; });
  };
  for (const auto& [relation, column] : places_of(table, key)) add(commonest_first(relation, column));
  for (const auto& [item, value] : named_jointly(table, key)) add({{value}});
  return named_[{table.oid, key}] = std::move(values);
}

const std::vector<sql::Values>& Statistics::named_values(const OwnerKeys& keys, std::size_t key) {
  const auto& column = keys.keys[key].column;
  return named_values(*keys.table, column.empty() ? keys.index.key_texts()[keys.first + key] : sql::quote_name(column));
}

sql::Values Statistics::from_end_to_end(const TableOutline& table, const std::string& key) {
  sql::Values values;
  for (const auto& [relation, column] : places_of(table, key)) {
    for (const auto& row :
         pg::observe(link_(), embedded::queries::cursor_values, {std::to_string(relation), column}).all())
      values.push_back(row.maybe_text("value"));
  }
  return values;
}

}  // namespace scanbound::sweep
