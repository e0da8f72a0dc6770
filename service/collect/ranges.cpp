#include "collect/ranges.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "collect/failure.hpp"
#include "collect/index_key.hpp"
#include "measure/scans.hpp"

namespace scanbound::collect {
namespace {

constexpr std::int64_t places = 4;
constexpr std::int64_t pages_per_place = 8;

std::string one_owner_where(const Selector& selector, const IndexFacts& index, const std::string& condition) {
  std::vector<std::string> columns;
  columns.reserve(selector.params.size());
  for (const auto& parameter : selector.params) columns.push_back(owner_expression(index, *parameter.from));
  return fmt::format("SELECT {} FROM {} WHERE {} AND {} LIMIT 1 /* scanbound_owner */", fmt::join(columns, ", "),
                     index.table_sql_name, condition, index.predicate.empty() ? "true" : index.predicate);
}

// Heap pages spread evenly over the table. Reading them marks no index entry, so it heals nothing before the probe.
std::vector<std::string> spread_places(const IndexFacts& index) {
  std::int64_t total = 0;
  for (const auto& part : index.parts) total += part.table_pages;
  std::vector<std::string> conditions;
  for (std::int64_t place = 0; place < places && total > 0; ++place) {
    auto page = (total - 1) * place / (places - 1);
    auto part = index.parts.begin();
    for (; page >= part->table_pages; ++part) page -= part->table_pages;
    conditions.push_back(
        fmt::format("tableoid OPERATOR(pg_catalog.=) '{}' AND ctid OPERATOR(pg_catalog.>=) '({},0)' AND "
                    "ctid OPERATOR(pg_catalog.<) '({},0)'",
                    part->table_oid, page, page + pages_per_place));
  }
  return conditions;
}

std::vector<sql::Values> read_owners(pg::Link& link, const pg::Identity& identity, const Selector& selector,
                                     const IndexFacts& index) {
  pg::Transaction transaction(link.connection(), std::max(selector.limits.time, pg::catalog_limit),
                              identity.with({{"jit", "off"},
                                             {"enable_tidscan", "on"},
                                             {"enable_seqscan", "off"},
                                             {"enable_bitmapscan", "off"},
                                             {"enable_indexscan", "off"}}));
  std::vector<sql::Values> ranges;
  const auto pick = [&](const std::string& condition) {
    const auto rows = transaction.query(one_owner_where(selector, index, condition));
    if (rows.empty()) return;
    sql::Values params;
    for (std::size_t column = 0; column < rows.width(); ++column) params.emplace_back(rows.at(0, column));
    if (!std::ranges::contains(ranges, params)) ranges.push_back(std::move(params));
  };
  for (const auto& place : spread_places(index)) pick(place);
  const auto has_null = [](const sql::Values& params) { return std::ranges::contains(params, sql::Value()); };
  if (std::ranges::all_of(ranges, has_null)) {
    // A partial index may cover few of the table's rows, and a bloated table has pages without any.
    transaction.set({{"enable_indexscan", "on"}});
    pick(fmt::format("({}) IS NOT NULL", index.keys.front().text));
  }
  // NULL equals nothing, so it mostly marks a row without an owner. In every range, it is meant: a first-page cursor.
  if (!std::ranges::all_of(ranges, has_null)) std::erase_if(ranges, has_null);
  return ranges;
}

}  // namespace

std::vector<sql::Values> pick_ranges(const Application& app, const Selector& selector, const IndexFacts* index) {
  if (!selector.samples.empty()) return selector.samples;
  if (selector.arity() == 0) return {sql::Values{}};
  if (index == nullptr) return {};
  auto identity = app.identity_for_any_range();
  if (!index->row_security) return read_owners(app.link, identity, selector, *index);
  // A policy that needs the range's own setting shows the application no row to start from. The checking role may see
  // more.
  if (std::ranges::any_of(app.contract.settings, [](auto& setting) { return setting.parameter().has_value(); }))
    identity.role.reset();
  std::string why = fmt::format("no row of {} is visible", index->table_sql_name);
  try {
    if (auto ranges = read_owners(app.link, identity, selector, *index); !ranges.empty()) return ranges;
  } catch (const pg::Error& error) {
    if (error.fault != pg::Fault::statement_failed && error.fault != pg::Fault::missing_privilege) throw;
    why = error.what();
  }
  throw Unmeasurable(Cause::no_range, why);
}

std::vector<sql::Values> pick_ranges(const Application& app, const Selector& selector, const BestPlan& best) {
  const auto scan = owner_scan(best, selector);
  if (!scan || !selector.names_owners() || selector.arity() == 0) return pick_ranges(app, selector, nullptr);
  const auto& table = *best.schema.table_of(best.plan.nodes[*scan]);
  IndexFacts any_row{{.keys = {{"true"}}}};
  std::tie(any_row.table_sql_name, any_row.row_security) = std::tie(table.sql_name, table.row_security);
  for (const auto& [name, part] : table.parts)
    any_row.parts.push_back({.table_oid = part.oid, .table_pages = part.pages});
  auto unsampled = selector;
  auto ranges = std::exchange(unsampled.samples, {});
  try {
    for (auto& params : pick_ranges(app, unsampled, &any_row)) {
      if (!std::ranges::contains(ranges, params)) ranges.push_back(std::move(params));
    }
  } catch (const Unmeasurable&) {
    if (ranges.empty()) throw;
  }
  return ranges;
}

}  // namespace scanbound::collect
