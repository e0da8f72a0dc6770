#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sql/query.hpp"
#include "sql/reading_part.hpp"
#include "sql/syntax_error.hpp"

namespace scanbound::sql {

inline constexpr std::size_t max_parameters = 1000;

/// A LIMIT or FETCH FIRST. With neither `constant` nor `parameter`, only the server can work out `count`.
struct Limit {
  std::string count;
  std::optional<std::int64_t> constant;
  std::optional<std::size_t> parameter;
  bool with_ties = false;
  std::size_t begin = 0;  ///< Where `count` stands in the statement.
  std::size_t end = 0;
};

/// One query of a statement: the whole, a subquery, a WITH query, or a branch of a UNION.
struct Block {
  std::optional<std::size_t> parent;
  std::optional<Limit> limit;
  bool has_offset = false;
  Limit offset;
};

/// A name in a FROM clause, without its schema.
struct Source {
  std::string name;
  std::string alias;  ///< The name again where there is no alias.
  std::size_t block = 0;
  std::string sql_name;  ///< As written, with any schema.
  bool only = false;     ///< Without the tables that inherit from it.
};

/// For which of a row's locks a locking clause waits. SKIP LOCKED and NOWAIT wait for none.
enum class RowWait : std::uint8_t { none, for_some_locks, for_any_lock };

/// One statement, parsed once.
struct Statement {
  std::string text;      ///< As written, less a final semicolon.
  std::string unlocked;  ///< What is run: the same without FOR UPDATE and its kin, or a write's reading part.
  std::string whole;     ///< Where that part is a limited SELECT inside a write: all that the write reads.
  bool writes = false;
  bool writes_from_one_join = false;  ///< Of several tables, and with no subquery beside it.
  bool locks_rows = false;
  bool may_be_merged = false;  ///< Without its lock, a subquery may be planned as a part of the outer query.
  RowWait row_wait = RowWait::none;
  std::size_t parameter_count = 0;
  std::set<std::size_t> limit_parameters;  ///< Each n of a `LIMIT $n`.
  std::vector<Block> blocks;
  std::vector<Source> sources;
  std::shared_ptr<const Query> tree;          ///< Of `text`.
  std::shared_ptr<const Query> reading_tree;  ///< Of `unlocked`.
  std::string unread;                         ///< The first part of `text` that the grammar does not know, if any.

  bool operator==(const Statement& other) const { return text == other.text; }
};

/// Throws SyntaxError unless `text` is one query with balanced parentheses and no gap in its parameters.
Statement read_statement(std::string_view text);

/// The same, but it may be a write. The blocks and sources are then those of its reading part.
Statement read_any_statement(std::string_view text);

/// The write, with `select` for its reading part.
Statement read_as(const Statement& write, const std::string& select);

/// The statement's words, which are the same whatever its layout, comments and letter case.
std::string words_in(const Statement& statement);

/// The unlocked statement, with `change` added to one of its limits.
std::string with_limit_changed(const Statement& statement, const Limit& limit, std::int64_t change);

/// Throws SyntaxError unless `text` stays one expression when it is put between parentheses.
void require_expression(std::string_view text);

/// The parts of a name such as `"Shop Floor".items`. Throws SyntaxError for anything else.
std::vector<std::string> read_qualified_name(std::string_view text);

}  // namespace scanbound::sql
