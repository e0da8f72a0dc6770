#pragma once

#include "pg/connection.hpp"
#include "pg/pipeline.hpp"
#include "sql/plan.hpp"

namespace scanbound::pg {

/// How long the client waits past a deadline that the server should have enforced.
inline constexpr Duration patience{1000};

/// Anybody who may create a function or an operator in a schema on the search path can have it called in place of a
/// built-in one. So our own SQL runs under this path, or else gives the schema of every name, operators included.
inline Setting own_search_path() { return {"search_path", "pg_catalog, pg_temp"}; }

/// Keys go to the client and back, so they are printed in forms that lose nothing.
inline Settings lossless_output() { return {{"extra_float_digits", "1"}, {"DateStyle", "ISO"}}; }

/// Whose statements these are.
struct Identity {
  std::optional<std::string> role;
  Settings settings;

  /// For our own queries, as the connection's role.
  static Identity observer() { return {.settings = {own_search_path(), {"jit", "off"}}}; }

  /// For our own queries about our own backends. After `ALTER ROLE ... SET role`, only the role that logged in may see
  /// or end them.
  static Identity login() { return observer().with({{"role", "none"}}); }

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

/// Asks for a transaction that may write. It is only for a scratch copy, and is rolled back like any other.
struct OnScratchCopy {};

class Transaction;

/// A statement and its values, for as long as the transaction that prepared it lasts. The transaction's
/// plan_cache_mode decides which plan each call gets.
class Prepared {
 public:
  Prepared(Transaction& transaction, std::size_t number, sql::Values values)
      : transaction_(&transaction), number_(number), values_(std::move(values)) {}

  [[nodiscard]] Prepared with(sql::Values values) const { return {*transaction_, number_, std::move(values)}; }

  /// Runs nothing.
  [[nodiscard]] sql::Plan plan() const { return explain(""); }
  /// Runs it, and returns its plan with what each node did. No row reaches the client.
  [[nodiscard]] sql::Plan analyze() const { return explain("ANALYZE, TIMING OFF, "); }
  [[nodiscard]] Rows run() const { return execute(""); }

 private:
  [[nodiscard]] sql::Plan explain(const char* options) const;
  [[nodiscard]] Rows execute(const std::string& prefix) const;

  Transaction* transaction_;
  std::size_t number_;
  sql::Values values_;
};

/// A read-only transaction in which the server cancels each statement at `limit`. It always rolls back, and leaves
/// nothing behind on the connection, so it is safe behind a transaction pooler. Its output is lossless.
class Transaction {
 public:
  Transaction(Connection& connection, Duration limit, const Identity& identity,
              Snapshots snapshots = Snapshots::one_per_statement);
  Transaction(Connection& connection, Duration limit, OnScratchCopy /*unused*/);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  Rows query(const std::string& statement, const sql::Values& params = {});
  Rows script(const std::string& statements);
  /// One query of our own, under our own search path. The transaction then has its path again.
  Rows ask(const std::string& statement, const sql::Values& params = {});
  void set(const Settings& settings);
  void set_limit(Duration limit);

  /// Prepares one statement, to be planned or run on `values`. It need not use them all.
  Prepared prepare(const std::string& statement, const sql::Values& values);

  [[nodiscard]] const Backend& backend() const { return backend_; }

 private:
  friend Prepared;

  Transaction(Connection& connection, Duration limit) : connection_(connection), limit_(limit) {}
  void begin(const char* statement, const Identity& identity);
  const sql::Values& parameter_types(std::size_t statement);
  std::vector<Rows> send(std::vector<Step> steps);

  Connection& connection_;
  Duration limit_;
  Backend backend_;
  std::vector<sql::Values> prepared_;  // Each statement's parameter types, once they are needed.
};

}  // namespace scanbound::pg
