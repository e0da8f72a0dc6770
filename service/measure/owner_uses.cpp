#include "measure/owner_uses.hpp"

#include <ranges>

#include "measure/driven_scans.hpp"
#include "measure/parameter_sources.hpp"
#include "measure/planning_by_value.hpp"
#include "measure/scan_growth.hpp"
#include "measure/scans.hpp"
#include "sql/index_condition.hpp"

namespace scanbound {
namespace {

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

bool adds_no_rows(const sql::Plan& plan, std::size_t step) {
  static constexpr std::string_view types[] = {
      "Limit",       "Sort",       "Incremental Sort", "Result", "Unique",        "Hash",     "Memoize",
      "Materialize", "WindowAgg",  "Aggregate",        "Group",  "Subquery Scan", "CTE Scan", "Nested Loop",
      "Hash Join",   "Merge Join", "Bitmap Index Scan"};
  const auto& node = plan.nodes[step];
  if (!node.type.ends_with("Append")) return std::ranges::contains(types, node.type) && node.strategy != "Mixed";
  const auto steps = plan.nodes | std::views::take(plan.subtree_end(step)) | std::views::drop(step);
  const auto scan = std::ranges::find_if(steps, [](auto& each) { return !each.relation.empty(); });
  return scan != steps.end() && has_only_partitions(plan, step, *scan);
}

// Whether an owner who has only the row of `lookup` sets off no more than single lookups, and scans for its own key.
bool leads_only_to_lookups(const BestPlan& best, const Selector& selector, std::size_t scan, std::size_t lookup) {
  for (std::size_t i = 0; i < best.plan.nodes.size(); ++i) {
    const auto& node = best.plan.nodes[i];
    if (node.relation.empty() && !adds_no_rows(best.plan, i)) return false;
    if (i == scan || node.relation.empty()) continue;
    const auto terms = all_terms_of(best.plan, i);
    const auto is_joined = [](const sql::Term& term) { return term.varies && !term.parameter; };
    const auto is_for_the_owner = [](const sql::Term& term) { return term.indexed && term.parameter; };
    if (i == lookup || is_lookup(best, selector, i)
            ? std::ranges::contains(terms, sql::Test::any_of, &sql::Term::test)
            : std::ranges::any_of(terms, is_joined) || std::ranges::none_of(terms, is_for_the_owner))
      return false;
  }
  return best.schema.only_scans_read();
}

// Whether a test holds only for values that are tried anyway: those of a table's column, a setting or a parameter.
bool is_for_known_values(const sql::Expression& test, const sql::PlanNode& node, std::size_t number, bool is_whole) {
  if (!test.parameters().contains(number)) return true;
  if (test.is("and") || test.is("or"))
    return std::ranges::all_of(test.operands,
                               [&](auto& each) { return is_for_known_values(each, node, number, false); });
  if (!test.is("=") || test.operands.size() != 2 || test.quantifier != sql::Expression::Quantifier::none) return false;
  if (!test.has(sql::Form::column))
    return std::ranges::any_of(test.operands, [&](auto& each) { return sql::sole_parameter(each) == number; }) &&
           !test.has(sql::Form::subplan);
  const bool is_loose_term = test.operands.front().bare().form == sql::Form::column &&
                             test.operands.back().bare().form == sql::Form::parameter;
  return (!node.relation.empty() || !node.index.empty()) && (is_whole || is_loose_term) &&
         std::ranges::contains(sql::terms_in(test, node), number, &sql::Term::parameter);
}

// Whether a use of an owner's parameter in this node costs nothing for an owner whom no census or walk has met.
bool is_accounted_for(const sql::Plan& plan, std::size_t scan, std::size_t i, std::size_t number) {
  const auto& node = plan.nodes[i];
  const bool is_above = i != scan && common_ancestor(plan, scan, i) == i;
  const auto are_known = [&](const std::vector<sql::Expression>& tests) {
    return std::ranges::all_of(tests, [&](auto& test) { return is_for_known_values(test, node, number, true); });
  };
  // What stands above the owner's scan, or behind it, has only its rows to work on. But the server may choose a plan
  // that starts from another table, by any test that an index can serve.
  if (i != scan && (is_above ? needs_its_rows(plan, scan, i) : is_behind(plan, scan, i))) {
    auto tests = node.relation.empty() ? sql::conjuncts(node.one_time_filter) : tests_in(node);
    std::erase_if(tests, [](const sql::Expression& test) { return test.is("<>"); });
    return are_known(tests);
  }
  const bool is_own = name_of_scan(node) == name_of_scan(plan.nodes[scan]);
  // A value that is returned may be put to use further up, or decide whether a subquery runs.
  const auto only_hands_on = [&](std::size_t above) {
    const auto& each = plan.nodes[above];
    return (each.type == "Limit" || each.type == "Sort" || each.type == "Subquery Scan" ||
            each.type.ends_with("Append")) &&
           each.filter.empty() && !each.supplies_value() &&
           std::ranges::none_of(plan.children(above), [&](auto child) { return plan.nodes[child].supplies_value(); });
  };
  const auto outputs = is_own ? std::vector<sql::Expression>() : with_parameter(node.output, number);
  const auto starts_subquery = [](const sql::Expression& output) { return output.has(sql::Form::subplan); };
  if (!outputs.empty() && (node.supplies_value() || std::ranges::any_of(outputs, starts_subquery) ||
                           !std::ranges::all_of(plan.consumers(i), only_hands_on)))
    return false;
  if (node.type == "Bitmap Index Scan" && plan.nodes[*node.parent].type == "Bitmap Heap Scan") return true;
  const auto* reader = node.relation.empty() ? nullptr : index_node_of(plan, i);
  if (reader != nullptr && sql::parameters_in(reader->index_condition).contains(number))
    return is_own || are_known(sql::conjuncts(reader->index_condition));
  return are_known(tests_in(node));
}

}  // namespace

std::vector<OtherColumn> other_owner_columns(const BestPlan& best, const Selector& selector, std::size_t scan) {
  const auto& plan = best.plan;
  const auto* own_table = best.schema.table_of(plan.nodes[scan]);
  const auto owners = owner_parameters(selector);
  const auto sources = range_parameters(selector);
  std::vector<OtherColumn> columns;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const auto* table = best.schema.table_of(plan.nodes[i]);
    if (table == nullptr) continue;
    const auto terms = all_terms_of(plan, i);
    // One that takes fewer of the keys has rows for a combination that no row has.
    const bool takes_every_key = std::ranges::all_of(std::views::values(owners), [&](const std::string& from) {
      return std::ranges::any_of(terms, [&](const sql::Term& term) {
        return owners.contains(term.parameter.value_or(0)) && owners.at(*term.parameter) == from;
      });
    });
    const bool is_own_stretch = table == own_table &&
                                (takes_every_key || name_of_scan(plan.nodes[i]) == name_of_scan(plan.nodes[scan])) &&
                                (meets_every_owner(best, scan) || stretch_of(best, i) == stretch_of(best, scan));
    const auto picks_owner = [&](const sql::Term& term) {
      return term.test == sql::Test::equal && term.parameter && sources.contains(*term.parameter) &&
             (term.indexed || owners.contains(*term.parameter));
    };
    const bool has_indexed = std::ranges::any_of(terms, [&](auto& term) { return term.indexed && picks_owner(term); });
    for (const auto& term : terms | std::views::filter(picks_owner)) {
      const auto& from = sources.at(*term.parameter);
      const bool is_joined = i != scan && is_behind(plan, scan, i);
      const bool finds_one_row =
          is_joined
              ? is_unique(*table, term.key) && owners.size() == 1 && leads_only_to_lookups(best, selector, scan, i)
              : is_lookup(best, selector, i) && leads_only_to_lookups(best, selector, scan, i);
      const auto is_known = [&](const OtherColumn& each) {
        return each.table == table && each.key == term.key && each.from == from && each.is_joined == is_joined &&
               each.finds_one_row == finds_one_row && stretch_of(best, each.scan) == stretch_of(best, i);
      };
      if ((has_indexed && !term.indexed) || (is_own_stretch && sql::find_key({term.key}, from)) ||
          std::ranges::any_of(columns, is_known))
        continue;
      columns.push_back({table, term.key, from, i, term.indexed, is_joined, finds_one_row});
    }
  }
  return columns;
}

