#include "engine/daemon.hpp"

#include <ranges>
#include <utility>

#include "engine/tasks.hpp"
#include "store/incidents.hpp"

namespace scanbound::engine {
namespace {

constexpr std::size_t max_history_readers = 64;

// For what no event answers. The checks fail to write too, and say so.
Workers::Task writing(std::function<void()> work, Workers::Then then = {}) {
  return [work = std::move(work), then = std::move(then)] {
    try {
      work();
    } catch (const store::StateError&) {
      // It holds until a restart.
    }
    return then;
  };
}

}  // namespace

Daemon::Daemon(Strand& strand, const Loaded& first, Load load, MoreContracts more_contracts)
    : strand_(strand), load_(std::move(load)), more_contracts_(std::move(more_contracts)), state_(first.config.state) {
  pg::Deadline::start_keeping();
  state_.claim_journal();
  put_to_work(prepare(first, {}));
  if (first.config.state.empty() &&
      std::ranges::any_of(first.config.targets, [](auto& target) { return target.maintenance.has_value(); }))
    Log().warning("without a state file, a job that a crash interrupts is not cleared away until an operator asks");
}

Daemon::~Daemon() {
  for (auto& [what, running] : running_) running.stop.request_stop();
}

void Daemon::shut_down() {
  shutting_down_ = true;
  for (auto& [name, wired] : wired_) wired.gateway->close();
  perform(fleet_.retire_all(now()));
  writes_.submit({}, writing([this] {
                   const store::StateFile::Haste haste;
                   backlog_.flush(state_);
                 }));
}

bool Daemon::done() const {
  return shutting_down_ && running_.empty() && reads_.idle() && forgets_.idle() && writes_.idle() && loads_.idle() &&
         !fleet_.busy();
}

void Daemon::tell(const std::string& target, Event event) { perform(fleet_.tell(target, std::move(event), now())); }

void Daemon::perform(Fleet::Orders orders) {
  for (auto& [target, order] : orders) std::visit([&](auto& each) { perform(target, each); }, order);
  if (fleet_.due() >= alarm_at_) return;
  strand_.set_alarm(alarm_at_ = fleet_.due(), [this] {
    alarm_at_ = Time::max();
    perform(fleet_.pass_time(now()));
  });
}

// The targets that cannot be reached are one group, so that however many they are, they get half of the workers.
std::string Daemon::group_of(const std::string& target) const {
  const auto wired = wired_.find(target);
  return wired == wired_.end() || fleet_.targets().at(target).unreachable() ? "unreachable" : wired->second.server;
}

Workers& Daemon::workers_for(Work work) {
  const std::array all{&checks_, &sweeps_, &verifications_, &jobs_};
  return *all.at(static_cast<std::size_t>(work));
}

template <class Order>
void Daemon::start(const std::string& target, Work work, Order order) {
  auto& workers = workers_for(work);
  auto& running = running_[{target, work}] = {.if_withdrawn = never_ran(order)};
  Task task{fleet_.targets().at(target).options(),
            state_,
            backlog_,
            running.stop.get_token(),
            [this, target](Event event) {
              strand_.post([this, target, event = std::move(event)]() mutable { tell(target, std::move(event)); });
            },
            [&workers] { return workers.crowded(); },
            more_contracts_};
  running.ticket =
      workers.submit(group_of(target), [this, target, work, task = std::move(task), order = std::move(order)] {
        return [this, target, work, event = run(task, order)]() mutable {
          running_.erase({target, work});
          tell(target, std::move(event));
        };
      });
}

void Daemon::perform(const std::string& target, Stop& order) {
  auto& running = running_.at({target, order.work});
  running.stop.request_stop();
  if (!workers_for(order.work).withdraw(running.ticket)) return;
  // Later, since the orders in hand were given before this event.
  strand_.post([this, target, work = order.work] {
    tell(target, std::move(running_.extract({target, work}).mapped().if_withdrawn));
  });
}

template <class Order>
void Daemon::write(const std::string& target, Order order) {
  writes_.submit({}, [this, target, order = std::move(order)] {
    return [this, target, event = run(state_, order)] { tell(target, event); };
  });
}

void Daemon::perform(const std::string& target, SaveSweep& order) {
  unsaved_sweeps_[target] = std::move(order.state);
  save_sweeps();
}

// One commit at a time takes the latest of each target, so that a slow disk builds up no backlog.
void Daemon::save_sweeps() {
  if (unsaved_sweeps_.empty() || std::exchange(saving_sweeps_, true)) return;
  writes_.submit({},
                 writing([this, sweeps = std::exchange(unsaved_sweeps_, {})] { store::save_sweeps(state_, sweeps); },
                         [this] {
                           saving_sweeps_ = false;
                           save_sweeps();
                         }));
}

// Nobody will see the end of the incidents of a target that has left the configuration.
void Daemon::abandon_incidents() {
  writes_.submit({}, writing([this, targets = wired_ | std::views::keys | std::ranges::to<std::set>()] {
                   store::abandon_incidents(state_, targets, instant_now());
                 }));
}

void Daemon::perform(const std::string& target, SaveVerification& order) {
  writes_.submit({}, writing([this, target, found = std::move(order.verification)] {
                   store::save_verification(state_, target, found);
                 }));
}

void Daemon::perform(const std::string& target, Announce& order) {
  const auto wired = wired_.find(target);
  if (wired == wired_.end()) return;
  if (const auto* posting = std::get_if<Posted>(&order.news)) {
    wired->second.changes.record((*posting)->report, fleet_.targets().at(target).options()->interval);
  } else if (const auto* job = std::get_if<Job>(&order.news)) {
    wired->second.changes.record(*job);
    if (!job->open()) wired->second.gateway->traffic().record(*job);
  } else {
    Log{target}.warning(std::get<std::string>(order.news));
  }
}

void Daemon::read_state(std::function<std::string(store::StateFile&)> read,
                        std::function<void(const std::expected<std::string, std::string>&)> then) {
  if (history_readers_ == max_history_readers) return then(std::unexpected("too many requests are waiting"));
  ++history_readers_;
  writes_.submit({}, [this, read = std::move(read), then = std::move(then)] {
    std::expected<std::string, std::string> history;
    try {
      history = read(state_);
    } catch (const store::StateError& error) {
      history = std::unexpected(error.what());
    }
    return [this, then, history = std::move(history)] {
      --history_readers_;
      then(history);
    };
  });
}

}  // namespace scanbound::engine
