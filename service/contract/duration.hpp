#pragma once

#include <string>
#include <string_view>

#include "contract/contract.hpp"

namespace scanbound {

inline constexpr Duration max_duration = std::chrono::hours(24);

/// Reads `1s`, `250 MS`, `1.5 seconds` or `1m30s`, from 1 ms to 24 h. Throws std::invalid_argument, saying why.
Duration parse_duration(std::string_view text);

/// `1 s` or `250 ms`.
std::string duration_text(Duration duration);

}  // namespace scanbound
