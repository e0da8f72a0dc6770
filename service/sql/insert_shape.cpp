#include "sql/insert_shape.hpp"
#include <algorithm>
#include <span>
#include "sql/query.hpp"
#include "sql/token.hpp"

namespace scanbound::sql {

namespace {

// Those of `(a, b)`, where the tokens begin with such a list.
std::set<std::string> names_listed(std::span<const Token> tokens) {
  std::set<std::string> names;
  for (std::size_t i = 0; i + 2 < tokens.size() && tokens[i].is(i == 0 ? "(" : ",") && tokens[i + 1].is_name();
       i += 2) {
    names.insert(tokens[i + 1].value);
    if (tokens[i + 2].is(")")) return names;
  }
  return {};
}

}  // namespace

std::optional<InsertShape> insert_shape_of(const std::string& statement) {
  const auto query = parse_query(statement);
  if (query.verb != Verb::insert || !query.target) return std::nullopt;
  const auto tokens = tokenize(statement);
  const auto after_table =
      std::ranges::find_if(tokens, [&](const Token& each) { return each.begin >= query.target->span.end; });
  InsertShape shape{query.target->full_name.of(statement), names_listed({after_table, tokens.end()})};
  const auto on =
      std::ranges::adjacent_find(tokens, [](auto& one, auto& next) { return one.is("on") && next.is("conflict"); });
  if (on != tokens.end()) shape.conflict_keys = names_listed({on + 2, tokens.end()});
  return shape;
}

}  // namespace scanbound::sql
