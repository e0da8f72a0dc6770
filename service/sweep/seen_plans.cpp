#include "sweep/seen_plans.hpp"

#include <fmt/format.h>
#include <ranges>

#include <utility>
#include "measure/driven_scans.hpp"
#include "measure/key_use.hpp"
#include "measure/parameter_sources.hpp"
#include "measure/planning_by_value.hpp"
#include "measure/scan_growth.hpp"
#include "sql/index_condition.hpp"
#include "sweep/census.hpp"
#include "sweep/size_bound.hpp"

namespace scanbound::sweep {
namespace {

bool names_key(const std::string& condition, const std::string& key) {
  const auto wanted = sql::parse_expression(key);
  return sql::parse_expression(condition).has([&](const sql::Expression& part) { return sql::same(part, wanted); });
}

}  // namespace

bool OwnerRead::leads_a_btree() const {
  return index->btree && index->whole_table && leading_keys > 0 && sql::find_key(index->key_texts(), column->key) == 0;
}

SeenPlans::SeenPlans(const BestPlan& best, const Selector& selector, std::size_t scan,
                     std::vector<OtherColumn> other_columns, bool plans_by_value)
    : schema_(best.schema),
      budget_(selector.limits.buffer_budget()),
      columns_(std::move(other_columns)),
      fixed_values_(selector.bind(sql::Values(selector.arity()))),
      plans_by_value_(plans_by_value) {
  const auto places = parameter_places(selector);
  for (const auto& [number, from] : owner_parameters(selector)) {
    columns_.push_back({schema_.table_of(best.plan.nodes[scan]), from, from, scan});
    owner_places_.emplace(number, places.at(number));
  }
}

const TablePart* SeenPlans::part_of(const sql::PlanNode& scan) const {
  return &schema_.table_of(scan)->parts.at(scan.schema + "." + scan.relation);
}

SeenPlans::Way SeenPlans::way_of(const sql::PlanNode& scan) const {
  return {{part_of(scan), name_of_scan(scan)}, scan.index};
}

// The Index Cond has an owner's key, but only behind one that it leaves open.
bool SeenPlans::tests_owner_among_entries(const sql::Plan& plan, std::size_t scan) const {
  const auto* table = schema_.table_of(plan.nodes[scan]);
  const auto* reader = index_node_of(plan, scan);
  const auto* index = reader != nullptr ? table->index_named(reader->index) : nullptr;
  if (index == nullptr || !index->btree) return false;
  const KeyUses uses(*index, *reader);
  for (const auto& [place, use] : std::views::enumerate(uses.keys)) {
    const auto is_its_key = [&](const OtherColumn& column) {
      return column.table == table && sql::find_key({index->keys[place].text}, column.key);
    };
    if (use.fixed &&
        (sql::tables_used(use.operand, plan.nodes[scan]).other || std::ranges::any_of(columns_, is_its_key)))
      return std::cmp_greater(place, uses.pinned) && std::ranges::any_of(columns_, is_its_key);
  }
  return false;
}

bool SeenPlans::names_an_owner(const sql::PlanNode& scan, const std::string& condition) const {
  return !condition.empty() && std::ranges::any_of(columns_, [&](const OtherColumn& column) {
    return column.table == schema_.table_of(scan) && names_key(condition, column.key);
  });
}

bool SeenPlans::passes_other_owners(const sql::Plan& plan, std::size_t scan) const {
  if (tests_owner_among_entries(plan, scan)) return true;
  const auto& node = plan.nodes[scan];
  const auto confines = [&](const sql::Term& term) {
    return term.indexed && (names_an_owner(node, term.key) || sql::tables_used(term.value, node).other);
  };
  if (!names_an_owner(node, node.filter) || std::ranges::any_of(all_terms_of(plan, scan), confines)) return false;
  if (node.type != "Seq Scan") return true;
  std::int64_t pages = 0;
  for (const auto& each : plan.nodes) {
    if (each.type == "Seq Scan" && schema_.table_of(each) != nullptr && !each.filter.empty())
      pages += part_of(each)->pages;
  }
  return pages > budget_ && part_of(node)->pages > 0;
}

void SeenPlans::add(const sql::Plan& plan, PlanMode mode) {
  const bool is_for_anyone = plans_by_value_ || mode == PlanMode::generic;
  std::map<std::pair<std::string, std::string>, std::int64_t> loops;  // By index and partition.
  std::string steps = is_for_anyone ? "for anyone" : "";
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const auto& node = plan.nodes[i];
    steps += fmt::format("\n{} {} {} {} {} {} {} {}", node.type, node.alias, node.backward, node.relation, node.index,
                         node.loops > 0, std::ranges::count(node.index_condition, '('),
                         std::ranges::count(node.filter, '('));
    const auto* table = schema_.table_of(node);
    if (table != nullptr && mode == PlanMode::custom) planned_.insert(part_of(node));
    const auto* reader = table != nullptr ? index_node_of(plan, i) : nullptr;
    if (const auto* index = reader != nullptr ? table->index_named(reader->index) : nullptr) {
      auto& most = most_loops_[index->sql_name];
      most = std::max(most, loops[{index->sql_name, node.relation}] += node.loops);
    }
  }
  if (known_.insert(std::move(steps)).second) add_new(plan, is_for_anyone);
}

