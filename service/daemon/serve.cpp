#include "daemon/serve.hpp"

#include <fmt/format.h>

#include "contract/duration.hpp"
#include "daemon/http_server.hpp"
#include "daemon/log.hpp"
#include "daemon/routes.hpp"

namespace scanbound::daemon {

void serve(const Options& options) {
  Access access{read_token(options.token_file), read_token(options.read_token_file)};
  HttpServer server(options.listen);
  access.on_loopback = server.on_loopback();
  maintain::StateFile state(options.state);
  state.claim_journal();
  if (options.target.maintenance && options.state.empty())
    log_warning("without --state, a job that a crash interrupts is not cleared away until an operator asks");
  Target target(options.target, state);
  log_info(fmt::format("listening on http://{} and checking every {}", server.address(),
                       duration_text(options.target.interval)));
  target.start();
  server.run([&](const Request& request, const Reply& reply) { route(request, target, access, reply); });
  log_info("shutting down");
  target.drain();
  server.flush();
}

}  // namespace scanbound::daemon
