#include "measure/owner_uses.hpp"

#include <ranges>

#include "measure/driven_scans.hpp"
#include "measure/key_use.hpp"
#include "measure/parameter_sources.hpp"
#include "measure/planning_by_value.hpp"
#include "measure/scan_growth.hpp"
#include "measure/scans.hpp"
#include "measure/spellings.hpp"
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

// Whether a row passes only if some column of it equals one of these parameters.
bool needs_one_of(const sql::Expression& test, const sql::PlanNode& node, const std::set<std::size_t>& numbers) {
  const auto needs_it = [&](const sql::Expression& each) { return needs_one_of(each, node, numbers); };
  if (test.is("and")) return std::ranges::any_of(test.operands, needs_it);
  if (test.is("or")) return std::ranges::all_of(test.operands, needs_it);
  return std::ranges::any_of(sql::terms_in(test, node), [&](const sql::Term& term) {
    return term.test == sql::Test::equal && numbers.contains(term.parameter.value_or(0));
  });
}

// Otherwise a scan has rows for anyone, as with `shop = $1 OR is_public`.
bool has_rows_only_for_known_owners(const sql::Plan& plan, std::size_t scan, const std::set<std::size_t>& numbers) {
  const auto& node = plan.nodes[scan];
  auto bitmaps = plan.children(scan);
  std::erase_if(bitmaps, [&](std::size_t each) { return !plan.nodes[each].subplan.empty(); });
  const auto has_only_such = [&](std::size_t each) { return has_rows_only_for_known_owners(plan, each, numbers); };
  if (node.type == "BitmapOr") return std::ranges::all_of(bitmaps, has_only_such);
  return needs_one_of(sql::parse_expression(node.index_condition), node, numbers) ||
         needs_one_of(sql::parse_expression(node.filter), node, numbers) || std::ranges::any_of(bitmaps, has_only_such);
}

// Otherwise a predicate, a constant key or a NULL one hides some owners from a walk of its index.
bool meets_every_owner(const BestPlan& best, std::size_t scan) {
  const auto* index = stretch_of(best, scan).first;
  return index == nullptr ||
         (index->predicate.empty() && std::ranges::none_of(all_terms_of(best.plan, scan), [](auto& term) {
            return term.indexed &&
                   (term.test == sql::Test::any_of || (term.test == sql::Test::equal && !term.parameter));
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

// Whether a scan descends straight to the entries that have an owner's value.
bool seeks_an_owner(const BestPlan& best, const Selector& selector, std::size_t scan) {
  const auto* index = stretch_of(best, scan).first;
  if (index == nullptr || !index->btree) return false;
  const KeyUses uses(*index, *index_node_of(best.plan, scan));
  const auto owners = owner_parameters(selector);
  return std::ranges::any_of(uses.keys | std::views::take(uses.pinned), [&](const KeyUse& use) {
    return use.fixed && owners.contains(sql::sole_parameter(use.operand).value_or(0));
  });
}

// Whether an owner who has only the row of `lookup` sets off no more than single lookups, and scans for its own key.
bool leads_only_to_lookups(const BestPlan& best, const Selector& selector, std::size_t scan, std::size_t lookup) {
  for (std::size_t i = 0; i < best.plan.nodes.size(); ++i) {
    const auto& node = best.plan.nodes[i];
    if (node.relation.empty() ? !adds_no_rows(best.plan, i) : node.type == "Tid Scan") return false;
    if (node.relation.empty()) continue;
    const auto terms = all_terms_of(best.plan, i);
    const auto is_joined = [](const sql::Term& term) { return term.varies && !term.parameter; };

    if (i != scan && (i == lookup || is_lookup(best, selector, i))) {
      if (std::ranges::contains(terms, sql::Test::any_of, &sql::Term::test)) return false;
    } else if (std::ranges::any_of(terms, is_joined) || (i != scan && !seeks_an_owner(best, selector, i))) {
      return false;
    }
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

// An output may also be what orders the scan of a GiST index.
bool outputs_may_read(const Schema& schema) {
  return expressions_may_read(schema) || std::ranges::any_of(schema.tables, [](const TableOutline& table) {
           return !std::ranges::all_of(table.indexes, &IndexOutline::btree);
         });
}

// Whether a use of an owner's parameter in this node costs nothing for an owner whom no census or walk has met.
// `is_empty` says that the owner's scan has no row for such a one.
bool is_accounted_for(const BestPlan& best, std::size_t scan, bool is_empty, std::size_t i, std::size_t number) {
  const auto& plan = best.plan;
  const auto& node = plan.nodes[i];
  const bool is_above = i != scan && common_ancestor(plan, scan, i) == i;
  const auto are_known = [&](const std::vector<sql::Expression>& tests) {
    return std::ranges::all_of(tests, [&](auto& test) { return is_for_known_values(test, node, number, true); });
  };
  // What stands above the owner's scan, or behind it, has only its rows to work on. But the server may choose a plan
  // that starts from another table, by any test that an index can serve.
  if (is_empty && i != scan && (is_above ? needs_its_rows(plan, scan, i) : is_behind(plan, scan, i))) {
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
  const auto outputs = is_own && is_empty ? std::vector<sql::Expression>() : with_parameter(node.output, number);
  const auto does_work = [&](const sql::Expression& output) {
    return output.has(sql::Form::subplan) || (output.has(sql::Form::column) && outputs_may_read(best.schema));
  };
  if (!outputs.empty() && (node.supplies_value() || std::ranges::any_of(outputs, does_work) ||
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
  auto keys = owners | std::views::values | std::ranges::to<std::set>();
  for (const auto& term : all_terms_of(plan, scan)) {
    if (term.indexed && term.test == sql::Test::equal && sources.contains(term.parameter.value_or(0)))
      keys.insert(sources.at(*term.parameter));
  }
  std::vector<OtherColumn> columns;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const auto* table = best.schema.table_of(plan.nodes[i]);
    if (table == nullptr) continue;
    const auto terms = all_terms_of(plan, i);
    // One that takes fewer of the keys has rows for a combination that no row has.
    const bool takes_every_key = std::ranges::all_of(keys, [&](const std::string& from) {
      std::set<std::size_t> numbers;
      for (const auto& [number, source] : sources) {
        if (source == from) numbers.insert(number);
      }
      return has_rows_only_for_known_owners(plan, i, numbers);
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
  const auto owners = owner_parameters(selector);
  if (const auto number = misspelt_parameter(plan, selector)) return number;
  const bool is_empty =
      has_rows_only_for_known_owners(plan, scan, owners | std::views::keys | std::ranges::to<std::set>());
  for (const auto& [number, from] : owners) {
    if (shapes_the_plan(best, selector, number, is_empty ? std::optional(scan) : std::nullopt)) return number;
    for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
      if (!is_accounted_for(best, scan, is_empty, i, number)) return number;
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