void SeenPlans::add_new(const sql::Plan& plan, bool is_for_anyone) {
  if (!first_) first_ = plan;
  differ_ = differ_ || !same_steps(*first_, plan);
  for (const auto& table : schema_.tables) {
    if (parts_scanned(plan, table) > 1) unpruned_.insert(&table);
  }
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    if (schema_.table_of(plan.nodes[i]) == nullptr) continue;
    if (passes_other_owners(plan, i)) {
      passing_[way_of(plan.nodes[i])] |= is_for_anyone;
    } else {
      direct_.insert(way_of(plan.nodes[i]).first);
      const auto& node = plan.nodes[i];
      if (node.type == "Seq Scan" && names_an_owner(node, node.filter))
        small_tables_[schema_.table_of(node)].insert(part_of(node));
    }
  }
  for (const auto& read : reads_by_an_owner(plan)) {
    reads_.try_emplace({read.part, read.index, read.name}, read);
    most_passes_[read.index->sql_name] = std::max(most_passes(read.index->sql_name), read.passes);
    if (!read.index->btree)
      lossy_reads_.try_emplace(read.index, read.column->table).first->second.only_by_bitmap &= read.makes_bitmap;
  }
}

void SeenPlans::add_for_absent_owner(const sql::Plan& plan, const sql::Values& params) {
  // Another column may have many rows for another value.
  const auto seeks_the_value = [&](const sql::PlanNode& node) {
    return std::ranges::any_of(owner_places_, [&](auto& each) {
      return sql::parameters_in(node.index_condition).contains(each.first) ||
             (params[each.second] && node.index_condition.contains(*params[each.second]));
    });
  };
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const auto& node = plan.nodes[i];
    if (schema_.table_of(node) == nullptr || node.loops == 0) continue;
    const auto steps = plan.nodes | std::views::take(plan.subtree_end(i)) | std::views::drop(i);
    if (passes_other_owners(plan, i) && !tests_owner_among_entries(plan, i) &&
        std::ranges::any_of(steps, seeks_the_value))
      continue;
    of_absent_owners_.insert(way_of(node));
  }
}

std::vector<OwnerRead> SeenPlans::reads_beyond_absent_owners() const {
  auto reads = reads_ | std::views::values | std::ranges::to<std::vector>();
  std::erase_if(reads, [&](const OwnerRead& read) {
    return std::ranges::contains(of_absent_owners_, Scan(read.part, read.name), &Way::first);
  });
  return reads;
}

std::int64_t SeenPlans::most_loops(const std::string& index) const {
  return most_loops_.contains(index) ? std::max<std::int64_t>(1, most_loops_.at(index)) : 1;
}

std::vector<OwnerRead> SeenPlans::reads_by_an_owner(const sql::Plan& plan) const {
  std::vector<OwnerRead> reads;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const auto& reader = plan.nodes[i];
    if (reader.index.empty()) continue;
    auto scan = i;
    while (plan.nodes[scan].relation.empty()) scan = *plan.nodes[scan].parent;
    const auto* table = schema_.table_of(plan.nodes[scan]);
    const auto* index = table != nullptr ? table->index_named(reader.index) : nullptr;
    const OtherColumn* first = nullptr;
    for (const auto& key : index != nullptr ? index->key_texts() : std::vector<std::string>()) {
      for (const auto& column : columns_) {
        if (first == nullptr && column.table == table && sql::find_key({key}, column.key) &&
            names_key(reader.index_condition, column.key))
          first = &column;
      }
    }
    if (first == nullptr) continue;
    reads.push_back({.column = first,
                     .index = index,
                     .part = part_of(plan.nodes[scan]),
                     .name = name_of_scan(plan.nodes[scan]),
                     .loops = reader.loops,
                     .makes_bitmap = scan != i});
    note_keys(plan, scan, reader, reads.back());
  }
  return reads;
}

