#pragma once

#include "sql/quote.hpp"

namespace scanbound::daemon {

/// The body of a read or a forget.
struct Call {
  sql::Values params;
  bool confirm = false;
};

/// Throws std::invalid_argument, saying what is wrong.
Call read_call(std::string_view body, bool may_confirm);

}  // namespace scanbound::daemon
