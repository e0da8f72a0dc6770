#include "postgres/execution.hpp"

#include <fmt/format.h>

namespace scanbound::postgres {

std::string wrapped_statement(const Selector& selector) {
  // Naming the `hide` column makes the server check that it exists, and is boolean.
  const auto hidden =
      selector.hide ? fmt::format(", {}.{} IS TRUE", sql::wrapper_alias, sql::quote_name(*selector.hide)) : "";
  return fmt::format("SELECT pg_catalog.pg_column_size({0}.*) AS bytes{1} FROM (\n{2}\n) AS {0}", sql::wrapper_alias,
                     hidden, selector.statement.unlocked);
}

Settings plan_mode_setting(PlanMode mode) { return {{"plan_cache_mode", fmt::format("force_{}_plan", name_of(mode))}}; }

std::map<std::string, std::optional<std::int64_t>> computed_limits(Transaction& transaction,
                                                                   const sql::Statement& statement,
                                                                   const sql::Values& values) {
  std::map<std::string, std::optional<std::int64_t>> counts;
  for (const auto& block : statement.blocks) {
    if (!block.limit || block.limit->constant || block.limit->parameter) continue;
    const auto count = sql::with_constants(block.limit->count, values);
    counts[block.limit->count] =
        transaction.query(fmt::format("SELECT ({})::bigint AS count", count)).front().maybe_integer("count");
  }
  return counts;
}

sql::Plan explain(Transaction& transaction, const std::string& statement, bool analyze) try {
  const auto rows = transaction.query(fmt::format("EXPLAIN ({}VERBOSE, BUFFERS, COSTS OFF, FORMAT JSON) {}",
                                                  analyze ? "ANALYZE, TIMING OFF, " : "", statement));
  return sql::read_plan(rows.front().text("\"QUERY PLAN\""));
} catch (const sql::PlanError& error) {
  throw Error(Cause::statement_failed, error.what());
}

void run_timed(Duration limit, Ending& ending, std::optional<double>& seconds, const std::function<void()>& work) {
  const auto started = Clock::now();
  try {
    work();
    ending = Ending::finished;
    seconds = seconds_since(started);
  } catch (const Error& error) {
    seconds = seconds_since(started);
    // pg_cancel_backend raises the same error, but sooner. Timeouts are set in whole milliseconds, rounded down.
    ending = error.cancelled() && Clock::now() - started >= limit - Duration(1) ? Ending::cancelled : Ending::failed;
    if (ending == Ending::failed) throw;
  }
}

}  // namespace scanbound::postgres
