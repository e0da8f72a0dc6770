#include "sweep/heap_walk.hpp"

#include <fmt/ranges.h>

#include "sweep/census.hpp"
#include "sweep/swept_index.hpp"

namespace scanbound::sweep {
namespace {

constexpr std::int64_t pages_at_once = 256;

std::string pages_statement(const TableOutline& table, const TablePart& part,
                            const std::vector<std::string>& expressions, const std::vector<std::string>& toasted,
                            std::int64_t page) {
  // Making a row of the values fetches them, and that moves the TOAST table's counter.
  const auto counter = fmt::format("pg_catalog.pg_stat_get_xact_blocks_fetched({}::pg_catalog.oid)", part.toast_oid);
  const auto fetch =
      toasted.empty() ? "0, 0, 1"
                      : fmt::format("{0}, pg_catalog.pg_column_size(ROW({1})), {0}", counter, fmt::join(toasted, ", "));
  std::vector<std::string> names;
  while (names.size() < expressions.size()) names.push_back(fmt::format("scanbound_{}", names.size()));
  return fmt::format(
      "SELECT pg_catalog.sum(after OPERATOR(pg_catalog.-) before) AS fetched, pg_catalog.count(*) AS row_count, "
      "{0}::pg_catalog.text FROM (SELECT {1}, "
      "{2} FROM ONLY {3} AS {4} "
      "WHERE ctid OPERATOR(pg_catalog.>=) '({5},0)' AND ctid OPERATOR(pg_catalog.<) '({6},0)' OFFSET 0) AS page "
      "(before, size, after, {7}) "
      "WHERE after OPERATOR(pg_catalog.>) before AND size IS NOT NULL GROUP BY {0}::pg_catalog.text",
      fmt::join(names, "::pg_catalog.text, "), fetch, fmt::join(expressions, ", "), part.sql_name,
      sql::quote_name(table.name), page, page + pages_at_once, fmt::join(names, ", "));
}

}  // namespace

void walk_heap(const collect::Application& app, const TableOutline& table, const std::vector<std::string>& expressions,
               const std::vector<std::string>& toasted, Duration limit, const Spend& spend, HeapValues& found) {
  std::int64_t window = 0;
  const auto identity =
      walking_identity(app, table.row_security).with({{"enable_sort", "on"}, {"enable_indexscan", "off"}});
  for (const auto& [name, part] : table.parts) {
    if (!toasted.empty() && !part.has_toasted_values) continue;
    for (std::int64_t page = 0; page < part.pages; page += pages_at_once) {
      if (!found.complete) return;
      if (window++ < found.windows_done) continue;
      const auto rows = pg::Transaction(app.link.connection(), limit, identity)
                            .query(pages_statement(table, part, expressions, toasted, page));
      auto buffers = std::min(pages_at_once, part.pages - page);
      for (std::size_t row = 0; row < rows.size(); ++row) {
        sql::Values values;
        for (std::size_t column = 2; column < rows.width(); ++column) values.emplace_back(rows.at(row, column));
        if (!toasted.empty() || !std::ranges::contains(values, sql::Value()))
          found.values[std::move(values)] += pg::Rows::Row(rows, row).integer("row_count");
        if (!toasted.empty()) buffers += pg::Rows::Row(rows, row).integer("fetched");
      }
      found.complete = found.values.size() <= max_owners_probed;
      ++found.windows_done;
      spend(buffers);
    }
  }
}

}  // namespace scanbound::sweep
