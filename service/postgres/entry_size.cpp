#include "postgres/entry_size.hpp"

#include <fmt/ranges.h>

#include "embedded/queries.hpp"
#include "judge/cost.hpp"
#include "postgres/execution.hpp"

namespace scanbound::postgres {
namespace {

constexpr int row_header_bytes = 24;

// A custom plan's Index Cond holds the parameters as constants, so it selects the range as it stands.
std::string sizing_statement(Transaction& transaction, const IndexFacts& index, const sql::PlanNode& scan,
                             std::int64_t rows) {
  std::vector<std::string> order;
  for (const auto& key :
       transaction.query(embedded::queries::index_order, {std::to_string(index.oid), scan.backward ? "t" : "f"})
           .all()) {
    order.push_back(fmt::format("({}){}", index.keys.at(order.size()), key.text("ordering")));
  }
  auto columns = index.keys;
  std::ranges::copy(index.included, std::back_inserter(columns));
  return fmt::format(
      "SELECT pg_catalog.avg((scanbound_bytes + 7) / 8 * 8) AS bytes FROM ("
      "SELECT pg_catalog.pg_column_size(ROW({})) - {} AS scanbound_bytes FROM {} AS {} WHERE {} AND {} ORDER BY {} "
      "LIMIT {}) AS entry",
      fmt::join(columns, ", "), row_header_bytes, index.table_sql_name, sql::quote_name(scan.alias),
      scan.index_condition, index.predicate.empty() ? "true" : index.predicate, fmt::join(order, ", "), rows);
}

}  // namespace

std::optional<double> mean_entry_bytes(Transaction& transaction, const IndexFacts& index, const sql::PlanNode& scan,
                                       std::int64_t rows) try {
  const auto statement = sizing_statement(transaction, index, scan, rows);
  transaction.set({{"enable_seqscan", "off"},
                   {"enable_bitmapscan", "off"},
                   {"enable_sort", "off"},
                   {"enable_incremental_sort", "off"},
                   {"max_parallel_workers_per_gather", "0"}});
  // Like a probe, it runs only as an ordered scan. Any index that gives this order is as good as the declared one.
  const auto plan = explain(transaction, statement, false);
  const auto shape = read_shape(plan, &index, {});
  if (std::ranges::any_of(shape.faults, [](const ShapeFault& fault) { return fault.cause != Cause::wrong_index; }))
    return std::nullopt;
  return transaction.query(statement).front().maybe_number("bytes").transform(entry_bytes_for);
} catch (const Error& error) {
  // The role may not read some key column, or the condition names a subquery's result.
  if (error.sqlstate.empty()) throw;
  return std::nullopt;
}

}  // namespace scanbound::postgres
