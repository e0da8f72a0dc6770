#pragma once

#include <mutex>

#include "pg/transaction.hpp"

namespace scanbound::pg {

/// Proves that a connection which will write reaches the checked database on the checked server, or on its primary.
/// No name or number can: a restored backup or a clone has the same system identifier and OIDs. So one connection
/// does something at random, and the other must see it.
///
/// - On one server, that is an advisory lock, which no other server or database has.
/// - A standby has none of its primary's advisory locks, but replays its commits and rollbacks. So the primary ends 32
///   empty transactions, a random half of them each way. One chance in 600 million gives another server the same.
class SameServerProof {
 public:
  /// Throws Error unless it is shown. `writer_name` is for its message. A standby gets `wait` to catch up, once for as
  /// long as neither server restarts. Any thread may call it.
  void require(Connection& checked, Connection& writer, std::string_view writer_name, Duration wait);

 private:
  std::mutex mutex_;
  std::pair<std::string, std::string> proven_;  // When a standby and its primary started.
};

/// Throws Error unless the transaction that `begin` starts on `copy` is shown to be in another database than `audited`,
/// and not in its primary. Behind a pooler, or with
/// several hosts in one DSN, only that very transaction can show where it leads.
void require_a_copy(Connection& audited, Connection& copy, const std::function<Transaction&()>& begin);

/// A key for an advisory lock that nobody else has.
std::string random_lock_key();

}  // namespace scanbound::pg
