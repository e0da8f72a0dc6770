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

/// Each route as `METHOD PATTERN`, where a * stands for one name.
std::vector<std::string> list_routes();

}  // namespace scanbound::daemon
