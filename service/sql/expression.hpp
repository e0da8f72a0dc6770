#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace scanbound::sql {

/// A stretch of a statement's text, in bytes.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] bool empty() const { return end <= begin; }
  [[nodiscard]] std::string of(std::string_view text) const {
    return empty() ? "" : std::string(text.substr(begin, end - begin));
  }
};

/// Text to put in the place of a span.
struct Edit {
  Span span;
  std::string text;
};

/// The edits must not overlap, and may come in any order.
std::string edited(std::string_view text, std::vector<Edit> edits);

struct Query;

enum class Form : std::uint8_t {
  none,       ///< There is no expression, as where a statement has no WHERE.
  column,     ///< `qualifier.name`. The name is `*` for all columns.
  constant,   ///< `name` is as it is written: `-7`, `'it''s'` or `null`.
  parameter,  ///< `$number`
  operation,  ///< `name` is a symbol, or words in lower case: `=`, `and`, `not like`, `is null`, `between`, `in`.
  call,       ///< `qualifier.name(operands)`, or a function without parentheses, such as `current_user`.
  cast,       ///< `name` is the type, without its length or schema.
  collate,
  row,
  array,
  subquery,  ///< `name` is `exists`, `array` or empty.
  subplan,   ///< In a plan: the result of the InitPlan or SubPlan `name`, such as `SubPlan 2`.
  other,     ///< CASE, a subscript or a field.
};

/// An expression of a statement, or one that the server printed in a plan or from the catalog.
struct Expression {
  enum class Quantifier : std::uint8_t { none, any, all };

  Form form = Form::none;
  Quantifier quantifier = Quantifier::none;  ///< As in `id = ANY (...)`.
  bool is_hashed = false;                    ///< A subplan that runs once, into a hash table.
  bool has_window = false;                   ///< A call with OVER.
  bool type_leads = false;                   ///< A cast that is written as in `interval '1 day'`.
  std::size_t number = 0;
  std::size_t depth = 0;  ///< Of its tree.
  std::string name;
  std::string qualifier;
  std::vector<Expression> operands;
  std::shared_ptr<const Query> query;
  Span span;
  Span enclosed;  ///< With the parentheses around it.
  std::shared_ptr<const std::string> source;

  [[nodiscard]] bool empty() const { return form == Form::none; }
  [[nodiscard]] bool is(std::string_view operation) const { return form == Form::operation && name == operation; }
  [[nodiscard]] bool calls(std::string_view function) const { return form == Form::call && name == function; }
  [[nodiscard]] std::string text() const { return source ? span.of(*source) : ""; }
  [[nodiscard]] std::string enclosed_text() const { return source ? enclosed.of(*source) : ""; }

  /// What is under its casts and collations.
  [[nodiscard]] const Expression& bare() const;

  /// The value of a number, or of a string in plain quotes.
  [[nodiscard]] std::optional<std::string> literal() const;

  /// Whether `accepts` holds for it or for any part of it. Subqueries are not entered.
  [[nodiscard]] bool has(const std::function<bool(const Expression&)>& accepts) const;
  [[nodiscard]] bool has(Form wanted) const;
  void for_each(const std::function<void(const Expression&)>& visit) const;
  [[nodiscard]] std::set<std::size_t> parameters() const;

  /// The parts that `operation` joins, at any depth; or only itself.
  [[nodiscard]] std::vector<Expression> split(std::string_view operation) const;
  [[nodiscard]] std::vector<Expression> conjuncts() const { return split("and"); }

  /// Its text, less the table's alias before each column.
  [[nodiscard]] std::string without_aliases() const;
};

enum class Casts : std::uint8_t { count, do_not_count };

/// Whether two expressions are the same, whatever their spacing, parentheses, collations and table aliases.
bool same(const Expression& one, const Expression& other, Casts casts = Casts::do_not_count);

/// Reads an expression. What follows it, such as the DESC of a sort key, is left out. Throws SyntaxError only for an
/// open quote, or past the limit on depth.
Expression parse_expression(std::string_view text);

}  // namespace scanbound::sql
