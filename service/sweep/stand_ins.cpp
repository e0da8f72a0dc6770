// Where a SELECT stands in for a write or a lock: step 14 of the argument in owner_sweeper.hpp.

#include <fmt/format.h>

#include <ranges>

#include "collect/execution.hpp"
#include "embedded/queries.hpp"
#include "measure/scan_growth.hpp"
#include "rules/wording.hpp"
#include "sql/keys.hpp"
#include "sql/quote.hpp"
#include "sweep/owner_sweeper.hpp"

namespace scanbound::sweep {
namespace {

// A scan of so few pages costs about as much as a search of an index.
constexpr std::int64_t few_pages = 16;

std::int64_t pages_of(const Schema& schema, const sql::PlanNode& scan) {
  const auto* table = schema.table_of(scan);
  return table != nullptr ? table->parts.at(scan.schema + "." + scan.relation).pages : 0;
}

std::int64_t pages_scanned_whole(const Schema& schema, const sql::Plan& plan) {
  std::int64_t pages = 0;
  for (const auto& node : plan.nodes) pages += node.type == "Seq Scan" ? pages_of(schema, node) : 0;
  return pages;
}

sql::Plan plan_in(pg::Transaction& transaction, PlanMode mode, const pg::Prepared& statement) {
  transaction.set(collect::plan_mode_setting(mode));
  return statement.plan();
}

}  // namespace

void OwnerSweep::doubt_policies_for_writes() {
  if (std::ranges::none_of(best_.schema.tables, &TableOutline::row_security)) return;
  const auto& statement = selector_.statement;
  sql::Values tables;
  sql::Values commands;  // As in pg_policy. A lock counts as an UPDATE.
  statement.tree->for_each_query([&](const sql::Query& query) {
    if (query.target) tables.emplace_back(query.target->full_name.of(statement.text));
    if (!query.assignments.empty() || !query.lockings.empty()) commands.emplace_back("w");
    if (query.deletes) commands.emplace_back("d");
  });
  for (const auto& source : statement.sources) {
    if (statement.locks_rows) tables.emplace_back(source.sql_name);
  }
  pg::Transaction transaction(app().link.connection(), pg::catalog_limit, app_.identity_for_any_range());
  for (const auto& table :
       transaction.query(embedded::queries::policies_for_writes, {sql::array_text(tables), sql::array_text(commands)})
           .all())
    tally_.not_shown(fmt::format(
        "{} has other policies for a write or a lock than for a SELECT, and no probe gets those", table.text("name")));
}

// A probe leaves out the new values, the RETURNING, and the outputs of a locked subquery that nothing uses.
void OwnerSweep::doubt_calls_left_out() {
  pg::Transaction transaction(app().link.connection(), pg::catalog_limit, app_.identity_for_any_range());
  Schema called;
  shared_.reader.add_functions(transaction, selector_.statement.text, called,
                               {"nextval", "regclass", "pg_notify", "txid_current", "pg_current_xact_id"});
  if (!called.only_scans_read() || !called.volatile_functions.empty())
    tally_.not_shown("it calls a function that may read, and a probe only finds its rows");
}

void OwnerSweep::doubt_names_left_out(const BestPlan& planned) {
  if (const auto name = name_left_out(selector_.statement, planned.plan, planned.schema))
    tally_.not_shown(fmt::format("a write or a lock may read more of {} than the SELECT that was probed", *name));
}

// The best plan finds the picked rows again by their key. The server's own may scan the table for them.
void OwnerSweep::doubt_rest_of_a_limited_write() {
  if (selector_.statement.whole.empty() || dearest_.cost < 0) return;
  auto whole = selector_;
  whole.statement = sql::read_as(selector_.statement, selector_.statement.whole);
  pg::Transaction transaction(app().link.connection(), std::max(selector_.limits.time, pg::catalog_limit),
                              app_.identity(selector_.resolve(app_.contract.settings, dearest_.params)));
  const collect::PlanChoice choice(transaction);
  const auto planned = [&](const Selector& part, PlanMode mode) {
    BestPlan one{plan_in(transaction, mode, collect::prepare(transaction, part, dearest_.params)), {}, best_.schema};
    shared_.reader.complete(transaction, one.plan, one.schema);
    return one;
  };
  const auto large_reads = [&](const BestPlan& one) {
    return std::ranges::count_if(std::views::iota(0UZ, one.plan.nodes.size()), [&](std::size_t scan) {
      return pages_of(one.schema, one.plan.nodes[scan]) > sweep_.budget && !is_lookup(one, whole, scan);
    });
  };
  const auto custom = planned(whole, PlanMode::custom);
  const auto generic = planned(whole, PlanMode::generic);
  doubt_names_left_out(generic);
  // A parameter that only the rest of the write reads may be NULL here, and so leave nothing to scan.
  const bool is_empty = std::ranges::all_of(custom.plan.nodes, [](auto& node) { return node.relation.empty(); });
  const bool generic_counts = is_empty || (selector_.prepared && choice.adopts(generic.plan, custom.plan));
  if (large_reads(custom) > large_reads(planned(selector_, PlanMode::custom)) ||
      (generic_counts && large_reads(generic) > large_reads(planned(selector_, PlanMode::generic))))
    tally_.not_shown(
        "only the SELECT that picks its rows was probed, and its plan searches a large table for them again");
}

// A probe's lookup is planned for an average value, and the server's own for the value at hand.
void OwnerSweep::doubt_lookup_by_value(const TableOutline& table, const std::string& column) {
  const auto& common = statistics_.named_values(table, sql::quote_name(column));
  if (common.empty()) return;
  // Each partition has a commonest value of its own.
  const auto tried = table.partitioned ? common.size() : 1;
  if (tried > most_made_up_calls)
    return tally_.not_shown(
        fmt::format("{} has too many common values to plan a foreign key's lookup for each", table.sql_name));
  pg::Transaction transaction(app().link.connection(), std::max(selector_.limits.time, pg::catalog_limit),
                              app_.identity_for_any_range().with({{"enable_partition_pruning", "off"}}));
  const auto lookup =
      transaction.prepare(fmt::format("SELECT ctid FROM {}{} WHERE {} = $1", table.partitioned ? "" : "ONLY ",
                                      table.sql_name, sql::quote_name(column)),
                          common.front());
  const auto usual = pages_scanned_whole(best_.schema, plan_in(transaction, PlanMode::generic, lookup));
  for (const auto& value : common | std::views::take(tried)) {
    const auto pages = pages_scanned_whole(best_.schema, plan_in(transaction, PlanMode::custom, lookup.with(value)));
    if (pages > usual + few_pages)
      return tally_.not_shown(
          fmt::format("to follow a foreign key for a common {}, the server would scan {} pages of {}", column,
                      count_text(pages), table.sql_name));
  }
}

void OwnerSweep::doubt_stand_in() {
  const auto& statement = selector_.statement;
  if (!may_be_proven() || (!statement.writes && !statement.locks_rows)) return;
  doubt_policies_for_writes();
  if (statement.whole.empty()) doubt_names_left_out(best_);
  if (statement.writes || statement.blocks.size() > 1) doubt_calls_left_out();
  if (may_skip_joined_rows_)
    tally_.not_shown("a write visits each row that it joins, and a probe has read only an index of them");
  doubt_rest_of_a_limited_write();
  std::set<std::pair<const TableOutline*, std::string>> lookups;
  for (const auto& [place, scan] : std::views::enumerate(best_.plan.nodes)) {
    if (!scan.alias.starts_with(referring_alias) || pages_of(best_.schema, scan) <= few_pages) continue;
    const auto* table = best_.schema.table_of(scan);
    for (const auto& term : all_terms_of(best_.plan, static_cast<std::size_t>(place))) {
      if (const auto column = sql::column_of(term.key); column && lookups.emplace(table, *column).second)
        doubt_lookup_by_value(*table, *column);
    }
  }
}

}  // namespace scanbound::sweep
