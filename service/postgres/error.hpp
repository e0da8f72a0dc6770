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
  [[nodiscard]] Failure failure() const { return {cause, what()}; }

  Cause cause;
  std::string sqlstate;
};

}  // namespace scanbound::postgres
