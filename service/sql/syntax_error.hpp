#pragma once

#include <stdexcept>
#include <string>

namespace scanbound::sql {

/// A fault in SQL text, at a byte offset, with what to do about it.
struct SyntaxError : std::runtime_error {
  SyntaxError(const std::string& message, std::size_t at, std::string advice = {})
      : std::runtime_error(message), offset(at), hint(std::move(advice)) {}
  std::size_t offset;
  std::string hint;
};

}  // namespace scanbound::sql
