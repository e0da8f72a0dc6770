#include "sql/index_condition.hpp"

#include <boost/algorithm/string/trim.hpp>

namespace scanbound::sql {

std::vector<Expression> conjuncts(std::string_view text) { return parse_expression(text).conjuncts(); }

std::optional<KeyCondition> as_key_condition(const Expression& condition) {
  const bool tests_null = condition.is("is null") || condition.is("is not null");
  const bool has_symbol = condition.form == Form::operation && condition.operands.size() == 2 &&
                          !condition.name.empty() && (condition.name.front() < 'a' || condition.name.front() > 'z');
  if (!tests_null && !has_symbol) return std::nullopt;
  const auto& left = condition.operands.front();
  KeyCondition result{.keys = {left}, .symbol = condition.name};
  result.rest = boost::trim_copy(Span{left.enclosed.end, condition.span.end}.of(*condition.source));
  if (!tests_null) result.value = condition.operands.back();
  if (left.form == Form::row && !tests_null) {
    result.comparison = Comparison::row;
    result.keys = left.operands;
  } else if (tests_null) {
    result.comparison = condition.is("is null") ? Comparison::equal : Comparison::not_null;
  } else if (!condition.is("=") || condition.quantifier == Expression::Quantifier::all) {
    result.comparison = Comparison::inequality;
  } else if (condition.quantifier == Expression::Quantifier::any) {
    result.comparison = Comparison::any_of;
  }
  return result;
}

std::vector<KeyCondition> read_index_condition(std::string_view text) {
  std::vector<KeyCondition> conditions;
  for (const auto& term : conjuncts(text)) {
    if (auto condition = as_key_condition(term); condition && !condition->keys.empty())
      conditions.push_back(std::move(*condition));
  }
  return conditions;
}

std::optional<std::size_t> find_key(const std::vector<std::string>& keys, const Expression& expression) {
  // Casts count at first, so that an index on (at::date, at) keeps its two keys apart.
  std::optional<std::size_t> but_for_casts;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto key = parse_expression(keys[i]);
    if (same(key, expression, Casts::count)) return i;
    if (!but_for_casts && same(key, expression)) but_for_casts = i;
  }
  return but_for_casts;
}

std::optional<std::size_t> find_key(const std::vector<std::string>& keys, std::string_view expression) {
  return find_key(keys, parse_expression(expression));
}

std::vector<std::string> values_fixed_by(std::string_view predicate, const std::string& column) {
  std::vector<std::string> values;
  parse_expression(predicate).for_each([&](const Expression& part) {
    if (!part.is("=") || part.operands.front().bare().form != Form::column ||
        part.operands.front().bare().name != column)
      return;
    part.operands.back().for_each([&](const Expression& value) {
      if (const auto literal = value.literal()) values.push_back(*literal);
    });
  });
  return values;
}

}  // namespace scanbound::sql
