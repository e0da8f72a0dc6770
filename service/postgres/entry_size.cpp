#include "postgres/entry_size.hpp"

#include <fmt/ranges.h>

#include "embedded/queries.hpp"
#include "judge/cost.hpp"
#include "postgres/execution.hpp"

namespace scanbound::postgres {
namespace {

constexpr int row_header_bytes = 24;
constexpr int posting_list_bytes = 800;  // An index build keeps a deduplicated tuple to a tenth of a page.

// A custom plan's Index Cond holds the parameters as constants, so it selects the range as it stands.
std::string sizing_statement(Transaction& transaction, const IndexFacts& index, const sql::PlanNode& scan,
                             std::int64_t rows) {
  std::vector<std::string> order;
  std::vector<std::string> groups{"key_bytes"};
  std::string outputs;
  bool deduplicates = index.included.empty();
  for (const auto& key :
       transaction.query(embedded::queries::index_order, {std::to_string(index.oid), scan.backward ? "t" : "f"})
           .all()) {
    const auto& expression = index.keys.at(order.size());
    order.push_back(fmt::format("({}){}", expression, key.text("ordering")));
    outputs +=
        fmt::format(", {} AS {}", expression, groups.emplace_back(fmt::format("scanbound_key_{}", order.size())));
    deduplicates &= key.flag("deduplicates");
  }
  auto columns = index.keys;
  std::ranges::copy(index.included, std::back_inserter(columns));
  const auto entries = fmt::format(
      "SELECT (pg_catalog.pg_column_size(ROW({})) - {} + 7) / 8 * 8 AS scanbound_bytes{} FROM {} AS {} WHERE {} AND {} "
      "ORDER BY {} LIMIT {}",
      fmt::join(columns, ", "), row_header_bytes, outputs, index.table_sql_name, sql::quote_name(scan.alias),
      scan.index_condition, index.predicate.empty() ? "true" : index.predicate, fmt::join(order, ", "), rows);
  // Each of `tuples` is one key with its n rows. More than one row makes it a posting list, or several.
  const auto tuples = deduplicates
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
  const auto statement = sizing_statement(transaction, index, scan, rows);
  transaction.set({{"enable_seqscan", "off"},
                   {"enable_bitmapscan", "off"},
                   {"enable_sort", "off"},
                   {"enable_incremental_sort", "off"},
                   {"max_parallel_workers_per_gather", "0"},
                   {"jit", "off"}});
  // Like a probe, it runs only as an ordered scan. Any index that gives this order is as good as the declared one.
  const auto plan = explain(transaction, statement, false);
  const auto shape = read_shape(plan, &index, {});
  if (std::ranges::any_of(shape.faults, [](const ShapeFault& fault) { return fault.cause != Cause::wrong_index; }))
    return std::nullopt;
  const auto sizes = transaction.query(statement).front();
  return sizes.maybe_number("bytes").transform(
      [&](double bytes) { return EntrySize{bytes, sizes.flag("deduplicated")}; });
} catch (const Error& error) {
  // The role may not read some key column, or the condition names a subquery's result.
  if (error.sqlstate.empty()) throw;
  return std::nullopt;
}

}  // namespace scanbound::postgres
