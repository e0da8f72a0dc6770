#pragma once

#include <functional>

#include "daemon/config.hpp"

namespace scanbound::daemon {

/// Serves until SIGINT or SIGTERM. `load` is called at the start, and for each reload. Throws if it cannot start.
void serve(const std::function<Config()>& load);

}  // namespace scanbound::daemon
