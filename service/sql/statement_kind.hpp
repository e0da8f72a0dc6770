#pragma once

#include <cstdint>
#include <string>

// What can be told of a statement from its text alone. None of these throws, whatever the text.

namespace scanbound::sql {

enum class StatementKind : std::uint8_t {
  reads,        ///< A query, or a write that reads. It can be planned.
  inserts,      ///< An INSERT that reads nothing.
  opaque,       ///< The application's own work, which no plan shows: CALL, DO, COPY, FETCH, COMMIT and the like.
  maintenance,  ///< It changes the schema or tidies a table, and is expected to read much.
};

StatementKind kind_of(const std::string& statement);

bool opens_a_cursor(const std::string& statement);

/// The query inside a PREPARE, with its parameters cast to their types, or inside an EXPLAIN, a DECLARE CURSOR or a
/// COPY. Any other statement stays as it is, except that a VALUES list becomes a SELECT.
std::string query_inside(const std::string& statement);

/// A text from pg_stat_statements, made into SQL again: it has `interval $1` for `interval '7 days'`, for example.
std::string as_sql(const std::string& recorded);

/// All of a statement that Scanbound may send to the server: a query itself, or what a write reads.
std::string part_that_runs(const std::string& statement);

/// Its first word, in lower case. Empty if it begins otherwise.
std::string first_word_of(const std::string& statement);

/// The first table that it reads, writes or copies, without its schema. Empty if there is none.
std::string first_table_in(const std::string& statement);

}  // namespace scanbound::sql
