#pragma once

#include "engine/change_log.hpp"
#include "engine/fleet.hpp"
#include "engine/gateway.hpp"
#include "engine/tasks.hpp"

namespace scanbound::engine {

/// Puts the Fleet to work: gives it the time, hands its orders to the workers, and tells it how they ended. It is
/// called on the strand.
class Daemon {
 public:
  /// A configuration, and what else is to change with it. `commit` does not throw.
  struct Loaded {
    Config config;
    std::function<void()> commit;
  };
  /// Throws if the configuration cannot be used. In a reload it runs on a worker.
  using Load = std::function<Loaded()>;

  /// Throws if it cannot start.
  Daemon(Strand& strand, const Loaded& first, Load load, MoreContracts more_contracts);
  ~Daemon();
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;

  /// `then` gets why it was refused, or nothing.
  void reload(std::function<void(const std::optional<std::string>& error)> then);
  /// Breaks off checks, cancels jobs, and lets running calls finish.
  void shut_down();
  [[nodiscard]] bool shutting_down() const { return shutting_down_; }
  /// Whether all of that has happened.
  [[nodiscard]] bool done() const;

  void tell(const std::string& target, Event event);
  /// `read` runs on a worker. `then` gets what it returns, or else why it could not.
  void read_state(std::function<std::string(store::StateFile&)> read,
                  std::function<void(const std::expected<std::string, std::string>&)> then);

  [[nodiscard]] const Fleet& fleet() const { return fleet_; }
  store::StateFile& state() { return state_; }
  Gateway& gateway(const std::string& target) { return *wired_.at(target).gateway; }
  [[nodiscard]] bool last_reload_worked() const { return last_reload_worked_; }

 private:
  /// What a target has that does I/O, under its present configuration.
  struct Wired {
    std::shared_ptr<Gateway> gateway;
    std::string server;
    ChangeLog changes;
  };
  struct Prepared {
    std::vector<Setup> setups;
    std::map<std::string, Wired> wired;  ///< Of the targets that are new, or have changed.
    LogFormat log_format = LogFormat::text;
    std::function<void()> commit;
  };
  struct Running {
    std::stop_source stop;
    Lane::Ticket ticket = 0;
    Event if_withdrawn;
  };

  // daemon_reload.cpp
  Prepared prepare(const Loaded& loaded, const std::map<std::string, Options>& known);
  std::optional<std::string> put_to_work(Prepared prepared);
  void start_reload();

  // daemon.cpp
  void perform(Fleet::Orders orders);
  void perform(const std::string& target, RunCheck& order) { start(target, Work::check, std::move(order)); }
  void perform(const std::string& target, RunSweep& order) { start(target, Work::sweep, std::move(order)); }
  void perform(const std::string& target, RunVerification& order) { start(target, Work::verification, order); }
  void perform(const std::string& target, RunJob& order) { start(target, Work::job, std::move(order)); }
  void perform(const std::string& target, Stop& order);
  void perform(const std::string& target, AddJob& order) { write(target, std::move(order)); }
  void perform(const std::string& target, SaveJob& order) { write(target, std::move(order)); }
  void perform(const std::string& target, SaveSweep& order);
  void perform(const std::string& target, SaveVerification& order);
  static void perform(const std::string& /*target*/, Tell& order) { order.asker(order.decision); }
  void perform(const std::string& target, Announce& order);
  template <class Order>
  void start(const std::string& target, Work work, Order order);
  template <class Order>
  void write(const std::string& target, Order order);
  void save_sweeps();
  void abandon_incidents();
  Workers& workers_for(Work work);
  [[nodiscard]] std::string group_of(const std::string& target) const;
  static Now now() { return {std::chrono::steady_clock::now(), instant_now()}; }

  Strand& strand_;
  Load load_;
  MoreContracts more_contracts_;
  store::StateFile state_;
  store::Backlog backlog_;
  Fleet fleet_;
  std::map<std::string, Wired> wired_;
  std::map<std::pair<std::string, Work>, Running> running_;
  Time alarm_at_ = Time::max();
  std::map<std::string, store::SweepState> unsaved_sweeps_;
  bool saving_sweeps_ = false;
  std::size_t history_readers_ = 0;
  std::deque<std::function<void(const std::optional<std::string>&)>> reloads_;  // The first is under way.
  bool last_reload_worked_ = true;
  bool shutting_down_ = false;

  // With the strand's thread and the one that keeps deadlines, these make at most 96. They come last, so that they have
  // ended before anything that their tasks use goes.
  Workers checks_{strand_, 32};
  Workers reads_{strand_, 24};
  Workers sweeps_{strand_, 12};
  Workers connects_{strand_, 8};
  Workers jobs_{strand_, 8};
  Workers forgets_{strand_, 4};
  Workers verifications_{strand_, 4};
  Workers writes_{strand_, 1};  // To the state file, in their order.
  Workers loads_{strand_, 1};
};

}  // namespace scanbound::engine
