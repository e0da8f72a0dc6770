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

// Otherwise it is a UNION's.
bool has_only_partitions(const sql::Plan& plan, std::size_t append, const sql::PlanNode& scan) {
  return !scan.parent_alias.empty() && std::ranges::all_of(plan.children(append), [&](std::size_t branch) {
    while (plan.nodes[branch].relation.empty() && plan.children(branch).size() == 1)
      branch = plan.children(branch).front();
    return plan.nodes[branch].parent_alias == scan.parent_alias;
  });
}

// Whether `top` and the nodes between give no row unless `scan` does.
bool needs_its_rows(const sql::Plan& plan, std::size_t scan, std::size_t top) {
  for (auto node = scan; node != top; node = *plan.nodes[node].parent) {
    const auto& above = plan.nodes[*plan.nodes[node].parent];
    const bool is_inner = plan.nodes[node].relationship == "Inner";
    const bool keeps_it = is_inner ? above.join_type == "Inner" || above.join_type == "Semi"
                                   : above.join_type != "Full" && !above.join_type.starts_with("Right");
    const bool adds_rows =
        (above.type.ends_with("Append") && !has_only_partitions(plan, *plan.nodes[node].parent, plan.nodes[scan])) ||
        above.strategy == "Plain" || above.strategy == "Mixed";
    if (!keeps_it || adds_rows || plan.nodes[node].supplies_value()) return false;
  }
  return true;
}

