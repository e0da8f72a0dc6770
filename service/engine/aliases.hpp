#pragma once

#include <optional>
#include <string>

#include "model/sweep_evidence.hpp"

namespace scanbound::engine {

/// What stands for a hidden value in this process: `(hidden 3fa9c2d17b04)`. It is drawn at random, so it tells nothing
/// of the value. The last 100,000 or more are remembered. Any thread may call these.
std::string alias_for(const std::string& value);

/// The range with its real values, so that it can be probed again. No value if another process hid them.
std::optional<RangeName> with_real_values(RangeName range);

}  // namespace scanbound::engine
