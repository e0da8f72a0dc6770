#include "sql/quote.hpp"

#include <charconv>
#include <iomanip>
#include <sstream>

#include "sql/token.hpp"

namespace scanbound::sql {
namespace {

std::string enclose(std::string_view text, char quote, std::string_view doubled) {
  std::string result(1, quote);
  for (const char c : text) result.append(doubled.contains(c) ? 2 : 1, c);
  return result + quote;
}

}  // namespace

std::optional<std::int64_t> whole_number(std::string_view digits) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc{} && end == digits.end() ? std::optional(number) : std::nullopt;
}

std::string quote_name(std::string_view name) { return enclose(name, '"', "\""); }

std::string quote_literal(const Value& value) {
  if (!value) return "NULL";
  return (value->contains('\\') ? "E" : "") + enclose(*value, '\'', "'\\");
}

std::string quote_list(const Values& values) {
  std::string list;
  for (const auto& value : values) list += (list.empty() ? "" : ", ") + quote_literal(value);
  return list;
}

std::string array_text(const Values& values) {
  std::ostringstream text;
  for (const auto& value : values) {
    if (&value != values.data()) text << ',';
    value ? text << std::quoted(*value) : text << "NULL";
  }
  return "{" + text.str() + "}";
}

std::string with_constants(std::string_view text, const Values& values) {
  std::map<std::size_t, Value> numbered;
  for (const auto& value : values) numbered.emplace(numbered.size() + 1, value);
  return with_some_constants(text, numbered);
}

std::string with_some_constants(std::string_view text, const std::map<std::size_t, Value>& values) {
  return with_parameters_replaced(text, [&](std::size_t number) {
    const auto value = values.find(number);
    return value != values.end() ? Value(quote_literal(value->second)) : std::nullopt;
  });
}

std::string with_parameters_replaced(std::string_view text, const std::function<Value(std::size_t)>& replacement) {
  std::string result;
  std::size_t copied = 0;
  for (const auto& token : tokenize(text)) {
    if (token.kind != TokenKind::parameter) continue;
    const auto other = replacement(whole_number(token.value.substr(1)).value_or(0));
    if (!other) continue;
    result.append(text, copied, token.begin - copied) += "(" + *other + ")";
    copied = token.end;
  }
  return result.append(text, copied);
}

std::set<std::size_t> parameters_in(std::string_view text) {
  std::set<std::size_t> numbers;
  for (const auto& token : tokenize(text)) {
    if (token.kind == TokenKind::parameter) numbers.insert(whole_number(token.value.substr(1)).value_or(0));
  }
  return numbers;
}

}  // namespace scanbound::sql
