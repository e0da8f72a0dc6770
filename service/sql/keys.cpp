#include "sql/keys.hpp"

#include <fmt/format.h>

#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "sql/token.hpp"

namespace scanbound::sql {
namespace {

// A key is written in hexadecimal between two of these, which the tokenizer reads as one string.
constexpr std::string_view key_quote = "$scanbound_key$";

// Copies a plan's condition, with `replace(token)` for each constant. The 20 of `::varchar(20)` is no constant, and
// neither is the 1 of `SubPlan 1`.
std::string with_constants_replaced(std::string_view condition, auto replace) {
  std::string result;
  std::size_t copied = 0;
  bool in_type = false;
  bool in_modifier = false;
  const auto tokens = tokenize(condition);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const auto& token = tokens[i];
    in_modifier = (in_modifier && !token.is(")")) || (in_type && token.is("(") && tokens[i - 1].end == token.begin);
    in_type = token.is("::") || (in_type && (token.is_name() || token.is(".")));
    const bool is_label = i > 0 && (tokens[i - 1].is("subplan") || tokens[i - 1].is("initplan"));
    if (token.kind != TokenKind::string && (token.kind != TokenKind::number || in_modifier || is_label)) continue;
    result.append(condition, copied, token.begin - copied) += replace(token);
    copied = token.end;
  }
  return result.append(condition, copied);
}

}  // namespace

std::string key_literal(const Value& value) {
  return value ? fmt::format("{0}{1}{0}", key_quote, boost::algorithm::hex(*value)) : "NULL";
}

std::string with_key_literals(std::string_view condition) {
  return with_constants_replaced(condition, [](const Token& token) {
    const auto& text = token.value;
    if (token.kind == TokenKind::number)
      return key_literal(text) + (text.contains('.') ? "::pg_catalog.numeric" : "::pg_catalog.int4");
    return key_literal(boost::replace_all_copy(text.substr(1, text.size() - 2), "''", "'"));
  });
}

std::string with_keys(std::string_view text, const Values& values) {
  return with_parameters_replaced(text, [&](std::size_t number) {
    return number - 1 < values.size() ? Value(key_literal(values[number - 1])) : std::nullopt;
  });
}

std::string bind_keys(std::string_view statement, Values& params) {
  if (!statement.contains(key_quote)) return std::string(statement);
  std::string result;
  std::size_t copied = 0;
  for (const auto& token : tokenize(statement)) {
    if (token.kind != TokenKind::string || !token.value.starts_with(key_quote)) continue;
    const auto digits = token.value.substr(key_quote.size(), token.value.size() - 2 * key_quote.size());
    if (digits.size() % 2 != 0 || digits.find_first_not_of("0123456789ABCDEF") != std::string::npos) continue;
    params.emplace_back(boost::algorithm::unhex(digits));
    result.append(statement, copied, token.begin - copied) += fmt::format("${}", params.size());
    copied = token.end;
  }
  return result.append(statement, copied);
}

std::string without_constants(std::string_view condition) {
  return with_constants_replaced(condition, [](const Token& /*token*/) { return quote_literal(hidden_value); });
}

std::string form_of_call(std::string_view statement) {
  std::string form;
  for (std::size_t last = 0; const auto& token : tokenize(statement)) {
    if (last > 0 && token.begin > last) form += ' ';
    const bool is_constant = token.kind == TokenKind::string || token.kind == TokenKind::number;
    form += is_constant ? "?" : statement.substr(token.begin, token.end - token.begin);
    last = token.end;
  }
  return form;
}

std::string without_strings(std::string_view statement) try {
  std::string result;
  std::size_t copied = 0;
  for (const auto& token : tokenize(statement)) {
    if (token.kind != TokenKind::string) continue;
    result.append(statement, copied, token.begin - copied) += quote_literal(hidden_value);
    copied = token.end;
  }
  return result.append(statement, copied);
} catch (const SyntaxError& error) {
  return without_strings(statement.substr(0, error.offset)) + quote_literal(hidden_value);
}

std::string without_comments(std::string_view statement) try {
  std::string result;
  std::size_t copied = 0;
  for (const auto& token : tokenize(statement)) {
    const auto gap = statement.substr(copied, token.begin - copied);
    const bool has_comment = (gap.contains("/*") && !gap.contains("/*+")) || gap.contains("--");
    result.append(has_comment ? " " : gap).append(statement, token.begin, token.end - token.begin);
    copied = token.end;
  }
  return result;
} catch (const SyntaxError& error) {
  return without_comments(statement.substr(0, error.offset));
}

std::string without_quoted_value(const std::string& error) {
  const auto first = error.find('"');
  return first == std::string::npos ? error : error.substr(0, first) + hidden_value;
}

}  // namespace scanbound::sql
