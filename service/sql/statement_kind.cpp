#include "sql/statement_kind.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <span>

#include "sql/keys.hpp"
#include "sql/placeholders.hpp"
#include "sql/query.hpp"
#include "sql/quote.hpp"
#include "sql/statement.hpp"
#include "sql/token.hpp"

namespace scanbound::sql {
namespace {

using Tokens = std::span<const Token>;

bool is_among(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return token.is(word); });
}

bool starts_a_query(const Token& token) {
  return is_among(token, {"select", "with", "values", "table", "update", "delete", "insert", "merge"});
}

// The record has a parameter for each constant, also where SQL allows none.
std::string with_casts(const std::string& text) {
  static constexpr std::string_view types[] = {"interval",
                                               "date",
                                               "time",
                                               "timestamp",
                                               "timestamptz",
                                               "timestamp with time zone",
                                               "timestamp without time zone",
                                               "uuid",
                                               "jsonb",
                                               "json",
                                               "numeric",
                                               "text",
                                               "inet",
                                               "boolean",
                                               "integer",
                                               "bigint"};
  constexpr std::string_view squashed = " /*, ... */)";
  std::vector<Edit> edits;
  parse_query(text).for_each_expression([&](const Expression& part) {
    const auto& operands = part.operands;
    if (operands.empty()) return;
    const auto& first = operands.front();
    const auto& last = operands.back();
    // interval '7 days' is recorded as interval $1.
    if (part.type_leads && first.form == Form::parameter && std::ranges::contains(types, part.name))
      edits.push_back(
          {part.span, fmt::format("{}::{}", first.name, Span{part.span.begin, first.span.begin - 1}.of(text))});
    // PostgreSQL 18 records a list of any length as IN ($1 /*, ... */).
    if ((part.is("in") || part.is("not in")) && last.form == Form::parameter &&
        last.enclosed_text().ends_with(squashed))
      edits.push_back({{first.enclosed.end, part.span.end},
                       fmt::format(" {} ({})", part.is("in") ? "= ANY" : "<> ALL", last.name)});
    // So it does ARRAY[$1 /*, ... */], which then has no type.
    if (part.quantifier != Expression::Quantifier::none && last.form == Form::array && last.operands.size() == 1 &&
        last.text().ends_with(" /*, ... */]") && last.operands.front().form == Form::parameter)
      edits.push_back({last.span, last.operands.front().name});
    // With no types, the server takes substring(name FROM $1 FOR $2) for a pattern's search.
    for (std::size_t i = 1; part.calls("substring") && operands.size() == 3 && i < operands.size(); ++i) {
      if (operands[i].form == Form::parameter) edits.push_back({operands[i].span, operands[i].name + "::integer"});
    }
    // The field of EXTRACT is a constant too, and which it was changes no plan.
    if (part.calls("extract") && first.form == Form::parameter && operands.size() == 2)
      edits.push_back({{part.span.begin, last.enclosed.begin},
                       fmt::format("pg_catalog.extract(coalesce('epoch', {}), ", first.name)});
  });
  return edited(text, std::move(edits));
}

// The tokens of the statement that `tokens` wrap; or all of them.
Tokens unwrapped(Tokens tokens) {
  const bool copies = tokens.size() > 1 && tokens[0].is("copy") && tokens[1].is("(");
  if (tokens.empty() || !(copies || is_among(tokens[0], {"prepare", "explain", "declare"}))) return tokens;
  if (copies) {
    std::size_t end = 2;
    for (int depth = 1; end < tokens.size(); ++end) {
      depth += tokens[end].is("(") ? 1 : tokens[end].is(")") ? -1 : 0;
      if (depth == 0) break;
    }
    return end > 2 ? tokens.subspan(2, end - 2) : tokens;
  }
  // A cursor may be declared WITH HOLD, and a prepared statement's parameters may be `timestamp with time zone`.
  const auto* before_query = tokens[0].is("declare") ? "for" : tokens[0].is("prepare") ? "as" : "explain";
  auto start = std::ranges::find_if(tokens, [&](const Token& token) { return token.is(before_query); });
  start = std::find_if(start, tokens.end(), [](const Token& token) {
    return starts_a_query(token) || is_among(token, {"create", "execute", "refresh"});
  });
  if (start == tokens.end()) return tokens;
  while ((start - 1)->is("(")) --start;
  return {start, tokens.end()};
}

