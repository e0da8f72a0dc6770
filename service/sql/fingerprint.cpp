#include "sql/fingerprint.hpp"

#include <fmt/format.h>
#include <cctype>

#include "sql/expression.hpp"
#include "sql/keys.hpp"
#include "sql/token.hpp"

namespace scanbound::sql {
namespace {

bool is_value(const Token& token) {
  return token.kind == TokenKind::number || token.kind == TokenKind::string || token.kind == TokenKind::parameter;
}

// The record has one parameter for `-1`.
void add_mark(std::string& words) {
  if (words.ends_with(" - ")) words.resize(words.size() - 2);
  words += "? ";
}

}  // namespace

Fingerprint fingerprint_of(std::string_view statement) {
  Fingerprint result;
  result.exact.reserve(statement.size() + statement.size() / 2);
  result.loose.reserve(result.exact.capacity());
  for_each_token(statement, [&](Token token) {
    if (token.is(";")) return;
    // The record takes the field of EXTRACT for a constant too.
    if (is_value(token) || result.exact.ends_with("extract ( ") || token.is("true") || token.is("false") ||
        token.is("null")) {
      add_mark(result.exact);
      add_mark(result.loose);
      if (result.loose.ends_with("? , ? ")) result.loose.resize(result.loose.size() - 4);
      result.constants.emplace_back(std::move(token.value));
      return;
    }
    (result.exact += token.value) += ' ';
    const bool is_cast_of_a_value = token.is_name() && result.loose.ends_with("? :: ");
    is_cast_of_a_value ? result.loose.resize(result.loose.size() - 3) : void((result.loose += token.value) += ' ');
  });
  return result;
}

std::string with_marks(std::string_view statement) {
  std::vector<Edit> edits;
  for_each_token(statement, [&](const Token& token) {
    if (is_value(token))
      edits.push_back(
          {{token.begin, token.end},
           fmt::format(
               "{}${}",
               token.begin > 0 && std::isalpha(static_cast<unsigned char>(statement[token.begin - 1])) != 0 ? " " : "",
               edits.size() + 1)});
  });
  return without_comments(edited(statement, std::move(edits)));
}

}  // namespace scanbound::sql
