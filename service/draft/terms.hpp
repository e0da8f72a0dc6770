#pragma once

#include "sql/plan.hpp"

// What a scan's conditions say of its table, as expressions that need no alias.
namespace scanbound::draft {

enum class Test : std::uint8_t { equal, any_of, lower_bound, upper_bound, other };

/// One comparison of a row with a value. A row comparison gives one for each member.
struct Term {
  std::string key;
  Test test = Test::other;
  std::optional<std::size_t> parameter;  ///< Where the value is only that.
  bool indexed = false;                  ///< It is in the Index Cond, and not the Filter.
};

std::vector<Term> terms_of(const sql::PlanNode& scan);

/// The Filter's tests of a column alone, such as `deleted_at IS NULL`, joined by AND: a partial index's predicate.
std::string fixed_filter(const sql::PlanNode& scan);

/// Whether the Filter has an OR that names `key`.
bool filters_by_or(const sql::PlanNode& scan, const std::string& key);

struct SortKey {
  std::string key;
  std::string direction;  ///< Such as ` DESC NULLS LAST`, or empty.
};

/// No value if the key is not of the scan's table alone.
std::optional<SortKey> read_sort_key(const std::string& text, const sql::PlanNode& scan);

/// The column's name, if that is all that `key` is.
std::optional<std::string> column_of(const std::string& key);

}  // namespace scanbound::draft
