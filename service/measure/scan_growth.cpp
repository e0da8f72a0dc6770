#include "measure/scan_growth.hpp"

#include "measure/key_use.hpp"
#include "sql/index_condition.hpp"
#include "sql/quote.hpp"
#include "sql/terms.hpp"

namespace scanbound {
namespace {

/// For a list that a subquery or a row gives.
constexpr std::int64_t assumed_list_length = 100;

std::int64_t items_in(std::string_view array) {
  std::int64_t items = 1;
  bool quoted = false;
  for (std::size_t i = 0; i < array.size(); ++i) {
    quoted ^= array[i] == '"';
    items += !quoted && array[i] == ',' ? 1 : 0;
    i += array[i] == '\\' ? 1 : 0;
  }
  return items;
}

// How many whole numbers lie between the two constant bounds of a key. No value if that is not known, or too many.
std::optional<std::int64_t> values_between_bounds(const sql::PlanNode& scan, const TableOutline& table,
                                                  const std::string& key) {
  constexpr std::int64_t widest_range = 1'000'000;
  const auto column = table.columns.find(sql::column_of(key).value_or(""));
  if (column == table.columns.end() ||
      !(column->second.type == "integer" || column->second.type == "bigint" || column->second.type == "smallint"))
    return std::nullopt;
  std::map<sql::Test, double> bounds;
  for (const auto& term : sql::terms_of(scan)) {
    if (const auto number = sql::whole_number(term.value.bare().literal().value_or(""));
        number && term.indexed && term.is_bound() && term.key == key)
      bounds[term.test] = static_cast<double>(*number);
  }
  const auto count =
      bounds.size() == 2 ? bounds[sql::Test::upper_bound] - bounds[sql::Test::lower_bound] + 1 : widest_range + 1.0;
  return count <= widest_range ? std::optional(static_cast<std::int64_t>(std::max(1.0, count))) : std::nullopt;
}

// GIN, BRIN and a hash index give all rows that match. GiST and the indexes of vectors can also give the nearest first.
ScanGrowth other_index_growth(const sql::PlanNode& scan, bool stops) {
  if (!stops)
    return {.growth = scan.index_condition.empty() ? Growth::table : Growth::owner,
            .why = "reads all the rows that match",
            .has_open_cost = true};
  return {.growth = Growth::filtered,
          .why = "reads an index that is no B-tree, so its LIMIT does not bound the pages",
          .has_open_cost = true};
}

// The scan has an owner's key in its Filter, and none in its Index Cond. A custom plan has constants for the owner, so
// there only `range` tells its keys.
bool filters_for_an_owner(const sql::PlanNode& scan, const TableOutline& table, const IndexOutline& index,
                          const KeyUses& uses, const std::vector<std::string>& range) {
  const auto in_range = [&](const std::string& key) {
    return std::ranges::contains(range, sql::column_of(key).value_or(key));
  };
  for (std::size_t i = 0; i < uses.pinned; ++i) {
    const auto& key = index.keys[i].text;
    if ((uses.keys[i].varies && !must_name_a_state(table, key)) || in_range(key)) return false;
  }
  auto terms = sql::terms_of(scan);
  std::ranges::copy(sql::loose_terms_of(scan), std::back_inserter(terms));
  const auto is_bound = [&](const std::string& key) {
    return std::ranges::any_of(terms, [&](const sql::Term& term) { return term.key == key && term.is_bound(); });
  };
  return std::ranges::any_of(terms, [&](const sql::Term& term) {
    const bool picks = term.test == sql::Test::equal || term.test == sql::Test::any_of ||
                       (term.test == sql::Test::other && uses.pinned == 0);
    return picks && (term.varies || in_range(term.key)) && !is_bound(term.key) &&
           (in_range(term.key) || !names_a_state(table, term.key));
  });
}

ScanGrowth index_scan_growth(const sql::PlanNode& scan, const TableOutline& table, const Schema& schema,
                             const Call& call, bool stops) {
  const auto* index = table.index_named(scan.index);
  if (index == nullptr) return {Growth::unknown, "reads " + scan.index + ", which the catalog does not show"};
  if (!index->btree) return other_index_growth(scan, stops);
  const KeyUses uses(*index, scan);
  ScanGrowth found;
  for (std::size_t i = 0; i < uses.pinned; ++i) {
    if (!uses.keys[i].fixed)
      found.descents =
          std::min<std::int64_t>(max_rows, found.descents * list_length(uses.keys[i].operand, call.values));
  }
  if (index->unique && uses.pinned == uses.keys.size() && std::ranges::none_of(uses.keys, &KeyUse::is_null))
    return {.lookups = found.descents};

  if (index->unique && !stops && uses.pinned + 1 == uses.keys.size() && found.descents == 1 &&
      std::ranges::none_of(uses.keys, &KeyUse::is_null)) {
    if (const auto rows = values_between_bounds(scan, table, index->keys.back().text)) return {.most_rows = rows};
  }
  found.crosses_owners = uses.pinned == 0 && index->predicate.empty();
  const auto grows = [&](Growth growth, const char* why) {
    return ScanGrowth{growth, why, {}, found.descents, found.crosses_owners};
  };
  if (filters_for_an_owner(scan, table, *index, uses, call.range))
    return grows(Growth::table, "walks past the rows of other owners");
  if (!stops)
    return uses.pinned > 0 ? grows(Growth::owner, reads_whole_owner)
                           : grows(Growth::table, "reads the rows of every owner");
  const bool or_cursor = uses.pinned < uses.keys.size() && !uses.keys[uses.pinned].bounded &&
                         !sql::parameters_in(scan.filter).empty() &&
                         sql::filters_by_or(scan, index->keys[uses.pinned].text);
  if (or_cursor || uses.misses_its_cursor(schema.server_version))
    return grows(uses.pinned > 0 ? Growth::owner : Growth::table,
                 "cannot start at the cursor, so a page crosses the pages before it");
  if (!scan.filter.empty())
    return found.crosses_owners
               ? grows(Growth::table, "has a Filter and no equality, so it can cross the whole table")
               : grows(Growth::filtered, "has a Filter, and the LIMIT does not count the rows that fail it");
  if (uses.filters_inside() || uses.overruns_its_end(schema.server_version))
    return grows(Growth::filtered, "passes over index entries, and the LIMIT does not count them");
  return found;
}

ScanGrowth bitmap_growth(const sql::Plan& plan, std::size_t heap, const TableOutline& table, const Schema& schema,
                         const Call& call) {
  ScanGrowth all{.lookups = 0, .descents = 0};
  for (auto i = heap + 1, end = plan.subtree_end(heap); i < end; ++i) {
    if (plan.nodes[i].type != "Bitmap Index Scan" || plan.nodes[i].alias != plan.nodes[heap].alias) continue;
    auto scan = plan.nodes[i];
    scan.filter = plan.nodes[heap].filter;
    const auto each = index_scan_growth(scan, table, schema, call, false);
    all.has_open_cost |= each.has_open_cost;
    if (is_worse(each.growth, all.growth)) std::tie(all.growth, all.why) = std::tie(each.growth, each.why);
    all.descents += each.descents;
    all.lookups = all.lookups && each.lookups ? std::optional(*all.lookups + *each.lookups) : std::nullopt;
  }
  return all;
}

bool is_fixed_to(const sql::PlanNode& scan, const std::string& column, const sql::Expression& value = {}) {
  return std::ranges::any_of(sql::terms_of(scan), [&](const sql::Term& term) {
    return term.test == sql::Test::equal && sql::column_of(term.key) == column &&
           (value.empty() || (sql::same(term.value, value) && term.value.bare().qualifier == value.bare().qualifier));
  });
}

}  // namespace

std::int64_t list_length(const sql::Expression& written, const sql::Values& values) {
  const auto& list = written.bare();
  if (list.form == sql::Form::array) return std::max<std::int64_t>(1, std::ssize(list.operands));
  const auto items =
      list.form == sql::Form::parameter && list.number - 1 < values.size() ? values[list.number - 1] : list.literal();
  return items ? items_in(*items) : assumed_list_length;
}

ScanGrowth scan_growth(const sql::Plan& plan, std::size_t scan, const Schema& schema, const Call& call, bool stops) {
  const auto& node = plan.nodes[scan];
  const auto* table = schema.table_of(node);
  if (table == nullptr) return {Growth::unknown, "reads a table that the catalog does not show"};
  if (node.type == "Tid Scan") return {.lookups = std::max<std::int64_t>(1, node.estimated_rows)};
  if (node.type == "Bitmap Heap Scan") return bitmap_growth(plan, scan, *table, schema, call);
  if (node.is_index_scan()) return index_scan_growth(node, *table, schema, call, stops);
  return stops && node.filter.empty() ? ScanGrowth{.crosses_owners = true}
                                      : ScanGrowth{Growth::table, "reads the whole table"};
}

const sql::PlanNode* index_node_of(const sql::Plan& plan, std::size_t scan) {
  if (plan.nodes[scan].is_index_scan()) return &plan.nodes[scan];
  for (const auto child : plan.children(scan)) {
    if (plan.nodes[child].type == "Bitmap Index Scan") return &plan.nodes[child];
  }
  return nullptr;
}

std::vector<sql::Term> all_terms_of(const sql::Plan& plan, std::size_t scan) {
  auto node = plan.nodes[scan];
  if (const auto* reader = index_node_of(plan, scan)) node.index_condition = reader->index_condition;
  auto terms = sql::terms_of(node);
  std::ranges::move(sql::loose_terms_of(node), std::back_inserter(terms));
  if (node.type != "Bitmap Heap Scan" || !node.index_condition.empty()) return terms;
  node.filter.clear();
  for (auto i = scan + 1, end = plan.subtree_end(scan); i < end; ++i) {
    if (plan.nodes[i].type != "Bitmap Index Scan" || plan.nodes[i].alias != node.alias) continue;
    node.index_condition = plan.nodes[i].index_condition;
    std::ranges::move(sql::terms_of(node), std::back_inserter(terms));
  }
  return terms;
}

bool prunes_to_one(const sql::Plan& plan, const std::vector<std::size_t>& branches, const Schema& schema) {
  const auto* table = schema.table_of(plan.nodes[branches.front()]);
  if (table == nullptr || table->partition_columns.empty()) return false;
  std::set<std::string> parts;
  return std::ranges::all_of(branches, [&](std::size_t branch) {
    const auto& scan = plan.nodes[branch];
    const auto same_index = [&] {
      return table->index_named(scan.index) == table->index_named(plan.nodes[branches.front()].index);
    };
    return schema.table_of(scan) == table && parts.insert(scan.relation).second && same_index() &&
           std::ranges::all_of(table->partition_columns, [&](auto& column) { return is_fixed_to(scan, column); });
  });
}

bool always_matches(const sql::Plan& plan, std::size_t join, std::size_t outer, std::size_t inner,
                    const Schema& schema) {
  const auto& node = plan.nodes[join];
  if (node.join_type != "Inner" || !node.join_filter.empty() || !node.filter.empty()) return false;
  if (plan.nodes[inner].type == "Memoize" && inner + 1 < plan.nodes.size()) ++inner;
  const auto& lookup = plan.nodes[inner];
  const auto* table = schema.table_of(lookup);
  const auto* index = table != nullptr ? table->index_named(lookup.index) : nullptr;
  if (index == nullptr || !index->predicate.empty() || !lookup.filter.empty()) return false;
  const auto terms = sql::terms_of(lookup);
  if (terms.empty() || terms.size() != sql::conjuncts(lookup.index_condition).size()) return false;
  for (auto i = outer, end = plan.subtree_end(outer); i < end; ++i) {
    const auto& source = plan.nodes[i];
    const auto* from = schema.table_of(source);
    for (const auto& key : from != nullptr ? from->foreign_keys : std::vector<ForeignKey>{}) {
      const auto follows = [&](const sql::Term& term) {
        const auto own = key.columns.find(sql::column_of(term.key).value_or(""));
        if (term.test != sql::Test::equal || own == key.columns.end()) return false;
        const auto& value = term.value.bare();
        return (value.form == sql::Form::column && sql::tables_used(value, source).own && value.name == own->second) ||
               is_fixed_to(source, own->second, term.value);
      };
      if (key.references == table->oid && std::ranges::all_of(terms, follows)) return true;
    }
  }
  return false;
}

bool must_name_a_state(const TableOutline& table, const std::string& key) {
  const auto column = table.columns.find(sql::column_of(key).value_or(""));
  return column != table.columns.end() && column->second.few_values;
}

bool names_a_state(const TableOutline& table, const std::string& key) {
  if (key.starts_with("lower(") || key.starts_with("upper(")) {
    const auto call = sql::parse_expression(key);
    if (call.operands.size() == 1) return names_a_state(table, call.operands.front().bare().text());
  }
  const auto column = table.columns.find(sql::column_of(key).value_or(""));
  return column != table.columns.end() && (column->second.few_values || column->second.seldom_varies);
}

bool may_name_an_owner(const TableOutline& table, const std::string& key) {
  const auto is_led_by_it = [&](const IndexOutline& index) { return index.keys.front().text == key; };
  return !must_name_a_state(table, key) &&
         (!names_a_state(table, key) || std::ranges::any_of(table.indexes, is_led_by_it));
}

}  // namespace scanbound
