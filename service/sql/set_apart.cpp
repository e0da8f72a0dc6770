#include "sql/set_apart.hpp"

#include <algorithm>

#include "sql/token.hpp"

namespace scanbound::sql {
namespace {

// The planner reads min() and max() from an index's end only in a SELECT that has no WITH.
bool may_read_an_extreme(const std::vector<Token>& tokens) {
  static constexpr std::string_view extremes[] = {"min", "max", "bool_and", "bool_or", "every"};
  std::vector<bool> in_subquery{false};
  const auto first = std::ranges::find_if_not(tokens, [](const Token& token) { return token.is("("); });
  if (first == tokens.end() || !first->is("select")) return false;
  for (auto token = first + 1; token != tokens.end(); ++token) {
    if (token->is("select") && in_subquery.size() > 1) in_subquery.back() = true;
    if (token->is(")") && in_subquery.size() > 1) in_subquery.pop_back();
    if (!token->is("(")) continue;
    if (!in_subquery.back() && std::ranges::contains(extremes, (token - 1)->value)) return true;
    in_subquery.push_back(in_subquery.back());
  }
  return false;
}

}  // namespace

// The query id takes in every WITH, and the planner drops one that nothing refers to.
std::string set_apart(const std::string& statement) {
  const auto tokens = tokenize(statement);
  if (may_read_an_extreme(tokens)) return "SELECT * FROM (\n" + statement + "\n) AS scanbound_row";
  auto with = std::ranges::find_if_not(tokens, [](const Token& token) { return token.is("("); });
  if (with == tokens.end() || !with->is("with")) return "WITH scanbound_row AS (SELECT)\n" + statement;
  if (with + 1 != tokens.end() && (with + 1)->is("recursive")) ++with;
  return std::string(statement).insert(with->end, " scanbound_row AS (SELECT),");
}

}  // namespace scanbound::sql
