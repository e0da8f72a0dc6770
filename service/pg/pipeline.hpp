#pragma once

#include <span>

#include "pg/connection.hpp"

namespace scanbound::pg {

/// Exactly one statement.
struct Step {
  std::string statement;
  sql::Values params;
  bool counts = false;  ///< Its values count toward the limit on bytes.
  bool once = false;    ///< It is not worth keeping prepared.
};

/// A statement of Scanbound's own, made ready to send: its keys are bound, and it has the comment by which an audit
/// tells it from the application's.
Step own_step(Step step);

struct TooLarge : std::exception {};

/// Runs the steps in one round trip, and stops at the first that fails. Unless a pooler is in the way, each statement
/// is prepared once for the connection. Past `max_bytes` it closes the connection and throws TooLarge.
std::vector<Rows> run_pipeline(Connection& connection, std::span<const Step> steps, Clock::time_point deadline,
                               std::int64_t max_bytes);

}  // namespace scanbound::pg
