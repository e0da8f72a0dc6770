#include "sweep/likely_owners.hpp"

#include <fmt/ranges.h>

#include "collect/ranges.hpp"
#include "embedded/queries.hpp"
#include "measure/scans.hpp"
#include "sql/keys.hpp"
#include "sql/terms.hpp"
#include "sweep/page_walk.hpp"

namespace scanbound::sweep {
namespace {

// The parameters that one row of the owner gives. It must be the commonest, or have an index, for that to come soon.
std::optional<sql::Values> from_a_row_of(const collect::Application& app, const Selector& selector,
                                         const TableOutline& table, const std::string& column,
                                         const sql::Value& owner) try {
  const auto rows = pg::observe(
      app.link,
      fmt::format("SELECT {} FROM {} AS {} WHERE {} OPERATOR(pg_catalog.=) {} LIMIT 1", range_outputs(selector),
                  table.sql_name, sql::quote_name(table.name), sql::quote_name(column), sql::key_literal(owner)),
      {}, app.identity_for_any_range());
  if (rows.empty()) return std::nullopt;
  sql::Values params;
  for (std::size_t place = 0; place < rows.width(); ++place) params.emplace_back(rows.at(0, place));
  return params;
} catch (const pg::Error& error) {
  if (error.sqlstate.empty()) throw;
  return std::nullopt;
}

std::vector<sql::Values> find_owners(const collect::Application& app, Selector selector, const BestPlan& best,
                                     const TableOutline& table) {
  constexpr std::size_t most_picked = 2;
  selector.samples.clear();
  const auto column = selector.range.empty() ? "" : selector.range.front();
  const auto statistics = table.columns.contains(column) ? pg::observe(app.link, embedded::queries::likely_values,
                                                                       {std::to_string(table.oid), column})
                                                         : pg::Rows();
  const auto value = [&](const char* name) {
    return statistics.empty() ? std::nullopt : statistics.front().maybe_text(name);
  };
  const bool key_suffices =
      std::ranges::all_of(selector.params, [&](auto& each) { return sql::column_of(*each.from) == column; });

  std::vector<sql::Values> owners;
  if (key_suffices && value("rare")) {
    owners.emplace_back(selector.arity(), value("rare"));
  } else {
    owners = collect::pick_ranges(app, selector, best);
    // Those from the table's first and last pages are its oldest and newest rows, and the least ordinary.
    if (owners.size() > most_picked) owners.erase(owners.begin());
    owners.resize(std::min(owners.size(), value("commonest") ? 1 : most_picked));
    // A row that is picked is often a large owner's, and then nothing would show what an ordinary one costs.
    const auto is_led_by_it = [&](const IndexOutline& index) {
      return index.btree && index.predicate.empty() && sql::column_of(index.keys.front().text) == column;
    };
    if (value("rare") && value("commonest") && std::ranges::any_of(table.indexes, is_led_by_it)) {
      if (auto params = from_a_row_of(app, selector, table, column, value("rare")))
        owners.push_back(std::move(*params));
    }
  }
  if (!value("commonest")) return owners;
  if (key_suffices) {
    owners.emplace_back(selector.arity(), value("commonest"));
  } else if (auto params = from_a_row_of(app, selector, table, column, value("commonest"))) {
    owners.push_back(std::move(*params));
  }
  return owners;
}

}  // namespace

std::vector<sql::Values> LikelyOwners::of(const collect::Application& app, const Selector& selector,
                                          const BestPlan& best) {
  const auto scan = owner_scan(best, selector);
  if (!scan || !selector.names_owners() || selector.arity() == 0) return collect::pick_ranges(app, selector, nullptr);
  const auto& table = *best.schema.table_of(best.plan.nodes[*scan]);
  const auto name = fmt::format("{} {} {}", table.sql_name, selector.range, range_outputs(selector));
  if (!known_.contains(name)) {
    try {
      known_[name] = find_owners(app, selector, best, table);
    } catch (const pg::Error& error) {
      if (error.fault != pg::Fault::unusable || selector.samples.empty()) throw;
      return selector.samples;  // A policy hides the rows.
    }
  }
  auto owners = selector.samples;
  for (const auto& params : known_[name]) {
    if (!std::ranges::contains(owners, params)) owners.push_back(params);
  }
  return owners;
}

}  // namespace scanbound::sweep
