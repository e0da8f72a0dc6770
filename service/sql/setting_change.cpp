#include "sql/setting_change.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "sql/query.hpp"
#include "sql/token.hpp"

namespace scanbound::sql {
namespace {

std::optional<SettingChange> by_set_config(const std::string& statement, const Values& values) {
  const auto query = parse_query(statement);
  if (query.outputs.size() != 1 || !query.from.empty() || query.outputs.front().value.operands.size() != 3)
    return std::nullopt;
  const auto argument = [&](std::size_t n) -> Value {
    const auto& value = query.outputs.front().value.operands[n].bare();
    if (value.form == Form::parameter)
      return value.number - 1 < values.size() ? values[value.number - 1] : std::nullopt;
    return value.name == "true" ? "t" : value.literal();
  };
  if (argument(0).value_or("").empty()) return std::nullopt;
  return SettingChange{boost::to_lower_copy(*argument(0), std::locale::classic()), argument(1),
                       argument(2).value_or("").starts_with('t')};
}

}  // namespace

std::optional<SettingChange> setting_change(std::string_view words, const std::string& statement,
                                            const Values& values) {
  if (words == "discard all " || words == "reset all ") return SettingChange{};
  if (words.starts_with("select set_config ( ") || words.starts_with("select pg_catalog . set_config ( "))
    return by_set_config(statement, values);
  if (!words.starts_with("set ") && !words.starts_with("reset ")) return std::nullopt;
  auto tokens = tokenize(statement);
  while (tokens.back().is(";")) tokens.pop_back();
  if (tokens.size() < 2) return std::nullopt;
  SettingChange change{.is_local = tokens[1].is("local")};
  std::size_t at = change.is_local || tokens[1].is("session") ? 2 : 1;
  for (bool more = true; more && at < tokens.size();
       more = change.name.ends_with('.') || (at < tokens.size() && tokens[at].is(".")))
    change.name += tokens[at++].value;
  if (change.name.empty()) return std::nullopt;
  if (change.name == "schema") change.name = "search_path";
  if (at < tokens.size() && (tokens[at].is("to") || tokens[at].is("="))) ++at;
  if (at == tokens.size() || tokens[at].is("default") || (change.name == "role" && tokens[at].is("none")))
    return change;
  change.value.emplace();
  for (; at < tokens.size(); ++at) {
    const auto& token = tokens[at];
    const auto text =
        token.kind == TokenKind::string ? parse_expression(token.value).literal().value_or("") : token.value;
    *change.value +=
        change.name == "search_path" && token.kind != TokenKind::word && !token.is(",") ? quote_name(text) : text;
  }
  return change;
}

}  // namespace scanbound::sql
