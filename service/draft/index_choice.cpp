#include "draft/index_choice.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "measure/better_index.hpp"
#include "measure/key_use.hpp"
#include "measure/shape.hpp"
#include "rules/plan_clause.hpp"
#include "sql/index_condition.hpp"

namespace scanbound::draft {
namespace {

[[noreturn]] void needs_rewriting(std::string_view message, std::string_view hint) {
  throw std::invalid_argument(fmt::format("{}\nHINT: {}", message, hint));
}

void require_one_table(const sql::Plan& plan, const Shape& shape) {
  if (shape.opaque()) {
    const auto finding = opaque_finding(plan, shape);
    needs_rewriting(finding.message, finding.hint);
  }
  if (!shape.anchor || plan.nodes[*shape.anchor].relation.empty())
    needs_rewriting("the statement scans no table: it only calls functions", "write the SELECT that the function runs");
  const auto extra = std::ranges::find(shape.faults, Cause::extra_node, &ShapeFault::cause);
  if (extra == shape.faults.end() || extra->node == shape.anchor) return;
  needs_rewriting(fmt::format("the plan's {} {}", plan.nodes[extra->node].type, extra->note),
                  row_of(Cause::extra_node).hint);
}

// Two ways of writing a page that no index can serve.
void require_one_start(const BestPlan& best, const sql::PlanNode& scan) {
  const auto order = order_wanted(best, scan);
  if (order.empty()) return;
  const auto& first = order.front();
  const auto& unindexed = *std::ranges::find(best.unindexed->nodes, scan.alias, &sql::PlanNode::alias);
  const auto terms = terms_of(unindexed);
  if (!std::ranges::contains(terms, first.key, &sql::Term::key) && filters_by_or(unindexed, first.key)) {
    const char after = first.descending ? '<' : '>';
    std::vector<std::string> keys;
    std::ranges::transform(order, std::back_inserter(keys), &sql::SortKey::key);
    const bool one_way = std::ranges::all_of(order, [&](auto& each) {
      return each.descending == first.descending && each.nulls_first == first.nulls_first;
    });
    needs_rewriting(
        fmt::format("an OR on {} cannot start an index scan, so each page walks past all the earlier ones", first.key),
        one_way
            ? fmt::format("compare the sort keys as a row, ({}) {} (...), and give the first page a cursor too",
                          fmt::join(keys, ", "), after)
            : fmt::format("sort every key the same way and compare them as a row, or add AND {} {}= the cursor's value",
                          first.key, after));
  }
  const auto listed = std::ranges::find(terms, sql::Test::any_of, &sql::Term::test);
  if (listed != terms.end() && listed->key != first.key &&
      !std::ranges::contains(terms, sql::Test::equal, &sql::Term::test))
    needs_rewriting(
        fmt::format("a list of values for {} makes several ranges, and no one scan gives them in that order",
                    listed->key),
        fmt::format("write the statement for one of them: {} = $1", listed->key));
}

}  // namespace

IndexChoice choose_index(const Planned& planned) {
  const auto& best = planned.best;
  const auto shape = read_shape(best.plan, nullptr, {});
  require_one_table(best.plan, shape);
  const auto& scan = best.plan.nodes[*shape.anchor];
  require_one_start(best, scan);
  const auto advice = advise_index(best, planned.selector);
  const auto refuse = [&](const std::string& why, Cause cause) {
    if (advice && advice->growth <= Growth::filtered) throw NoIndex(why, advice->sql);
    needs_rewriting("no index can serve the statement: " + why, row_of(cause).hint);
  };
  // Read against no index, the shape takes every index scan for a wrong one.
  for (const auto& fault : shape.faults) {
    if (fault.cause != Cause::wrong_index)
      refuse(fmt::format("at best, its {} {}", best.plan.nodes[fault.node].type, fault.note),
             fault.cause == Cause::sort ? Cause::sort : Cause::range_not_in_index_cond);
  }
  const auto* table = best.schema.table_of(scan);
  const auto* index = table != nullptr ? table->index_named(scan.index) : nullptr;
  if (index == nullptr || !index->btree || !index->whole_table)
    refuse(scan.index + " is not a B-tree index of the whole table", Cause::range_not_in_index_cond);
  const auto uses = KeyUses(*index, scan).keys;
  const auto fixed = std::ranges::find(uses, false, &KeyUse::fixed) - uses.begin();
  for (const auto& term : terms_of(scan)) {
    if (fixed == 0 && term.test == sql::Test::equal)
      refuse(fmt::format("at best, it walks {} past the rows of every other {}", index->sql_name, term.key),
             Cause::range_not_in_index_cond);
  }
  if (!uses.front().bounded)
    needs_rewriting(fmt::format("the statement names no range of {}", index->sql_name),
                    fmt::format("compare {} with a parameter in its WHERE", index->keys.front().text));
  IndexChoice choice{*shape.anchor, *index, {}, advice ? advice->sql : ""};
  for (const auto& key : index->keys | std::views::take(std::max<std::ptrdiff_t>(1, fixed)))
    choice.range.push_back(sql::column_of(key.text).value_or(key.text));
  return choice;
}

}  // namespace scanbound::draft
