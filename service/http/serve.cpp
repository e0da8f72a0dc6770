#include "http/serve.hpp"

#include <fmt/format.h>

#include <boost/scope/scope_exit.hpp>
#include <ranges>
#include "contract/duration.hpp"
#include "http/routes.hpp"
#include "http/server.hpp"

namespace scanbound::http {
namespace {

/// What a configuration says about HTTP, and a reload may change.
struct Secrets {
  Access access;
  std::shared_ptr<TlsContext> tls;
};

engine::Daemon::Loaded with_secrets(engine::Config config, bool on_loopback, Secrets& in_use) {
  const Secrets secrets{{read_token(config.token_file), read_token(config.read_token_file), on_loopback},
                        config.tls ? load_tls(config.tls->cert_file, config.tls->key_file) : nullptr};
  return {std::move(config), [secrets, &in_use] { in_use = secrets; }};
}

std::vector<engine::TargetOptions> watched_targets(const engine::Config& config) {
  return config.targets | std::views::filter([](auto& target) { return target.workload.has_value(); }) |
         std::ranges::to<std::vector>();
}

auto fixed_part(const engine::Config& config) {
  return std::tuple(config.listen, config.state, config.tls.has_value());
}

std::unique_ptr<engine::Daemon> start(engine::Strand& strand, const engine::Daemon::Loaded& first,
                                      engine::Daemon::Load load, const watch::Watchers& watchers) try {
  return std::make_unique<engine::Daemon>(strand, first, std::move(load),
                                          [&watchers](const engine::TargetOptions& target) {
                                            const auto watcher = watchers.find(target.name);
                                            return watcher ? watcher->trusted_contracts() : std::vector<Contract>();
                                          });
} catch (const std::system_error& error) {
  if (error.code() != std::errc::resource_unavailable_try_again) throw;
  throw std::runtime_error(
      "cannot make the 11 threads that the daemon needs at the least\nHINT: raise ulimit -u, TasksMax or the "
      "container's limit on processes; it uses at most 96");
}

}  // namespace

void serve(const std::function<engine::Config()>& load) {
  engine::Strand strand;
  auto config = load();
  HttpServer server(strand, config.listen);
  const auto greeting =
      fmt::format("listening on http{}://{} and checking {}", config.tls ? "s" : "", server.address(),
                  config.targets.size() == 1 ? "every " + duration_text(config.targets.front().interval)
                                             : fmt::format("{} targets", config.targets.size()));
  Secrets secrets;
  watch::Watchers watchers;
  std::unique_ptr<engine::Daemon> daemon;
  const auto load_again = [&, fixed = fixed_part(config), on_loopback = server.on_loopback()] {
    auto next = load();
    if (fixed_part(next) != fixed)
      throw std::runtime_error("listen, state and whether there is tls cannot change without a restart");
    auto loaded = with_secrets(std::move(next), on_loopback, secrets);
    loaded.commit = [&, commit = loaded.commit, targets = watched_targets(loaded.config)] {
      commit();
      watchers.configure(targets, daemon->state());
    };
    return loaded;
  };
  const auto watched = watched_targets(config);
  daemon = start(strand, with_secrets(std::move(config), server.on_loopback(), secrets), load_again, watchers);
  // Their threads use the daemon's state file, so they end first.
  const boost::scope::scope_exit end_watchers([&] { watchers.end(); });
  watchers.configure(watched, daemon->state());
  engine::Log().info(greeting);

  Router router{*daemon, secrets.access, watchers};
  server.start({.answer = [&](const Request& request, const Reply& reply) { router.route(request, reply); },
                .tls = [&] { return secrets.tls; },
                .on_hangup = [&] { daemon->reload([](const auto&) {}); },
                .on_stop =
                    [&] {
                      engine::Log().info("shutting down");
                      daemon->shut_down();
                    }});
  strand.run_until([&] { return daemon->done(); });
  server.flush();
}

}  // namespace scanbound::http
