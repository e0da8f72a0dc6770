// The grammar of expressions.

#include <fmt/format.h>

#include <algorithm>

#include "sql/parser.hpp"

namespace scanbound::sql {
namespace {

// Moves them in. A list in braces would copy each tree.
template <class... Parts>
std::vector<Expression> list_of(Parts... parts) {
  std::vector<Expression> list;
  (list.push_back(std::move(parts)), ...);
  return list;
}

}  // namespace

Expression Parser::made(Form form, std::string name, std::size_t begin, std::vector<Expression> operands) const {
  Expression result{.form = form, .name = std::move(name), .operands = std::move(operands), .source = source_};
  result.span = result.enclosed = from(begin);
  for (const auto& operand : result.operands) result.depth = std::max(result.depth, operand.depth + 1);
  if (result.depth > max_expression_depth)
    throw SyntaxError(fmt::format("an expression is more than {} operations deep", max_expression_depth), begin);
  return result;
}

Expression Parser::subquery(std::string name, std::size_t begin, Query inner) const {
  auto result = made(Form::subquery, std::move(name), begin);
  result.query = std::make_shared<Query>(std::move(inner));
  return result;
}

Expression Parser::expression(Binding least) {
  const Level level(*this);
  auto left = prefixed();
  for (auto binding = binding_ahead(); !left.empty() && binding > least; binding = binding_ahead())
    left = infix(std::move(left), binding);
  return left;
}

Expression Parser::prefixed() {
  const auto begin = peek().begin;
  if (take("not")) return made(Form::operation, "not", begin, list_of(expression(Binding::negation)));
  if (sees({"-"}) && peek(1).kind == TokenKind::number) {
    ++at_;
    const auto digits = next().value;
    return postfixed(made(Form::constant, "-" + digits, begin));
  }
  if ((peek().kind != TokenKind::operation || sees({"*"})) && !(sees({"operator"}) && sees({"("}, 1)))
    return postfixed(primary());
  const auto name = symbol();
  return made(Form::operation, name, begin,
              list_of(expression(name == "-" || name == "+" ? Binding::sign : Binding::symbol)));
}

Expression Parser::primary() {
  const auto& token = peek();
  if (token.kind == TokenKind::number || token.kind == TokenKind::string || sees({"null", "true", "false"}))
    return made(Form::constant, next().value, token.begin);
  if (token.kind == TokenKind::parameter) {
    auto parameter = made(Form::parameter, next().value, token.begin);
    parameter.number = static_cast<std::size_t>(whole_number(std::string_view(token.value).substr(1)).value_or(0));
    return parameter;
  }
  if (take("*")) return made(Form::column, "*", token.begin);
  if (sees({"("})) return parenthesized();
  if (sees({"array"}) && sees({"["}, 1)) ++at_;
  if (take("[")) return made(Form::array, "", token.begin, up_to_close());
  if (sees({"case"})) return case_expression();
  if (!token.is_name() || sees_reserved_word()) return {};
  if (auto result = in_plan(); !result.empty()) return result;
  if (!sees({"cast"}) || !sees({"("}, 1)) return named();
  at_ += 2;
  auto value = expression();
  auto type = take("as") ? type_name() : "";
  auto operands = up_to_close();
  operands.insert(operands.begin(), std::move(value));
  return made(Form::cast, std::move(type), token.begin, std::move(operands));
}

// What only EXPLAIN prints: `hashed SubPlan 2`, `InitPlan 1`, `PARTIAL count(*)` and `alternatives: ...`.
Expression Parser::in_plan() {
  const auto begin = peek().begin;
  const bool offers_two = sees({"alternatives"}) && sees({":"}, 1);
  if (offers_two) at_ += 2;
  if (offers_two || (sees({"partial"}) && peek(1).is_name() && sees({"("}, 2) && take("partial"))) return expression();
  const std::size_t first = sees({"hashed", "rescan"}) ? 1 : 0;
  if (!sees({"subplan", "initplan"}, first) || peek(first + 1).kind != TokenKind::number) return {};
  const bool is_hashed = sees({"hashed"});
  auto name = fmt::format("{} {}", sees({"subplan"}, first) ? "SubPlan" : "InitPlan", peek(first + 1).value);
  at_ += first + 2;
  auto result = made(Form::subplan, std::move(name), begin);
  result.is_hashed = is_hashed;
  return result;
}

Expression Parser::named() {
  const auto begin = peek().begin;
  const auto start = at_;
  if (sees({"current_user", "current_role", "session_user", "system_user", "user", "current_schema", "current_catalog",
            "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}) &&
      !sees({"(", "."}, 1))
    return made(Form::call, next().value, begin);
  const bool has_more_words = (sees({"timestamp", "time"}) && sees({"with", "without"}, 1) && sees({"time"}, 2)) ||
                              (sees({"double", "character"}) && sees({"precision", "varying"}, 1));
  // Among the arguments of JSON's and XML's functions, these are keywords and no types.
  const bool is_keyword =
      sees({"value", "key", "path", "passing", "content", "document", "escape", "similar", "default"});
  if (has_more_words || (!is_keyword && (peek(1).kind == TokenKind::string || peek(1).kind == TokenKind::parameter))) {
    auto type = type_name();
    auto value = primary();
    while (type == "interval" && sees({"year", "month", "day", "hour", "minute", "second", "to"})) ++at_;
    auto cast = made(Form::cast, std::move(type), begin, list_of(std::move(value)));
    cast.type_leads = true;
    return cast;
  }
  for (++at_; sees({"."}) && (peek(1).is_name() || sees({"*"}, 1));) at_ += 2;
  const auto& last = tokens_[at_ - 1];
  auto name = made(Form::column, last.value, begin);
  if (at_ - start > 1) name.qualifier = tokens_[at_ - 3].value;
  name.number = last.begin;
  if (sees({"("})) return call(std::move(name));
  return name;
}

Expression Parser::call(Expression function) {
  const auto begin = function.span.begin;
  const bool is_plain = function.qualifier.empty() && (*source_)[begin] != '"';
  if (is_plain && (function.name == "exists" || function.name == "array")) {
    auto inner = parenthesized();
    inner.span = inner.enclosed = from(begin);
    if (inner.form == Form::subquery) inner.name = function.name;
    return inner;
  }
  ++at_;
  auto operands = up_to_close();
  bool has_window = false;
  while ((sees({"within"}) && sees({"group"}, 1)) || (sees({"filter"}) && sees({"("}, 1)) ||
         (sees({"over"}) && (sees({"("}, 1) || peek(1).is_name()))) {
    has_window |= sees({"over"});
    at_ += sees({"within"}) ? 2 : 1;
    if (next().is("(")) std::ranges::move(up_to_close(), std::back_inserter(operands));
  }
  if (is_plain && function.name == "row") return made(Form::row, "", begin, std::move(operands));
  auto result = made(Form::call, std::move(function.name), begin, std::move(operands));
  result.qualifier = std::move(function.qualifier);
  result.has_window = has_window;
  return result;
}

// Reads what is left between a pair of brackets. Commas and keywords only part the expressions, as in
// `substring(name FROM 2 FOR 3)` and `string_agg(name, ',' ORDER BY id)`.
std::vector<Expression> Parser::up_to_close() {
  const Level level(*this);
  std::vector<Expression> items;
  while (!at_close()) {
    if (sees({"select"}) || (sees_query() && items.empty())) {
      const auto begin = peek().begin;
      auto inner = query();
      items.push_back(subquery("", begin, std::move(inner)));
    } else if (sees({"by"}, 1) && sees({"order", "partition"})) {
      at_ += 2;
    } else if (auto item = expression(); !item.empty()) {
      items.push_back(std::move(item));
    } else {
      next();
    }
  }
  next();
  return items;
}

Expression Parser::parenthesized() {
  const auto begin = next().begin;
  const auto inner_begin = peek().begin;
  std::vector<Expression> items;
  if (!sees_query()) {
    auto first = expression();
    // `((SELECT ...) UNION ...)` shows only now that it is a query.
    if (first.form == Form::subquery && first.name.empty() && sees_clause()) {
      auto inner = query(*first.query, inner_begin);
      first = subquery("", inner_begin, std::move(inner));
    }
    if (!first.empty()) items.push_back(std::move(first));
  }
  const bool is_row = sees({","});
  std::ranges::move(up_to_close(), std::back_inserter(items));
  if (items.size() != 1) return made(is_row ? Form::row : Form::other, "", begin, std::move(items));
  auto inner = std::move(items.front());
  if (inner.form == Form::subquery && inner.name.empty()) inner.span = from(begin);
  inner.enclosed = from(begin);
  return inner;
}

Expression Parser::case_expression() {
  const auto begin = next().begin;
  std::vector<Expression> parts;
  while (!at_close() && !take("end")) {
    if (auto part = expression(); !part.empty()) {
      parts.push_back(std::move(part));
    } else {
      next();
    }
  }
  return made(Form::other, "case", begin, std::move(parts));
}

std::string Parser::type_name() {
  if (!peek().is_name()) return {};
  auto type = next().value;
  while (true) {
    if (sees({"."}) && peek(1).is_name()) {
      ++at_;
      type = next().value;
    } else if (sees({"varying", "precision"}) ||
               (type == "interval" && sees({"year", "month", "day", "hour", "minute", "second"}))) {
      type += " " + next().value;
    } else if (sees({"with", "without"}) && sees({"time"}, 1) && sees({"zone"}, 2)) {
      type += fmt::format(" {} time zone", peek().value);
      at_ += 3;
    } else if (sees({"["}) || (sees({"("}) && !sees_query(1))) {
      type += next().is("[") ? "[]" : "";
      up_to_close();
    } else {
      return type;
    }
  }
}

Expression Parser::postfixed(Expression value) {
  while (!value.empty()) {
    const auto begin = value.enclosed.begin;
    if (sees({"::", "collate"})) {
      const auto form = next().is("::") ? Form::cast : Form::collate;
      auto name = type_name();
      value = made(form, std::move(name), begin, list_of(std::move(value)));
    } else if (take("[")) {
      auto operands = up_to_close();
      operands.insert(operands.begin(), std::move(value));
      value = made(Form::other, "[]", begin, std::move(operands));
    } else if (sees({"."}) && (peek(1).is_name() || sees({"*"}, 1))) {
      ++at_;
      auto field = "." + next().value;
      value = made(Form::other, std::move(field), begin, list_of(std::move(value)));
    } else {
      break;
    }
  }
  return value;
}

Parser::Binding Parser::binding_ahead() const {
  if (peek().kind == TokenKind::operation) {
    if (sees({"=", "<", ">", "<=", ">=", "<>", "!="})) return Binding::comparison;
    if (sees({"+", "-"})) return Binding::sum;
    return sees({"*", "/", "%"}) ? Binding::product : sees({"^"}) ? Binding::power : Binding::symbol;
  }
  if (peek().kind != TokenKind::word) return Binding::any;
  if (sees({"or"})) return Binding::disjunction;
  if (sees({"and"})) return Binding::conjunction;
  if (sees({"is", "isnull", "notnull"})) return Binding::test;
  if (sees({"in", "between", "like", "ilike", "similar", "overlaps"}, sees({"not"}) ? 1 : 0))
    return Binding::membership;
  if (sees({"operator"}) && sees({"("}, 1)) return Binding::symbol;
  return sees({"at"}) && sees({"time", "local"}, 1) ? Binding::zone : Binding::any;
}

// `=`, also where it is written as OPERATOR(schema.=).
std::string Parser::symbol() {
  if (!take("operator")) return next().is("!=") ? "<>" : tokens_[at_ - 1].value;
  std::string name;
  while (!at_close()) name = next().value;
  next();
  return name;
}

Expression Parser::test(Expression left) {
  const auto begin = left.enclosed.begin;
  auto operands = list_of(std::move(left));
  std::string name = sees({"isnull"}) ? "is null" : sees({"notnull"}) ? "is not null" : "is";
  next();
  while (name.starts_with("is") && !name.ends_with("null") &&
         sees({"not", "null", "true", "false", "unknown", "distinct", "document", "normalized", "json", "object",
               "array", "scalar", "nfc", "nfd", "nfkc", "nfkd"}))
    name += " " + next().value;
  if (name.ends_with("distinct") && take("from")) operands.push_back(expression(Binding::test));
  return made(Form::operation, std::move(name), begin, std::move(operands));
}

Expression Parser::infix(Expression left, Binding binding) {
  if (binding == Binding::test) return test(std::move(left));
  const auto begin = left.enclosed.begin;
  std::string name = take("not") ? "not " : "";
  name += symbol();
  if (binding == Binding::zone && take("local"))
    return made(Form::operation, "at local", begin, list_of(std::move(left)));
  if (binding == Binding::zone) at_ = std::min(tokens_.size(), at_ + 2);
  if (binding == Binding::membership && sees({"to", "symmetric", "asymmetric"}) && next().is("symmetric"))
    name += " symmetric";
  auto quantifier = Expression::Quantifier::none;
  if (binding > Binding::test && sees({"any", "some", "all"}) && sees({"("}, 1))
    quantifier = next().is("all") ? Expression::Quantifier::all : Expression::Quantifier::any;
  auto right = quantifier != Expression::Quantifier::none || (name.ends_with("in") && sees({"("}))
                   ? parenthesized()
                   : expression(binding);

  // A chain of one operator is one node, so that its length is no depth.
  if (left.is(name) && left.span.begin == begin && left.operands.size() > 1 &&
      (binding <= Binding::conjunction || name == "||" || name == "+")) {
    left.depth = std::max(left.depth, right.depth + 1);
    left.operands.push_back(std::move(right));
    left.span = left.enclosed = from(begin);
    return left;
  }
  auto operands = list_of(std::move(left), std::move(right));
  if (binding == Binding::membership && take(name.contains("between") ? "and" : "escape"))
    operands.push_back(expression(binding));
  auto result =
      made(Form::operation, binding == Binding::zone ? "at time zone" : std::move(name), begin, std::move(operands));
  result.quantifier = quantifier;
  return result;
}

}  // namespace scanbound::sql
