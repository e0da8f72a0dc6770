#pragma once

#include "sql/query.hpp"
#include "sql/token.hpp"

// The one grammar, for statements and for the expressions in a plan. Only sql/ includes this.

namespace scanbound::sql {

/// Of parentheses, and of an expression's tree.
inline constexpr std::size_t max_nesting = 200;
inline constexpr std::size_t max_expression_depth = 1000;

/// Descends recursively, and never goes back. Each method that reads takes at least one token, or returns nothing.
class Parser {
 public:
  explicit Parser(std::string_view text);

  Expression whole_expression();
  Query whole_query();

 private:
  using Words = std::initializer_list<std::string_view>;

  /// From the loosest to the tightest.
  enum class Binding : std::uint8_t {
    any,
    disjunction,
    conjunction,
    negation,
    test,
    comparison,
    membership,
    symbol,
    sum,
    product,
    power,
    zone,
    sign
  };

  /// Counts one level of recursion while it lasts.
  class Level {
   public:
    explicit Level(Parser& parser);
    ~Level() { --parser_.depth_; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

   private:
    Parser& parser_;
  };

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  [[nodiscard]] bool sees(Words words, std::size_t ahead = 0) const;
  [[nodiscard]] bool at_close() const { return at_ >= tokens_.size() || sees({")", "]"}); }
  [[nodiscard]] bool sees_query(std::size_t ahead = 0) const;
  [[nodiscard]] bool sees_clause() const;
  [[nodiscard]] bool sees_reserved_word() const;
  [[nodiscard]] Span from(std::size_t begin) const { return {begin, at_ > 0 ? tokens_[at_ - 1].end : begin}; }
  const Token& next();
  bool take(std::string_view word);

  // In parse_expression.cpp.
  Expression made(Form form, std::string name, std::size_t begin, std::vector<Expression> operands = {}) const;
  Expression expression(Binding least = Binding::any);
  Expression prefixed();
  Expression primary();
  Expression named();
  Expression parenthesized();
  Expression in_plan();
  Expression case_expression();
  Expression call(Expression function);
  Expression postfixed(Expression value);
  [[nodiscard]] Binding binding_ahead() const;
  Expression infix(Expression left, Binding binding);
  Expression test(Expression left);
  std::string symbol();
  std::string type_name();
  std::vector<Expression> up_to_close();
  Expression subquery(std::string name, std::size_t begin, Query inner) const;

  // In parse_query.cpp.
  Query query(std::optional<Query> first = {}, std::size_t begin = 0);
  void read_with(Query& query);
  void read_core(Query& query);
  bool read_verb(Query& query);
  bool read_clause(Query& query);
  bool read_write_clause(Query& query);
  bool read_ending(Query& query);
  void read_outputs(Query& query);
  void read_order(Query& query);
  void read_locking(Query& query);
  void read_assignments(Query& query);
  void read_from(Query& query);
  void read_relation(Query& query);
  Relation table();
  void read_alias(Relation& relation);
  void pass_over(Query& query);

  std::shared_ptr<const std::string> source_;
  std::vector<Token> tokens_;
  Token end_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace scanbound::sql
