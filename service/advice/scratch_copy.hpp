#pragma once

#include "advice/sample.hpp"
#include "pg/link.hpp"

namespace scanbound::advice {

/// A database that the user has given as a copy. All that is done to it is in one transaction that is never committed,
/// so it stays as it was, however this process ends. Every method throws Error.
class ScratchCopy {
 public:
  /// Refuses the audited database, and its primary. Calls are made as `role`, if the copy's connection may take it.
  ScratchCopy(pg::Link& audited, const pg::Dsn& dsn, const std::string& role, std::stop_token stop);

  /// Runs one statement that writes.
  void change(const std::string& statement);
  void mark() { transaction_->script("SAVEPOINT marked"); }
  /// Goes back to the last mark.
  void undo() { transaction_->script("ROLLBACK TO marked; RELEASE marked"); }

  /// Makes changes of sequences go back with the rest.
  void shield_sequences();
  /// After changes that may have set anything, or altered what a prepared statement returns.
  void start_afresh();

  /// Each has its `name` and its `bytes`.
  pg::Rows parts_of_index(const std::string& name);

  sql::Plan plan(const Sample& call);
  /// No value if it takes more than 5 s.
  std::optional<std::int64_t> buffers_of(const Sample& call);
  /// The rows of insert_demands.sql, for a table as these settings find it.
  pg::Rows demands_of(const std::string& table, const Settings& settings);
  /// Any statement, a write too. It is not run.
  void prepare(const std::string& statement, const Settings& settings);

 private:
  void read_only(const Settings& settings, const std::function<void()>& work);
  pg::Prepared prepared(const Sample& call);

  pg::Connection connection_;
  std::optional<pg::Transaction> transaction_;
  std::optional<std::string> role_;
  std::map<std::string, pg::Prepared> prepared_;
};

}  // namespace scanbound::advice
