// A reload has two halves. All that can fail or block happens first, on a worker, and changes nothing. The rest happens
// in one step on the strand, so no request comes between its test for open jobs and its effect.

#include "engine/daemon.hpp"

namespace scanbound::engine {
namespace {

constexpr std::size_t max_waiting_reloads = 8;

}  // namespace

Daemon::Prepared Daemon::prepare(const Loaded& loaded, const std::map<std::string, Options>& known) {
  Prepared prepared{.log_format = loaded.config.log_format, .commit = loaded.commit};
  for (const auto& options : loaded.config.targets) {
    const auto& name = options.name;
    const auto before = known.find(name);
    if (before != known.end() && before->second && *before->second == options) {
      prepared.setups.push_back({before->second});
      continue;
    }
    if (options.maintenance) std::ignore = options.maintenance->dsn.read();
    auto& setup = prepared.setups.emplace_back(std::make_shared<const TargetOptions>(options),
                                               post_expired(options.contracts, {}, name));
    if (before == known.end()) setup.saved = store::read_saved(state_, name, options.verify_interval.has_value());
    Gateway::Wiring wiring{strand_,
                           reads_,
                           forgets_,
                           connects_,
                           [this, name] { return group_of(name); },
                           [this, name](LockTimes held) { tell(name, LocksReleased{std::move(held)}); }};
    prepared.wired.try_emplace(name, std::make_shared<Gateway>(setup.options, std::move(wiring)), options.dsn.server(),
                               ChangeLog({name}));
  }
  return prepared;
}

std::optional<std::string> Daemon::put_to_work(Prepared prepared) {
  if (shutting_down_) return "Scanbound is shutting down";
  auto orders = fleet_.configure(std::move(prepared.setups), now());
  if (!orders) return orders.error();
  std::erase_if(wired_, [&](const auto& each) {
    const bool goes = prepared.wired.contains(each.first) || fleet_.targets().at(each.first).retired();
    if (goes) each.second.gateway->close();
    return goes;
  });
  wired_.merge(prepared.wired);
  abandon_incidents();
  set_log_format(prepared.log_format);
  if (prepared.commit) prepared.commit();
  perform(std::move(*orders));
  return std::nullopt;
}

void Daemon::reload(std::function<void(const std::optional<std::string>&)> then) {
  if (reloads_.size() > max_waiting_reloads) return then("too many reloads are waiting");
  reloads_.push_back(std::move(then));
  if (reloads_.size() == 1) start_reload();
}

void Daemon::start_reload() {
  loads_.submit({}, [this, known = fleet_.known()] {
    std::expected<Prepared, std::string> prepared;
    try {
      prepared = prepare(load_(), known);
    } catch (const std::exception& error) {
      prepared = std::unexpected(error.what());
    }
    return [this, prepared = std::move(prepared)]() mutable {
      const auto error = prepared ? put_to_work(std::move(*prepared)) : prepared.error();
      last_reload_worked_ = !error;
      Log().write(error.has_value(), error ? "the reload was refused, and nothing has changed: " + *error : "reloaded");
      reloads_.front()(error);
      reloads_.pop_front();
      if (!reloads_.empty()) start_reload();
    };
  });
}

}  // namespace scanbound::engine