// The types in `PREPARE name (numeric, text) AS`, which can change a plan.
std::vector<std::string> declared_types(const std::string& statement, Tokens tokens) {
  std::vector<std::string> types;
  if (tokens.size() < 4 || !tokens[0].is("prepare") || !tokens[2].is("(")) return types;
  auto begin = tokens[3].begin;
  int depth = 1;
  for (const auto& token : tokens.subspan(3)) {
    if (depth == 1 && (token.is(",") || token.is(")"))) {
      types.push_back(boost::trim_copy(without_comments(Span{begin, token.begin}.of(statement))));
      begin = token.end;
    }
    depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
    if (depth == 0) break;
  }
  return types;
}

std::string with_types(const std::string& query, const std::vector<std::string>& types) {
  if (types.empty()) return query;
  return with_parameters_replaced(query, [&](std::size_t number) {
    const bool has_type = number >= 1 && number <= types.size() && first_word_of(types[number - 1]) != "unknown";
    return has_type ? sql::Value(fmt::format("${}::{}", number, types[number - 1])) : std::nullopt;
  });
}

}  // namespace

bool opens_a_cursor(const std::string& statement) { return first_word_of(statement) == "declare"; }

std::string query_inside(const std::string& statement) try {
  const auto tokens = tokenize(statement);
  const auto inner = unwrapped(tokens);
  if (inner.empty()) return statement;
  const auto text = with_types(statement.substr(inner.front().begin, inner.back().end - inner.front().begin),
                               declared_types(statement, tokens));
  if (inner.front().is("values")) return fmt::format("SELECT * FROM ({}) AS list", text);
  return inner.size() == tokens.size() ? statement : text;
} catch (const SyntaxError&) {
  return statement;  // Whoever reads it next says why.
}

std::string as_sql(const std::string& recorded) try {
  return with_casts(query_inside(recorded));
} catch (const SyntaxError&) {
  return recorded;
}

std::string part_that_runs(const std::string& statement) try {
  const auto read = read_any_statement(number_placeholders(statement).text);
  return read.unlocked + "\n" + read.whole;
} catch (const SyntaxError&) {
  return statement;
}

std::string first_word_of(const std::string& statement) try {
  const auto tokens = tokenize(statement);
  return !tokens.empty() && tokens.front().kind == TokenKind::word ? tokens.front().value : "";
} catch (const SyntaxError&) {
  return {};
}

std::string first_table_in(const std::string& statement) try {
  const auto tokens = tokenize(statement);
  if (tokens.size() < 2 || !tokens[0].is("copy")) return parse_query(statement).first_table();
  return parse_query("TABLE " + statement.substr(tokens[1].begin)).first_table();
} catch (const SyntaxError&) {
  return {};
}

StatementKind kind_of(const std::string& statement) try {
  const auto tokens = tokenize(statement);
  if (tokens.empty()) return StatementKind::opaque;
  const auto& first = tokens.front();
  if (first.is("create") && tokens.size() > 1 && is_among(tokens[1], {"temp", "temporary"}))
    return StatementKind::opaque;
  if (is_among(first, {"alter", "analyse", "analyze", "checkpoint", "cluster", "comment", "create", "drop", "grant",
                       "import", "reassign", "refresh", "reindex", "revoke", "security", "truncate", "vacuum"}))
    return StatementKind::maintenance;
  if (is_among(first, {"abort",   "begin", "call",   "close",    "commit",  "copy",  "deallocate", "declare",
                       "discard", "do",    "end",    "execute",  "explain", "fetch", "listen",     "load",
                       "lock",    "move",  "notify", "prepare",  "release", "reset", "rollback",   "savepoint",
                       "set",     "show",  "start",  "unlisten", "values"}))
    return StatementKind::opaque;
  // SELECT ... INTO makes a table.
  if (first.is("select") && std::ranges::any_of(parse_query(statement).unread,
                                                [&](Span span) { return first_word_of(span.of(statement)) == "into"; }))
    return StatementKind::opaque;
  if (!first.is("insert")) return StatementKind::reads;
  // What follows ON CONFLICT or RETURNING is part of the writing, so only its rows count.
  const auto rows = parse_query(statement).branches;
  return !rows.empty() && !rows.front().first_table().empty() ? StatementKind::reads : StatementKind::inserts;
} catch (const SyntaxError&) {
  return StatementKind::reads;  // It then gets that error as its reason.
}

}  // namespace scanbound::sql
