#pragma once

#include "sql/index_condition.hpp"
#include "sql/plan.hpp"

// What a scan's conditions say of its table, as expressions that need no alias.
namespace scanbound::sql {

enum class Test : std::uint8_t { equal, any_of, lower_bound, upper_bound, other };

/// One comparison of a row with a value. A row comparison gives one for each member.
struct Term {
  std::string key;  ///< Without the cast that the server shows where it compares a column as text.
  Test test = Test::other;
  std::optional<std::size_t> parameter;  ///< Where the value is only that.
  bool indexed = false;                  ///< It is in the Index Cond, and not the Filter.
  Expression value;                      ///< For a list, all of it.

  bool varies = false;  ///< The value differs from call to call: it has a parameter, a setting, or another table's row.

  std::string symbol;
  bool casts_to_text = false;  ///< `key` is a column that is compared as text.
  bool collates = false;       ///< It names a collation.

  [[nodiscard]] bool is_bound() const { return test == Test::lower_bound || test == Test::upper_bound; }
};

/// Whose columns an expression names.
struct TablesUsed {
  bool own = false;
  bool other = false;
};

TablesUsed tables_used(const Expression& expression, const PlanNode& scan);

/// Whether an expression has a parameter, a setting, a subquery's result or another table's column.
bool varies(const Expression& expression, const PlanNode& scan);

/// The parameter that a value is, but for a cast or its letter case.
std::optional<std::size_t> sole_parameter(const Expression& value);

/// The name of the setting that a value is, but for casts and `NULLIF(..., '')`. It is in lower case.
std::optional<std::string> sole_setting(const Expression& value);

/// Those of one condition.
std::vector<Term> terms_in(const Expression& condition, const PlanNode& scan);

/// Each `column OPERATOR $n` anywhere in the scan's Filter, such as under an OR.
std::vector<Term> loose_terms_of(const PlanNode& scan);

std::vector<Term> terms_of(const PlanNode& scan);

/// Whether the Filter has an OR that names `key`.
bool filters_by_or(const PlanNode& scan, const std::string& key);

/// A value as far out as the type goes, on the side of this bound; none for a type that has no ends.
std::optional<std::string> far_value(const std::string& type, Test test);

struct SortKey {
  std::string key;
  bool descending = false;
  bool nulls_first = false;
};

/// No value if the key is not of the scan's table alone.
std::optional<SortKey> read_sort_key(const std::string& text, const PlanNode& scan);

/// The column's name, if that is all that `key` is.
std::optional<std::string> column_of(const std::string& key);

}  // namespace scanbound::sql
