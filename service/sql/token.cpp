#include "sql/token.hpp"

#include <algorithm>
#include <cctype>

namespace scanbound::sql {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}
bool is_space(char c) { return std::string_view(" \t\n\r\f\v").contains(c); }
bool is_operator(char c) { return std::string_view("+-*/<>=~!@#%^&|`?").contains(c); }

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  void run(const std::function<void(Token)>& take) {
    for (skip_blanks(); at_ < text_.size(); skip_blanks()) {
      Token token{.begin = at_};
      token.kind = scan();
      token.end = at_;
      token.value = value_of(token);
      take(std::move(token));
    }
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  [[nodiscard]] bool sees(std::string_view prefix) const { return text_.substr(at_).starts_with(prefix); }

  void skip_while(auto accepts) {
    while (at_ < text_.size() && accepts(peek())) ++at_;
  }

  void skip_spaces_and_line_comments() {
    for (skip_while(is_space); sees("--"); skip_while(is_space)) {
      skip_while([](char c) { return c != '\n' && c != '\r'; });
    }
  }

  void skip_blanks() {
    for (skip_spaces_and_line_comments(); sees("/*"); skip_spaces_and_line_comments()) {
      const auto start = at_;
      std::size_t depth = 0;
      do {
        if (at_ >= text_.size()) throw SyntaxError("a comment is never closed", start, "end it with */");
        const bool opens = sees("/*");
        const bool closes = sees("*/");
        depth = depth + (opens ? 1 : 0) - (closes ? 1 : 0);
        at_ += opens || closes ? 2 : 1;
      } while (depth > 0);
    }
  }

  void skip_quoted(char quote, bool backslash_escapes) {
    const auto start = at_++;
    while (at_ < text_.size()) {
      if ((backslash_escapes && peek() == '\\') || (peek() == quote && peek(1) == quote)) {
        at_ += 2;
      } else if (text_[at_++] == quote) {
        return;
      }
    }
    throw SyntaxError("a quote is never closed", start, std::string("end it with ") + quote);
  }

  // 'a' <newline> 'b' is one string, and an E string keeps its escapes in the later pieces.
  void skip_string(bool backslash_escapes) {
    while (true) {
      skip_quoted('\'', backslash_escapes);
      const auto end = at_;
      skip_spaces_and_line_comments();
      if (peek() != '\'' || text_.substr(end, at_ - end).find_first_of("\n\r") == std::string_view::npos) {
        at_ = end;
        return;
      }
    }
  }

  void skip_number() {
    if (peek() == '0' && std::string_view("xXoObB").contains(peek(1)) &&
        std::isxdigit(static_cast<unsigned char>(peek(2))) != 0) {
      at_ += 2;
      skip_while([](char c) { return std::isxdigit(static_cast<unsigned char>(c)) != 0 || c == '_'; });
      return;
    }
    skip_while([](char c) { return is_digit(c) || c == '.' || c == '_'; });
    const std::size_t sign = peek(1) == '-' || peek(1) == '+' ? 1 : 0;
    if ((peek() != 'e' && peek() != 'E') || !is_digit(peek(1 + sign))) return;
    at_ += 1 + sign;
    skip_while(is_digit);
  }

  TokenKind scan_dollar() {
    const auto start = at_++;
    if (is_digit(peek())) {
      skip_while(is_digit);
      return TokenKind::parameter;
    }
    skip_while([](char c) { return starts_word(c) || is_digit(c); });
    if (peek() != '$') {
      at_ = start + 1;
      return TokenKind::punctuation;
    }
    const auto tag = text_.substr(start, ++at_ - start);
    const auto close = text_.find(tag, at_);
    if (close == std::string_view::npos) {
      throw SyntaxError("a dollar quote is never closed", start, "end it with " + std::string(tag));
    }
    at_ = close + tag.size();
    return TokenKind::string;
  }

  TokenKind scan() {
    const char first = peek();
    if (first == '$') return scan_dollar();
    if (first == '"') {
      skip_quoted('"', false);
      return TokenKind::quoted_name;
    }
    if (const bool escapes = sees("e'") || sees("E'"); escapes || first == '\'') {
      at_ += escapes ? 1 : 0;
      skip_string(escapes);
      return TokenKind::string;
    }
    if (starts_word(first)) {
      skip_while([](char c) { return starts_word(c) || is_digit(c) || c == '$'; });
      return TokenKind::word;
    }
    if (is_digit(first) || (first == '.' && is_digit(peek(1)))) {
      skip_number();
      return TokenKind::number;
    }
    if (is_operator(first)) {
      const auto start = at_;
      skip_while([this](char c) { return is_operator(c) && !sees("--") && !sees("/*"); });
      // `=-1` is `=` and `-1`.
      const bool is_arithmetic = text_.substr(start, at_ - start).find_first_of("~!@#%^&|`?") == std::string_view::npos;
      while (is_arithmetic && at_ > start + 1 && (text_[at_ - 1] == '-' || text_[at_ - 1] == '+')) --at_;
      return TokenKind::operation;
    }
    at_ += sees("::") ? 2 : 1;
    return TokenKind::punctuation;
  }

  [[nodiscard]] std::string value_of(const Token& token) const {
    const auto written = text_.substr(token.begin, token.end - token.begin);
    std::string value;
    if (token.kind == TokenKind::quoted_name) {
      for (std::size_t i = 1; i + 1 < written.size(); i += written[i] == '"' ? 2 : 1) value += written[i];
      return value;
    }
    value = written;
    if (token.kind == TokenKind::word) {
      std::ranges::transform(value, value.begin(),
                             [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; });
    }
    return value;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

void for_each_token(std::string_view text, const std::function<void(Token)>& take) { Lexer(text).run(take); }

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  for_each_token(text, [&](Token token) { tokens.push_back(std::move(token)); });
  return tokens;
}

}  // namespace scanbound::sql
