#pragma once

#include "postgres/connection.hpp"

namespace scanbound::postgres {

/// How long the client waits past a deadline that the server should have enforced.
inline constexpr Duration patience{1000};

/// Whose statements these are.
struct Identity {
  std::optional<std::string> role;
  Settings settings;

  /// For our own queries: the checking role, and no name that a user could have redefined.
  static Identity observer() { return {.settings = {{"search_path", "pg_catalog"}, {"jit", "off"}}}; }

  /// As set_config takes them, with the role first.
  [[nodiscard]] Settings as_settings() const {
    auto all = settings;
    if (role) all.insert(all.begin(), {"role", *role});
    return all;
  }

  [[nodiscard]] Identity with(const Settings& more) const {
    auto result = *this;
    result.settings.insert(result.settings.end(), more.begin(), more.end());
    return result;
  }
};

/// Enough to find one transaction from another connection. Behind a pooler, the pid that libpq reports is not.
struct Backend {
  std::string pid;
  std::string transaction_start;
};

enum class Snapshots : std::uint8_t { one_per_statement, one_for_all };

/// A read-only transaction in which the server cancels each statement at `limit`. It always rolls back, and leaves
/// nothing behind on the connection, so it is safe behind a transaction pooler.
class Transaction {
 public:
  Transaction(Connection& connection, Duration limit, const Identity& identity,
              Snapshots snapshots = Snapshots::one_per_statement);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  Rows query(const std::string& statement, const sql::Values& params = {});
  Rows script(const std::string& statements);
  void set(const Settings& settings);
  void set_limit(Duration limit);

  /// Prepares one statement, and returns the EXECUTE that runs it on `values`.
  std::string prepare(const std::string& statement, const sql::Values& values);

  [[nodiscard]] const Backend& backend() const { return backend_; }

 private:
  Transaction(Connection& connection, Duration limit) : connection_(connection), limit_(limit) {}

  Connection& connection_;
  Duration limit_;
  Backend backend_;
  std::vector<std::string> prepared_;
};

/// SQL that applies `settings` until the transaction ends.
std::string set_locally(const Settings& settings);

}  // namespace scanbound::postgres
