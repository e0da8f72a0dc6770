#include "sweep/unusual_owners.hpp"

#include <fmt/format.h>

#include <ranges>

#include <numeric>
#include <random>
#include <utility>
#include "embedded/queries.hpp"
#include "sql/keys.hpp"
#include "sql/terms.hpp"
#include "sweep/swept_index.hpp"

namespace scanbound::sweep {
namespace {

constexpr std::int64_t newest_looked_at = 200;

bool is_like_text(const std::string& type) {
  static constexpr std::string_view types[] = {"text", "character varying", "character", "bpchar", "name", "citext"};
  return std::ranges::contains(types, type);
}

}  // namespace

sql::Value value_of_type(const std::string& type) {
  const auto drawn = std::random_device()() % 1'000'000'000;
  if (type == "uuid") return fmt::format("5ca4b0d0-0000-4000-8000-{:012}", drawn);
  if (type == "smallint") return fmt::format("-{}", 1000 + drawn % 30'000);
  if (type == "integer" || type == "bigint" || type == "numeric" || type == "double precision" || type == "oid")
    return std::to_string(1'000'000'000 + drawn);
  if (is_like_text(type) || type == "ltree" || type == "bytea") return fmt::format("scanbound{}", drawn);
  if (type == "inet") return fmt::format("2001:db8::{:x}:{:x}", drawn >> 16U, drawn & 0xffffU);
  if (type == "date" || type.starts_with("timestamp"))
    return fmt::format("{}-{:02}-{:02}", 3000 + drawn % 6000, 2 + drawn / 6000 % 10, 2 + drawn / 60'000 % 26);
  return std::nullopt;
}

std::string type_of(const collect::Application& app, const TableOutline& table, const std::string& key) try {
  const auto column = table.columns.find(sql::column_of(key).value_or(""));
  if (column != table.columns.end() && value_of_type(column->second.type)) return column->second.type;
  const auto type = pg::observe(app.link,
                                fmt::format("SELECT pg_catalog.pg_typeof(coalesce((SELECT ({}\n) FROM {} AS {} WHERE "
                                            "false), NULL))::pg_catalog.text AS scanbound_type",
                                            key, table.sql_name, sql::quote_name(table.name)),
                                {}, walking_identity(app, table.row_security))
                        .front()
                        .text("scanbound_type");
  return type.substr(type.rfind('.') + 1);
} catch (const pg::Error& error) {
  if (error.sqlstate.empty()) throw;
  return {};
}

sql::Value before_every_row(const std::string& type, sql::Test side) {
  if (is_like_text(type)) return side == sql::Test::upper_bound ? "zzzzzzzz" : "";
  return sql::far_value(type, side);
}

sql::Value before_its_own_row(const std::string& type, sql::Test side, const sql::Value& own) {
  return own && is_like_text(type) && side == sql::Test::upper_bound ? *own + "z" : before_every_row(type, side);
}

OwnersWithoutRows owners_without_rows(const collect::Application& app, const TableOutline& table,
                                      const std::string& key, const Spend& spend) {
  const auto column = sql::column_of(key).value_or("");
  const auto referred = pg::observe(app.link, embedded::queries::referred_column, {std::to_string(table.oid), column});
  try {
    // A subquery with a LIMIT stays one lookup for each, where NOT EXISTS could become a scan of the whole table.
    const auto rows =
        referred.empty()
            ? pg::Rows()
            : pg::observe(app.link,
                          fmt::format("SELECT scanbound_key::pg_catalog.text FROM (SELECT {0} FROM {1} ORDER BY {0} "
                                      "DESC LIMIT {2}) AS scanbound_row (scanbound_key) "
                                      "WHERE (SELECT true FROM {3} WHERE {4} OPERATOR(pg_catalog.=) scanbound_key "
                                      "LIMIT 1) IS NULL LIMIT 2",
                                      referred.front().text("column_name"), referred.front().text("sql_name"),
                                      newest_looked_at, table.sql_name, sql::quote_name(column)),
                          {}, app.identity_for_any_range().with({{"enable_seqscan", "off"}}));
    spend(referred.empty() ? 0 : 4 * newest_looked_at);
    OwnersWithoutRows owners{.are_real = true};
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (rows.at(row, 0)) owners.keys.emplace_back(rows.at(row, 0));
    }
    if (!owners.keys.empty()) {
      for (const auto& common :
           pg::observe(app.link, embedded::queries::common_values, {std::to_string(table.oid), column}).all())
        std::erase(owners.keys, common.maybe_text("value"));
    }
    if (!owners.keys.empty()) return owners;
  } catch (const pg::Error& error) {
    if (error.sqlstate.empty()) throw;  // Otherwise the role may not read that table.
  }
  const auto value = value_of_type(type_of(app, table, key));
  return {value ? sql::Values{value} : sql::Values()};
}

std::vector<std::size_t> some_ranks(std::size_t count) {
  std::vector<std::size_t> ranks;
  for (std::size_t rank = 0; rank < count; rank += 1 + rank / 2) ranks.push_back(rank);
  return ranks;
}

sql::Values every_value_of(const collect::Application& app, const TableOutline& table, const std::string& key) {
  if (type_of(app, table, key) == "boolean") return {"false", "true"};
  const auto labels =
      pg::observe(app.link, embedded::queries::enum_labels, {std::to_string(table.oid), sql::column_of(key)});
  sql::Values values;
  for (std::size_t row = 0; row < labels.size(); ++row) values.emplace_back(labels.at(row, 0));
  return values;
}

sql::Value vanished_owner(const collect::Application& app, const OwnerKeys& keys, const Suspect& gap,
                          const Spend& spend) {
  constexpr std::int64_t costliest_searched = 20'000;
  static const std::map<std::string, std::int64_t> largest{
      {"smallint", INT16_MAX}, {"integer", INT32_MAX}, {"bigint", INT64_MAX}};
  const auto& key = keys.keys.front();
  const auto column = keys.table->columns.find(key.column);
  if (keys.keys.size() > 1 || column == keys.table->columns.end() || !largest.contains(column->second.type) ||
      gap.buffers > costliest_searched)
    return std::nullopt;
  const auto number = [](const sql::Values& edge) { return edge.empty() ? std::nullopt : sql::whole_number(*edge[0]); };
  auto low = number(gap.after).value_or(-1) + 1;
  auto high = gap.through.empty() ? largest.at(column->second.type) : *number(gap.through) - 1;
  const auto cost = [&](std::int64_t first, std::int64_t last) {
    const auto text = fmt::format(
        "SELECT FROM {0} AS {1} WHERE {2} AND {3} OPERATOR(pg_catalog.>=) $1 AND {3} OPERATOR(pg_catalog.<=) $2 ORDER "
        "BY {4} LIMIT 1",
        keys.table->sql_name, keys.alias, keys.constants, key.expression, keys.forward);
    const auto buffers =
        pg::Transaction(app.link.connection(), pg::catalog_limit, walking_identity(app, keys.table->row_security))
            .prepare(text, {std::to_string(first), std::to_string(last)})
            .analyze()
            .nodes.front()
            .buffers;
    spend(buffers);
    return buffers;
  };
  if (low > high) return std::nullopt;
  // Keys are mostly small, so the upper half is the one that is cheap to read.
  for (const auto whole = cost(low, high); low < high;) {
    const auto middle = std::midpoint(low, high);
    if (2 * cost(middle + 1, high) > whole) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::to_string(low);
}

std::vector<CountedOwner> one_of_each_class(const Census& census, const std::vector<std::set<sql::Values>>& named) {
  std::set<sql::Values> classes;
  std::vector<CountedOwner> owners;
  for (const auto& owner : census.largest | std::views::reverse) {
    sql::Values known;
    for (const auto& [value, values] : std::views::zip(owner.key, named))
      known.push_back(values.contains({value}) ? value : std::nullopt);
    if (std::ranges::any_of(known, [](auto& value) { return value.has_value(); }) && classes.insert(known).second)
      owners.push_back(owner);
  }
  return owners;
}

std::optional<std::vector<sql::Values>> commonest_absent(const std::set<sql::Values>& present,
                                                         const std::vector<std::vector<sql::Values>>& named) {
  constexpr std::size_t most_given = 300;
  using Ranks = std::vector<std::size_t>;

  std::map<Ranks, sql::Values> absent;
  // In this order, a combination comes after all for which the planner expects more rows in each key.
  for (std::set<Ranks> waiting{Ranks(named.size())}; !waiting.empty() && absent.size() <= most_given;) {
    const auto ranks = std::move(waiting.extract(waiting.begin()).value());
    if (std::ranges::any_of(absent,
                            [&](auto& each) { return std::ranges::equal(each.first, ranks, std::less_equal{}); }))
      continue;
    sql::Values key;
    for (const auto& [rank, values] : std::views::zip(ranks, named))
      key.push_back(values.empty() ? std::nullopt : values[rank].front());
    if (!present.contains(key)) {
      absent.emplace(ranks, std::move(key));
      continue;
    }
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      if (auto rarer = ranks; ++rarer[i] < named[i].size()) waiting.insert(std::move(rarer));
    }
  }
  if (absent.size() > most_given) return std::nullopt;
  return absent | std::views::values | std::ranges::to<std::vector>();
}

}  // namespace scanbound::sweep
