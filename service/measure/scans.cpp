#include "measure/scans.hpp"

#include <fmt/format.h>

#include <ranges>
#include "measure/scan_growth.hpp"
#include "measure/stand_in.hpp"
#include "sql/index_condition.hpp"
#include "sql/keys.hpp"
#include "sql/terms.hpp"

namespace scanbound {
namespace {

bool draws(const sql::Expression& part) {
  return part.calls("random") || part.calls("gen_random_uuid") || part.calls("uuid_generate_v4") ||
         part.calls("uuidv4");
}

bool any_draws(const std::vector<std::string>& texts) {
  return std::ranges::any_of(texts, [](const std::string& text) { return sql::parse_expression(text).has(draws); });
}

// To sort by random(), it reads all rows each time. But the draw then picks the rows for which more is read.
bool reads_at_random(const BestPlan& best, const Selector& selector) {
  int written = 0;
  const auto& tree = *selector.statement.reading_tree;
  tree.for_each_expression([&](const sql::Expression& part) { written += part.calls("random") ? 1 : 0; });
  for (const auto& key : tree.order) written -= key.value.calls("random") ? 1 : 0;
  const auto& nodes = best.plan.nodes;
  const bool has_subquery =
      std::ranges::any_of(nodes, [](auto& node) { return !node.subplan.empty() || node.type == "Subquery Scan"; });
  const bool reads_more = has_subquery || expressions_may_read(best.schema);
  const auto is_join = [&](std::size_t node) { return !nodes[node].join_type.empty(); };
  for (const auto& [place, node] : std::views::enumerate(nodes)) {
    if (node.type == "Sample Scan" ||
        any_draws({node.filter, node.index_condition, node.join_filter, node.one_time_filter, node.function_call}))
      return true;
    if (has_subquery && any_draws(node.output)) return true;
    if (any_draws(node.sort_keys) && (reads_more || std::ranges::any_of(best.plan.consumers(place), is_join)))
      return true;
  }
  return written > 0;
}

}  // namespace

std::optional<std::size_t> owner_scan(const BestPlan& best, const Selector& selector) {
  const auto main = work_of(best, selector).main_scan;
  std::optional<std::size_t> found;
  std::pair<std::ptrdiff_t, bool> best_score;
  for (std::size_t i = 0; i < best.plan.nodes.size(); ++i) {
    if (best.schema.table_of(best.plan.nodes[i]) == nullptr) continue;
    auto terms = all_terms_of(best.plan, i);
    std::erase_if(terms, [](const sql::Term& term) { return !term.varies || term.value.has(sql::Form::column); });
    const auto compares = [&](const std::string& key) {
      return std::ranges::any_of(terms, [&](auto& term) { return term.key == key || sql::column_of(term.key) == key; });
    };
    const std::pair score(std::ranges::count_if(selector.range, compares), i == main);
    if (!found || score > best_score) std::tie(found, best_score) = std::pair(i, score);
  }
  return found;
}

bool is_lookup(const BestPlan& best, const Selector& selector, std::size_t scan) {
  const sql::Values nulls(selector.statement.parameter_count);
  return scan_growth(best.plan, scan, best.schema, {nulls, selector.range}, false).lookups.has_value();
}

bool may_cross_dead_rows(const sql::PlanNode& scan) {
  constexpr std::int64_t slack = 16;
  return (scan.is_index_scan() || scan.type == "Bitmap Heap Scan") &&
         scan.buffers > 2 * (scan.rows + scan.rows_filtered) + lookup_buffers * scan.loops + slack;
}

bool only_looks_up(const BestPlan& best, const Selector& selector) {
  for (std::size_t i = 0; i < best.plan.nodes.size(); ++i) {
    if (!best.plan.nodes[i].relation.empty() && !is_lookup(best, selector, i)) return false;
  }
  return true;
}

bool has_toasted_values(const TableOutline& table) {
  return std::ranges::any_of(std::views::values(table.parts), &TablePart::has_toasted_values);
}

bool expressions_may_read(const Schema& schema) {
  return !schema.only_scans_read() || std::ranges::any_of(schema.tables, has_toasted_values);
}

bool costs_the_same_for_any_key(const BestPlan& best, const Selector& selector) {
  return only_looks_up(best, selector) && std::ranges::none_of(best.schema.tables, has_toasted_values);
}

const IndexOutline* main_index(const BestPlan& best, const Selector& selector) {
  const auto main = work_of(best, selector).main_scan;
  const auto* table = main ? best.schema.table_of(best.plan.nodes[*main]) : nullptr;
  const auto* reader = table != nullptr ? index_node_of(best.plan, *main) : nullptr;
  const auto* index = reader != nullptr ? table->index_named(reader->index) : nullptr;
  return index != nullptr && index->btree ? index : nullptr;
}

std::vector<std::string> why_never_proven(const BestPlan& best, const Selector& selector) {
  auto reasons = best.unmeasured;
  if (const auto& unread = selector.statement.unread; !unread.empty())
    reasons.push_back(fmt::format("its {:.40} was not understood", sql::without_strings(unread)));
  std::ranges::move(how_the_stand_in_differs(best, selector), std::back_inserter(reasons));
  if (reads_at_random(best, selector))
    reasons.emplace_back("it picks rows at random, so one call says little of the next");
  return reasons;
}

std::optional<std::string> why_not_run(const BestPlan& best) {
  if (const auto& calls = best.schema.volatile_functions; !calls.empty())
    return fmt::format(
        "it calls {}(), which is VOLATILE: even in a read-only transaction it may take locks, or change something",
        calls.front());
  if (std::ranges::contains(best.plan.nodes, "Foreign Scan", &sql::PlanNode::type))
    return "it has a Foreign Scan, whose rows are read on another server";
  return std::nullopt;
}

}  // namespace scanbound
