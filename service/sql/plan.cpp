#include "sql/plan.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

#include "sql/index_condition.hpp"

namespace scanbound::sql {
namespace {

using nlohmann::json;

std::int64_t buffers_of(const json& object) {
  return std::llround(object.value("Shared Hit Blocks", 0.0) + object.value("Shared Read Blocks", 0.0));
}

PlanNode node_of(const json& object) {
  const auto text = [&](const char* key) { return object.value(key, std::string()); };
  const double loops = object.value("Actual Loops", 0.0);
  // EXPLAIN prints rows as an average per loop, and from 18 on with decimals.
  const auto total = [&](const char* key) { return std::llround(object.value(key, 0.0) * loops); };
  return {.type = object.at("Node Type").get<std::string>(),
          .relationship = text("Parent Relationship"),
          .subplan = text("Subplan Name"),
          .schema = text("Schema"),
          .relation = text("Relation Name"),
          .alias = text("Alias"),
          .index = text("Index Name"),
          .cte = text("CTE Name"),
          .index_condition = text("Index Cond"),
          .filter = text("Filter"),
          .one_time_filter = text("One-Time Filter"),
          .run_condition = text("Run Condition"),
          .sort_keys = object.value("Sort Key", std::vector<std::string>()),
          .backward = text("Scan Direction") == "Backward",
          .loops = std::llround(loops),
          .rows = total("Actual Rows"),
          .rows_filtered = total("Rows Removed by Filter") + total("Rows Removed by Index Recheck"),
          .heap_fetches = std::llround(object.value("Heap Fetches", 0.0)),
          .buffers = buffers_of(object),
          .join_type = text("Join Type"),
          .join_filter = text("Join Filter"),
          .inner_unique = object.value("Inner Unique", false),
          .strategy = object.contains("Grouping Sets") ? "Mixed" : text("Strategy"),
          .function_call = text("Function Call"),
          .output = object.value("Output", std::vector<std::string>()),
          .estimated_rows = std::llround(std::min(1e12, object.value("Plan Rows", 0.0)))};
}

void append(Plan& plan, const json& object, std::optional<std::size_t> parent, std::size_t depth) {
  if (depth > max_plan_depth)
    throw PlanError("the plan is more than " + std::to_string(max_plan_depth) + " nodes deep");
  const auto position = plan.nodes.size();
  plan.nodes.push_back(node_of(object));
  plan.nodes.back().parent = parent;
  plan.nodes.back().depth = depth;
  if (auto& node = plan.nodes.back(); parent && node.type.starts_with("Bitmap") && node.relation.empty())
    std::tie(node.schema, node.alias) = std::tie(plan.nodes[*parent].schema, plan.nodes[*parent].alias);
  if (!object.contains("Plans")) return;
  for (const auto& child : object.at("Plans")) append(plan, child, position, depth + 1);
}

}  // namespace

std::size_t Plan::subtree_end(std::size_t node) const {
  auto end = node + 1;
  while (end < nodes.size() && nodes[end].depth > nodes[node].depth) ++end;
  return end;
}

std::vector<std::size_t> Plan::children(std::size_t node) const {
  std::vector<std::size_t> found;
  for (auto next = node + 1; next < nodes.size() && nodes[next].parent == node; next = subtree_end(next))
    found.push_back(next);
  return found;
}

bool same_way(const Plan& one, const Plan& other) {
  const auto way_of = [](const Plan& plan) {
    std::vector<std::tuple<std::string, std::string, std::string, std::size_t, std::size_t>> way;
    for (const auto& node : plan.nodes) {
      if (node.type != "Subquery Scan" && node.type != "Result")
        way.emplace_back(node.type, node.relation, node.index, conjuncts(node.index_condition).size(),
                         conjuncts(node.filter).size());
    }
    return way;
  };
  return way_of(one) == way_of(other);
}

bool same_steps(const Plan& one, const Plan& other) {
  const auto steps_of = [](const Plan& plan) {
    std::string steps;
    for (const auto& node : plan.nodes) {
      if (node.type == "Subquery Scan" || node.type == "Result") continue;
      steps += fmt::format("\n{} {} {} {} {} {} {} {}", node.type, node.schema, node.relation, node.alias, node.index,
                           node.join_type, node.strategy, node.backward);
      for (const auto* text : {&node.index_condition, &node.filter, &node.join_filter}) {
        std::multiset<std::string> columns;
        parse_expression(*text).for_each([&](const Expression& part) {
          if (part.form == Form::column) columns.insert(part.text());
        });
        steps += fmt::format(" ({})", fmt::join(columns, " "));
      }
    }
    return steps;
  };
  return steps_of(one) == steps_of(other);
}

std::vector<std::size_t> Plan::consumers(std::size_t node) const {
  std::vector<std::size_t> path;
  while (nodes[node].parent && path.size() < nodes.size()) {
    auto next = *nodes[node].parent;
    if (nodes[node].subplan.starts_with("CTE ")) {
      const auto name = nodes[node].subplan.substr(4);
      const auto later = nodes | std::views::drop(subtree_end(node));
      const auto reader = std::ranges::find(later, name, &PlanNode::cte);
      if (reader != later.end()) next = static_cast<std::size_t>(reader - nodes.begin());
    }
    node = path.emplace_back(next);
  }
  return path;
}

Plan read_plan(std::string_view text) try {
  const auto document = json::parse(text);
  const auto& top = document.at(0);
  Plan plan;
  append(plan, top.at("Plan"), std::nullopt, 0);
  resolve_aliases(plan);
  plan.estimated_cost = std::min(1e14, top.at("Plan").value("Total Cost", 0.0));
  plan.compiled = top.contains("JIT");
  plan.temp_blocks = std::llround(top.at("Plan").value("Temp Written Blocks", 0.0));
  if (top.contains("Planning")) plan.planning_buffers = buffers_of(top.at("Planning"));
  plan.server_seconds = (top.value("Planning Time", 0.0) + top.value("Execution Time", 0.0)) / 1000;
  return plan;
} catch (const json::exception& error) {
  throw PlanError(std::string("the server's plan cannot be read: ") + error.what());
}

}  // namespace scanbound::sql
