#include "collect/diagnosis.hpp"

#include <fmt/format.h>

#include "collect/execution.hpp"
#include "collect/hypothetical.hpp"
#include "collect/index_key.hpp"
#include "collect/locks.hpp"
#include "collect/range_scan.hpp"
#include "embedded/queries.hpp"
#include "measure/better_index.hpp"
#include "measure/scan_growth.hpp"
#include "sql/index_condition.hpp"
#include "sql/keys.hpp"
#include "sql/set_apart.hpp"

namespace scanbound::collect {
namespace {

constexpr std::int64_t most_rows_counted = 20'000;

// What the custom plan takes the index's first key to be.
std::optional<sql::Term> owner_term(const Range& range) {
  const auto& plan = *range.evidence.custom.plan;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    if (!std::ranges::contains(range.index->parts, plan.nodes[i].relation, &IndexPart::table)) continue;
    for (auto& term : all_terms_of(plan, i)) {
      if (term.test == sql::Test::equal && !term.varies && sql::find_key(range.index->key_texts(), term.key) == 0)
        return term;
    }
  }
  return std::nullopt;
}

bool has_bad_plan(const Range& range) {
  const auto& run = range.evidence.custom;
  if (!run.plan || range.index == nullptr || !range.index->valid || !range.index->btree) return false;
  if (!range.selector.takes_any_plan()) return !range.custom.faults.empty() && !range.custom.opaque();
  return run.ending == Ending::finished && run.plan->nodes.front().buffers > range.selector.limits.buffer_budget();
}

}  // namespace

std::optional<Estimate> compare_estimate(pg::Link& link, const pg::Identity& identity, const Range& range) try {
  const auto term = has_bad_plan(range) ? owner_term(range) : std::nullopt;
  if (!term) return std::nullopt;
  const auto& index = *range.index;
  pg::Transaction transaction(link.connection(), range.selector.limits.time,
                              identity.with(plan_mode_setting(PlanMode::custom)));
  const auto keys = read_index_keys(transaction, index.oid);
  if (keys.empty()) return std::nullopt;
  const auto test = [&](const std::string& symbol) {
    return fmt::format("{} OPERATOR({}) {}", keys[0].operand(index.keys[0].text), symbol,
                       sql::with_key_literals(term->value.enclosed_text()));
  };
  const auto expected =
      transaction
          .prepare(fmt::format("SELECT FROM {} AS scanbound_row WHERE {} AND {}", index.table_sql_name,
                               test(keys[0].equals), index.predicate.empty() ? "true" : index.predicate),
                   {})
          .plan()
          .nodes.front()
          .estimated_rows;
  // Between two bounds the key stays in the ORDER BY, which a rival index then cannot give.
  const sql::PlanNode scan{.alias = index.table,
                           .index_condition = test(keys[0].at_or_after) + " AND " + test(keys[0].at_or_before)};
  const auto most = std::min(most_rows_counted, Estimate::far_above(expected));
  const auto rows = run_if_ordered(transaction, index,
                                   fmt::format("SELECT pg_catalog.count(*) AS scanbound_rows FROM ({}) AS entry",
                                               range_rows(index, scan, {index_order(index, keys, false)}, "", most)),
                                   false);
  if (!rows) return std::nullopt;
  const auto counted = rows->front().integer("scanbound_rows");
  return Estimate{fmt::format("{} = {}", term->key, term->value.enclosed_text()), expected, counted, counted < most};
} catch (const pg::Error& error) {
  if (error.sqlstate.empty()) throw;
  return std::nullopt;
}

// A row's xmax is the transaction that last locked or changed it, and an open transaction has a lock on its own id.
std::optional<RowLock> find_row_lock(pg::Link& link, const pg::Identity& identity, const Range& range) try {
  if (range.selector.statement.row_wait == sql::RowWait::none || range.first_run().ending != Ending::finished)
    return std::nullopt;
  auto scan = scan_with_values(range);
  if (!scan) return std::nullopt;
  if (scan->index_condition.empty()) scan->index_condition = "true";
  if (!scan->filter.empty()) scan->index_condition += " AND " + scan->filter;
  const auto wanted = std::min(range.first_run().plan->nodes.front().rows, range.selector.limits.fetch());
  pg::Transaction transaction(link.connection(), range.selector.limits.time, identity);
  const auto rows =
      run_if_ordered(transaction, *range.index,
                     range_rows(*range.index, *scan, read_index_order(transaction, *range.index, scan->backward),
                                "xmax AS scanbound_locker", wanted),
                     true);
  sql::Values lockers;
  for (std::size_t row = 0; rows && row < rows->size(); ++row) {
    if (rows->at(row, 0) != "0") lockers.emplace_back(rows->at(row, 0));
  }
  if (lockers.empty()) return std::nullopt;
  transaction.set({{"role", "none"}});  // The application's role may not see other roles' backends.
  const auto holders = transaction.ask(embedded::queries::row_holders, {sql::array_text(lockers)});
  if (holders.empty()) return std::nullopt;
  return RowLock{lock_owner(holders.front()), holders.front().maybe_number("seconds").value_or(0)};
} catch (const pg::Error& error) {
  if (error.sqlstate.empty()) throw;
  return std::nullopt;
}

std::optional<bool> try_advised_index(const Application& app, const Selector& selector, const BestPlan& best,
                                      const sql::Values& params) try {
  const auto advice = advise_index(best, selector);
  if (!advice) return std::nullopt;
  pg::Transaction transaction(
      app.link.connection(), pg::catalog_limit,
      app.identity(selector.resolve(app.contract.settings, params)).with(plan_mode_setting(PlanMode::custom)));
  const auto extension =
      transaction.ask("SELECT extnamespace::regnamespace AS name FROM pg_extension WHERE extname = 'hypopg'");
  if (extension.empty()) return std::nullopt;
  const auto schema = extension.front().text("name");
  const auto statement = transaction.prepare(sql::set_apart(selector.statement.unlocked), selector.bind(params));
  const auto is_read = would_be_read(transaction, schema, statement, {advice->sql});
  return is_read.empty() ? std::nullopt : std::optional<bool>(is_read.front());
} catch (const pg::Error& error) {
  if (error.sqlstate.empty()) throw;
  return std::nullopt;
}

}  // namespace scanbound::collect
