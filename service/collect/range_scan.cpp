#include "collect/range_scan.hpp"

#include <fmt/format.h>

#include "collect/execution.hpp"
#include "collect/index_key.hpp"
#include "rules/plan_clause.hpp"
#include "sql/keys.hpp"

namespace scanbound::collect {

IndexOrder read_index_order(pg::Transaction& transaction, const IndexFacts& index, bool backward) {
  const auto keys = read_index_keys(transaction, index.oid);
  return {index_order(index, keys, backward),
          index.included.empty() && std::ranges::all_of(keys, &IndexKey::deduplicates)};
}

std::string range_rows(const IndexFacts& index, const sql::PlanNode& scan, const IndexOrder& order,
                       const std::string& outputs, std::int64_t rows) {
  return fmt::format("SELECT {} FROM {} AS {} WHERE {} AND {} ORDER BY {} LIMIT {}", outputs, index.table_sql_name,
                     sql::quote_name(scan.alias), scan.index_condition,
                     index.predicate.empty() ? "true" : index.predicate, order.order_by, rows);
}

std::optional<sql::PlanNode> scan_with_values(const Range& range) {
  // A custom plan has the values in it, with their types.
  const bool has_values = range.custom.sound();
  if (!has_values && !range.first_shape().sound()) return std::nullopt;
  auto scan = has_values ? range.evidence.custom.plan->nodes[range.custom.scans.front()]
                         : range.first_run().plan->nodes[range.first_shape().scans.front()];
  const auto values = has_values ? sql::Values() : range.selector.bind(range.evidence.params);
  for (auto* condition : {&scan.index_condition, &scan.filter}) {
    const auto used = sql::parameters_in(*condition);
    if (!used.empty() && (*used.begin() == 0 || *used.rbegin() > values.size())) return std::nullopt;
    *condition = has_values ? sql::with_key_literals(*condition) : sql::with_keys(*condition, values);
  }
  return scan;
}

Settings walking_settings() {
  auto settings = pinning_settings();
  settings.insert(settings.end(), {{"enable_indexscan", "on"},
                                   {"enable_incremental_sort", "off"},
                                   {"max_parallel_workers_per_gather", "0"},
                                   {"jit", "off"}});
  return settings;
}

std::optional<pg::Rows> run_if_ordered(pg::Transaction& transaction, const IndexFacts& index,
                                       const std::string& statement, bool any_index) {
  transaction.set(pg::Identity{.settings = walking_settings()}.with(plan_mode_setting(PlanMode::custom)).settings);
  const auto prepared = transaction.prepare(statement, {});
  const auto shape = read_shape(prepared.plan(), &index, {});
  if (std::ranges::any_of(shape.faults,
                          [&](const ShapeFault& fault) { return !any_index || fault.cause != Cause::wrong_index; }))
    return std::nullopt;
  return prepared.run();
}

}  // namespace scanbound::collect
