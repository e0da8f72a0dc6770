#include "sweep/plan_cost.hpp"

#include <fmt/ranges.h>

#include "measure/scan_growth.hpp"
#include "measure/visibility_map.hpp"
#include "sweep/census.hpp"

namespace scanbound::sweep {

namespace {

constexpr std::int64_t most_rows_on_a_page = 1200;  // With the largest pages that PostgreSQL can be built for.

std::optional<Linear> product(std::optional<Linear> one, std::optional<Linear> other) {
  if (!one || !other || (one->for_each_row > 0 && other->for_each_row > 0)) return std::nullopt;
  if (std::max({one->at(1), other->at(1)}) > unbounded) return std::nullopt;
  return Linear{one->fixed * other->fixed, one->fixed * other->for_each_row + one->for_each_row * other->fixed};
}

Linear sum(Linear one, Linear other) { return {one.fixed + other.fixed, one.for_each_row + other.for_each_row}; }

// One on the left of an IN runs again for each row of the one on the right. Before PostgreSQL 17, a plan does not show
// that side at all.
bool may_lie_in_another(const sql::Plan& plan, std::size_t i, const std::vector<std::size_t>& subqueries) {
  const auto& node = plan.nodes[i];
  const auto texts = fmt::format("{} {} {}", node.index_condition, node.filter, fmt::join(node.output, " "));
  std::set<std::string> shown;
  sql::parse_expression(fmt::format("ROW({}, {}, {})", node.index_condition, node.filter, fmt::join(node.output, ", ")))
      .for_each([&](const sql::Expression& part) {
        if (part.form == sql::Form::subplan) shown.insert(part.name);
      });
  const auto repeats = [&](std::size_t each) { return plan.nodes[each].relationship == "SubPlan"; };
  const auto is_hidden = [&](std::size_t each) { return repeats(each) && !shown.contains(plan.nodes[each].subplan); };
  return std::ranges::count_if(subqueries, repeats) > 1 &&
         (texts.contains("(ANY ") || texts.contains("(ALL ") || std::ranges::any_of(subqueries, is_hidden));
}

// A plan shows a subquery under one node, though several may run it.
bool is_tested_elsewhere(const sql::Plan& plan, std::size_t i, std::size_t subquery) {
  return std::ranges::any_of(plan.nodes, [&](const sql::PlanNode& node) {
    return &node != &plan.nodes[i] &&
           (node.index_condition + node.filter + node.join_filter).contains(plan.nodes[subquery].subplan + ")");
  });
}

// In the probe that gave this plan, if one did.
bool ran_more_than_once_a_row(const sql::Plan& plan, std::size_t i, const std::vector<std::size_t>& inputs,
                              std::size_t subquery) {
  const auto& node = plan.nodes[i];
  auto rows = node.rows + node.rows_filtered;
  for (const auto input : inputs) rows = std::max(rows, plan.nodes[input].rows);
  return plan.nodes[subquery].loops > rows + 2 * node.loops;  // A plan shows the rows of a loop rounded.
}

struct StepWalker {
  const sql::Plan& plan;
  const Schema& schema;
  const Selector& selector;
  const std::string& owner_alias;
  Linear own;
  const StepFacts& facts;

  std::optional<PlanCost> of_scan(std::size_t i) {
    const auto& scan = plan.nodes[i];
    const auto* table = schema.table_of(scan);
    if (table == nullptr || table->parts.size() != 1) return std::nullopt;
    const auto& part = table->parts.begin()->second;
    const bool is_own = scan.alias == owner_alias;
    if (!is_own && part.has_toasted_values) return std::nullopt;
    if (scan.type == "Seq Scan")
      return PlanCost{{part.pages}, is_own ? Linear{0, 1} : Linear{part.pages * most_rows_on_a_page}};
    if (is_own) return PlanCost{own, Linear{0, 1}};
    const sql::Values nulls(selector.statement.parameter_count);
    // A bitmap scan marks no dead row.
    if (scan.is_index_scan() && !std::ranges::contains(sql::terms_of(scan), sql::Test::any_of, &sql::Term::test) &&
        scan_growth(plan, i, schema, {nulls, selector.range}, false).lookups == 1) {
      const auto dead = facts.dead_rows(*table);
      if (!dead) return std::nullopt;
      const auto for_each = scan.type == "Index Only Scan" ? buffers_for_an_entry(part.pages, facts.block_size) : 1;
      return PlanCost{{lookup_buffers - 1 + for_each * (1 + *dead)}, Linear{1}};
    }
    return facts.fan_out(plan, i).transform(
        [](std::int64_t rows) { return PlanCost{{census_overhead + 2 * rows}, Linear{rows}}; });
  }

