#include "postgres/entry_size.hpp"

#include <fmt/ranges.h>

#include "judge/cost.hpp"
#include "postgres/range_scan.hpp"

namespace scanbound::postgres {
namespace {

constexpr int row_header_bytes = 24;
constexpr int posting_list_bytes = 800;  // An index build keeps a deduplicated tuple to a tenth of a page.

std::string sizing_statement(Transaction& transaction, const IndexFacts& index, const sql::PlanNode& scan,
                             std::int64_t rows) {
  auto columns = index.keys;
  std::ranges::copy(index.included, std::back_inserter(columns));
  auto outputs = fmt::format("(pg_catalog.pg_column_size(ROW({})) - {} + 7) / 8 * 8 AS scanbound_bytes",
                             fmt::join(columns, ", "), row_header_bytes);
  std::vector<std::string> groups{"key_bytes"};
  for (const auto& key : index.keys)
    outputs += fmt::format(", {} AS {}", key, groups.emplace_back(fmt::format("scanbound_key_{}", groups.size())));
  const auto order = read_index_order(transaction, index, scan.backward);
  const auto entries = range_rows(index, scan, order, outputs, rows);
  // Each of `tuples` is one key with its n rows. More than one row makes it a posting list, or several.
  const auto tuples = order.deduplicates
                          ? fmt::format("SELECT key_bytes, count(*) AS n FROM ({}) AS entry (key_bytes) GROUP BY {}",
                                        entries, fmt::join(groups, ", "))
                          : fmt::format("SELECT key_bytes, 1 AS n FROM ({}) AS entry (key_bytes)", entries);
  return fmt::format(
      "SELECT sum(ceil(n::float8 / greatest(1, ({1} - key_bytes) / {2})) * (key_bytes + {3}) + CASE WHEN n > 1 THEN "
      "{2} * n ELSE 0 END)"
      " / sum(n) AS bytes, bool_or(n > 1) AS deduplicated FROM ({0}) AS tuples",
      tuples, posting_list_bytes, row_pointer_bytes, entry_overhead);
}

}  // namespace

std::optional<EntrySize> measure_entry_size(Transaction& transaction, const IndexFacts& index,
                                            const sql::PlanNode& scan, std::int64_t rows) try {
  // Any index that gives this order is as good as the declared one.
  const auto found = run_if_ordered(transaction, index, sizing_statement(transaction, index, scan, rows), true);
  if (!found) return std::nullopt;
  const auto sizes = found->front();
  return sizes.maybe_number("bytes").transform(
      [&](double bytes) { return EntrySize{bytes, sizes.flag("deduplicated")}; });
} catch (const Error& error) {
  // The role may not read some key column, or the condition names a subquery's result.
  if (error.sqlstate.empty()) throw;
  return std::nullopt;
}

}  // namespace scanbound::postgres
