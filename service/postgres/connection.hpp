#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "judge/deadline.hpp"
#include "postgres/alarm.hpp"
#include "postgres/dsn.hpp"
#include "postgres/error.hpp"

struct pg_conn;

namespace scanbound::postgres {

/// A statement's answer, as text. Copies share it.
class Rows {
 public:
  class Row;

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] std::size_t width() const;
  [[nodiscard]] std::optional<std::string_view> at(std::size_t row, std::size_t column) const;
  [[nodiscard]] std::size_t column(const char* name) const;
  [[nodiscard]] Row front() const;
  [[nodiscard]] std::vector<Row> all() const;

 private:
  friend class Connection;
  struct Result;
  std::shared_ptr<const Result> result_;
};

class Rows::Row {
 public:
  Row(Rows rows, std::size_t position) : rows_(std::move(rows)), position_(position) {}

  [[nodiscard]] sql::Value maybe_text(const char* name) const {
    return sql::Value(rows_.at(position_, rows_.column(name)));
  }
  [[nodiscard]] std::optional<double> maybe_number(const char* name) const;
  [[nodiscard]] std::optional<std::int64_t> maybe_integer(const char* name) const;
  // These read NULL as empty, zero or false.
  [[nodiscard]] std::string text(const char* name) const { return maybe_text(name).value_or(""); }
  [[nodiscard]] std::int64_t integer(const char* name) const { return maybe_integer(name).value_or(0); }
  [[nodiscard]] bool flag(const char* name) const { return maybe_text(name) == "t"; }

 private:
  Rows rows_;
  std::size_t position_;
};

/// Their names, by their text.
using PreparedStatements = std::map<std::string, std::string>;

/// One connection. Every call has a deadline of the client's own, past which the connection is given up.
class Connection {
 public:
  /// Connecting gives up after 3 s per host, unless connect_timeout says otherwise.
  /// A stop request breaks off the call in progress.
  explicit Connection(const Dsn& dsn, std::stop_token stop = {});
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Runs exactly one statement: the server refuses a second. The only way in for users' SQL.
  Rows query(const std::string& statement, const sql::Values& params, Clock::time_point deadline);

  /// Runs statements of our own in one round trip, and returns the last one's rows.
  Rows script(const std::string& statements, Clock::time_point deadline);

  /// For what libpqxx cannot do. If `work` leaves the connection broken or in a pipeline, it is closed.
  void with_libpq(Clock::time_point deadline, const std::function<void(pg_conn*)>& work);

  void break_off_on(std::stop_token stop) { stop_ = std::move(stop); }

  /// Ends an open transaction, or else the connection. Never throws.
  void roll_back(Clock::time_point deadline);

  /// A deadline over many calls: a Transaction has the server cancel by then, and no call waits much longer.
  void set_cutoff(std::optional<Clock::time_point> cutoff) { cutoff_ = cutoff; }
  [[nodiscard]] std::optional<Clock::time_point> cutoff() const { return cutoff_; }

  /// Behind a pooler, the next transaction may reach a backend that lacks this one's prepared statements.
  void keep_statements_unless_pooled(Clock::time_point deadline);
  /// A prepared statement keeps the types that it began with, whatever ALTER TABLE does since.
  void drop_statements_older_than(Duration age, Clock::time_point deadline);
  /// Null where statements cannot be kept.
  PreparedStatements* prepared() { return prepared_ ? &*prepared_ : nullptr; }

  /// The server's warnings during the last call; the first 100.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// Such as 180001.
  [[nodiscard]] int server_version() const { return server_version_; }

  /// Whether the server has closed an idle connection, as on a restart.
  [[nodiscard]] bool was_dropped() const;
  [[nodiscard]] bool is_open() const;
  void close();

 private:
  struct Handle;
  Rows exchange(Clock::time_point deadline, auto send);
  std::vector<std::string> warnings_;
  std::unique_ptr<Handle> handle_;
  std::stop_token stop_;
  int server_version_;
  std::optional<Clock::time_point> cutoff_;
  std::optional<PreparedStatements> prepared_;
  Clock::time_point prepared_since_ = Clock::now();
};

/// The Error for one of libpq's messages.
Error server_error(const char* message, std::string_view sqlstate);

/// Random, because behind a pooler a name may still be taken by a client that died.
std::string fresh_statement_name();

/// `{1,2,3}`
std::string oid_array(const std::vector<Oid>& oids);

}  // namespace scanbound::postgres
