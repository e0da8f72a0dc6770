#pragma once

#include <span>

#include "postgres/connection.hpp"

struct pg_result;

namespace scanbound::postgres {

/// Exactly one statement.
struct Step {
  std::string statement;
  sql::Values params;
  bool counts = false;  ///< Its values count toward the limit on bytes.
};

/// One step's rows, in the buffers that libpq received them into.
class Fetched {
 public:
  /// Rows arrive, and their bytes are counted, this many at a time.
  static constexpr int chunk_rows = 16;

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::optional<std::string_view> at(std::size_t row, std::size_t column) const;
  [[nodiscard]] std::vector<std::string> columns() const;
  /// The table and the column number that an output comes from; zeros for an expression.
  [[nodiscard]] std::pair<Oid, std::int64_t> origin(std::size_t column) const;
  /// The rows that a DELETE deleted.
  [[nodiscard]] std::int64_t affected() const;

  /// Takes a result over, and returns the size of its values.
  std::int64_t append(pg_result* chunk);

 private:
  struct Clear {
    void operator()(pg_result* result) const;
  };
  std::vector<std::unique_ptr<pg_result, Clear>> chunks_;
  std::size_t size_ = 0;
};

struct TooLarge : std::exception {};

/// Runs the steps in one round trip, and stops at the first that fails. Unless a pooler is in the way, each statement
/// is prepared once for the connection. Past `max_bytes` it closes the connection and throws TooLarge.
std::vector<Fetched> run_pipeline(Connection& connection, std::span<const Step> steps, Clock::time_point deadline,
                                  std::int64_t max_bytes);

}  // namespace scanbound::postgres