  std::optional<PlanCost> of_join(const sql::PlanNode& join, std::size_t outer_node, std::size_t inner_node) {
    const auto outer = of(outer_node);
    const auto inner = outer ? of(inner_node) : std::nullopt;
    if (!inner) return std::nullopt;
    const bool repeats = join.type == "Nested Loop" && plan.nodes[inner_node].type != "Materialize";
    const auto inner_buffers = repeats ? product(outer->rows, inner->buffers) : inner->buffers;
    if (!inner_buffers) return std::nullopt;
    const bool one_partner = join.inner_unique || join.join_type == "Semi" || join.join_type == "Anti";
    auto rows = one_partner ? outer->rows : product(outer->rows, inner->rows);
    if (rows && !one_partner && join.join_type == "Left") rows = sum(*rows, *outer->rows);
    if (join.join_type == "Full" || join.join_type.starts_with("Right")) rows.reset();
    return PlanCost{sum(outer->buffers, *inner_buffers), rows};
  }

  std::optional<PlanCost> of_step(std::size_t i, const std::vector<std::size_t>& children) {
    static constexpr std::string_view passes_rows_on[] = {
        "Limit",   "Sort",        "Incremental Sort", "Result",    "Unique", "Hash",
        "Memoize", "Materialize", "WindowAgg",        "Aggregate", "Group",  "Subquery Scan"};
    const auto& node = plan.nodes[i];
    const auto has_subquery = [&](std::size_t child) {
      return std::any_of(plan.nodes.begin() + static_cast<std::ptrdiff_t>(child),
                         plan.nodes.begin() + static_cast<std::ptrdiff_t>(plan.subtree_end(child)),
                         [](const sql::PlanNode& each) { return !each.subplan.empty(); });
    };
    if (!node.relation.empty()) return std::ranges::any_of(children, has_subquery) ? std::nullopt : of_scan(i);

    if (children.size() == 2 && (node.type == "Nested Loop" || node.type == "Hash Join"))
      return of_join(node, children[0], children[1]);
    if (children.size() != 1 || !std::ranges::contains(passes_rows_on, node.type)) return std::nullopt;
    auto cost = of(children[0]);
    if (cost && node.strategy == "Mixed") cost->rows.reset();  // Each grouping set gives rows of its own.
    return cost;
  }

  // A subquery runs at most once for each row that its node takes in, and once to start a scan. That is so only for a
  // few kinds of node: a window takes a row in again for each frame, and a hash join tests its key for each match.
  std::optional<PlanCost> of(std::size_t i) {
    const auto& node = plan.nodes[i];
    std::vector<std::size_t> inputs;
    std::vector<std::size_t> subqueries;
    for (const auto child : plan.children(i))
      (plan.nodes[child].subplan.empty() ? inputs : subqueries).push_back(child);
    auto cost = of_step(i, inputs);
    if (!cost || (subqueries.size() > 1 && may_lie_in_another(plan, i, subqueries))) return std::nullopt;
    static constexpr std::string_view runs_them_for_each_row[] = {"Index Scan", "Index Only Scan", "Result",
                                                                  "Aggregate",  "Group",           "Subquery Scan"};
    const bool knows_rows = cost->rows && std::ranges::contains(runs_them_for_each_row, node.type);
    for (const auto subquery : subqueries) {
      const auto loops = plan.nodes[subquery].relationship == "InitPlan"         ? Linear{1}
                         : knows_rows && !is_tested_elsewhere(plan, i, subquery) ? sum(*cost->rows, {1})
                                                                                 : std::optional<Linear>();
      const auto buffers = product(loops, of(subquery).transform([](const PlanCost& each) { return each.buffers; }));
      if (!buffers || ran_more_than_once_a_row(plan, i, inputs, subquery)) return std::nullopt;
      cost->buffers = sum(cost->buffers, *buffers);
    }
    if (node.strategy == "Plain") cost->rows = Linear{1};
    return cost;
  }
};

}  // namespace

std::optional<PlanCost> cost_of_plan(const sql::Plan& plan, const Schema& schema, const Selector& selector,
                                     const std::string& owner_alias, Linear own, const StepFacts& facts) {
  if (!schema.only_scans_read()) return std::nullopt;
  return StepWalker{plan, schema, selector, owner_alias, own, facts}.of(0);
}

}  // namespace scanbound::sweep
