#include "sql/migration.hpp"
#include <algorithm>
#include <regex>
#include <span>
#include "sql/expression.hpp"
#include "sql/token.hpp"

namespace scanbound::sql {

namespace {

// As goose, sql-migrate and dbmate mark it.
bool begins_the_way_down(std::string_view comments) {
  static const std::regex mark(R"((^|\n)[ \t]*--[ \t]*(\+goose[ \t]+down|\+migrate[ \t]+down|migrate:down)\b)",
                               std::regex::icase);
  return comments.contains("--") && std::regex_search(comments.begin(), comments.end(), mark);
}

void add_step(std::string_view text, std::span<const Token> words, std::vector<MigrationStep>& steps) {
  if (words.empty()) return;
  const auto& first = words.front();
  const auto has = [&](std::string_view word) {
    return std::ranges::any_of(words.first(std::min<std::size_t>(3, words.size())),
                               [&](auto& each) { return each.is(word); });
  };
  if (first.is("abort") || (first.is("rollback") && !has("to")) || (first.is("prepare") && has("transaction")))
    throw SyntaxError("a migration that ends its transaction in this way cannot be rehearsed", first.begin,
                      "leave the statement out");
  if (first.is("begin") || first.is("start")) return steps.push_back({"SET CONSTRAINTS ALL DEFERRED", first.begin});
  if (first.is("vacuum") || (first.is("set") && has("transaction"))) return;
  if (first.is("commit") || first.is("end")) return steps.push_back({"SET CONSTRAINTS ALL IMMEDIATE", first.begin});
  std::vector<Edit> edits;
  for (const auto& word : words) {
    if (word.is("concurrently")) edits.push_back({{word.begin - first.begin, word.end - first.begin}, ""});
  }
  steps.push_back({edited(text.substr(first.begin, words.back().end - first.begin), std::move(edits)), first.begin});
}

}  // namespace

std::vector<MigrationStep> read_migration(std::string_view text) {
  std::vector<MigrationStep> steps;
  std::vector<Token> words;
  // A semicolon ends nothing inside parentheses, or in a function's BEGIN ATOMIC.
  int depth = 0;
  int blocks = 0;
  std::size_t last_end = 0;
  bool going_down = false;
  for_each_token(text, [&](Token token) {
    going_down = going_down || begins_the_way_down(text.substr(last_end, token.begin - last_end));
    last_end = token.end;
    if (going_down) return;
    const bool is_name = !words.empty() && (words.back().is(".") || words.back().is("as"));
    depth += token.is("(") ? 1 : token.is(")") && depth > 0 ? -1 : 0;
    if (token.is("atomic") && !words.empty() && words.back().is("begin")) ++blocks;
    if (blocks > 0 && !is_name) blocks += token.is("case") ? 1 : token.is("end") ? -1 : 0;
    if (!token.is(";") || depth + blocks > 0) return words.push_back(std::move(token));
    add_step(text, words, steps);
    words.clear();
  });
  add_step(text, words, steps);
  return steps;
}

}  // namespace scanbound::sql
