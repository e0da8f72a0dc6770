#include "measure/owner_uses.hpp"

#include <ranges>

#include "measure/scan_growth.hpp"
#include "measure/scans.hpp"
#include "sql/index_condition.hpp"

namespace scanbound {
namespace {

std::size_t common_ancestor(const sql::Plan& plan, std::size_t one, std::size_t other) {
  auto common = std::min(one, other);
  while (plan.subtree_end(common) <= std::max(one, other)) common = *plan.nodes[common].parent;
  return common;
}

// Whether an owner who has no row in `scan` gives `other` nothing to do.
bool is_behind(const sql::Plan& plan, std::size_t scan, std::size_t other) {
  const auto common = common_ancestor(plan, scan, other);
  if (plan.nodes[common].type != "Nested Loop") return false;
  for (auto node = scan; node != common; node = *plan.nodes[node].parent) {
    const auto& above = plan.nodes[*plan.nodes[node].parent];
    const bool is_inner = plan.nodes[node].relationship == "Inner";
    const bool keeps_it =
        is_inner ? *plan.nodes[node].parent != common && (above.join_type == "Inner" || above.join_type == "Semi")
                 : above.join_type != "Full" && !above.join_type.starts_with("Right");
    const bool adds_rows = above.type.ends_with("Append") && plan.nodes[scan].parent_alias.empty();
    if (!keeps_it || above.type == "Aggregate" || adds_rows || plan.nodes[node].supplies_value()) return false;
  }
  return true;
}

const std::string& name_of_scan(const sql::PlanNode& scan) {
  return scan.parent_alias.empty() ? scan.alias : scan.parent_alias;
}

// The index that a scan reads, and what it asks of it.
std::pair<const IndexOutline*, std::string> stretch_of(const BestPlan& best, std::size_t scan) {
  const auto* reader = index_node_of(best.plan, scan);
  if (reader == nullptr) return {};
  return {best.schema.table_of(best.plan.nodes[scan])->index_named(reader->index),
          sql::parse_expression(reader->index_condition).without_aliases()};
}

// Otherwise a predicate or a constant key hides some owners from a walk of its index.
bool meets_every_owner(const BestPlan& best, std::size_t scan) {
  const auto* index = stretch_of(best, scan).first;
  return index == nullptr ||
         (index->predicate.empty() && std::ranges::none_of(all_terms_of(best.plan, scan), [](auto& term) {
            return term.indexed && term.test == sql::Test::equal && !term.varies;
          }));
}

bool is_unique(const TableOutline& table, const std::string& key) {
  return std::ranges::any_of(table.indexes, [&](const IndexOutline& index) {
    return index.unique && index.predicate.empty() && index.keys.size() == 1 && index.keys.front().text == key;
  });
}

// Whether the row of `lookup` says which stretch another scan reads.
bool leads_to_a_stretch(const BestPlan& best, const Selector& selector, std::size_t scan, std::size_t lookup) {
  for (std::size_t i = 0; i < best.plan.nodes.size(); ++i) {
    if (i == scan || i == lookup || best.plan.nodes[i].relation.empty() || is_lookup(best, selector, i)) continue;
    if (std::ranges::any_of(all_terms_of(best.plan, i), [](auto& term) { return term.varies && !term.parameter; }))
      return true;
  }
  return false;
}

std::set<std::size_t> owner_parameters(const Selector& selector) {
  std::set<std::size_t> numbers;
  for (std::size_t number = 1, place = 0; place < selector.params.size(); ++number) {
    if (!selector.is_range_parameter(number)) continue;
    const auto from = selector.params[place++].from.value_or("");
    if (std::ranges::contains(selector.range, sql::column_of(from).value_or(from))) numbers.insert(number);
  }
  return numbers;
}

// An equality with a column, a setting or another parameter is true only for values that are tried anyway.
bool uses_otherwise(const sql::Expression& part, std::size_t number) {
  if (part.form == sql::Form::parameter) return part.number == number;
  if (part.is("=") && part.operands.size() == 2) {
    const auto is_all_it = [&](const sql::Expression& value) { return sql::sole_parameter(value) == number; };
    const auto varies = [](const sql::Expression& value) {
      return value.has(sql::Form::column) || value.has(sql::Form::parameter) ||
             value.has([](auto& each) { return each.calls("current_setting"); });
    };
    const auto& left = part.operands.front();
    const auto& right = part.operands.back();
    const bool is_one_value = part.quantifier == sql::Expression::Quantifier::none;
    if ((is_all_it(right) && varies(left)) || (is_one_value && is_all_it(left) && varies(right))) return false;
  }
  return std::ranges::any_of(part.operands, [&](auto& operand) { return uses_otherwise(operand, number); });
}

// The parts of the Index Cond and the Filter that AND joins.
std::vector<sql::Expression> conditions_of(const sql::PlanNode& scan) {
  auto conditions = sql::parse_expression(scan.index_condition).conjuncts();
  std::ranges::move(sql::parse_expression(scan.filter).conjuncts(), std::back_inserter(conditions));
  return conditions;
}

void add_columns(const sql::Expression& expression, std::set<std::string>& columns) {
  expression.for_each([&](const sql::Expression& part) {
    if (part.form == sql::Form::column) columns.insert(part.name);
  });
}

// The scan of a table, and those of its bitmaps.
std::vector<sql::Expression> conditions_on(const sql::Plan& plan, std::size_t scan) {
  std::vector<sql::Expression> conditions;
  for (auto i = scan, end = plan.subtree_end(scan); i < end; ++i) {
    if (plan.nodes[i].alias == plan.nodes[scan].alias)
      std::ranges::move(conditions_of(plan.nodes[i]), std::back_inserter(conditions));
  }
  return conditions;
}

// Any value that is compared meets IS NOT NULL.
bool has_predicate_on(const TableOutline& table, const std::set<std::string>& columns) {
  return std::ranges::any_of(table.indexes, [&](const IndexOutline& index) {
    return std::ranges::any_of(sql::parse_expression(index.predicate).conjuncts(), [&](const sql::Expression& test) {
      return !test.is("is not null") && !test.is("is null") && test.has([&](const sql::Expression& part) {
        return part.form == sql::Form::column && columns.contains(part.name);
      });
    });
  });
}

}  // namespace

std::vector<OtherColumn> other_owner_columns(const BestPlan& best, const Selector& selector, std::size_t scan) {
  const auto& plan = best.plan;
  const auto* own_table = best.schema.table_of(plan.nodes[scan]);
  const auto owners = owner_parameters(selector);
  const auto is_from = [&](const std::string& key) {
    return std::ranges::any_of(selector.params,
                               [&](auto& each) { return each.from && sql::find_key({key}, *each.from); });
  };
  std::vector<OtherColumn> columns;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const auto* table = best.schema.table_of(plan.nodes[i]);
    if (table == nullptr) continue;
    const bool is_own_stretch =
        table == own_table && (meets_every_owner(best, scan) || stretch_of(best, i) == stretch_of(best, scan));
    const auto terms = all_terms_of(plan, i);
    const auto picks_owner = [&](const sql::Term& term) {
      return term.test == sql::Test::equal && term.parameter && selector.is_range_parameter(*term.parameter) &&
             (term.indexed || owners.contains(*term.parameter));
    };
    const bool has_indexed = std::ranges::any_of(terms, [&](auto& term) { return term.indexed && picks_owner(term); });
    for (const auto& term : terms | std::views::filter(picks_owner)) {
      const bool is_joined = i != scan && is_behind(plan, scan, i);
      const bool finds_one_row =
          is_joined ? is_unique(*table, term.key) && owners.size() == 1 && !leads_to_a_stretch(best, selector, scan, i)
                    : is_lookup(best, selector, i) && !leads_to_a_stretch(best, selector, scan, i);
      const auto is_known = [&](const OtherColumn& each) {
        return each.table == table && each.key == term.key && each.is_joined == is_joined &&
               each.finds_one_row == finds_one_row && stretch_of(best, each.scan) == stretch_of(best, i);
      };
      if ((has_indexed && !term.indexed) || (is_own_stretch && is_from(term.key)) ||
          std::ranges::any_of(columns, is_known))
        continue;
      columns.push_back({table, term.key, i, term.indexed, is_joined, finds_one_row});
    }
  }
  return columns;
}

