#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "postgres/alarm.hpp"
#include "postgres/error.hpp"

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

/// One connection. Every call has a deadline of the client's own, past which the connection is given up.
class Connection {
 public:
  /// `dsn` is whatever libpq takes. Connecting gives up after 3 s per host, unless connect_timeout says otherwise.
  /// A stop request breaks off the call in progress.
  explicit Connection(const std::string& dsn, std::stop_token stop = {});
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Runs exactly one statement: the server refuses a second. The only way in for users' SQL.
  Rows query(const std::string& statement, const sql::Values& params, Clock::time_point deadline);

  /// Runs statements of our own in one round trip, and returns the last one's rows.
  Rows script(const std::string& statements, Clock::time_point deadline);

  [[nodiscard]] bool is_open() const;
  void close();

 private:
  struct Handle;
  Rows exchange(Clock::time_point deadline, auto send);
  std::unique_ptr<Handle> handle_;
  std::stop_token stop_;
};

/// `{1,2,3}`
std::string oid_array(const std::vector<Oid>& oids);

}  // namespace scanbound::postgres
