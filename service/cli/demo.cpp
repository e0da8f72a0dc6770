#include <fmt/format.h>

#include <atomic>
#include <csignal>

#include "cli/commands.hpp"
#include "demo/story.hpp"
#include "http/serve.hpp"
#include "http/server.hpp"

namespace scanbound::cli {
namespace {

std::atomic<int> interrupted_by = 0;
std::atomic<pid_t> server_pid = 0;

// Stopping the server makes whatever waits on it throw, and the unwinding then removes its files.
void stop_server(int signal) {
  if (interrupted_by == 0) interrupted_by = signal;
  if (const auto pid = server_pid.exchange(0)) ::kill(pid, SIGQUIT);
  if (signal != SIGTERM) std::raise(SIGTERM);  // Under --serve, this is what the daemon listens for.
}

void catch_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(signal, stop_server);
}

}  // namespace

int demo(const DemoOptions& options) try {
  if (engine::Strand strand; options.serve)
    std::ignore = http::HttpServer(strand, options.listen);  // A busy port fails now, not after the story.
  catch_signals();
  const auto contract = demo::reference_contract({{"tenant-0042", "main", "/"}});
  const demo::Cluster cluster(options.pg_bin);
  server_pid = cluster.pid();
  if (interrupted_by == 0) demo::tell_story(cluster, contract, wants_colour());
  if (options.serve && interrupted_by == 0) {
    fmt::print("\nServing until Ctrl-C. To try things on the database:\n  {} \"{}\"\n",
               (options.pg_bin / "psql").string(), cluster.dsn());
    std::fflush(stdout);
    http::serve([&] {
      return engine::Config{{{.contracts = {contract},
                              .dsn = cluster.dsn("scanbound"),
                              .interval = Duration(5000),
                              .sweep_rate = 20'000}},
                            options.listen};
    });
    catch_signals();  // The daemon took them over; a second Ctrl-C must not cut the clean-up short.
  }
  server_pid = 0;
  return interrupted_by == 0 ? 0 : 128 + interrupted_by;
} catch (const std::exception&) {
  server_pid = 0;
  if (interrupted_by == 0) throw;
  return 128 + interrupted_by;
}

}  // namespace scanbound::cli
