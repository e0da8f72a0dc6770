#include "measure/shape.hpp"

#include <fmt/format.h>

#include <set>

#include "measure/key_use.hpp"
#include "sql/index_condition.hpp"
#include "sql/quote.hpp"
#include "sql/terms.hpp"

namespace scanbound {
namespace {

using sql::Plan;
using sql::PlanNode;

std::vector<bool> nodes_naming(const Plan& plan, const IndexFacts& index, std::string IndexPart::* part_name,
                               std::string PlanNode::* node_name) {
  std::set<std::pair<std::string_view, std::string_view>> names;
  for (const auto& part : index.parts) names.emplace(part.schema, part.*part_name);
  std::vector<bool> found;
  found.reserve(plan.nodes.size());
  for (const auto& node : plan.nodes) found.push_back(names.contains({node.schema, node.*node_name}));
  return found;
}

bool is_source(const PlanNode& node) {
  return node.type.ends_with(" Scan") && node.type != "Subquery Scan" && node.type != "CTE Scan" &&
         node.type != "Bitmap Index Scan";
}

bool passes_rows_through(const PlanNode& node) {
  return node.type == "Append" || node.type == "Merge Append" || node.type == "Result" ||
         node.type == "Subquery Scan" || node.type == "LockRows";
}

class ShapeReader {
 public:
  ShapeReader(const Plan& plan, const IndexFacts* index, const std::vector<std::string>& range)
      : plan_(plan),
        index_(index),
        range_(range),
        on_index_(index != nullptr ? scans_of(plan, *index) : std::vector<bool>(plan.nodes.size())),
        on_table_(index != nullptr ? nodes_naming(plan, *index, &IndexPart::table, &PlanNode::relation) : on_index_) {}

  Shape run() {
    find_anchor();
    if (!shape_.anchor) return shape_;
    const auto first = shape_.limit ? *shape_.limit + 1 : 0;
    const auto end = plan_.subtree_end(shape_.limit.value_or(0));
    for (auto i = first; i < end; ++i) {
      if (!plan_.nodes[i].is_opaque()) continue;
      fault(Cause::opaque_scan, i, "does its work out of sight, so its order and its cost cannot be judged");
      return shape_;
    }
    std::size_t init_plan_end = 0;
    for (auto i = first; i < end; ++i) {
      const auto& node = plan_.nodes[i];
      if (node.relationship == "InitPlan" && node.supplies_value())
        init_plan_end = std::max(init_plan_end, plan_.subtree_end(i));
      inspect(i, i < init_plan_end);
    }
    inspect_other_branches();
    if (shape_.scans.empty() && shape_.faults.empty()) {
      fault(Cause::extra_node, *shape_.anchor, "runs as a subquery, and not as the source of the rows");
    }
    return shape_;
  }

 private:
  // A statement may read other tables, or the same one again, above its LIMIT. The range's scan is the one that is
  // most like it: on the right table, under a Limit, not a lookup for another node, on the right index.
  void find_anchor() {
    int best = -1;
    for (std::size_t i = 0; i < plan_.nodes.size(); ++i) {
      if (!is_source(plan_.nodes[i])) continue;
      const auto path = plan_.consumers(i);
      const auto limit = std::ranges::find_if(path, [&](auto n) { return plan_.nodes[n].type == "Limit"; });
      const auto looks_up = [&](std::size_t n) {
        const auto& node = plan_.nodes[n];
        return node.relationship == "Inner" || node.supplies_value();
      };
      const bool lookup = looks_up(i) || std::ranges::any_of(path, looks_up);
      const int score =
          (on_table_[i] ? 8 : 0) + (limit != path.end() ? 4 : 0) + (lookup ? 0 : 2) + (on_index_[i] ? 1 : 0);
      if (score <= best) continue;
      best = score;
      shape_.anchor = i;
      shape_.limit = limit != path.end() ? std::optional(*limit) : std::nullopt;
    }
  }

  void fault(Cause cause, std::size_t node, std::string note) {
    shape_.faults.push_back({cause, node, std::move(note)});
  }

