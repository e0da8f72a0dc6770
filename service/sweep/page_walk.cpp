#include "sweep/page_walk.hpp"

#include <fmt/ranges.h>
#include <ranges>
#include <sstream>

#include "collect/execution.hpp"
#include "collect/range_scan.hpp"
#include "embedded/queries.hpp"
#include "measure/visibility_map.hpp"
#include "sql/index_condition.hpp"
#include "sweep/validity.hpp"

namespace scanbound::sweep {
namespace {

constexpr std::size_t most_parts_walked = 32;
constexpr std::int64_t page_descent = 5;

bool merges(const sql::Plan& plan) { return std::ranges::contains(plan.nodes, "Merge Append", &sql::PlanNode::type); }

bool has_same_order(const sql::Plan& walk, const sql::Plan& plan) {
  std::vector<std::ptrdiff_t> places;
  for (const auto& node : walk.nodes) {
    if (!node.relation.empty())
      places.push_back(std::ranges::find(plan.nodes, node.relation, &sql::PlanNode::relation) - plan.nodes.begin());
  }
  return std::ranges::is_sorted(places);
}

// Without a Filter, a read visits at most one heap page for each entry, so the walk itself need visit none. An
// index-only read may turn a page of the visibility map for each heap page.
std::string cost_so_far(const IndexFacts& index, const sql::PlanNode& scan, std::int64_t block_size) {
  const bool visits_heap = !scan.filter.empty();
  std::vector<std::string> counters;
  counters.reserve(index.parts.size());
  for (const auto& part : index.parts) {
    counters.push_back(fmt::format(
        "pg_catalog.pg_stat_get_xact_blocks_fetched({0}::pg_catalog.oid) OPERATOR(pg_catalog.+) "
        "({3} OPERATOR(pg_catalog.*) pg_catalog.pg_stat_get_xact_{1}({2}::pg_catalog.oid))",
        part.oid, visits_heap ? "blocks_fetched" : "tuples_returned", visits_heap ? part.table_oid : part.oid,
        scan.type == "Index Only Scan" ? buffers_for_an_entry(part.table_pages, block_size) : 1));
  }
  return fmt::format("({})", fmt::join(counters, " OPERATOR(pg_catalog.+) "));
}

// A comparison of rows is NULL where a part of either is, so a scan crosses such entries and they fill no page.
std::string has_null_in_a_part(const std::string& names) {
  return fmt::format(
      "EXISTS (SELECT FROM pages WHERE pg_catalog.num_nulls({0}) OPERATOR(pg_catalog.>) 0 AND "
      "pg_catalog.num_nonnulls({0}) OPERATOR(pg_catalog.>) 0)",
      names);
}

// Through a view, a statement may get other policies than the walk, or none. With row_security off, a policy that would
// hide rows from the walk is an error.
void require_same_policies(pg::Transaction& transaction, const Selector& selector, const TableOutline& table) {
  if (!table.row_security) return;
  sql::Values names;
  for (const auto& source : selector.statement.sources) names.emplace_back(source.sql_name);
  if (!transaction.query(embedded::queries::names_only_table, {sql::array_text(names), std::to_string(table.oid)})
           .front()
           .flag("only"))
    transaction.set({{"row_security", "off"}});
}

}  // namespace

std::string range_outputs(const Selector& selector) {
  std::vector<std::string> outputs;
  outputs.reserve(selector.params.size());
  for (const auto& parameter : selector.params)
    outputs.push_back(fmt::format("({}\n)::pg_catalog.text AS scanbound_{}", *parameter.from, outputs.size()));
  return fmt::format("{}", fmt::join(outputs, ", "));
}

std::optional<WorstPage> walk_pages(const collect::Application& app, const Selector& selector, const OwnerKeys& owner,
                                    const sql::Plan& plan, std::size_t node, const std::set<std::size_t>& cursors,
                                    std::int64_t page_rows, const sql::Values& params, const Spend& spend) try {
  if (owner.index.parts.size() > most_parts_walked) return std::nullopt;
  const auto& scan = plan.nodes[node];
  bool has_row_cursor = false;
  auto condition = owner.constants;
  for (const auto& each : sql::conjuncts(scan.index_condition)) {
    if (std::ranges::none_of(each.parameters(), [&](auto number) { return cursors.contains(number); })) {
      condition += fmt::format(" AND ({})", each.text());
    } else {
      has_row_cursor |= each.has(sql::Form::row);
    }
  }
  const bool filters = !scan.filter.empty();
  const auto cost = cost_so_far(owner.index, scan, app.server.block_size);
  // A row with no cursor stands before the first and after the last, so that the stretches at both ends count too.
  const auto edge =
      fmt::format("SELECT {}, {}", cost,
                  fmt::join(std::vector<std::string>(selector.params.size(), "NULL::pg_catalog.text"), ", "));
  const auto names =
      fmt::format("scanbound_{}", fmt::join(std::views::iota(std::size_t{0}, selector.params.size()), ", scanbound_"));
  const auto text = fmt::format(
      "WITH pages AS (SELECT coalesce(pg_catalog.lead(cost, {0}) OVER (), pg_catalog.max(cost) OVER ()) "
      "OPERATOR(pg_catalog.-) cost AS buffers, "
      "pg_catalog.max(cost) OVER () OPERATOR(pg_catalog.-) pg_catalog.min(cost) OVER () AS walked, "
      "pg_catalog.lead(cost) OVER () OPERATOR(pg_catalog.-) cost AS step, * FROM ({1} UNION "
      "ALL (SELECT {2}, {3} FROM {4} AS {5} WHERE {6} AND {7} ORDER BY {8} OFFSET 0) UNION ALL {1}) AS entry (cost, "
      "{11})) "
      "SELECT {9} AS longest_steps, {10} AS has_null, * FROM pages ORDER BY buffers DESC LIMIT 1",
      page_rows + 1, edge, cost, range_outputs(selector), owner.table->sql_name, sql::quote_name(scan.alias), condition,
      filters ? scan.filter : "true", scan.backward ? owner.backward : owner.forward,
      owner.index.parts.size() == 1 ? "NULL::pg_catalog.text"
                                    : fmt::format("pg_catalog.array_to_string(ARRAY(SELECT step FROM pages WHERE step "
                                                  "IS NOT NULL ORDER BY 1 DESC LIMIT {}), ' ')",
                                                  most_parts_walked),
      has_row_cursor ? has_null_in_a_part(names) : "false", names);
  std::ptrdiff_t merged = 1;
  pg::Rows rows;
  {
    pg::Transaction transaction(app.link.connection(), selector.limits.time,
                                app.identity(selector.resolve(app.contract.settings, params))
                                    .with(collect::walking_settings())
                                    .with({{"enable_indexonlyscan", filters ? "off" : "on"}})
                                    .with(collect::plan_mode_setting(PlanMode::generic)));
    require_same_policies(transaction, selector, *owner.table);
    const auto statement = transaction.prepare(text, selector.bind(params));
    const auto walk = statement.plan();
    if (!owner.is_walked_by(walk) || std::ranges::none_of(walk.nodes, &sql::PlanNode::is_index_scan))
      return std::nullopt;
    if (merges(walk)) merged = std::ranges::count_if(walk.nodes, &sql::PlanNode::is_index_scan);
    // With no order, a call reads the partitions one after another, and each from the cursor on.
    if (!merges(plan) && (merged > 1 || !has_same_order(walk, plan))) return std::nullopt;
    rows = statement.run();
  }
  spend(rows.front().integer("walked"));
  require_same_files(app.link, owner.index);
  if (rows.front().flag("has_null")) return std::nullopt;
  WorstPage worst{rows.front().integer("buffers") + page_descent * std::ssize(owner.index.parts)};
  // A merge has each partition's next row in hand. A call pays for all of those at once, and the walk did so earlier.
  std::istringstream steps(rows.front().maybe_text("longest_steps").value_or(""));
  for (const auto step : std::views::istream<std::int64_t>(steps) | std::views::take(merged - 1)) worst.buffers += step;
  constexpr std::size_t first_parameter = 6;
  for (std::size_t column = first_parameter; column < rows.width(); ++column)
    worst.params.emplace_back(rows.at(0, column));
  if (std::ranges::contains(worst.params, sql::Value())) worst.params.clear();
  return worst;
} catch (const pg::Error& error) {
  if (error.sqlstate.empty()) throw;
  return std::nullopt;
}

}  // namespace scanbound::sweep
