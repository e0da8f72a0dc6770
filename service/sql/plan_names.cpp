// What the aliases and the $n in a plan's expressions stand for.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "sql/expression.hpp"
#include "sql/plan.hpp"
#include "sql/quote.hpp"
#include "sql/terms.hpp"

namespace scanbound::sql {
namespace {

// The Append whose branch gives the rows of this scan, through nodes that only sort or project them.
std::optional<std::size_t> append_over(const Plan& plan, std::size_t scan) {
  for (auto node = scan; plan.nodes[node].parent; node = *plan.nodes[node].parent) {
    const auto& above = plan.nodes[*plan.nodes[node].parent];
    if (above.type.ends_with("Append")) return plan.nodes[node].parent;
    if (plan.nodes[node].relationship != "Outer" ||
        !(above.type.ends_with("Sort") || above.type == "Result" || above.type.starts_with("Bitmap")))
      break;
  }
  return std::nullopt;
}

// By the number of each result: the subquery that gives it, such as `InitPlan 2`.
std::map<std::size_t, std::string> subquery_results(const Plan& plan) {
  std::map<std::size_t, std::string> results;
  for (const auto& node : plan.nodes) {
    const auto list = node.subplan.find(" (returns ");
    if (list == std::string::npos || !node.supplies_value()) continue;
    for (const auto number : parameters_in(node.subplan.substr(list))) results[number] = node.subplan.substr(0, list);
  }
  return results;
}

void for_each_text(Plan& plan, const std::function<void(std::string&)>& visit) {
  for (auto& node : plan.nodes) {
    for (auto* text : {&node.index_condition, &node.filter, &node.one_time_filter, &node.run_condition,
                       &node.join_filter, &node.function_call})
      visit(*text);
    std::ranges::for_each(node.output, visit);
    std::ranges::for_each(node.sort_keys, visit);
  }
}

// In the texts that have `word`. Of two parts that lie one in the other, the outer is replaced.
void replace_parts(Plan& plan, std::string_view word,
                   const std::function<std::optional<std::string>(const Expression&)>& replacement) {
  for_each_text(plan, [&](std::string& text) {
    if (!text.contains(word)) return;
    std::vector<Edit> edits;
    const auto visit = [&](this const auto& self, const Expression& part) -> void {
      if (auto other = replacement(part)) return edits.push_back({part.span, std::move(*other)});
      for (const auto& operand : part.operands) self(operand);
    };
    visit(parse_expression(text));
    text = edited(text, std::move(edits));
  });
}

}  // namespace

// EXPLAIN gives the partitions of `item` the aliases item_1, item_2, and shows no node for `item` itself. Above a UNION
// ALL it names the first branch. So only a scan under an Append has a second name, whatever its alias looks like.
void resolve_aliases(Plan& plan) {
  std::set<std::string> aliases;
  for (const auto& node : plan.nodes) aliases.insert(node.alias);
  std::map<std::size_t, const PlanNode*> first_branches;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    auto& node = plan.nodes[i];
    if (node.type.starts_with("Bitmap") && node.relation.empty() && node.parent)
      node.parent_alias = plan.nodes[*node.parent].parent_alias;
    const auto append = node.relation.empty() ? std::nullopt : append_over(plan, i);
    if (!append) continue;
    const auto* first = first_branches.try_emplace(*append, &node).first->second;
    const auto mark = node.alias.rfind('_');
    if (mark != std::string::npos && whole_number(node.alias.substr(mark + 1)) &&
        !aliases.contains(node.alias.substr(0, mark))) {
      node.parent_alias = node.alias.substr(0, mark);
    } else if (first != &node && first->relation == node.relation) {
      node.parent_alias = first->alias;
    }
  }
}

std::size_t last_subquery_result(const Plan& plan) {
  const auto results = subquery_results(plan);
  return results.empty() ? 0 : results.rbegin()->first;
}

void shift_parameters_back(Plan& plan, std::size_t shift) {
  const auto results = subquery_results(plan);
  const auto rename = [&](std::string& text) {
    if (!text.contains('$')) return;
    std::vector<Edit> edits;
    parse_expression(text).for_each([&](const Expression& part) {
      if (part.form != Form::parameter) return;
      const auto result = results.find(part.number);
      edits.push_back(
          {part.span, part.number > shift
                          ? fmt::format("${}", part.number - shift)
                          : fmt::format("({}).col1", result != results.end() ? result->second : "InitPlan 0")});
    });
    text = edited(text, std::move(edits));
  };
  for_each_text(plan, rename);
}

Plan with_plain_parameters(Plan plan, const std::map<std::string, std::size_t>& numbers) {
  shift_parameters_back(plan, 0);  // For a $0.
  replace_parts(plan, "current_setting", [&](const Expression& part) -> std::optional<std::string> {
    const auto number = numbers.find(part.form == Form::call ? sole_setting(part).value_or("") : "");
    return number != numbers.end() ? std::optional(fmt::format("${}", number->second)) : std::nullopt;
  });
  std::map<std::string, std::string> passed;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    auto& node = plan.nodes[i];
    if (node.relationship != "InitPlan" || node.type != "Result" || !plan.children(i).empty() ||
        node.output.size() != 1 || !node.one_time_filter.empty() ||
        parse_expression(node.output.front()).bare().form != Form::parameter)
      continue;
    passed[node.subplan.substr(0, node.subplan.find(" ("))] = std::exchange(node.output, {}).front();
  }
  replace_parts(plan, "InitPlan", [&](const Expression& part) {
    const bool is_result =
        part.form == Form::other && part.operands.size() == 1 && part.operands.front().form == Form::subplan;
    const auto value = passed.find(is_result ? part.operands.front().name : "");
    return value != passed.end() ? std::optional(value->second) : std::nullopt;
  });
  return plan;
}

}  // namespace scanbound::sql
