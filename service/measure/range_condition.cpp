#include "measure/range_condition.hpp"

#include <fmt/ranges.h>

#include "sql/index_condition.hpp"
#include "sql/quote.hpp"

namespace scanbound {
namespace {

// EXPLAIN prints a subquery's result as $0, and from 17 on as (InitPlan 1).col1.
bool names_subquery(const sql::Expression& expression) {
  return expression.has(sql::Form::parameter) || expression.has(sql::Form::subplan);
}

}  // namespace

std::optional<RangeCondition> range_condition(const sql::Plan& plan, const Shape& shape, const IndexFacts& index,
                                              const sql::Values& collations, std::size_t range_keys, bool filtered) {
  const auto& scan = plan.nodes[shape.scans.front()];
  const bool has_subqueries = std::ranges::any_of(plan.nodes, &sql::PlanNode::supplies_value);
  bool complete = true;
  const auto usable = [&](const sql::Expression& expression) {
    const bool plain = !has_subqueries || !names_subquery(expression);
    complete &= plain;
    return plain;
  };
  std::vector<std::string> terms;
  std::vector<bool> bounded(index.keys.size());
  for (const auto& condition : sql::read_index_condition(scan.index_condition)) {
    if (!usable(condition.value)) continue;
    std::vector<std::string> keys;
    for (const auto& written : condition.keys) {
      auto& key = keys.emplace_back(written.enclosed_text());
      const auto position = sql::find_key(index.key_texts(), written);
      if (!position) continue;
      if (condition.comparison != sql::Comparison::not_null) bounded[*position] = true;
      // EXPLAIN leaves the key's COLLATE out, and the column's own collation may order it differently.
      if (const auto& collation = collations.at(*position)) key = fmt::format("({}) COLLATE {}", key, *collation);
    }
    terms.push_back(fmt::format("{}({}) {}", condition.comparison == sql::Comparison::row ? "ROW" : "",
                                fmt::join(keys, ", "), condition.rest));
  }
  bounded.resize(range_keys);
  if (std::ranges::contains(bounded, false)) return std::nullopt;
  // The planner leaves out what a partial index's predicate implies.
  if (!index.predicate.empty()) terms.push_back(index.predicate);
  if (!scan.filter.empty() && usable(sql::parse_expression(scan.filter)) && filtered) terms.push_back(scan.filter);
  for (const auto above : plan.consumers(shape.scans.front())) complete &= plan.nodes[above].filter.empty();
  return RangeCondition{fmt::format("({})", fmt::join(terms, ") AND (")),
                        complete && (filtered || scan.filter.empty())};
}

}  // namespace scanbound
