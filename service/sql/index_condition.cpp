#include "sql/index_condition.hpp"

#include <algorithm>
#include <span>

#include "sql/token.hpp"

namespace scanbound::sql {
namespace {

using Tokens = std::span<const Token>;

// The position of the first token outside all brackets that `accepts`, or the size.
std::size_t find_outermost(Tokens tokens, auto accepts) {
  int depth = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is(")") || tokens[i].is("]")) --depth;
    if (depth == 0 && accepts(tokens[i])) return i;
    if (tokens[i].is("(") || tokens[i].is("[")) ++depth;
  }
  return tokens.size();
}

Tokens unwrap(Tokens tokens) {
  while (tokens.size() > 2 && tokens.front().is("(") &&
         find_outermost(tokens, [](auto& token) { return token.is(")"); }) == tokens.size() - 1) {
    tokens = tokens.subspan(1, tokens.size() - 2);
  }
  return tokens;
}

std::vector<Tokens> split(Tokens tokens, std::string_view separator) {
  std::vector<Tokens> parts;
  while (!tokens.empty()) {
    const auto end = find_outermost(tokens, [&](auto& token) { return token.is(separator); });
    if (end > 0) parts.push_back(tokens.first(end));
    tokens = tokens.subspan(std::min(end + 1, tokens.size()));
  }
  return parts;
}

std::string written(std::string_view text, Tokens part) {
  return std::string(text.substr(part.front().begin, part.back().end - part.front().begin));
}

Comparison comparison_of(Tokens rest) {
  if (rest.front().is("is")) return rest.size() > 1 && rest[1].is("null") ? Comparison::equal : Comparison::not_null;
  // An operator outside the search path prints as OPERATOR(schema.=).
  const auto symbol = std::ranges::find(rest, TokenKind::operation, &Token::kind);
  if (symbol == rest.end() || !symbol->is("=")) return Comparison::inequality;
  const bool any = find_outermost(rest, [](auto& token) { return token.is("any"); }) < rest.size();
  return any ? Comparison::any_of : Comparison::equal;
}

// The last token of the type name that follows the :: at `i`.
std::size_t end_of_cast(Tokens tokens, std::size_t i) {
  const auto continues = [&](std::size_t next) {
    static constexpr std::string_view words[] = {"varying", "precision", "with", "without", "time",
                                                 "zone",    ".",         "[",    "]"};
    return tokens[next - 1].is(".") || std::ranges::any_of(words, [&](auto word) { return tokens[next].is(word); });
  };
  for (++i; i + 1 < tokens.size() && continues(i + 1);) ++i;
  return i;
}

}  // namespace

std::vector<std::string> essence(std::string_view expression, std::string_view alias, bool keep_casts) {
  const auto tokens = tokenize(expression);
  std::vector<std::string> kept;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const auto& token = tokens[i];
    if (token.is("::") && !keep_casts) {
      i = end_of_cast(tokens, i);
    } else if (token.is("collate") ||
               (token.is_name() && token.value == alias && i + 1 < tokens.size() && tokens[i + 1].is("."))) {
      ++i;
    } else if (!token.is("(") && !token.is(")")) {
      kept.push_back(token.value);
    }
  }
  return kept;
}

std::vector<std::string> conjuncts(std::string_view text) {
  const auto tokens = tokenize(text);
  std::vector<std::string> terms;
  for (const auto term : split(unwrap(tokens), "and")) terms.push_back(written(text, unwrap(term)));
  return terms;
}

std::vector<KeyCondition> read_index_condition(std::string_view text) {
  const auto tokens = tokenize(text);

  std::vector<KeyCondition> conditions;
  for (auto term : split(unwrap(tokens), "and")) {
    term = unwrap(term);
    const auto middle = find_outermost(
        term, [](auto& token) { return token.kind == TokenKind::operation || token.is("is") || token.is("operator"); });
    if (middle == 0 || middle == term.size()) continue;
    const auto left = term.first(middle);
    if (left.size() > 3 && left.front().is("row")) {
      auto& row = conditions.emplace_back(Comparison::row);
      for (const auto member : split(left.subspan(2, left.size() - 3), ",")) row.keys.push_back(written(text, member));
    } else {
      conditions.push_back({comparison_of(term.subspan(middle)), {written(text, left)}});
    }
    conditions.back().rest = written(text, term.subspan(middle));
  }
  return conditions;
}

std::optional<std::size_t> find_key(const std::vector<std::string>& keys, std::string_view expression,
                                    std::string_view alias) {
  // Casts count at first, so that an index on (at::date, at) keeps its two keys apart.
  for (const bool keep_casts : {true, false}) {
    const auto wanted = essence(expression, alias, keep_casts);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (essence(keys[i], {}, keep_casts) == wanted) return i;
    }
  }
  return std::nullopt;
}

}  // namespace scanbound::sql