void SeenPlans::note_keys(const sql::Plan& plan, std::size_t scan, const sql::PlanNode& reader, OwnerRead& read) const {
  const auto& index = *read.index;
  const KeyUses uses(index, reader);
  read.is_combined = reader.parent && plan.nodes[*reader.parent].type == "BitmapAnd";
  std::set<std::string> sought{read.column->from};
  std::set<std::string> tested;
  for (const auto& column : columns_) {
    if (column.table != read.column->table) continue;
    const auto place = sql::find_key(index.key_texts(), column.key);
    if (place && (!index.btree || *place < uses.pinned) && uses.keys[*place].bounded) {
      sought.insert(column.from);
      read.leading_keys = std::max(read.leading_keys, *place + 1);
    }
    for (const auto& node : plan.nodes | std::views::take(plan.subtree_end(scan)) | std::views::drop(scan)) {
      if (names_key(plan.nodes[scan].filter, column.key) ||
          ((&node == &reader || read.is_combined) && names_key(node.index_condition, column.key)))
        tested.insert(column.from);
    }
  }
  read.keys_sought = sought.size();
  read.filters_by_another_key = !std::ranges::includes(sought, tested) && (!index.unique || index.keys.size() > 1);

  if (!index.btree) return;
  read.skips = schema_.server_version >= 180000 && uses.pinned < sql::find_key(index.key_texts(), read.column->key);
  read.passes = uses.skips(schema_.server_version) ? deepest_descent : 1;
  for (const auto& use : uses.keys | std::views::drop(uses.pinned)) {
    if (use.listed && schema_.server_version < 170000)
      read.passes = std::min<std::int64_t>(max_rows, read.passes * list_length(use.operand, fixed_values_));
  }
  if (std::ranges::any_of(uses.keys | std::views::take(read.leading_keys), &KeyUse::is_null)) read.leading_keys = 0;
}

std::vector<const TablePart*> SeenPlans::unplanned_parts(const TableOutline& table) const {
  std::vector<const TablePart*> parts;
  for (const auto& [name, part] : table.parts) {
    if (!planned_.contains(&part)) parts.push_back(&part);
  }
  return parts;
}

std::optional<std::string> SeenPlans::table_open_to_absent_owners() const {
  for (const auto& [way, is_for_anyone] : passing_) {
    if (!of_absent_owners_.contains(way) && (is_for_anyone || !direct_.contains(way.first)))
      return way.first.first->sql_name;
  }
  // One owner may have all those scanned that others have had one by one, unless one column chooses among them.
  for (std::int64_t pages = 0; const auto& [table, parts] : small_tables_) {
    const auto sizes = parts | std::views::transform([](const TablePart* part) { return part->pages; });
    const bool reads_one = table->partition_columns.size() == 1 && !table->partition_columns.front().empty();
    pages += reads_one ? std::ranges::max(sizes) : std::ranges::fold_left(sizes, std::int64_t{0}, std::plus{});
    if (pages > budget_) return table->sql_name;
  }
  for (const auto& column : columns_) {
    // It may hold other owners' rows, and be open only to one who has none.
    const auto has_either = [&](const IndexOutline& index) {
      return sql::parse_expression(index.predicate).has([&](auto& part) {
        return part.is("or") && names_key(part.text(), column.key);
      });
    };
    if (std::ranges::any_of(column.table->indexes, has_either)) return column.table->sql_name;
    if (!may_be_split_by(*column.table, sql::column_of(column.key).value_or(""))) continue;
    std::int64_t unseen = 0;
    // They have no owner who could show their plan. Even an empty one may cost a descent.
    for (const auto* part : unplanned_parts(*column.table)) {
      unseen += std::max(part->pages, deepest_descent);
      if (unseen > budget_) return part->sql_name;
    }
  }
  return std::nullopt;
}

}  // namespace scanbound::sweep