std::optional<std::size_t> uncovered_parameter(const BestPlan& best, const Selector& selector, std::size_t scan) {
  const auto& plan = best.plan;
  for (const auto number : owner_parameters(selector)) {
    for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
      const auto& node = plan.nodes[i];
      // What stands above the owner's scan, or behind it, has only its rows to work on.
      if (i != scan && (common_ancestor(plan, scan, i) == i || is_behind(plan, scan, i))) continue;
      const auto* reader = node.relation.empty() ? nullptr : index_node_of(plan, i);
      const auto asked = sql::parse_expression(reader != nullptr ? reader->index_condition : "");
      const bool is_own = name_of_scan(node) == name_of_scan(plan.nodes[scan]);
      if (asked.parameters().contains(number) && (is_own || !uses_otherwise(asked, number))) continue;
      if (node.type == "Bitmap Index Scan" && plan.nodes[*node.parent].type == "Bitmap Heap Scan") continue;
      for (const auto* text :
           {&node.index_condition, &node.filter, &node.join_filter, &node.one_time_filter, &node.function_call}) {
        if (uses_otherwise(sql::parse_expression(*text), number) || uses_otherwise(asked, number)) return number;
      }
    }
  }
  return std::nullopt;
}

std::set<std::string> tested_columns(const BestPlan& best, const TableOutline& table) {
  std::set<std::string> columns;
  for (std::size_t i = 0; i < best.plan.nodes.size(); ++i) {
    if (best.schema.table_of(best.plan.nodes[i]) != &table) continue;
    for (const auto& condition : conditions_on(best.plan, i)) add_columns(condition, columns);
    // A plan leaves out the conditions that its index's predicate implies.
    if (const auto* index = stretch_of(best, i).first) add_columns(sql::parse_expression(index->predicate), columns);
  }
  return columns;
}