  // An InitPlan runs once, to supply a value: it may look a row up, but not read or sort a table.
  void inspect(std::size_t i, bool in_init_plan) {
    const auto& node = plan_.nodes[i];
    if (node.type == "Seq Scan") {
      fault(Cause::seq_scan, i, "reads the whole table");
    } else if (node.type == "Bitmap Heap Scan") {
      fault(Cause::bitmap_scan, i, "collects the whole range before LIMIT applies");
    } else if (node.type == "Sort") {
      fault(Cause::sort, i, "sorts the whole range before LIMIT applies");
    } else if (node.type == "Incremental Sort") {
      fault(Cause::sort, i, "sorts groups of any size before LIMIT applies");
    } else if (in_init_plan || node.type.starts_with("Bitmap") || passes_rows_through(node)) {
      return;
    } else if (!node.is_index_scan()) {
      fault(Cause::extra_node, i, "stands between LIMIT and the index, so LIMIT does not bound the scan");
    } else if (!on_index_[i]) {
      fault(Cause::wrong_index, i, fmt::format("scans {}, not the declared index", node.index));
    } else if (!seen_.emplace(node.schema, node.index).second) {
      fault(Cause::extra_node, i, "scans the index a second time");
    } else {
      shape_.scans.push_back(i);
      inspect_condition(i);
    }
  }

  // A UNION's other branch stands beside the LIMIT, not above it: on the same table it is a second, uncounted scan.
  void inspect_other_branches() {
    if (!shape_.limit) return;
    auto branch = *shape_.limit;
    for (const auto above : plan_.consumers(branch)) {
      const auto& type = plan_.nodes[above].type;
      if (type.ends_with("Append") || type == "SetOp" || type == "Recursive Union") {
        const auto branch_end = plan_.subtree_end(branch);
        for (auto i = above + 1, end = plan_.subtree_end(above); i < end; ++i) {
          if (on_table_[i] && (i < branch || i >= branch_end))
            return fault(Cause::extra_node, i, "reads the table again, outside the range's LIMIT");
        }
      }
      branch = above;
    }
  }

  void inspect_condition(std::size_t i) {
    const KeyUses reading(*index_, plan_.nodes[i]);
    const auto& uses = reading.keys;
    for (std::size_t r = 0; r < range_.size(); ++r) {
      const auto position = key_position(*index_, range_[r]);
      if (!position) continue;
      const auto& use = uses[*position];
      if (!use.bounded) {
        fault(Cause::range_not_in_index_cond, i, fmt::format("does not use {} to start or end the scan", range_[r]));
      } else if (r + 1 < range_.size() && !use.fixed && !use.row_start) {
        fault(Cause::range_not_leading, i,
              fmt::format("does not fix {} by equality, so the range is not contiguous", range_[r]));
      }
    }
    const auto loose = std::ranges::find(uses, false, &KeyUse::fixed);
    shape_.fixed_keys = static_cast<std::size_t>(loose - uses.begin());
    shape_.only_equalities = std::none_of(loose, uses.end(), [](auto& use) { return use.bounded; });
    shape_.reads_a_list |= std::ranges::any_of(uses, &KeyUse::listed);
    shape_.filters_inside_index |= reading.filters_inside();
  }

  const Plan& plan_;
  const IndexFacts* index_;
  const std::vector<std::string>& range_;
  std::vector<bool> on_index_;
  std::vector<bool> on_table_;
  std::set<std::pair<std::string, std::string>> seen_;
  Shape shape_;
};

}  // namespace

Shape read_shape(const Plan& plan, const IndexFacts* index, const std::vector<std::string>& range) {
  return ShapeReader(plan, index, range).run();
}

Shape read_any_shape(const Plan& plan, const IndexFacts* index) {
  Shape shape;
  if (index == nullptr) return shape;
  const auto on_index = scans_of(plan, *index);
  for (std::size_t i = 0; i < on_index.size(); ++i) {
    if (!on_index[i]) continue;
    shape.scans.push_back(i);
    const KeyUses uses(*index, plan.nodes[i]);
    shape.filters_inside_index |=
        uses.filters_inside() || uses.misses_its_cursor(std::numeric_limits<int>::max()) ||
        (uses.pinned == 0 && !uses.keys.empty() && !uses.keys[0].bounded && !plan.nodes[i].index_condition.empty());
  }
  if (!shape.scans.empty()) shape.anchor = shape.scans.back();
  return shape;
}

std::optional<std::size_t> key_position(const IndexFacts& index, const std::string& range_key) try {
  const auto column =
      std::ranges::find_if(index.keys, [&](auto& key) { return sql::column_of(key.text) == range_key; });
  return column != index.keys.end() ? column - index.keys.begin() : sql::find_key(index.key_texts(), range_key);
} catch (const sql::SyntaxError&) {
  return std::nullopt;  // Neither a column's name nor an expression.
}

bool range_leads(const IndexFacts& index, const std::vector<std::string>& range) {
  for (std::size_t i = 0; i < range.size(); ++i) {
    if (key_position(index, range[i]) != i) return false;
  }
  return true;
}

std::vector<bool> scans_of(const Plan& plan, const IndexFacts& index) {
  return nodes_naming(plan, index, &IndexPart::name, &PlanNode::index);
}

}  // namespace scanbound
