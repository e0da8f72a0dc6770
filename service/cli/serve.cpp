#include <csignal>

#include "cli/commands.hpp"
#include "cli/job_flags.hpp"
#include "contract/load.hpp"
#include "daemon/serve.hpp"

namespace scanbound::cli {

int serve(const ServeOptions& options) {
  const auto interval = parse_duration(options.interval);
  if (interval < Duration(100)) throw std::invalid_argument("--interval must be at least 100ms");
  // A monitor outlives its terminal, and the reader of its log.
  for (const int signal : {SIGHUP, SIGPIPE}) std::signal(signal, SIG_IGN);
  daemon::serve({.target = {.contracts = load_contracts(options.contracts),
                            .dsn = options.dsn,
                            .forget_dsn = options.forget_dsn,
                            .maintenance =
                                options.jobs.dsn ? std::optional(job_options(options.jobs, options.dsn)) : std::nullopt,
                            .interval = interval,
                            .sweep_rate = options.no_sweep ? 0 : options.buffers_per_second},
                 .listen = options.listen,
                 .token_file = options.token_file,
                 .read_token_file = options.read_token_file,
                 .state = options.state});
  return 0;
}

}  // namespace scanbound::cli