// Whether an owner who has no row in `scan` gives `other` nothing to do.
bool is_behind(const sql::Plan& plan, std::size_t scan, std::size_t other) {
  const auto common = common_ancestor(plan, scan, other);
  if (plan.nodes[common].type != "Nested Loop") return false;
  const auto side_of = [&](std::size_t node) {
    while (plan.nodes[node].parent != common) node = *plan.nodes[node].parent;
    return plan.nodes[node].relationship;
  };
  return other != common && side_of(scan) == "Outer" && side_of(other) == "Inner" && needs_its_rows(plan, scan, common);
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

// Whether an owner who has only the row of `lookup` sets off no more than single lookups, and scans for its own key.
bool leads_only_to_lookups(const BestPlan& best, const Selector& selector, std::size_t scan, std::size_t lookup) {
  for (std::size_t i = 0; i < best.plan.nodes.size(); ++i) {
    const auto& node = best.plan.nodes[i];
    if (node.type.ends_with("Function Scan") || node.type == "ProjectSet" || node.type == "Recursive Union")
      return false;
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

// The `from` of each, by its number.
std::map<std::size_t, std::string> range_parameters(const Selector& selector) {
  std::map<std::size_t, std::string> sources;
  for (const auto& [number, place] : parameter_places(selector))
    sources[number] = selector.params[place].from.value_or("");
  return sources;
}

std::map<std::size_t, std::string> owner_parameters(const Selector& selector) {
  auto sources = range_parameters(selector);
  std::erase_if(sources, [&](auto& each) {
    return !std::ranges::contains(selector.range, sql::column_of(each.second).value_or(each.second));
  });
  return sources;
}

bool has_row_value(const sql::Expression& part) {
  return part.has([](const sql::Expression& each) {
    return each.form == sql::Form::column || each.form == sql::Form::subplan || each.calls("current_setting");
  });
}

// Whether the planner can work out a part of the expression from a parameter's value, and so drop or change the rest,
// as in `$1 = 0 OR org = $1` or `CASE WHEN $1 = 7 THEN id END`. NULL and another parameter's value are tried anyway.
bool folds(const sql::Expression& part, std::size_t number) {
  if (!part.parameters().contains(number)) return false;
  const auto is_parameter = [](const sql::Expression& each) { return each.bare().form == sql::Form::parameter; };
  if ((part.is("is null") || part.is("is not null") || part.is("=")) &&
      std::ranges::all_of(part.operands, is_parameter))
    return false;
  if (!has_row_value(part)) return true;
  const bool chooses =
      part.is("and") || part.is("or") || part.is("not") || part.form == sql::Form::other || part.calls("coalesce");
  return std::ranges::any_of(
      part.operands, [&](auto& operand) { return (chooses || has_row_value(operand)) && folds(operand, number); });
}

std::vector<sql::Expression> tests_in(const sql::PlanNode& node) {
  std::vector<sql::Expression> tests;
  for (const auto* text : {&node.index_condition, &node.filter, &node.join_filter, &node.one_time_filter,
                           &node.run_condition, &node.function_call}) {
    if (text->contains('$')) std::ranges::move(sql::conjuncts(*text), std::back_inserter(tests));
  }
  return tests;
}

std::vector<sql::Expression> with_parameter(const std::vector<std::string>& texts, std::size_t number) {
  std::vector<sql::Expression> outputs;
  for (const auto& text : texts) {
    if (!text.contains('$')) continue;
    if (auto output = sql::parse_expression(text); output.parameters().contains(number))
      outputs.push_back(std::move(output));
  }
  return outputs;
}

// Whether a value can decide what the plan is otherwise than through the planner's statistics. No plan shows a LIMIT's
// count, or the rows of a VALUES list. What is only returned for the rows of the scan `except` does not count.
bool shapes_the_plan(const BestPlan& best, const Selector& selector, std::size_t number,
                     std::optional<std::size_t> except = {}) {
  bool is_unseen = false;
  selector.statement.reading_tree->for_each_query([&](const sql::Query& query) {
    auto hidden = query.verb == sql::Verb::values ? query.others : std::vector<sql::Expression>();
    hidden.insert(hidden.end(), {query.limit.value_or(sql::Expression()), query.offset.value_or(sql::Expression())});
    is_unseen |= std::ranges::any_of(hidden, [&](auto& each) { return each.parameters().contains(number); }) &&
                 (query.verb != sql::Verb::values ||
                  std::ranges::contains(best.plan.nodes, "Values Scan", &sql::PlanNode::type));
  });
  const auto& plan = best.plan;
  const auto in_output = [&](const sql::Expression& output) { return has_row_value(output) && folds(output, number); };
  return is_unseen || std::ranges::any_of(std::views::iota(std::size_t{0}, plan.nodes.size()), [&](std::size_t i) {
           const auto& node = plan.nodes[i];
           const bool is_only_returned = except && node.type != "Aggregate" && node.type != "WindowAgg" &&
                                         common_ancestor(plan, *except, i) == i && needs_its_rows(plan, *except, i);
           return std::ranges::any_of(with_parameter(node.sort_keys, number), in_output) ||
                  (!is_only_returned && std::ranges::any_of(with_parameter(node.output, number), in_output)) ||
                  (node.function_call.empty() &&
                   std::ranges::any_of(tests_in(node), [&](auto& test) { return folds(test, number); }));
         });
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

std::map<std::size_t, std::size_t> parameter_places(const Selector& selector) {
  std::map<std::size_t, std::size_t> places;
  for (std::size_t number = 1; places.size() < selector.params.size(); ++number) {
    if (selector.is_range_parameter(number)) places.emplace(number, places.size());
  }
  return places;
}

std::vector<OtherColumn> other_owner_columns(const BestPlan& best, const Selector& selector, std::size_t scan) {
  const auto& plan = best.plan;
  const auto* own_table = best.schema.table_of(plan.nodes[scan]);
  const auto owners = owner_parameters(selector);
  const auto sources = range_parameters(selector);
  std::vector<OtherColumn> columns;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const auto* table = best.schema.table_of(plan.nodes[i]);
    if (table == nullptr) continue;
    const bool is_own_stretch =
        table == own_table && (meets_every_owner(best, scan) || stretch_of(best, i) == stretch_of(best, scan));
    const auto terms = all_terms_of(plan, i);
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

bool has_shaping_parameter(const BestPlan& best, const Selector& selector) {
  return std::ranges::any_of(std::views::keys(range_parameters(selector)),
                             [&](std::size_t number) { return shapes_the_plan(best, selector, number); });
}

bool may_plan_by_value(const BestPlan& best, const Selector& selector) {
  const auto owners = owner_parameters(selector) | std::views::keys | std::ranges::to<std::vector>();
  for (std::size_t i = 0; i < best.plan.nodes.size(); ++i) {
    const auto* table = best.schema.table_of(best.plan.nodes[i]);
    std::set<std::string> compared;
    const auto conditions = table != nullptr ? conditions_on(best.plan, i) : std::vector<sql::Expression>();
    const auto is_tested_twice = [&](std::size_t number) {
      return std::ranges::count_if(conditions, [&](auto& each) { return each.parameters().contains(number); }) > 1;
    };
    for (const auto& condition : conditions) {
      if (std::ranges::any_of(condition.parameters(), [&](auto number) { return selector.is_range_parameter(number); }))
        add_columns(condition, compared);
    }
    if (table != nullptr && (has_predicate_on(*table, compared) || std::ranges::any_of(owners, is_tested_twice)))
      return true;
  }
  return has_shaping_parameter(best, selector);
}

std::map<std::string, sql::Test> cursor_keys(const BestPlan& best, const Selector& selector, std::size_t scan) {
  const auto sources = range_parameters(selector);
  const auto owners = owner_parameters(selector);
  std::map<std::string, sql::Test> keys;
  for (const auto& term : all_terms_of(best.plan, scan)) {
    const auto source = sources.find(term.parameter.value_or(0));
    if (term.is_bound() && source != sources.end() && source->second == term.key && !owners.contains(source->first))
      keys.emplace(term.key, term.test);
  }
  return keys;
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
