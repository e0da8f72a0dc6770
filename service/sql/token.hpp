#pragma once

// Only sql/ reads tokens. All other code reads the trees of sql/query.hpp.

#include <cstdint>
#include <functional>

#include <string>
#include <string_view>
#include <vector>

#include "sql/quote.hpp"
#include "sql/syntax_error.hpp"

namespace scanbound::sql {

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

/// The same, one token at a time, so that a large file's are never all in memory.
void for_each_token(std::string_view text, const std::function<void(Token)>& take);

}  // namespace scanbound::sql
