#pragma once

#include "sql/quote.hpp"
#include "sql/statement.hpp"

namespace scanbound::sql {

/// A way of writing a statement that makes it read far more than it returns.
struct Construct {
  std::string cause;
  std::string advice;
  std::string rewrite;  ///< The statement with the same parameters and the same rows, if there is one.
  std::string without;  ///< Where the cure changes the meaning: a statement that shows what it would gain.
  std::string table;    ///< The one whose scan the construct slows, without its schema.
};

/// What the catalog says of a statement's tables, which are named without their schemas. Each answer may be empty.
struct TableFacts {
  std::function<std::string(const std::string& table, const std::string& column)> type_of;
  std::function<std::string(const std::string& table)> primary_key_of;  ///< Quoted, if it has one column.
};

/// The likeliest to be at fault first. `values` are those of a costly call.
std::vector<Construct> constructs_in(const Statement& statement, const Values& values, const TableFacts& facts);

/// For DISTINCT, DISTINCT ON or GROUP BY over one column: the statement with one descent for each value.
std::optional<Construct> loose_scan_for(const Statement& statement);

}  // namespace scanbound::sql
