#include "pg/link.hpp"

#include "embedded/queries.hpp"

namespace scanbound::pg {

Connection& Link::connection() {
  constexpr int max_connections = 3;
  if (lent_ != nullptr) return *lent_;
  if (stop_.stop_requested()) throw Error(Fault::connection_lost, "Scanbound is shutting down");
  if (connection_ && connection_->is_open()) return *connection_;
  if (!refusal_ && opened_++ == max_connections) {
    refusal_.emplace(Fault::connection_lost, "three connections were lost or went silent, so this check makes no more");
  }
  if (refusal_) throw Error(*refusal_);
  try {
    return connection_.emplace(dsn_, stop_);
  } catch (const Error& error) {
    refusal_ = error;
    throw;
  }
}

bool Link::end_runaway(const Backend& backend, bool may_be_compiling) try {
  const Duration time_to_exit{may_be_compiling ? 15'000 : 500};
  const auto rows = Transaction(connection(), catalog_limit + time_to_exit, Identity::login())
                        .query(embedded::queries::end_own_backend,
                               {backend.pid, backend.transaction_start, std::to_string(time_to_exit.count())});
  return !rows.empty() && rows.front().flag("was_executing") && rows.front().flag("ended");
} catch (const Error&) {
  return false;
}

Rows observe(Link& link, const std::string& statement, const sql::Values& params, const Identity& identity) {
  return Transaction(link.connection(), catalog_limit, identity).query(statement, params);
}

}  // namespace scanbound::pg
