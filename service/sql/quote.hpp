#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sql/syntax_error.hpp"

namespace scanbound::sql {

/// A value in the server's text form; no value is NULL.
using Value = std::optional<std::string>;
using Values = std::vector<Value>;

/// No value unless all of the text is a whole number.
std::optional<std::int64_t> whole_number(std::string_view digits);

// These are safe because every connection's client encoding is UTF-8, where no byte of a character is ASCII.

std::string quote_name(std::string_view name);

/// A constant that reads the same whatever standard_conforming_strings says.
std::string quote_literal(const Value& value);

/// The constants, separated by commas.
std::string quote_list(const Values& values);

/// The text form of a one-dimensional array, to be sent as a parameter.
std::string array_text(const Values& values);

/// `text` with each $n replaced by the n-th value as a constant.
std::string with_constants(std::string_view text, const Values& values);

/// The same for only some of them, by number.
std::string with_some_constants(std::string_view text, const std::map<std::size_t, Value>& values);

/// `text`, with each $n replaced by what `replacement(n)` gives, in parentheses. With no value it stays.
std::string with_parameters_replaced(std::string_view text, const std::function<Value(std::size_t)>& replacement);

/// Each n of a $n in `text`.
std::set<std::size_t> parameters_in(std::string_view text);

}  // namespace scanbound::sql
