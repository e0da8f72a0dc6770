#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace scanbound::sql {

inline constexpr std::size_t max_plan_depth = 500;

/// The alias under which a probe wraps the user's statement. It is left out when a plan is shown.
inline constexpr std::string_view wrapper_alias = "scanbound_row";

struct PlanError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Text that EXPLAIN did not print is empty. Counts are totals over all loops, and zero without ANALYZE.
struct PlanNode {
  std::optional<std::size_t> parent;
  std::size_t depth = 0;
  std::string type;
  std::string relationship;
  std::string subplan;
  std::string schema;
  std::string relation;
  std::string alias;
  std::string index;
  std::string cte;
  std::string index_condition;
  std::string filter;
  std::string one_time_filter;
  std::string run_condition;
  std::vector<std::string> sort_keys;
  bool backward = false;
  std::int64_t loops = 0;
  std::int64_t rows = 0;
  std::int64_t rows_filtered = 0;
  std::int64_t heap_fetches = 0;
  std::int64_t buffers = 0;  ///< Shared hit plus read, children included.
  std::string join_type;
  std::string join_filter;
  bool inner_unique = false;
  std::string strategy;  ///< An Aggregate's. Any that has grouping sets is `Mixed`.
  std::string function_call;
  std::vector<std::string> output;
  std::int64_t estimated_rows = 0;

  /// For a scan under an Append, as of a partition: the alias by which the nodes above it name its columns.
  std::string parent_alias;

  [[nodiscard]] bool is_index_scan() const { return type == "Index Scan" || type == "Index Only Scan"; }
  /// Whether another server or an extension does its work, out of the plan's sight.
  [[nodiscard]] bool is_opaque() const { return type == "Foreign Scan" || type == "Custom Scan"; }
  /// Whether this is the top of a subquery that supplies a value to an expression. A CTE supplies rows.
  [[nodiscard]] bool supplies_value() const {
    return (relationship == "InitPlan" || relationship == "SubPlan") && !subplan.starts_with("CTE ");
  }
};

struct Plan {
  std::vector<PlanNode> nodes;  ///< In preorder; never empty.
  std::int64_t planning_buffers = 0;
  double server_seconds = 0;  ///< Planning and execution, by the server's clock.
  double estimated_cost = 0;
  bool compiled = false;         ///< By JIT.
  std::int64_t temp_blocks = 0;  ///< Written to temporary files.

  [[nodiscard]] std::vector<std::size_t> children(std::size_t node) const;
  /// One past the last node under `node`.
  [[nodiscard]] std::size_t subtree_end(std::size_t node) const;

  /// The nodes that `node`'s rows pass through, nearest first. Rows of a CTE go on through its first CTE Scan.
  [[nodiscard]] std::vector<std::size_t> consumers(std::size_t node) const;
};

/// Whether two plans read the same tables in the same way, whatever their constants are, and whether or not a probe has
/// wrapped them.
bool same_way(const Plan& one, const Plan& other);

/// The same, and stricter: whether they also give each alias the same part, and test the same columns there.
bool same_steps(const Plan& one, const Plan& other);

/// Fills in each `parent_alias`. `read_plan` has done so.
void resolve_aliases(Plan& plan);

/// Before PostgreSQL 17, a plan shows a subquery's result as $0, $1 and so on, just like a parameter. This is the
/// highest such number in the plan, or 0.
std::size_t last_subquery_result(const Plan& plan);

/// For the plan of a statement whose parameters were numbered from `shift` + 1 on, to keep them apart from those
/// results. They get their own numbers back, and each result is written as PostgreSQL 17 does.
void shift_parameters_back(Plan& plan, std::size_t shift);

/// The plan with a parameter in the place of what only stands for one: each setting that has a number in `numbers`, and
/// each subquery such as `(SELECT $1)`. It is for seeing where a value is used.
Plan with_plain_parameters(Plan plan, const std::map<std::string, std::size_t>& numbers);

/// Reads the output of EXPLAIN (FORMAT JSON, VERBOSE). Throws PlanError.
Plan read_plan(std::string_view json);

}  // namespace scanbound::sql
