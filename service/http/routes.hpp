#pragma once

#include "engine/daemon.hpp"
#include "http/access.hpp"
#include "watch/watcher.hpp"

namespace scanbound::http {

/// Answers requests, on the strand, and never blocks.
struct Router {
  void route(const Request& request, const Reply& reply);

  engine::Daemon& daemon;
  const Access& access;
  const watch::Watchers& watchers;
  // The last scrape, which is sent again until one of its parts has been replaced.
  std::vector<std::weak_ptr<const Metrics>> scraped;
  std::string scrape;
};

Response health(std::span<const engine::Target* const> targets, engine::Time now, const watch::Watchers& watchers = {});

/// Each route as `METHOD PATTERN`, where a * stands for one name.
std::vector<std::string> list_routes();

}  // namespace scanbound::http
