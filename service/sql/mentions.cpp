#include "sql/mentions.hpp"

#include "sql/token.hpp"

namespace scanbound::sql {

Mentions mentions_in(std::string_view text) {
  const auto tokens = tokenize(text);
  Mentions found;
  bool has_json_call = false;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const auto& token = tokens[i];
    if (token.kind == TokenKind::operation) found.symbols.insert(token.value);
    if (!token.is_name()) continue;
    found.has_unicode_escapes |= token.is("u") && text.substr(token.end).starts_with("&\"");
    auto& mention = found.names.emplace_back(token.value);
    if (i > 1 && tokens[i - 1].is(".")) mention.qualifier = tokens[i - 2].is_name() ? tokens[i - 2].value : "";
    mention.is_called = i + 1 < tokens.size() && tokens[i + 1].is("(");
    mention.is_quoted = token.kind == TokenKind::quoted_name;
    const std::size_t before = mention.qualifier ? 3 : 1;
    // The RETURNING of a function such as JSON_VALUE names a type.
    has_json_call |= mention.is_called && mention.name.starts_with("json");
    mention.is_cast_to =
        i >= before && (tokens[i - before].is("::") || (has_json_call && tokens[i - before].is("returning")));
  }
  return found;
}

std::vector<Mention> functions_named(std::string_view text) {
  auto names = mentions_in(text).names;
  std::erase_if(names, [](const Mention& each) { return !each.is_called; });
  return names;
}

}  // namespace scanbound::sql
