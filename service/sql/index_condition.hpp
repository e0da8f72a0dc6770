#pragma once

#include "sql/expression.hpp"

namespace scanbound::sql {

enum class Comparison : std::uint8_t {
  equal,       ///< = or IS NULL
  any_of,      ///< = ANY (...)
  inequality,  ///< <, >= and the like
  row,         ///< ROW(a, b) > ROW(...)
  not_null,
};

/// One of the terms that AND joins in an Index Cond.
struct KeyCondition {
  Comparison comparison = Comparison::equal;
  std::vector<Expression> keys;  ///< The left side: one expression, or the members of a ROW.
  std::string symbol;            ///< Such as `>=` or `is null`.
  Expression value;              ///< The right side.
  std::string rest;              ///< The operator and the right side, as SQL.
};

/// The terms that AND joins in a condition that the server printed.
std::vector<Expression> conjuncts(std::string_view text);

/// No value unless it compares two sides by an operator, or tests for NULL.
std::optional<KeyCondition> as_key_condition(const Expression& condition);

/// Reads a condition as the server prints it, with the index key on the left.
std::vector<KeyCondition> read_index_condition(std::string_view text);

/// Which of `keys` is `expression`, whatever parentheses, spacing, aliases and casts the server added to either.
std::optional<std::size_t> find_key(const std::vector<std::string>& keys, const Expression& expression);
std::optional<std::size_t> find_key(const std::vector<std::string>& keys, std::string_view expression);

/// The constants that a partial index's predicate compares `column` with by equality.
std::vector<std::string> values_fixed_by(std::string_view predicate, const std::string& column);

}  // namespace scanbound::sql