std::optional<std::size_t> uncovered_parameter(const BestPlan& best, const Selector& selector, std::size_t scan) {
  const auto& plan = best.plan;
  // Each row gives one call. Under an OR, a call with values from two rows may read what both of those do.
  const auto is_required = [&](std::size_t number) {
    return std::ranges::any_of(sql::terms_of(plan.nodes[scan]), [&](auto& term) { return term.parameter == number; }) ||
           (index_node_of(plan, scan) != nullptr &&
            sql::parameters_in(index_node_of(plan, scan)->index_condition).contains(number));
  };
  std::map<std::string, std::size_t> loose;
  std::set<std::string> required;
  for (const auto& [number, from] : owner_parameters(selector)) {
    if (shapes_the_plan(best, selector, number, scan)) return number;
    for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
      if (!is_accounted_for(plan, scan, i, number)) return number;
    }
    is_required(number) ? void(required.insert(from)) : void(loose.emplace(from, number));
  }
  std::erase_if(loose, [&](auto& each) { return required.contains(each.first); });
  return selector.range.size() > 1 && !loose.empty() ? std::optional(loose.begin()->second) : std::nullopt;
}

bool only_picks_rows(const BestPlan& best, std::size_t scan, std::size_t number, const std::string& from) {
  return std::ranges::all_of(best.plan.nodes, [&](const sql::PlanNode& node) {
    const auto picks = [&](const sql::Expression& test) {
      return !test.parameters().contains(number) ||
             (name_of_scan(node) == name_of_scan(best.plan.nodes[scan]) &&
              std::ranges::any_of(sql::terms_in(test, node), [&](const sql::Term& term) {
                return term.test == sql::Test::equal && term.parameter == number && term.key == from;
              }));
    };
    return std::ranges::all_of(tests_in(node), picks) && with_parameter(node.output, number).empty();
  });
}

}  // namespace scanbound
