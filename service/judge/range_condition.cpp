#include "judge/range_condition.hpp"

#include <fmt/ranges.h>

#include "sql/index_condition.hpp"
#include "sql/token.hpp"

namespace scanbound {
namespace {

// EXPLAIN prints a subquery's result as $0, and from 17 on as (InitPlan 1).col1.
bool names_subquery(const std::string& text) {
  return std::ranges::any_of(sql::tokenize(text), [](const sql::Token& token) {
    return token.kind == sql::TokenKind::parameter || token.is("initplan") || token.is("subplan");
  });
}

}  // namespace

std::optional<std::string> range_condition(const sql::PlanNode& scan, const IndexFacts& index,
                                           const sql::Values& collations, std::size_t range_keys) {
  std::vector<std::string> terms;
  std::vector<bool> bounded(index.keys.size());
  for (auto condition : sql::read_index_condition(scan.index_condition)) {
    if (names_subquery(condition.rest)) continue;
    for (auto& key : condition.keys) {
      const auto position = sql::find_key(index.keys, key, scan.alias);
      if (!position) continue;
      if (condition.comparison != sql::Comparison::not_null) bounded[*position] = true;
      // EXPLAIN leaves the key's COLLATE out, and the column's own collation may order it differently.
      if (const auto& collation = collations.at(*position)) key = fmt::format("({}) COLLATE {}", key, *collation);
    }
    terms.push_back(fmt::format("{}({}) {}", condition.comparison == sql::Comparison::row ? "ROW" : "",
                                fmt::join(condition.keys, ", "), condition.rest));
  }
  bounded.resize(range_keys);
  if (std::ranges::contains(bounded, false)) return std::nullopt;
  // The planner leaves out what a partial index's predicate implies.
  if (!index.predicate.empty()) terms.push_back(index.predicate);
  return fmt::format("({})", fmt::join(terms, ") AND ("));
}

}  // namespace scanbound
