#include "collect/entry_size.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "collect/range_scan.hpp"
#include "measure/cost.hpp"

namespace scanbound::collect {
namespace {

constexpr int row_header_bytes = 24;
constexpr int posting_list_bytes = 800;  // An index build keeps a deduplicated tuple to a tenth of a page.

// Each row of its answer tells how many `keys` have `n` rows each, and a size of `row_bytes` as a row.
std::string sizing_statement(pg::Transaction& transaction, const IndexFacts& index, const sql::PlanNode& scan,
                             std::int64_t rows) {
  auto columns = index.key_texts();
  std::ranges::copy(index.included, std::back_inserter(columns));
  auto outputs = fmt::format("pg_catalog.pg_column_size(ROW({})) AS scanbound_bytes", fmt::join(columns, ", "));
  std::vector<std::string> groups{"row_bytes"};
  for (const auto& key : index.key_texts())
    outputs += fmt::format(", {} AS {}", key, groups.emplace_back(fmt::format("scanbound_key_{}", groups.size())));
  const auto order = read_index_order(transaction, index, scan.backward);
  const auto entries = range_rows(index, scan, order, outputs, rows);
  const auto tuples =
      order.deduplicates
          ? fmt::format("SELECT row_bytes, pg_catalog.count(*) AS n FROM ({}) AS entry (row_bytes) GROUP BY {}",
                        entries, fmt::join(groups, ", "))
          : fmt::format("SELECT row_bytes, 1 AS n FROM ({}) AS entry (row_bytes)", entries);
  return fmt::format("SELECT row_bytes, n, pg_catalog.count(*) AS keys FROM ({}) AS tuples GROUP BY 1, 2", tuples);
}

EntrySize mean_size(const pg::Rows& sizes) {
  EntrySize mean;
  double entries = 0;
  for (const auto& size : sizes.all()) {
    const auto key_bytes = std::ceil(static_cast<double>(size.integer("row_bytes") - row_header_bytes) / 8) * 8;
    const auto rows = static_cast<double>(size.integer("n"));
    const auto keys = static_cast<double>(size.integer("keys"));
    // A key with more than one row is a posting list, or several.
    const auto tuples =
        std::ceil(rows / std::max(1.0, std::floor((posting_list_bytes - key_bytes) / row_pointer_bytes)));
    mean.bytes += keys * (tuples * (key_bytes + entry_overhead) + (rows > 1 ? rows * row_pointer_bytes : 0));
    mean.deduplicated |= rows > 1;
    entries += keys * rows;
  }
  mean.bytes /= entries;
  return mean;
}

}  // namespace

std::optional<EntrySize> measure_entry_size(pg::Transaction& transaction, const IndexFacts& index,
                                            const sql::PlanNode& scan, std::int64_t rows) try {
  // Any index that gives this order is as good as the declared one.
  const auto found = run_if_ordered(transaction, index, sizing_statement(transaction, index, scan, rows), true);
  return found && !found->empty() ? std::optional(mean_size(*found)) : std::nullopt;
} catch (const pg::Error& error) {
  // The role may not read some key column, or the condition names a subquery's result.
  if (error.sqlstate.empty()) throw;
  return std::nullopt;
}

}  // namespace scanbound::collect
