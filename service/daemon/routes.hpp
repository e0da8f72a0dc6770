#pragma once

#include "daemon/fleet.hpp"

namespace scanbound::daemon {

/// Answers requests, on one thread, and never blocks.
struct Router {
  explicit Router(Fleet& of) : fleet(of) {}

  void route(const Request& request, const Reply& reply);

  Fleet& fleet;
  Exposition of_checks;
  Exposition of_traffic;
};

}  // namespace scanbound::daemon
