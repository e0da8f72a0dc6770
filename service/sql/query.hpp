#pragma once

#include "sql/expression.hpp"

namespace scanbound::sql {

/// One item of a FROM clause, or the table that a write changes.
struct Relation {
  std::string name;   ///< Of a table, a view, a WITH query or a function, without its schema.
  std::string alias;  ///< The name again where there is no alias.
  Span full_name;     ///< With any schema.
  Span alias_span;
  Span span;
  bool only = false;  ///< Without the tables that inherit from it.
  bool is_function = false;
  bool renames_columns = false;         ///< As in `item AS i (a, b)`.
  std::shared_ptr<const Query> query;   ///< For a subquery.
  std::vector<Expression> expressions;  ///< A function's call, and the condition that joins it.
};

/// `name (columns) AS MATERIALIZED (query)`
struct CommonQuery {
  Span name;
  Span name_and_columns;
  Span head;  ///< All before the query.
  std::shared_ptr<const Query> query;
};

struct Output {
  Expression value;
  std::string alias;
};

struct OrderKey {
  Expression value;
  Span direction;  ///< Such as `DESC NULLS LAST`.
  bool descending = false;
};

/// `column = value`, or `(columns) = value`.
struct Assignment {
  std::vector<std::string> columns;
  Expression value;
};

/// FOR UPDATE or one of its kin.
struct RowLocking {
  Span span;
  bool is_for_update = false;
  bool waits = true;  ///< It has neither SKIP LOCKED nor NOWAIT.
};

enum class Verb : std::uint8_t { select, values, insert, update, erase, merge };

/// A SELECT or a write. A UNION is a SELECT with `branches`, and the rows of an INSERT are its one branch.
struct Query {
  Verb verb = Verb::select;
  Span span;
  Span body;  ///< After its WITH.
  bool recursive = false;
  std::vector<CommonQuery> with;
  std::vector<Query> branches;

  bool distinct = false;
  bool groups = false;
  std::vector<Output> outputs;
  std::vector<Relation> from;  ///< However they are joined. For a DELETE or a MERGE, those after USING.
  Span from_span;
  Expression where;                ///< For a MERGE, its ON.
  std::vector<Expression> others;  ///< Those of GROUP BY, HAVING, WINDOW, VALUES, ON CONFLICT and WHEN.
  std::vector<OrderKey> order;
  std::optional<Expression> limit;  ///< It is empty in FETCH FIRST ROW ONLY.
  std::optional<Expression> offset;
  bool with_ties = false;
  std::vector<RowLocking> lockings;

  std::optional<Relation> target;
  std::vector<Assignment> assignments;
  bool deletes = false;              ///< It is a DELETE, or a MERGE with one.
  bool inserts = false;              ///< The same for INSERT.
  bool reads_all_of_target = false;  ///< A MERGE with WHEN NOT MATCHED BY SOURCE.
  bool is_at_cursor = false;         ///< WHERE CURRENT OF
  Span returning;

  std::vector<Span> unread;  ///< What the grammar does not know. Any query inside it is among `others`.

  [[nodiscard]] bool writes() const { return verb >= Verb::insert; }

  /// Each expression of its own clauses, whole.
  void for_each_clause(const std::function<void(const Expression&)>& visit) const;

  /// The queries directly inside it, in the order of the text.
  [[nodiscard]] std::vector<const Query*> inner_queries() const;

  /// Itself, and every query inside it.
  void for_each_query(const std::function<void(const Query&)>& visit) const;

  /// Every part of every expression, in every query.
  void for_each_expression(const std::function<void(const Expression&)>& visit) const;

  /// The parts that AND joins in each WHERE and each ON, in every query.
  [[nodiscard]] std::vector<Expression> all_conditions() const;

  /// The first table that it writes or reads, without its schema. Empty if there is none.
  [[nodiscard]] std::string first_table() const;
};

/// Reads a statement of any kind but a utility statement. It accepts more than the server does, and passes over what it
/// does not know. Throws SyntaxError only for an open quote, or past the limit on depth.
Query parse_query(std::string_view text);

}  // namespace scanbound::sql
