#include <csignal>

#include "cli/commands.hpp"
#include "contract/duration.hpp"
#include "contract/load.hpp"

namespace scanbound::cli {

int serve(const ServeOptions& options) {
  auto settings = options.daemon;
  settings.interval = parse_duration(options.interval);
  if (settings.interval < Duration(100)) throw std::invalid_argument("--interval must be at least 100ms");
  for (const auto& file : {options.token_file, options.read_token_file}) {
    if (!file.empty()) settings.token_files.push_back(file);
  }
  // A monitor outlives its terminal, and the reader of its log.
  for (const int signal : {SIGHUP, SIGPIPE}) std::signal(signal, SIG_IGN);
  daemon::serve(load_contracts(options.contracts), settings);
  return 0;
}

}  // namespace scanbound::cli
