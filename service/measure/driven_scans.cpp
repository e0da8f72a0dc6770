#include "measure/driven_scans.hpp"

#include <algorithm>
#include <ranges>

namespace scanbound {
bool has_only_partitions(const sql::Plan& plan, std::size_t append, const sql::PlanNode& scan) {
  return !scan.parent_alias.empty() && std::ranges::all_of(plan.children(append), [&](std::size_t branch) {
    while (plan.nodes[branch].relation.empty() && plan.children(branch).size() == 1)
      branch = plan.children(branch).front();
    return plan.nodes[branch].parent_alias == scan.parent_alias;
  });
}

std::size_t common_ancestor(const sql::Plan& plan, std::size_t one, std::size_t other) {
  auto common = std::min(one, other);
  while (plan.subtree_end(common) <= std::max(one, other)) common = *plan.nodes[common].parent;
  return common;
}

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

bool joins_from_another_table(const sql::Plan& plan, const sql::PlanNode& own) {
  const auto is_own = [&](const sql::PlanNode& node) {
    return !node.relation.empty() && name_of_scan(node) == name_of_scan(own);
  };
  const auto scan = static_cast<std::size_t>(std::ranges::find_if(plan.nodes, is_own) - plan.nodes.begin());
  for (std::size_t i = 0; i < plan.nodes.size() && scan < plan.nodes.size(); ++i) {
    if (!plan.nodes[i].relation.empty() && !is_own(plan.nodes[i]) &&
        !plan.nodes[common_ancestor(plan, scan, i)].join_type.empty() && !is_behind(plan, scan, i))
      return true;
  }
  return false;
}

}  // namespace scanbound
