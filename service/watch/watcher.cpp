#include "watch/watcher.hpp"
#include <fmt/format.h>
#include <ranges>
#include "audit/statements.hpp"
#include "collect/server.hpp"
#include "embedded/queries.hpp"
#include "pg/rest.hpp"
#include "workload/trust.hpp"

namespace scanbound::watch {

namespace {

constexpr std::int64_t most_log_bytes = 32 << 20;
constexpr Duration least_for_urgent{3000};
constexpr Duration least_for_the_pass{10'000};
/// An urgent audit may run this many times faster than the pass, which then waits the longer.
constexpr std::int64_t urgent_haste = 10;

}  // namespace

Watcher::Watcher(engine::TargetOptions options, store::StateFile& state, std::shared_ptr<const Bulletin> shown)
    : options_(std::move(options)),
      state_(state),
      around_{.target = options_.name},
      bulletin_(shown ? std::move(shown) : std::make_shared<const Bulletin>(bulletin_of({}, around_))),
      thread_([this](const std::stop_token& stop) {
        run(stop);
        has_ended_ = true;
      }) {}

std::shared_ptr<const Bulletin> Watcher::bulletin() const {
  const std::scoped_lock lock(bulletin_mutex_);
  return bulletin_;
}

bool Watcher::accept(const std::string& id, Accepted accepted) {
  {
    const std::scoped_lock lock(mutex_);
    if (!ledger_ || !ledger_->accept(id, std::move(accepted))) return false;
  }
  publish();
  return true;
}

std::vector<Contract> Watcher::trusted_contracts() const try {
  auto contracts = bulletin()->contracts;
  if (contracts.empty()) return contracts;
  pg::Link link(options_.dsn, {});
  workload::Trust trust(options_.workload->trusted);
  const auto server = collect::read_server(link);
  const auto role = collect::read_role(link, options_.workload->role);
  std::erase_if(contracts, [&](const Contract& contract) {
    const collect::Application app{link, contract, role, server};
    return std::ranges::contains(options_.contracts, contract.name, &Contract::name) ||
           !trust.reach_of(link, app.identity_for_any_range(), contract.selectors.front().statement.text)
                .obstacle.empty();
  });
  return contracts;
} catch (const pg::Error&) {
  return {};  // The check then says what is wrong with the server.
}

void Watcher::publish() {
  const std::scoped_lock lock(mutex_);
  auto next = std::make_shared<const Bulletin>(bulletin_of(ledger_->statements(), around_));
  const std::scoped_lock swapping(bulletin_mutex_);
  bulletin_.swap(next);
}

void Watcher::fail(const std::string& why) {
  link_.reset();
  const std::scoped_lock lock(mutex_);
  if (std::exchange(around_.failure, why) != why)
    engine::Log{options_.name}.warning("the workload cannot be watched: " + why);
}

Statements Watcher::load() try {
  Statements saved;
  for (const auto& row : state_.query("SELECT id, record FROM statement WHERE target = ?", {options_.name})) {
    auto& statement = saved[*row[0]] = from_record(*row[1], options_.hiding);
    statement.seen_at = instant_now();  // The time in which nobody watched does not count.
  }
  return saved;
} catch (const store::StateError& error) {
  engine::Log{options_.name}.warning(std::string("the workload is watched afresh: ") + error.what());
  return {};
}

void Watcher::save() {
  std::vector<std::string> ids;
  sql::Values records;
  {
    const std::scoped_lock lock(mutex_);
    ids = ledger_->take_unsaved();
    for (const auto& id : ids) {
      const auto found = ledger_->statements().find(id);
      records.push_back(found != ledger_->statements().end() ? sql::Value(to_record(found->second, options_.hiding))
                                                             : std::nullopt);
    }
  }
  if (ids.empty()) return;
  try {
    state_.transaction([&] {
      for (const auto& [id, record] : std::views::zip(ids, records)) {
        record ? state_.query("REPLACE INTO statement VALUES (?, ?, ?)", {options_.name, id, record})
               : state_.query("DELETE FROM statement WHERE target = ? AND id = ?", {options_.name, id});
      }
    });
  } catch (const store::StateError&) {
    const std::scoped_lock lock(mutex_);
    ledger_->note_not_saved(ids);  // The checks fail to write too, and say so.
  }
}

// Just after a rotation there may be no file, or an empty one. The calls that were read before then stand.
void Watcher::read_log() {
  std::string stamp;
  for (const auto& file : options_.workload->logs) {
    std::error_code missing;
    stamp += fmt::format("{} {} ", file_size(file, missing), last_write_time(file, missing).time_since_epoch().count());
    if (missing && log_) return;
  }
  if (stamp == log_stamp_) return;
  auto log = workload::read_calls(options_.workload->logs, most_log_bytes);
  log_stamp_ = stamp;
  if (log_ && log.statements.empty()) return;
  const auto words = [](const workload::Log& each) {
    return each.statements | std::views::transform(&workload::Logged::loose) | std::ranges::to<std::set>();
  };
  has_new_calls_ |= !log_ || !std::ranges::includes(words(*log_), words(log));
  log_ = std::move(log);
}

void Watcher::read(const std::stop_token& stop) {
  if (!link_) link_.emplace(options_.dsn, stop);
  read_log();
  std::map<Oid, TableState> tables;
  const auto record = [&] {
    auto transaction = workload::begin_reading(*link_);
    for (const auto& row : transaction.query(embedded::queries::table_states).all())
      tables[static_cast<Oid>(row.integer("oid"))] = {row.text("shape"), row.text("content")};
    return workload::read_record(transaction, workload::Texts::not_needed);
  }();
  if (!record && !log_)
    throw std::runtime_error("pg_stat_statements is not installed in this database, and no log was given");
  const std::scoped_lock lock(mutex_);
  ledger_->note_reading(record ? record->statements : std::vector<workload::Recorded>(), std::move(tables),
                        instant_now());
  around_.failure.reset();
}

void Watcher::audit(const Batch& batch, const std::stop_token& stop) {
  const auto pace = options_.sweep_rate > 0 ? options_.sweep_rate : engine::default_sweep_rate;
  const auto limit = std::max(options_.interval, batch.is_urgent ? least_for_urgent : least_for_the_pass);
  const std::stop_source ending;
  const std::stop_callback on_stop(stop, [&] { ending.request_stop(); });
  const std::jthread timer([&](const std::stop_token& done) {
    if (pg::rest(limit, done)) ending.request_stop();
  });
  std::set<std::string> met;
  const auto began = pg::Clock::now();
  const auto& [logs, trusted, role] = *options_.workload;
  auto found = audit::run_audit({.dsn = options_.dsn,
                                 .role = role,
                                 .trusted = trusted,
                                 .hiding = options_.hiding,
                                 .buffers_per_second = batch.is_urgent ? urgent_haste * pace : pace,
                                 .time_limit = limit,
                                 .watch = {},
                                 .depth = batch.is_urgent ? audit::Depth::first_turns : audit::Depth::proofs,
                                 .log = log_ ? &*log_ : nullptr,
                                 .choose =
                                     [&](const std::string& id) {
                                       met.insert(id);
                                       return batch.statements.contains(id) ? std::optional(batch.statements.at(id))
                                                                            : std::nullopt;
                                     },
                                 .stop = ending.get_token()});
  paid_until_ = std::max(paid_until_, began) + Duration(1000 * found.load.buffers / pace);
  has_new_calls_ = false;
  if (stop.stop_requested()) return;
  // The audit numbers namesakes by their order in this batch. The bulletin tells them apart by their ids.
  for (auto& entry : found.entries) entry.name = entry.description;
  const auto reports = reports_in(found);
  const std::scoped_lock lock(mutex_);
  const auto now = instant_now();
  for (const auto& id : met) ledger_->note_met(id, now);
  const auto incidents = [&] {
    return ledger_->statements() | std::views::filter([](auto& each) { return each.second.is_incident(); }) |
           std::views::keys | std::ranges::to<std::set>();
  };
  const auto before = incidents();
  ledger_->note_audit(batch, met, found, reports, now);
  const auto after = incidents();
  for (const auto& entry : found.entries) {
    if (before.contains(entry.id) != after.contains(entry.id))
      engine::Log{options_.name}.write(
          after.contains(entry.id),
          fmt::format("{} {}", entry.name,
                      after.contains(entry.id) ? "has begun to hurt: " + entry.reason : "no longer hurts"));
  }
  std::tie(around_.warnings, around_.database, around_.server_version, around_.last_progress) =
      std::tuple(found.warnings, found.database, found.server_version, now);
  if (batch.is_urgent) around_.redundant_indexes.clear();
  for (const auto& [name, reason] : found.redundant_indexes) around_.redundant_indexes[name] = reason;
}

void Watcher::run(const std::stop_token& stop) {
  auto saved = load();
  {
    const std::scoped_lock lock(mutex_);
    ledger_.emplace(std::move(saved), options_.interval);
  }
  for (auto next_reading = pg::Clock::now(); !stop.stop_requested();) {
    auto wake = next_reading;
    try {
      if (pg::Clock::now() >= next_reading) {
        wake = next_reading = pg::Clock::now() + options_.interval;
        read(stop);
        if (!around_.last_progress) publish();  // The first audit may take a while.
      }
      std::unique_lock lock(mutex_);
      const auto batch = ledger_->next_batch();
      if (batch.statements.empty()) around_.last_progress = instant_now();
      lock.unlock();
      const bool is_wanted = !batch.statements.empty() || has_new_calls_;
      if (is_wanted) wake = std::min(wake, paid_until_);
      if (is_wanted && (batch.is_urgent || pg::Clock::now() >= paid_until_)) {
        audit(batch, stop);
        wake = pg::Clock::now();
      }
    } catch (const std::exception& error) {
      if (!stop.stop_requested()) fail(audit::in_one_line(error));
      wake = next_reading = pg::Clock::now() + options_.interval;
    }
    publish();
    save();
    pg::rest(std::chrono::ceil<Duration>(wake - pg::Clock::now()), stop);
  }
}

void Watchers::configure(const std::vector<engine::TargetOptions>& targets, store::StateFile& state) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(ending_, [](auto& watcher) { return watcher->has_ended(); });
  auto before = std::exchange(watchers_, {});
  for (const auto& options : targets) {
    if (!options.workload) continue;
    const auto old = before.find(options.name);
    if (old != before.end() && old->second->options() == options) {
      watchers_.insert(before.extract(old));
      continue;
    }
    const bool may_show = old != before.end() && old->second->options().hiding == options.hiding &&
                          old->second->options().dsn == options.dsn;
    watchers_[options.name] = std::make_shared<Watcher>(options, state, may_show ? old->second->bulletin() : nullptr);
  }
  for (auto& [name, watcher] : before) ending_.emplace_back(std::move(watcher))->request_stop();
}

std::shared_ptr<Watcher> Watchers::find(const std::string& target) const {
  const std::scoped_lock lock(mutex_);
  const auto found = watchers_.find(target);
  return found != watchers_.end() ? found->second : nullptr;
}

void Watchers::end() {
  const std::scoped_lock lock(mutex_);
  for (auto& [name, watcher] : std::exchange(watchers_, {})) ending_.emplace_back(watcher)->request_stop();
  for (const auto& watcher : std::exchange(ending_, {})) watcher->join();
}

}  // namespace scanbound::watch
