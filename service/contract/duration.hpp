#pragma once

#include <string>
#include <string_view>

#include "contract/contract.hpp"

namespace scanbound {

inline constexpr std::chrono::hours max_duration{24};

/// Reads `1s`, `250 MS`, `1.5 seconds` or `1m30s`, from 1 ms to `most`. Throws std::invalid_argument, saying why.
Duration parse_duration(std::string_view text, std::chrono::hours most = max_duration);

/// `1 s` or `250 ms`.
std::string duration_text(Duration duration);

}  // namespace scanbound
