#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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
  std::vector<std::string> keys;  ///< The left side: one expression, or the members of a ROW.
  std::string rest;               ///< The operator and the right side.
};

/// The terms that AND joins in a condition that the server printed, without their parentheses.
std::vector<std::string> conjuncts(std::string_view text);

/// Reads a condition as the server prints it: every term in parentheses, and the index key on the left.
std::vector<KeyCondition> read_index_condition(std::string_view text);

/// An expression's tokens, without its parentheses, collations, table alias and, unless they are kept, casts.
std::vector<std::string> essence(std::string_view expression, std::string_view alias = {}, bool keep_casts = false);

/// Which of `keys` is `expression`, whatever parentheses, spacing and casts the server added to either.
/// `alias` is the table alias that may qualify its columns.
std::optional<std::size_t> find_key(const std::vector<std::string>& keys, std::string_view expression,
                                    std::string_view alias = {});

}  // namespace scanbound::sql
