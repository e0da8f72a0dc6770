#include "measure/other_index.hpp"

#include <fmt/ranges.h>

#include <set>

#include "measure/scan_growth.hpp"

namespace scanbound {
namespace {

constexpr int most_scans_moved = 8;

std::string joined(const std::vector<std::string>& conditions) {
  return conditions.empty() ? "" : fmt::format("(({}))", fmt::join(conditions, ") AND ("));
}

// The join that compares each row of this scan with the outer row, where an index could have found it.
std::optional<std::size_t> filtering_join(const sql::Plan& plan, std::size_t scan) {
  if (const auto above = plan.nodes[scan].parent; above && plan.nodes[*above].type == "Materialize") scan = *above;
  const auto& node = plan.nodes[scan];
  return node.relationship == "Inner" && node.parent && plan.nodes[*node.parent].type == "Nested Loop" ? node.parent
                                                                                                       : std::nullopt;
}

bool is_key(const KeyOutline& key, const std::string& expression) {
  return key.plain && (key.text == expression || sql::same(sql::parse_expression(key.text),
                                                           sql::parse_expression(expression), sql::Casts::count));
}

// The condition as an Index Cond has it, with the key on the left; no value if the index cannot take it.
std::optional<std::string> as_index_condition(const sql::Expression& condition, const sql::PlanNode& scan,
                                              const TableOutline& table, const IndexOutline& index) {
  const auto terms = sql::terms_in(condition, scan);
  const auto served = [&](const sql::Term& term) {
    return term.test != sql::Test::other && !term.collates &&
           std::ranges::any_of(index.keys, [&](auto& key) { return is_key(key, indexable_key(term, table)); });
  };
  if (terms.empty() || !std::ranges::all_of(terms, served)) return std::nullopt;
  if (sql::tables_used(condition.operands.front(), scan).own) return condition.text();
  const auto test = terms.front().test;
  return fmt::format("{} {} {}", condition.operands.back().enclosed_text(),
                     test == sql::Test::equal         ? "="
                     : test == sql::Test::lower_bound ? ">"
                                                      : "<",
                     condition.operands.front().enclosed_text());
}

bool move_scan(sql::Plan& plan, std::size_t i, const TableOutline& table, const IndexOutline& index) {
  auto conditions = conditions_on(plan, i, table);
  auto& scan = plan.nodes[i];
  for (const auto& needed : sql::conjuncts(index.predicate)) {
    const auto says_it = [&](const sql::Expression& each) {
      return !sql::tables_used(each, scan).other && sql::same(each, needed);
    };
    if (std::erase_if(conditions, says_it) == 0) return false;
  }
  std::vector<std::string> indexed;
  std::vector<std::string> filters;
  for (const auto& each : conditions) {
    const auto taken = as_index_condition(each, scan, table, index);
    (taken ? indexed : filters).push_back(taken.value_or(each.text()));
  }
  scan.type = "Index Scan";
  scan.index = index.names.front();
  scan.index_condition = joined(indexed);
  scan.filter = joined(filters);
  if (const auto join = filtering_join(plan, i)) {
    plan.nodes[*join].join_filter.clear();
    if (*scan.parent != *join) plan.nodes[*scan.parent].type = "Memoize";
  }
  return true;
}

}  // namespace

std::vector<sql::Expression> conditions_on(const sql::Plan& plan, std::size_t scan, const TableOutline& table) {
  const auto* reader = index_node_of(plan, scan);
  const auto* index = reader != nullptr ? table.index_named(reader->index) : nullptr;
  const auto join = filtering_join(plan, scan);
  std::vector<sql::Expression> all;
  for (const auto& text : {reader != nullptr ? reader->index_condition : "", plan.nodes[scan].filter,
                           index != nullptr ? index->predicate : "", join ? plan.nodes[*join].join_filter : ""})
    std::ranges::move(sql::conjuncts(text), std::back_inserter(all));
  return all;
}

bool may_hide_a_collation(const sql::Term& term, const TableOutline& table, const sql::Statement& statement) {
  if (!term.casts_to_text) return false;
  const auto column = table.columns.find(sql::column_of(term.key).value_or(""));
  bool may = column != table.columns.end() && column->second.type == "text";
  statement.tree->for_each_expression([&](const sql::Expression& part) { may |= part.form == sql::Form::collate; });
  return may;
}

std::string indexable_key(const sql::Term& term, const TableOutline& table) {
  const auto column = table.columns.find(sql::column_of(term.key).value_or(""));
  // Evidence from an earlier release has only the type's name.
  const bool is_text =
      column != table.columns.end() && (column->second.is_text || column->second.type == "character varying");
  return term.casts_to_text && !is_text ? fmt::format("({})::text", term.key) : term.key;
}

bool gives_order(const IndexOutline& index, const std::vector<sql::Term>& terms,
                 const std::vector<sql::SortKey>& order) {
  auto wanted = order.begin();
  std::optional<bool> backward;
  for (const auto& key : index.keys) {
    if (wanted == order.end()) break;
    if (std::ranges::any_of(terms, [&](auto& term) { return term.test == sql::Test::equal && is_key(key, term.key); }))
      continue;
    if (!backward) backward = wanted->descending != key.descending;
    if (!is_key(key, wanted->key) || backward != (wanted->descending != key.descending) ||
        backward != (wanted->nulls_first != key.nulls_first))
      return false;
    ++wanted;
  }
  return wanted == order.end();
}

std::optional<sql::Plan> through_index(const BestPlan& best, std::size_t scan, const IndexOutline& index) {
  auto plan = best.plan;
  const auto& table = *best.schema.table_of(plan.nodes[scan]);
  const auto parent = plan.nodes[scan].parent;
  const bool of_partitions = table.partitioned && parent && plan.nodes[*parent].type.ends_with("Append");
  for (const auto each : of_partitions ? plan.children(*parent) : std::vector{scan}) {
    if (best.schema.table_of(plan.nodes[each]) != &table) continue;
    if (plan.nodes[each].type == "Bitmap Heap Scan" || !move_scan(plan, each, table, index)) return std::nullopt;
  }
  const auto order = order_wanted(best, plan.nodes[scan]);
  const bool ordered = gives_order(index, sql::terms_of(plan.nodes[scan]), order);
  auto below = scan;
  for (const auto above : plan.consumers(scan)) {
    auto& node = plan.nodes[above];
    if (plan.nodes[below].relationship == "Inner" || plan.nodes[below].supplies_value()) return plan;
    if (node.type.ends_with("Sort")) {
      node.type = ordered && !order.empty() ? "Result" : "Sort";
      return plan;
    }
    if (node.type == "Limit") break;
    below = above;
  }
  return ordered ? std::optional(plan) : std::nullopt;
}

std::optional<std::size_t> scan_at_fault(const BestPlan& best, const Work& work) {
  if (work.growth == Growth::constant || work.growth == Growth::unknown || !best.unindexed) return std::nullopt;
  for (auto i = work.node, end = best.plan.subtree_end(i); i < end; ++i) {
    if (best.schema.table_of(best.plan.nodes[i]) != nullptr && !best.plan.nodes[i].supplies_value()) return i;
  }
  return best.schema.table_of(best.plan.nodes[work.node]) != nullptr ? std::optional(work.node) : std::nullopt;
}

std::vector<sql::SortKey> order_wanted(const BestPlan& best, const sql::PlanNode& scan) {
  if (!best.unindexed) return {};
  const auto& nodes = best.unindexed->nodes;
  const auto twin =
      std::ranges::find_if(nodes, [&](auto& node) { return node.alias == scan.alias && !node.relation.empty(); });
  if (twin == nodes.end()) return {};
  for (const auto above : best.unindexed->consumers(twin - nodes.begin())) {
    if (nodes[above].type == "Limit" || nodes[above].type == "Aggregate") break;
    if (nodes[above].sort_keys.empty()) continue;
    std::vector<sql::SortKey> order;
    for (const auto& text : nodes[above].sort_keys) {
      const auto key = sql::read_sort_key(text, *twin);
      if (!key) return {};
      order.push_back(*key);
    }
    return order;
  }
  return {};
}

std::optional<bool> scans_downward(const BestPlan& best, std::size_t scan, const std::string& key) {
  const auto& node = best.plan.nodes[scan];
  if (const auto order = order_wanted(best, node); !order.empty()) {
    const auto sorted = std::ranges::find(order, key, &sql::SortKey::key);
    return sorted != order.end() ? std::optional(sorted->descending) : std::nullopt;
  }
  const auto* index = best.schema.table_of(node)->index_named(node.index);
  const auto position = index != nullptr ? sql::find_key(index->key_texts(), key) : std::nullopt;
  return position.transform([&](std::size_t i) { return index->keys[i].descending != node.backward; });
}

void take_better_indexes(BestPlan& best, const Selector& selector) {
  std::set<std::size_t> tried;
  for (int round = 0; round < most_scans_moved; ++round) {
    auto work = work_of(best, selector);
    const auto scan = scan_at_fault(best, work);
    if (!scan || !tried.insert(*scan).second) return;
    const auto& table = *best.schema.table_of(best.plan.nodes[*scan]);
    // Under a policy or another collation, the planner alone knows which conditions may go into an index. And it scans
    // a table only where it has found that none does.
    const auto collates = [&](const sql::Term& term) { return may_hide_a_collation(term, table, selector.statement); };
    if (table.row_security || std::ranges::any_of(all_terms_of(best.plan, *scan), collates) ||
        best.plan.nodes[*scan].type == "Seq Scan")
      return;
    const auto before = best;
    for (const auto& index : table.indexes) {
      auto moved = index.btree && index.whole_table ? through_index(before, *scan, index) : std::nullopt;
      if (!moved) continue;
      const auto then = work_of({*moved, {}, best.schema}, selector);
      // Where another scan is as much at fault, the growth stays and the blame moves on.
      if (is_worse(then.growth, work.growth) ||
          (then.growth == work.growth && scan_at_fault({*moved, best.unindexed, best.schema}, then) == scan))
        continue;
      work = then;
      best.plan = std::move(*moved);
    }
  }
}

}  // namespace scanbound
