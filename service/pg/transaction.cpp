#include "pg/transaction.hpp"

#include <fmt/ranges.h>
#include <libpq-fe.h>

#include <limits>
#include <sstream>

#include "embedded/queries.hpp"
#include "pg/pipeline.hpp"
#include "sql/keys.hpp"

namespace scanbound::pg {
namespace {

// The server takes 0 as no limit. A lock wait ends a little sooner, so that its error says what it was.
Settings timeouts(Duration limit) {
  const auto milliseconds = std::max<std::int64_t>(1, limit.count());
  return {{"statement_timeout", std::to_string(milliseconds)},
          {"lock_timeout", std::to_string(std::max<std::int64_t>(1, milliseconds * 9 / 10))}};
}

// A value may be an owner's key, so it is bound, and is not part of the text that the server logs.
Step setting(const Settings& settings) {
  Step step{.once = true};
  for (const auto& [name, value] : settings) {
    step.params.insert(step.params.end(), {name, value});
    step.statement += fmt::format("{} pg_catalog.set_config(${}, ${}, true)", step.statement.empty() ? "SELECT" : ",",
                                  step.params.size() - 1, step.params.size());
  }
  return step;
}

std::string statement_name(std::size_t number) { return fmt::format("scanbound_probe_{}", number); }

}  // namespace

// Delegating makes the destructor run, and so roll back, even when a role or setting is refused here.
Transaction::Transaction(Connection& connection, Duration limit, const Identity& identity, Snapshots snapshots)
    : Transaction(connection, connection.time_left(limit)) {
  begin(snapshots == Snapshots::one_for_all ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                                            : "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY",
        identity);
}

// If this process is killed, the server notices even in the middle of a long statement.
Transaction::Transaction(Connection& connection, Duration limit, OnScratchCopy /*unused*/)
    : Transaction(connection, limit) {
  begin("BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE",
        {.settings = {{"client_connection_check_interval", "1s"}, {"idle_in_transaction_session_timeout", "1min"}}});
}

void Transaction::begin(const char* statement, const Identity& identity) {
  constexpr Duration idle_limit{5000};  // If this process freezes, the server ends the transaction.
  // This one's ROLLBACK would leave the other's statements outside any read-only transaction.
  connection_.with_libpq(Clock::now() + patience, [](PGconn* raw) {
    if (const auto status = PQtransactionStatus(raw); status == PQTRANS_INTRANS || status == PQTRANS_INERROR)
      throw std::logic_error("Scanbound began a transaction inside another. That is a bug; please report it");
  });
  auto opening = setting(Identity{.settings = timeouts(limit_)}
                             .with({{"idle_in_transaction_session_timeout", std::to_string(idle_limit.count())},
                                    {"standard_conforming_strings", "on"},
                                    {"log_parameter_max_length_on_error", "0"}})
                             .with(identity.with(lossless_output()).as_settings())
                             .settings);
  opening.statement +=
      ", pg_catalog.pg_backend_pid() AS pid, extract(epoch FROM pg_catalog.now()) AS start, "
      "(SELECT pg_catalog.string_agg(name, ' ') FROM pg_catalog.pg_prepared_statement() "
      "WHERE name OPERATOR(pg_catalog.~) '^scanbound_probe_[0-9]+$') AS left_behind";
  const auto opened = send({{statement}, std::move(opening)}).back();
  backend_ = {opened.front().text("pid"), opened.front().text("start")};
  // Behind a pooler, a client that was cut off as it cleaned up can leave some.
  std::istringstream names(opened.front().maybe_text("left_behind").value_or(""));
  for (std::string name; names >> name;) script("DEALLOCATE " + name);
}

Transaction::~Transaction() {
  if (!connection_.is_open()) return;
  try {
    // Prepared statements and advisory locks outlive ROLLBACK. One message keeps a pooler on the same backend.
    std::string undo = "ROLLBACK;";
    for (std::size_t i = 0; i < prepared_.size(); ++i) undo += "DEALLOCATE " + statement_name(i) + ";";
    if (!prepared_.empty()) undo += "SELECT pg_catalog.pg_advisory_unlock_all();";
    connection_.script(undo, Clock::now() + patience);
  } catch (const std::exception&) {
    connection_.close();
  }
}

std::vector<Rows> Transaction::send(std::vector<Step> steps) {
  for (auto& step : steps) step.once = true;
  return run_pipeline(connection_, steps, Clock::now() + limit_ + patience, std::numeric_limits<std::int64_t>::max());
}

Rows Transaction::query(const std::string& statement, const sql::Values& params) {
  const auto step = own_step({statement, params});
  return connection_.query(step.statement, step.params, Clock::now() + limit_ + patience);
}

Rows Transaction::script(const std::string& statements) {
  return connection_.script(statements, Clock::now() + limit_ + patience);
}

Rows Transaction::ask(const std::string& statement, const sql::Values& params) {
  return send({{"SAVEPOINT own"},
               setting({own_search_path()}),
               own_step({statement, params}),
               {"ROLLBACK TO own"},
               {"RELEASE own"}})[2];
}

void Transaction::set(const Settings& settings) {
  if (!settings.empty()) send({setting(settings)});
}

void Transaction::set_limit(Duration limit) {
  set(timeouts(limit));
  limit_ = limit;
}

Prepared Transaction::prepare(const std::string& statement, const sql::Values& values) {
  const auto name = statement_name(prepared_.size());
  auto all = values;
  const auto text = sql::bind_keys(statement, all);
  // The server cannot infer the type of a parameter that is not used.
  std::string types;
  if (const auto used = sql::parameters_in(text); used.size() < all.size()) {
    for (std::size_t n = 1; n <= all.size(); ++n)
      types += fmt::format("{}pg_catalog.{}", n == 1 ? "(" : ", ", used.contains(n) ? "unknown" : "text");
    types += ')';
  }
  query(fmt::format("PREPARE {}{} AS {}", name, types, text));
  prepared_.emplace_back();
  return {*this, prepared_.size() - 1, std::move(all)};
}

const sql::Values& Transaction::parameter_types(std::size_t statement) {
  auto& types = prepared_.at(statement);
  if (!types.empty()) return types;
  for (const auto& row : query(embedded::queries::nameable_types, {statement_name(statement)}).all())
    types.push_back(row.maybe_text("name"));
  return types;
}

// EXECUTE takes no bound parameters. With literals, the server would log a failed probe's keys, and pg_stat_statements
// would keep an EXPLAIN for each owner, which pushes the application's statements out. So the values go through
// settings, and every probe has one of a few texts.
Rows Prepared::execute(const std::string& prefix) const {
  Settings carried;
  std::vector<std::string> arguments;
  for (const auto& value : values_) {
    const auto type = value ? transaction_->parameter_types(number_).at(arguments.size()) : std::nullopt;
    if (type) carried.push_back({fmt::format("scanbound.value_{}", arguments.size()), *value});
    arguments.push_back(type ? fmt::format("pg_catalog.current_setting('{}')::{}", carried.back().name, *type)
                             : sql::quote_literal(value));
  }
  std::vector<Step> steps;
  if (!carried.empty()) steps.push_back(setting(carried));
  steps.push_back({fmt::format("{}EXECUTE {}{}", prefix, statement_name(number_),
                               arguments.empty() ? "" : fmt::format("({})", fmt::join(arguments, ", ")))});
  return transaction_->send(std::move(steps)).back();
}

sql::Plan Prepared::explain(const char* options) const try {
  const auto rows = execute(fmt::format("EXPLAIN ({}VERBOSE, BUFFERS, FORMAT JSON) ", options));
  return sql::read_plan(rows.front().text("QUERY PLAN"));
} catch (const sql::PlanError& error) {
  throw Error(Fault::statement_failed, error.what());
}

}  // namespace scanbound::pg
