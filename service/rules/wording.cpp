#include "rules/wording.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

namespace scanbound {
namespace {

std::string node_text(const sql::PlanNode& node) {
  auto text = node.subplan.empty() ? node.type : node.subplan + ": " + node.type;
  if (node.backward) text += " Backward";
  if (!node.index.empty()) text += " using " + node.index;
  if (!node.relation.empty() || !node.cte.empty()) text += " on " + node.relation + node.cte;
  return text;
}

// The column in `column = $number`, and in any other comparison if `only_equal` is off.
std::optional<std::string> column_beside(const std::vector<sql::Expression>& conditions, std::size_t number,
                                         bool only_equal) {
  for (const auto& test : conditions) {
    if (test.form != sql::Form::operation || test.operands.size() != 2 || test.is("or") ||
        test.quantifier != sql::Expression::Quantifier::none || (only_equal && !test.is("=")))
      continue;
    for (const std::size_t side : {0, 1}) {
      const auto& key = test.operands[side];
      const auto& value = test.operands[1 - side].bare();
      if (key.form == sql::Form::column && value.form == sql::Form::parameter && value.number == number)
        return key.name;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string count_text(std::int64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string holder_text(const Holder& holder) {
  auto text = std::string(name_of(holder.kind));
  std::ranges::replace(text, '_', ' ');
  text += holder.name ? " " + sql::quote_literal(holder.name) : fmt::format(" {}", holder.pid.value_or(0));
  std::vector<std::string> facts;
  for (const auto& [label, value] : {std::pair{"user ", &holder.user},
                                     {"application ", &holder.application},
                                     {"database ", &holder.database},
                                     {"", &holder.state}}) {
    if (!value->value_or("").empty()) facts.push_back(label + **value);
  }
  return facts.empty() ? text : fmt::format("{} ({})", text, fmt::join(facts, ", "));
}

std::vector<std::string> key_names(const Selector& selector) {
  const auto& tree = selector.statement.tree;
  const auto conditions = tree ? tree->all_conditions() : std::vector<sql::Expression>{};
  std::vector<std::string> names;
  for (std::size_t number = 1; names.size() < selector.arity(); ++number) {
    if (!selector.is_range_parameter(number)) continue;
    const bool named = names.size() < selector.params.size();
    names.push_back(column_beside(conditions, number, named)
                        .value_or(named ? selector.params[names.size()].name : fmt::format("${}", number)));
  }
  return names;
}

std::vector<std::size_t> owner_keys(const Selector& selector) {
  const auto names = key_names(selector);
  std::vector<std::size_t> all;
  std::vector<std::size_t> in_range;
  for (std::size_t i = 0; i < names.size(); ++i) {
    all.push_back(i);
    if (std::ranges::contains(selector.range, names[i])) in_range.push_back(i);
  }
  return in_range.empty() && !selector.range.empty() ? all : in_range;
}

sql::Values values_at(const std::vector<std::size_t>& positions, const sql::Values& params) {
  sql::Values values;
  for (const auto position : positions) {
    if (position < params.size()) values.push_back(params[position]);
  }
  return values;
}

std::string range_text(const std::vector<std::string>& keys, const sql::Values& params) {
  std::vector<std::string> pairs;
  for (std::size_t i = 0; i < params.size(); ++i) {
    const auto& value = params[i];
    const auto number = sql::whole_number(value.value_or(""));
    const auto shown = number && std::to_string(*number) == value ? *value : sql::quote_literal(value);
    pairs.push_back(i < keys.size() ? keys[i] + " = " + shown : shown);
  }
  return fmt::format("{}", fmt::join(pairs, ", "));
}

std::string time_text(Instant instant) {
  return fmt::format("{:%F %T} UTC",
                     std::chrono::floor<std::chrono::seconds>(std::chrono::sys_time<Duration>(Duration(instant))));
}

const char* stand_in_note(const RoleFacts& role) {
  return role.stands_in
             ? ". The contract names no `role`, so this is the checking role: put the application's in its place"
             : "";
}

std::vector<PlanLine> plan_lines(const sql::Plan& plan, std::optional<std::size_t> faulty_node,
                                 const std::string& fault) {
  const std::size_t wrapper =
      plan.nodes[0].type == "Subquery Scan" && plan.nodes[0].alias == sql::wrapper_alias ? 1 : 0;
  std::vector<PlanLine> lines;
  for (auto i = wrapper; i < plan.nodes.size(); ++i) {
    const auto& node = plan.nodes[i];
    const auto depth = node.depth - wrapper;
    lines.push_back({depth, (depth > 0 ? "-> " : "") + node_text(node), faulty_node == i ? fault : ""});
    for (const auto& [label, value] : {std::pair{"Index Cond: ", &node.index_condition},
                                       {"Filter: ", &node.filter},
                                       {"One-Time Filter: ", &node.one_time_filter}}) {
      if (!value->empty()) lines.push_back({depth + 2, label + *value});
    }
  }
  return lines;
}

}  // namespace scanbound
