#include "daemon/serve.hpp"

#include <fmt/format.h>

#include "contract/duration.hpp"
#include "daemon/http_server.hpp"
#include "daemon/routes.hpp"

namespace scanbound::daemon {

void serve(const std::function<Config()>& load) {
  auto config = load();
  HttpServer server(config.listen);
  Fleet fleet(config, load, server.on_loopback());
  Log().info(fmt::format("listening on http{}://{} and checking {}", config.tls ? "s" : "", server.address(),
                         config.targets.size() == 1 ? "every " + duration_text(config.targets.front().interval)
                                                    : fmt::format("{} targets", config.targets.size())));
  config = {};
  fleet.start();
  Router router(fleet);
  server.run({.answer = [&](const Request& request, const Reply& reply) { router.route(request, reply); },
              .tls = [&] { return fleet.current()->tls; },
              .on_hangup = [&] { fleet.reload([](const auto&) {}); }});
  Log().info("shutting down");
  fleet.drain();
  server.flush();
}

}  // namespace scanbound::daemon
