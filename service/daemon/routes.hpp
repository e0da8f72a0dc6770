#pragma once

#include "daemon/access.hpp"
#include "daemon/target.hpp"

namespace scanbound::daemon {

/// Never blocks.
void route(const Request& request, Target& target, const Access& access, const Reply& reply);

}  // namespace scanbound::daemon
