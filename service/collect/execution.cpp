#include "collect/execution.hpp"

#include <fmt/format.h>

#include "embedded/queries.hpp"
#include "sql/keys.hpp"
#include "sql/set_apart.hpp"

namespace scanbound::collect {
namespace {

// The server plans a statement with no parameter only once. Where a setting names the owner, each needs its own plan.
sql::Values values_of_a_probe(const Selector& selector, const sql::Values& params) {
  auto values = selector.bind(params);
  if (values.empty() && !params.empty()) values.emplace_back();
  return values;
}

}  // namespace

std::string wrapped_statement(const Selector& selector) {
  // Naming the `hide` column makes the server check that it exists, and is boolean.
  const auto hidden =
      selector.hide ? fmt::format(", {}.{} IS TRUE", sql::wrapper_alias, sql::quote_name(*selector.hide)) : "";
  return fmt::format("SELECT pg_catalog.pg_column_size({0}.*) AS bytes{1} FROM (\n{2}\n) AS {0}", sql::wrapper_alias,
                     hidden, selector.statement.unlocked);
}

Settings plan_mode_setting(PlanMode mode) { return {{"plan_cache_mode", fmt::format("force_{}_plan", name_of(mode))}}; }

std::map<std::string, std::optional<std::int64_t>> computed_limits(pg::Transaction& transaction,
                                                                   const sql::Statement& statement,
                                                                   const sql::Values& values) {
  std::map<std::string, std::optional<std::int64_t>> counts;
  for (const auto& block : statement.blocks) {
    if (!block.limit || block.limit->constant || block.limit->parameter) continue;
    const auto count = sql::with_keys(block.limit->count, values);
    counts[block.limit->count] =
        transaction.query(fmt::format("SELECT ({})::bigint AS count", count)).front().maybe_integer("count");
  }
  return counts;
}

pg::Prepared prepare(pg::Transaction& transaction, const Selector& selector, const sql::Values& params) {
  return transaction.prepare(wrapped_statement(selector), selector.bind(params));
}

Probed::Probed(pg::Connection& connection, pg::Transaction& transaction, const Selector& selector,
               const sql::Values& params)
    : connection_(connection),
      transaction_(transaction),
      selector_(selector),
      values_(values_of_a_probe(selector, params)),
      wrapped_(transaction.prepare(wrapped_statement(selector), values_)) {}

pg::Prepared Probed::for_run(const Run& run, const sql::Values& params) const {
  return for_run(run).with(values_of_a_probe(selector_, params));
}

const pg::Prepared& Probed::own() const {
  if (!own_) own_ = transaction_.prepare(sql::set_apart(selector_.statement.unlocked), values_);
  return *own_;
}

void Probed::plan(Run& run) const {
  auto wrapped = wrapped_.plan();
  auto own = this->own().plan();
  run.planner_warnings = connection_.warnings();
  run.unwrapped = !same_way(wrapped, own);
  own.planning_buffers = wrapped.planning_buffers;
  run.plan = std::move(run.unwrapped ? own : wrapped);
}

PlanChoice::PlanChoice(pg::Transaction& transaction) {
  const auto row = transaction
                       .query(
                           "SELECT pg_catalog.current_setting('plan_cache_mode') AS mode, "
                           "pg_catalog.current_setting('cpu_operator_cost') AS cost")
                       .front();
  mode_ = row.text("mode");
  operator_cost_ = row.maybe_number("cost").value_or(0);
}

// As in the server's choose_custom_plan: a custom plan is charged for its planning, by the number of its relations.
bool PlanChoice::adopts(const sql::Plan& generic, const sql::Plan& custom) const {
  if (mode_ != "auto") return mode_ == "force_generic_plan";
  const auto relations = std::ranges::count_if(custom.nodes, [](auto& node) { return !node.relation.empty(); });
  return generic.estimated_cost < custom.estimated_cost + 1000 * operator_cost_ * static_cast<double>(relations + 1);
}

bool server_adopts(pg::Transaction& transaction, const Selector& selector, const sql::Values& params) {
  constexpr int custom_plans_at_first = 5;
  const auto statement = transaction.prepare(sql::set_apart(selector.statement.unlocked), selector.bind(params));
  for (int call = 0; call < custom_plans_at_first; ++call) std::ignore = statement.plan();
  const auto next = statement.plan();
  transaction.set(plan_mode_setting(PlanMode::generic));
  const auto generic = statement.plan();
  return next.estimated_cost == generic.estimated_cost && same_way(next, generic);
}

std::vector<Walk> read_counters(pg::Transaction& transaction, const IndexFacts& index) {
  sql::Values arrays;
  for (const auto member :
       {&IndexPart::oid, &IndexPart::table_oid, &IndexPart::toast_oid, &IndexPart::toast_index_oid}) {
    std::vector<Oid> oids;
    oids.reserve(index.parts.size());
    for (const auto& part : index.parts) oids.push_back(part.*member);
    arrays.emplace_back(pg::oid_array(oids));
  }
  std::vector<Walk> walks;
  for (const auto& row : transaction.query(embedded::queries::counters, arrays).all()) {
    walks.push_back({row.integer("descents"), row.integer("index_buffers"), row.integer("entries"),
                     row.integer("fetched"), row.integer("heap_buffers"), row.integer("toast_buffers")});
  }
  return walks;
}

Walk operator-(const Walk& after, const Walk& before) {
  return {after.descents - before.descents,         after.index_buffers - before.index_buffers,
          after.entries - before.entries,           after.fetched - before.fetched,
          after.heap_buffers - before.heap_buffers, after.toast_buffers - before.toast_buffers};
}

void run_timed(Duration limit, Ending& ending, std::optional<double>& seconds, const std::function<void()>& work) {
  const auto started = pg::Clock::now();
  try {
    work();
    ending = Ending::finished;
    seconds = pg::seconds_since(started);
  } catch (const pg::Error& error) {
    seconds = pg::seconds_since(started);
    // pg_cancel_backend raises the same error, but sooner. Timeouts are set in whole milliseconds, rounded down.
    ending =
        error.cancelled() && pg::Clock::now() - started >= limit - Duration(1) ? Ending::cancelled : Ending::failed;
    if (ending == Ending::failed) throw;
  }
}

}  // namespace scanbound::collect
