#include "http/serve.hpp"

#include <csignal>

#include "cli/commands.hpp"
#include "cli/job_flags.hpp"
#include "contract/load.hpp"

namespace scanbound::cli {
namespace {

engine::Config config_of(const ServeOptions& options) {
  if (!options.config.empty()) return engine::load_config(options.config);
  if (options.contracts.empty() && !options.workload)
    throw std::invalid_argument("name the contracts to serve, or give --workload, or a file with --config");
  if (std::ranges::contains(options.of_workload.logs, "-"))
    throw std::invalid_argument("the daemon's --log must be a file");
  const auto interval = parse_duration(options.interval);
  if (interval < engine::least_interval) throw std::invalid_argument("--interval must be at least 100ms");
  return {.targets = {{.contracts = load_contracts(options.contracts, options.hiding),
                       .dsn = options.dsn,
                       .forget_dsn = options.forget_dsn,
                       .maintenance =
                           options.jobs.dsn ? std::optional(job_options(options.jobs, options.dsn)) : std::nullopt,
                       .interval = interval,
                       .sweep_rate = options.no_sweep ? 0 : options.buffers_per_second,
                       .verify_interval = options.verify_interval.transform(
                           [](const auto& text) { return parse_duration(text, engine::max_verify_interval); }),
                       .verify_timeout = parse_duration(options.verify_timeout),
                       .workload = options.workload ? std::optional(options.of_workload) : std::nullopt,
                       .hiding = options.hiding}},
          .listen = options.listen,
          .token_file = options.token_file,
          .read_token_file = options.read_token_file,
          .state = options.state,
          .log_format = options.log_format == "json" ? engine::LogFormat::json : engine::LogFormat::text};
}

}  // namespace

int serve(const ServeOptions& options) {
  // A monitor outlives the reader of its log, a reload that comes before it is ready, and a limit on its files' size.
  for (const int signal : {SIGHUP, SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  http::serve([&] { return config_of(options); });
  return 0;
}

}  // namespace scanbound::cli
