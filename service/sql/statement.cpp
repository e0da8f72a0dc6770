#include "sql/statement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "sql/parser.hpp"

namespace scanbound::sql {
namespace {

std::size_t parameter_number(const Token& token) {
  const auto number = whole_number(std::string_view(token.value).substr(1));
  if (!number || *number < 1 || std::cmp_greater(*number, max_parameters)) {
    throw SyntaxError(fmt::format("there is no parameter {}", token.value), token.begin,
                      fmt::format("parameters run from $1 to ${}", max_parameters));
  }
  return static_cast<std::size_t>(*number);
}

void require_balance(std::span<const Token> tokens) {
  std::vector<std::size_t> open;
  for (const auto& token : tokens) {
    if (token.is("(")) open.push_back(token.begin);
    if (open.size() > max_nesting) {
      throw SyntaxError(fmt::format("parentheses nest deeper than {}", max_nesting), token.begin);
    }
    if (!token.is(")")) continue;
    if (open.empty()) throw SyntaxError("this ) closes nothing", token.begin, "remove it, or add the missing (");
    open.pop_back();
  }
  if (!open.empty()) throw SyntaxError("this ( is never closed", open.back(), "add the missing )");
}

// Less any final semicolons.
std::string_view one_statement(std::string_view text, std::vector<Token>& tokens) {
  while (!tokens.empty() && tokens.back().is(";")) tokens.pop_back();
  if (tokens.empty()) throw SyntaxError("there is no SQL statement", 0, "write the selector's SELECT");
  if (const auto end = std::ranges::find_if(tokens, [](auto& token) { return token.is(";"); }); end != tokens.end()) {
    throw SyntaxError("a second SQL statement starts here", std::next(end)->begin,
                      "a selector is one SELECT: give each its own selector, and put SET under `settings`");
  }
  require_balance(tokens);
  return text.substr(0, tokens.back().end);
}

std::size_t count_parameters(std::span<const Token> tokens) {
  std::set<std::size_t> parameters;
  for (const auto& token : tokens) {
    if (token.kind == TokenKind::parameter) parameters.insert(parameter_number(token));
  }
  for (std::size_t number = 1; number <= parameters.size(); ++number) {
    if (parameters.contains(number)) continue;
    throw SyntaxError(fmt::format("the statement uses ${} but not ${}", *parameters.rbegin(), number),
                      tokens.front().begin, "number the parameters from $1, without gaps");
  }
  return parameters.size();
}

void require_query(std::span<const Token> tokens) {
  const auto first = std::ranges::find_if_not(tokens, [](const Token& token) { return token.is("("); });
  if (first != tokens.end() && (first->is("select") || first->is("with") || first->is("table") ||
                                (first != tokens.begin() && first->is("values"))))
    return;
  throw SyntaxError("a selector must be a SELECT", tokens.empty() ? 0 : tokens.front().begin,
                    "write the SELECT that reads the range; with `plan: any`, a write will do too");
}

// No value for LIMIT NULL.
std::optional<Limit> limit_of(const Expression& count) {
  if (count.empty()) return Limit{.count = "1", .constant = 1, .begin = count.span.begin, .end = count.span.begin};
  Limit limit{.count = count.enclosed_text(), .begin = count.enclosed.begin, .end = count.enclosed.end};
  static constexpr std::string_view whole_types[] = {"int", "integer", "bigint", "int4", "int8"};
  const auto* value = &count;
  while (value->form == Form::cast && std::ranges::contains(whole_types, value->name)) value = &value->operands.front();
  if (value->form == Form::constant && value->name == "null") return std::nullopt;
  if (value->form == Form::constant && !value->name.starts_with('-')) limit.constant = whole_number(value->name);
  if (value->form == Form::parameter) limit.parameter = value->number;
  return limit;
}

// Whether the conditions of `outer` may be pushed down into `inner`.
bool takes_conditions(const Query& outer, const Query& inner) {
  return (!outer.where.empty() || outer.from.size() > 1) &&
         std::ranges::any_of(outer.from, [&](const Relation& each) { return each.query.get() == &inner; });
}

// A lock keeps the planner from merging an inner query into the outer one. So does an OFFSET, which takes its place
// unless it would also keep conditions out.
void remove_locks(const Query& query, const Query* outer, Statement& statement) {
  for (const auto& [span, is_for_update, waits] : query.lockings) {
    statement.locks_rows = true;
    if (waits) statement.row_wait = is_for_update ? RowWait::for_any_lock : RowWait::for_some_locks;
    statement.unlocked.replace(span.begin, span.end - span.begin, span.end - span.begin, ' ');
  }
  if (!query.lockings.empty() && outer != nullptr && !query.limit && !query.offset) {
    constexpr std::string_view fence = "OFFSET 0";
    if (takes_conditions(*outer, query)) {
      statement.may_be_merged |= query.order.empty();
    } else {
      statement.unlocked.replace(query.lockings.front().span.begin, fence.size(), fence);
    }
  }
  for (const auto* inner : query.inner_queries()) remove_locks(*inner, &query, statement);
}

void add_block(const Query& query, std::optional<std::size_t> parent, Statement& statement) {
  const auto position = statement.blocks.size();
  Block block{parent, query.limit.and_then(limit_of), query.offset.has_value()};
  if (query.offset) block.offset = limit_of(*query.offset).value_or(Limit{.constant = 0});
  if (block.limit) block.limit->with_ties = query.with_ties;
  if (block.limit && block.limit->parameter) statement.limit_parameters.insert(*block.limit->parameter);
  statement.blocks.push_back(std::move(block));
  for (const auto& each : query.from) {
    if (!each.name.empty())
      statement.sources.push_back({each.name, each.alias, position, each.full_name.of(statement.unlocked), each.only});
  }
  for (const auto* inner : query.inner_queries()) add_block(*inner, position, statement);
}

// Whether the planner makes one join of all that a write reads.
bool is_one_join(const Query& write) {
  const auto gives_rows_as_they_are = [](const Query& inner) {
    return !inner.limit && !inner.offset && !inner.groups && !inner.distinct && inner.inner_queries().empty() &&
           std::ranges::none_of(inner.outputs, [](const Output& output) { return output.value.has(Form::call); });
  };
  std::size_t joined = 0;
  for (const auto& test : write.where.conjuncts()) {
    const auto& operand = test.is("not") || test.is("in") ? test.operands.back() : test;
    if (operand.query && (test.is("in") || operand.name == "exists") && gives_rows_as_they_are(*operand.query))
      ++joined;
  }
  return write.writes() && write.verb != Verb::insert && joined == write.inner_queries().size() &&
         joined + write.from.size() > 0;
}

Statement as_written(std::string_view text, std::vector<Token>& tokens) {
  Statement statement{.text = std::string(one_statement(text, tokens))};
  statement.tree = std::make_shared<Query>(parse_query(statement.text));
  statement.tree->for_each_query([&](const Query& query) {
    if (statement.unread.empty() && !query.unread.empty()) statement.unread = query.unread.front().of(statement.text);
  });
  return statement;
}

Statement as_query(Statement statement, std::span<const Token> tokens) {
  require_query(tokens);
  statement.parameter_count = count_parameters(tokens);
  statement.unlocked = statement.text;
  statement.reading_tree = statement.tree;
  add_block(*statement.tree, std::nullopt, statement);
  remove_locks(*statement.tree, nullptr, statement);
  return statement;
}

}  // namespace

Statement read_statement(std::string_view text) {
  auto tokens = tokenize(text);
  auto statement = as_written(text, tokens);
  return as_query(std::move(statement), tokens);
}

Statement read_any_statement(std::string_view text) {
  auto tokens = tokenize(text);
  auto written = as_written(text, tokens);
  const auto part = reading_part(*written.tree, written.text);
  if (!part) return as_query(std::move(written), tokens);
  written.parameter_count = count_parameters(tokens);
  auto statement = read_as(written, part->limited.value_or(part->whole));
  if (part->limited) statement.whole = part->whole;
  return statement;
}

Statement read_as(const Statement& write, const std::string& select) {
  require_query(tokenize(select));
  Statement statement{.text = write.text,
                      .unlocked = select,
                      .writes = true,
                      .writes_from_one_join = is_one_join(*write.tree),
                      .parameter_count = write.parameter_count,
                      .tree = write.tree,
                      .reading_tree = std::make_shared<Query>(parse_query(select)),
                      .unread = write.unread};
  add_block(*statement.reading_tree, std::nullopt, statement);
  remove_locks(*statement.reading_tree, nullptr, statement);
  return statement;
}

std::string words_in(const Statement& statement) {
  std::string words;
  for (const auto& token : tokenize(statement.text)) words += token.value + ' ';
  return words;
}

std::string with_limit_changed(const Statement& statement, const Limit& limit, std::int64_t change) {
  return std::string(statement.unlocked)
      .replace(limit.begin, limit.end - limit.begin, fmt::format(" (({})::bigint + {}) ", limit.count, change));
}

void require_expression(std::string_view text) {
  const auto tokens = tokenize(text);
  if (tokens.empty()) throw SyntaxError("the expression is empty", 0, "name a column, or write an SQL expression");
  for (const auto& token : tokens) {
    if (token.is(";") || token.kind == TokenKind::parameter) {
      throw SyntaxError(fmt::format("{} cannot stand in this expression", token.value), token.begin,
                        "write one expression over the table's columns");
    }
  }
  require_balance(tokens);
}

std::vector<std::string> read_qualified_name(std::string_view text) {
  const auto tokens = tokenize(text);
  if (tokens.size() == 1 && tokens[0].is_name()) return {tokens[0].value};
  if (tokens.size() == 3 && tokens[0].is_name() && tokens[1].is(".") && tokens[2].is_name()) {
    return {tokens[0].value, tokens[2].value};
  }
  throw SyntaxError("this is not an SQL name", 0,
                    R"(write name or schema.name, with SQL quotes where needed: '"My Index"')");
}

}  // namespace scanbound::sql
