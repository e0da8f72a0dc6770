#include "measure/planning_by_value.hpp"

#include <ranges>

#include "measure/driven_scans.hpp"
#include "measure/parameter_sources.hpp"
#include "measure/scan_growth.hpp"
#include "measure/scans.hpp"

namespace scanbound {
namespace {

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

// A plan lacks a Filter that its Index Cond implies. So `org <> 5` is gone for every owner but the one whose rows fail
// it.
bool filters_by_a_key_of(const std::vector<std::size_t>& owners, const sql::Plan& plan, std::size_t scan) {
  std::set<std::string> keys;
  for (const auto& condition : conditions_on(plan, scan)) {
    if (std::ranges::any_of(owners, [&](std::size_t number) { return condition.parameters().contains(number); }))
      add_columns(condition, keys);
  }
  const auto is_key = [&](const sql::Expression& part) {
    return part.form == sql::Form::column && keys.contains(part.name);
  };
  return std::ranges::any_of(sql::conjuncts(plan.nodes[scan].filter), [&](const sql::Expression& test) {
    return test.parameters().empty() && !test.is("is not null") && test.has(is_key);
  });
}

}  // namespace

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

bool shapes_the_plan(const BestPlan& best, const Selector& selector, std::size_t number,
                     std::optional<std::size_t> except) {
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

std::set<std::string> tested_columns(const BestPlan& best, const TableOutline& table) {
  std::set<std::string> columns;
  for (std::size_t i = 0; i < best.plan.nodes.size(); ++i) {
    if (best.schema.table_of(best.plan.nodes[i]) != &table) continue;
    for (const auto& condition : conditions_on(best.plan, i)) add_columns(condition, columns);
    // A plan leaves out the conditions that its index's predicate implies.
    const auto* reader = index_node_of(best.plan, i);
    if (const auto* index = reader != nullptr ? table.index_named(reader->index) : nullptr)
      add_columns(sql::parse_expression(index->predicate), columns);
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
    if (table != nullptr && (has_predicate_on(*table, compared) || std::ranges::any_of(owners, is_tested_twice) ||
                             filters_by_a_key_of(owners, best.plan, i)))
      return true;
  }
  return has_shaping_parameter(best, selector);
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

// The best plan is a sequential scan only if no index can serve. But a partial index may serve only some values, and
// the planner may turn a test such as LIKE into bounds once it knows the value.
bool no_index_can_serve(const BestPlan& best, const Selector& selector, std::size_t scan) {
  const auto& node = best.plan.nodes[scan];
  const auto& indexes = best.schema.table_of(node)->indexes;
  std::set<std::string> indexed;
  for (const auto& key : indexes | std::views::transform(&IndexOutline::key_texts) | std::views::join) {
    sql::parse_expression(key).for_each([&](const sql::Expression& part) {
      if (part.form == sql::Form::column) indexed.insert(part.name);
    });
  }
  const auto is_indexed = [&](const sql::Expression& part) {
    return part.form == sql::Form::column && indexed.contains(part.name);
  };
  const auto may_become_bounds = [&](const sql::Expression& test) {
    return test.operands.size() > 1 && !test.is("and") && !test.is("or") && !test.is("=") && !test.is("<>") &&
           test.has(is_indexed);
  };
  // As in `ORDER BY body ->> $2`.
  const auto may_become_a_key = [&](const std::string& output) {
    return output.contains('$') && sql::parse_expression(output).has(is_indexed);
  };
  return node.type == "Seq Scan" && !has_shaping_parameter(best, selector) &&
         !sql::parse_expression(node.filter).has(may_become_bounds) &&
         std::ranges::none_of(node.output, may_become_a_key) &&
         std::ranges::all_of(indexes, &std::string::empty, &IndexOutline::predicate);
}

bool only_scans_a_tiny_table(const BestPlan& best, const Selector& selector) {
  constexpr std::int64_t most_pages = 64;  // No budget that is derived is less.
  const auto& nodes = best.plan.nodes;
  const auto* table = best.schema.table_of(nodes.back());
  const auto is_plain_step = [](const sql::PlanNode& node) {
    return node.subplan.empty() && node.join_type.empty() && !node.is_opaque();
  };
  return table != nullptr && !expressions_may_read(best.schema) && table->parts.size() == 1 &&
         table->parts.begin()->second.pages <= most_pages && std::ranges::all_of(nodes, is_plain_step) &&
         std::ranges::count_if(nodes, [](auto& node) { return !node.relation.empty(); }) == 1 &&
         no_index_can_serve(best, selector, nodes.size() - 1);
}

bool may_be_split_by(const TableOutline& table, const std::string& column) {
  const auto& keys = table.partition_columns;
  return keys.empty() || std::ranges::contains(keys, "") || std::ranges::contains(keys, column);
}

}  // namespace scanbound
