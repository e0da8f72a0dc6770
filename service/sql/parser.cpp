#include "sql/parser.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace scanbound::sql {

Parser::Parser(std::string_view text)
    : source_(std::make_shared<std::string>(text)),
      tokens_(tokenize(text)),
      end_{.begin = text.size(), .end = text.size()} {}

Parser::Level::Level(Parser& parser) : parser_(parser) {
  // A pair of parentheses takes up to three levels.
  if (parser.depth_ >= 3 * max_nesting)
    throw SyntaxError(fmt::format("the statement nests deeper than {}", max_nesting), parser.peek().begin);
  ++parser.depth_;
}

const Token& Parser::peek(std::size_t ahead) const {
  return at_ + ahead < tokens_.size() ? tokens_[at_ + ahead] : end_;
}

const Token& Parser::next() { return at_ < tokens_.size() ? tokens_[at_++] : end_; }

bool Parser::sees(Words words, std::size_t ahead) const {
  const auto& token = peek(ahead);
  return std::ranges::any_of(words, [&](auto word) { return token.is(word); });
}

bool Parser::take(std::string_view word) {
  if (!peek().is(word)) return false;
  ++at_;
  return true;
}

bool Parser::sees_query(std::size_t ahead) const {
  return sees({"select", "with", "table"}, ahead) || (sees({"values"}, ahead) && sees({"("}, ahead + 1));
}

bool Parser::sees_clause() const {
  return sees({"from", "where", "group", "having", "window", "order", "limit", "offset", "fetch", "for", "union",
               "intersect", "except", "returning", "into", "on", "when", ";"});
}

// No expression begins with one of these.
bool Parser::sees_reserved_word() const {
  return peek().kind == TokenKind::word &&
         (sees_clause() ||
          sees({"select", "with",    "table",    "as",      "asc",      "desc",    "and",     "or",
                "in",     "then",    "else",     "end",     "using",    "do",      "to",      "distinct",
                "both",   "leading", "trailing", "placing", "variadic", "collate", "lateral", "only"}));
}

Expression Parser::whole_expression() { return expression(); }

Query Parser::whole_query() {
  auto whole = query();
  if (at_ < tokens_.size() && !sees({";"})) whole.unread.push_back({peek().begin, end_.end});
  return whole;
}

Expression parse_expression(std::string_view text) {
  return text.empty() ? Expression() : Parser(text).whole_expression();
}

Query parse_query(std::string_view text) { return Parser(text).whole_query(); }

}  // namespace scanbound::sql
