#pragma once

#include <algorithm>
#include <map>

#include "sql/plan.hpp"
#include "sql/session.hpp"

// What the catalog says of the tables in a plan: all that its growth depends on, beside the plan itself.
namespace scanbound {

struct KeyOutline {
  std::string text;  ///< A column's quoted name, or an expression.
  bool descending = false;
  bool nulls_first = false;
  bool plain = true;  ///< It compares as its column does, so it has neither of the next two.
  std::string collation;
  std::string operator_class;

  bool operator==(const KeyOutline&) const = default;
};

/// How an index is defined, whether it exists or is only advised.
struct IndexOutline {
  std::string sql_name;
  std::vector<std::string> names;  ///< As plans have them: its own, and its partitions'. Sorted.
  bool btree = true;
  bool unique = false;
  bool whole_table = true;  ///< Otherwise only one partition has it.
  std::vector<KeyOutline> keys;
  std::string predicate;
  std::vector<std::string> included;  ///< INCLUDE columns.
  std::string method;                 ///< Unless it is a B-tree: `gin`, `brin` and so on.

  [[nodiscard]] std::vector<std::string> key_texts() const {
    std::vector<std::string> texts;
    texts.reserve(keys.size());
    for (const auto& key : keys) texts.push_back(key.text);
    return texts;
  }
};

/// One that is valid, and whose columns are NOT NULL. So each row has its partner.
struct ForeignKey {
  Oid references = 0;
  std::map<std::string, std::string> columns;  ///< Its own, by the one that each refers to.
};

struct ColumnOutline {
  std::string type;
  bool few_values = false;  ///< An enum, a boolean, or one that a CHECK holds to a list.
  bool toastable = false;
  bool seldom_varies = false;  ///< Text with only a few values, by the statistics; or else text that leads no index.
  bool is_text = false;        ///< It is text or varchar, or a domain over one. A cast to text then changes nothing.
};

struct TablePart {
  Oid oid = 0;
  Oid toast_oid = 0;
  std::string sql_name;
  std::int64_t pages = 0;
  bool has_toasted_values = false;
  std::int64_t live_rows = 0;  ///< By the server's counters, as is `dead_rows`.
  std::int64_t dead_rows = 0;
};

struct TableOutline {
  Oid oid = 0;
  std::string name;
  std::string sql_name;
  bool partitioned = false;
  bool row_security = false;
  std::map<std::string, TablePart> parts;      ///< The table, or its partitions, by `schema.name`.
  std::vector<std::string> partition_columns;  ///< Empty for an expression.
  std::map<std::string, ColumnOutline> columns;
  std::vector<IndexOutline> indexes;
  std::vector<ForeignKey> foreign_keys;

  [[nodiscard]] const IndexOutline* index_named(const std::string& in_plan) const {
    const auto found =
        std::ranges::find_if(indexes, [&](auto& each) { return std::ranges::binary_search(each.names, in_plan); });
    return found != indexes.end() ? &*found : nullptr;
  }
};

struct Schema {
  int server_version = 0;
  std::vector<TableOutline> tables;
  std::vector<std::string> reading_functions;   ///< Those that the plan calls, and that may read tables.
  std::vector<std::string> volatile_functions;  ///< Those that may do anything, even in a read-only transaction.
  bool may_look_up = false;                     ///< Some other function is not known to read nothing.

  /// Whether a plan's scans are all that visits buffers.
  [[nodiscard]] bool only_scans_read() const { return reading_functions.empty() && !may_look_up; }

  [[nodiscard]] const TableOutline* table_of(const sql::PlanNode& scan) const {
    if (scan.relation.empty()) return nullptr;
    const auto name = scan.schema + "." + scan.relation;
    const auto found = std::ranges::find_if(tables, [&](auto& table) { return table.parts.contains(name); });
    return found != tables.end() ? &*found : nullptr;
  }
};

/// A foreign key that a write makes the server look up, and that no index serves.
struct UnindexedKey {
  std::string name;
  std::string table;  ///< The one that refers to the written table.
  std::string create_index;
};

/// Each lookup along a foreign key, in a write's reading part, has an alias that begins with this.
inline constexpr std::string_view referring_alias = "scanbound_referring_";

/// The best plan that the schema offers for a statement, whatever is in its tables.
struct BestPlan {
  sql::Plan plan;                      ///< Generic, with each `value` written in.
  std::optional<sql::Plan> unindexed;  ///< Unless that is constant: as if there were no index, so with each sort key.
  Schema schema;
  bool of_whole_write = false;  ///< The write reads more than its limited SELECT bounds, so all of it is judged.
  std::optional<bool> takes_advised_index;  ///< Whether the planner would, where hypopg is there to ask.
  std::string
      judged_sql;  ///< A write's reading part, where the catalog has added to it: for a view, or for foreign keys.
  std::vector<std::string> unmeasured;  ///< What a write does that no read can show, such as a trigger's work.
  std::vector<UnindexedKey> unindexed_keys;
};

}  // namespace scanbound