bool may_plan_by_value(const BestPlan& best, const Selector& selector, std::size_t scan) {
  for (std::size_t i = 0; i < best.plan.nodes.size(); ++i) {
    const auto* table = best.schema.table_of(best.plan.nodes[i]);
    std::set<std::string> compared;
    for (const auto& condition : table != nullptr ? conditions_on(best.plan, i) : std::vector<sql::Expression>()) {
      if (std::ranges::any_of(condition.parameters(), [&](auto number) { return selector.is_range_parameter(number); }))
        add_columns(condition, compared);
    }
    if (table != nullptr && has_predicate_on(*table, compared)) return true;
  }
  const auto conditions = conditions_on(best.plan, scan);
  return std::ranges::any_of(owner_parameters(selector), [&](std::size_t number) {
    return std::ranges::count_if(conditions, [&](auto& each) { return each.parameters().contains(number); }) > 1;
  });
}

bool is_driven_by(const sql::Plan& plan, const sql::PlanNode& own, const sql::PlanNode& other) {
  const auto scans_named = [&](const sql::PlanNode& like) {
    return std::views::iota(std::size_t{0}, plan.nodes.size()) | std::views::filter([&](std::size_t i) {
             return !plan.nodes[i].relation.empty() && name_of_scan(plan.nodes[i]) == name_of_scan(like);
           }) |
           std::ranges::to<std::vector>();
  };
  const auto drivers = scans_named(own);
  const auto driven = scans_named(other);
  return !drivers.empty() && !driven.empty() &&
         std::ranges::all_of(driven, [&](std::size_t i) { return is_behind(plan, drivers.front(), i); });
}

}  // namespace scanbound
