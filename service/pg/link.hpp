#pragma once

#include <stop_token>

#include "pg/transaction.hpp"

namespace scanbound::pg {

/// One check's way to the server: one connection at a time, and only a few in all, so that a sick server costs a
/// few deadlines rather than one per selector.
class Link {
 public:
  Link(Dsn dsn, std::stop_token stop) : dsn_(std::move(dsn)), stop_(std::move(stop)) {}

  /// Uses this connection, and opens no other.
  explicit Link(Connection& lent) : lent_(&lent) {}

  /// Throws Error, at once if an earlier attempt failed or a stop was requested.
  Connection& connection();

  /// After a statement went silent: ends the backend, which is our own, from a new connection.
  /// True if it was still executing, and alive enough to exit. A frozen one is not, and proves nothing about D2.
  /// One that may be compiling gets longer to exit, since no signal reaches it until it has done.
  bool end_runaway(const Backend& backend, bool may_be_compiling = false);

 private:
  Connection* lent_ = nullptr;
  Dsn dsn_;
  std::stop_token stop_;
  std::optional<Connection> connection_;
  std::optional<Error> refusal_;
  int opened_ = 0;
};

/// The limit for our own catalog queries.
inline constexpr Duration catalog_limit{1000};

/// Runs one query of our own, in a transaction of its own.
Rows observe(Link& link, const std::string& statement, const sql::Values& params = {},
             const Identity& identity = Identity::observer());

}  // namespace scanbound::pg
