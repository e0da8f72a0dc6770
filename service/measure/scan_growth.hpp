#pragma once

#include "contract/contract.hpp"
#include "model/schema.hpp"
#include "sql/terms.hpp"

// What the catalog adds to a plan's tree. Positions are in Plan::nodes.
namespace scanbound {

inline constexpr const char* reads_whole_owner = "reads all of the owner's rows";

struct ScanGrowth {
  Growth growth = Growth::constant;
  std::string why;
  std::optional<std::int64_t> lookups;  ///< It reads at most so many rows, each by a unique key.
  std::int64_t descents = 1;
  bool crosses_owners = false;            ///< No equality confines it, so it can run on through the whole table.
  bool has_open_cost = false;             ///< Its index is no B-tree.
  std::optional<std::int64_t> most_rows;  ///< It reads one stretch of a unique index, which has room for only so many.
};

struct Call {
  const sql::Values& values;  ///< $1, $2, ...
  const std::vector<std::string>& range;
};

/// `stops` says that its parent takes only so many rows.
ScanGrowth scan_growth(const sql::Plan& plan, std::size_t scan, const Schema& schema, const Call& call, bool stops);

/// The node that reads a scan's index: itself, or its one bitmap's. Null if there is none.
const sql::PlanNode* index_node_of(const sql::Plan& plan, std::size_t scan);

/// Those of a scan's Index Cond and Filter, then its loose ones, and those of the bitmaps that it combines.
std::vector<sql::Term> all_terms_of(const sql::Plan& plan, std::size_t scan);

/// Whether these branches of an Append are one table's partitions, of which a call reads only one.
bool prunes_to_one(const sql::Plan& plan, const std::vector<std::size_t>& branches, const Schema& schema);

/// Whether an inner join only follows a foreign key, so that it drops no row.
bool always_matches(const sql::Plan& plan, std::size_t join, std::size_t outer, std::size_t inner,
                    const Schema& schema);

/// Whether a column's values name a state, such as `queued`, and not an owner: by its type, a CHECK, or its statistics.
/// Its name never counts.
bool names_a_state(const TableOutline& table, const std::string& key);

/// The same by the catalog alone.
bool must_name_a_state(const TableOutline& table, const std::string& key);

/// Whether a parameter that is compared with this key may stand for an owner. Text that leads an index may, however few
/// values it has, as the name of a queue does.
bool may_name_an_owner(const TableOutline& table, const std::string& key);

/// The members of a list in a plan.
std::int64_t list_length(const sql::Expression& list, const sql::Values& values);

}  // namespace scanbound
