#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace scanbound::sql {

/// A fault in SQL text, at a byte offset, with what to do about it.
struct SyntaxError : std::runtime_error {
  SyntaxError(const std::string& message, std::size_t at, std::string advice = {})
      : std::runtime_error(message), offset(at), hint(std::move(advice)) {}
  std::size_t offset;
  std::string hint;
};

enum class TokenKind : std::uint8_t { word, quoted_name, string, number, parameter, operation, punctuation };

struct Token {
  TokenKind kind = TokenKind::punctuation;
  std::string value;  ///< A word in lower case, a quoted name without its quotes, anything else as written.
  std::size_t begin = 0;
  std::size_t end = 0;

  /// Whether this is the given keyword or symbol. Quoted text never is.
  [[nodiscard]] bool is(std::string_view text) const {
    return kind != TokenKind::quoted_name && kind != TokenKind::string && value == text;
  }
  [[nodiscard]] bool is_name() const { return kind == TokenKind::word || kind == TokenKind::quoted_name; }
};

/// Splits SQL as the server does with standard_conforming_strings on, dropping comments and white space.
/// Throws SyntaxError for an unterminated quote or comment.
std::vector<Token> tokenize(std::string_view text);

/// No value unless all of the text is one.
std::optional<std::int64_t> whole_number(std::string_view digits);

}  // namespace scanbound::sql
