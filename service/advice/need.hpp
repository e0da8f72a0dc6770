#pragma once

#include <set>
#include "advice/index.hpp"
#include "pg/link.hpp"
#include "sql/terms.hpp"

namespace scanbound::advice {

/// A condition that only a GIN index can serve.
struct Search {
  std::string key;
  bool by_trigrams = false;

  bool operator==(const Search&) const = default;
};

/// What one scan of a costly call asks of its table, and what it cost. Keys are as an index would have them.
struct Need {
  const TableOutline* table = nullptr;
  std::vector<std::string> equal;  ///< Compared with one value. A boolean that is only tested is among them.
  std::vector<std::string> listed;
  std::vector<std::string> bounded;
  std::vector<std::string> joined;    ///< Those by which this plan finds the partners of another table's rows.
  std::vector<std::string> joinable;  ///< Those by which another plan could.
  std::vector<Search> searches;
  std::vector<sql::SortKey> order;
  std::set<std::string> indexed;  ///< The keys that its present index serves.
  std::set<std::string> columns;  ///< All that it reads.
  bool has_other_filter = false;
  std::map<std::string, std::string> values;            ///< Of those in `equal` for which the plan shows one.
  std::map<std::string, std::int64_t> rows_of_a_value;  ///< By the statistics.

  std::int64_t buffers = 0;  ///< Without its subqueries'.
  std::int64_t loops = 1;
  std::int64_t rows = 0;
  std::int64_t visited = 0;                   ///< With those that it passed over.
  std::optional<std::int64_t> rows_in_order;  ///< Those that a LIMIT would take, if they came in `order`.
  bool was_stopped = false;                   ///< By a LIMIT, so nothing is known of its other rows.
};

/// `plan` has actual counts, unless the call was stopped. Then a sequential scan is taken to have read its table.
std::vector<Need> needs_of(const sql::Plan& plan, bool finished, const BestPlan& best);

/// Fills in `rows_of_a_value`, where another filter hides how many rows the equalities alone would leave. Throws Error.
void add_statistics(pg::Link& link, Need& need);

/// What the scan would cost with this index, by its counts alone. No value if they show no way to use it.
std::optional<std::int64_t> predicted_cost(const Need& need, const Index& index);

}  // namespace scanbound::advice
