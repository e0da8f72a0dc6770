#pragma once

#include "model/schema.hpp"
#include "sql/expression.hpp"

namespace scanbound {

/// What an Index Cond does with one key of its index.
struct KeyUse {
  bool fixed = false;  ///< By = or IS NULL.
  bool is_null = false;
  bool listed = false;   ///< By = ANY.
  bool bounded = false;  ///< In any way.
  bool not_null = false;
  bool varies = false;                   ///< It is fixed or listed, and the value differs from call to call.
  std::optional<std::size_t> row_start;  ///< The first key of a row comparison that includes this one.
  std::string value;                     ///< The operator and what it is fixed to, as SQL.
  sql::Expression operand;               ///< What it is fixed to, or the list.
  int lower_bounds = 0;                  ///< A row comparison counts for its first key.
  int upper_bounds = 0;
  int rows_begun = 0;
};

struct KeyUses {
  KeyUses(const IndexOutline& index, const sql::PlanNode& scan);

  /// Whether the scan crosses entries that it does not return, between its start and its end.
  [[nodiscard]] bool filters_inside() const;

  /// Whether it may descend anew to each leaf in between, as PostgreSQL 18 does to skip entries.
  [[nodiscard]] bool skips(int server_version) const { return server_version >= 180000 && filters_inside(); }

  /// Whether a row comparison cannot start or end the scan where it seems to.
  [[nodiscard]] bool misses_its_cursor(int server_version) const;

  /// Whether the scan goes on past a row comparison that ends it, through all entries that agree in the row's first
  /// key. It does before PostgreSQL 18.
  [[nodiscard]] bool overruns_its_end(int server_version) const { return ends_at_a_row && server_version < 180000; }

  std::vector<KeyUse> keys;
  bool ends_at_a_row = false;
  std::size_t pinned = 0;  ///< How many leading keys are fixed or listed.
};

}  // namespace scanbound
