#pragma once

#include <stdexcept>
#include <string>

#include "judge/evidence.hpp"

namespace scanbound::postgres {

/// Anything that went wrong with the server or the way to it. Its text never holds a password.
struct Error : std::runtime_error {
  Error(Cause why, const std::string& message, std::string code = {})
      : std::runtime_error(message), cause(why), sqlstate(std::move(code)) {}

  [[nodiscard]] bool cancelled() const { return sqlstate == "57014"; }
  /// Any way of running out of time, a deadlock included.
  [[nodiscard]] bool timed_out() const {
    return cancelled() || sqlstate == "40P01" || cause == Cause::deadline || cause == Cause::table_locked ||
           cause == Cause::server_silent;
  }
  [[nodiscard]] Failure failure() const { return {cause, what()}; }

  Cause cause;
  std::string sqlstate;
};

}  // namespace scanbound::postgres
