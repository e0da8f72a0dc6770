#include "daemon/fleet.hpp"

#include <fmt/format.h>

#include <utility>

namespace scanbound::daemon {
namespace {

bool keeps(const Generation& generation, const Target& target) {
  const auto found = generation.targets.find(target.name());
  return found != generation.targets.end() && found->second.get() == &target;
}

// All at once, since each may be waiting for a server that does not answer.
void drain_all_but(const Generation& old, const Generation& kept) {
  std::vector<std::jthread> draining;
  for (const auto& [name, target] : old.targets) {
    if (!keeps(kept, *target)) draining.emplace_back([&target] { target->drain(); });
  }
}

void start_all_but(const Generation& next, const Generation& running) {
  std::vector<Target*> fresh;
  for (const auto& [name, target] : next.targets) {
    if (!keeps(running, *target)) fresh.push_back(target.get());
  }
  for (int place = 0; auto* target : fresh) target->start(place++, static_cast<int>(fresh.size()));
}

}  // namespace

Fleet::Fleet(const Config& config, Load load, bool on_loopback)
    : load_(std::move(load)),
      listen_(config.listen),
      state_path_(config.state),
      on_loopback_(on_loopback),
      state_(config.state) {
  state_.claim_journal();
  current_ = build(config, {});
  set_log_format(config.log_format);
  if (config.state.empty() &&
      std::ranges::any_of(config.targets, [](auto& target) { return target.maintenance.has_value(); }))
    Log().warning("without a state file, a job that a crash interrupts is not cleared away until an operator asks");
}

std::shared_ptr<const Generation> Fleet::build(const Config& config, const Generation& old) {
  auto next = std::make_shared<Generation>();
  next->access = {read_token(config.token_file), read_token(config.read_token_file), on_loopback_};
  if (config.tls) next->tls = load_tls(config.tls->cert_file, config.tls->key_file);
  for (const auto& options : config.targets) {
    const auto known = old.targets.find(options.name);
    next->targets[options.name] = known != old.targets.end() && known->second->options() == options
                                      ? known->second
                                      : std::make_shared<Target>(options, state_);
  }
  return next;
}

void Fleet::swap_in(const Config& config) {
  const auto old = current();
  if (config.listen != listen_ || config.state != state_path_ || config.tls.has_value() != (old->tls != nullptr))
    throw std::runtime_error("listen, state and whether there is tls cannot change without a restart");
  const auto next = build(config, *old);
  for (const auto& [name, target] : old->targets) {
    if (!keeps(*next, *target) && target->jobs().any_open())
      throw std::runtime_error(
          fmt::format("target {} has changed, and has an open job; wait for it, or cancel it", name));
  }
  {
    const std::scoped_lock lock(mutex_);
    current_ = next;
  }
  set_log_format(config.log_format);
  drain_all_but(*old, *next);
  start_all_but(*next, *old);
}

void Fleet::reload(std::function<void(const std::optional<std::string>&)> then) {
  reloads_.submit([this, then = std::move(then)](bool admitted) {
    if (!admitted) return then("too many reloads are waiting");
    std::optional<std::string> error;
    try {
      swap_in(load_());
    } catch (const std::exception& thrown) {
      error = thrown.what();
    }
    last_reload_worked_ = !error;
    Log().write(error.has_value(), error ? "the reload was refused, and nothing has changed: " + *error : "reloaded");
    then(error);
  });
}

void Fleet::start() { start_all_but(*current(), {}); }

void Fleet::drain() {
  reloads_.drain();
  drain_all_but(*current(), {});
}

std::shared_ptr<const Generation> Fleet::current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

std::string Fleet::metrics() const {
  return fmt::format("# HELP {0} 0 if the last reload was refused.\n# TYPE {0} gauge\n{0} {1:d}\n",
                     "scanbound_config_last_reload_successful", last_reload_worked_.load());
}

}  // namespace scanbound::daemon
