#include <utility>

#include "engine/target.hpp"

namespace scanbound::engine {
namespace {

void keep_longest(LockTimes& times, const LockTimes& more) {
  for (const auto& [forget, seconds] : more) times[forget] = std::max(times[forget], seconds);
}

bool lost_the_server(const Finding& finding) {
  return finding.cause == Cause::server_silent || finding.cause == Cause::connection_lost ||
         finding.cause == Cause::connection_failed;
}

}  // namespace

// Requests that wait share one check. The running one began before they came, so it will not do.
void Target::handle(CheckAsked& event) {
  if (retired_ || waiting_.size() >= max_waiting_checks)
    return tell({std::move(event.asker)}, {Decision::Kind::unavailable, "the check was not made"});
  waiting_.push_back(std::move(event.asker));
  check_due_ = now_.at;
}

void Target::handle(LocksReleased& event) { keep_longest(lock_times_, event.held); }

void Target::start_check() {
  check_due_ = Time::max();
  served_ = std::exchange(waiting_, {});
  lock_times_sent_ = std::exchange(lock_times_, {});
  Known known{.cluster = swept_cluster_, .lock_times = lock_times_sent_};
  if (options_->sweep_rate > 0) known.sweeps = watch_list_.sweeps();
  if (verification() != nullptr) known.verification = verification_;
  if (turn_ && turn_->step == Turn::Step::check_wanted) {
    turn_->step = Turn::Step::check_running;
    known.more_ranges = turn_->ranges;
  }
  start(Work::check, RunCheck{std::move(known)});
}

// The interval runs from the end of a check, so that a slow server gets a rest.
void Target::handle(CheckEnded& event) {
  const bool counts = end(Work::check);
  const auto* report = counts && event.fresh ? &event.fresh->report : nullptr;
  if (report != nullptr) {
    fresh_ = event.fresh;
    expired_ = event.expired;
    fresh_until_ = now_.at + 3 * options_->interval;
    orders_.emplace_back(Announce{fresh_});
    take_report(*report);
  }
  // A check that did not get as far as a forget leaves its time for the next.
  keep_longest(lock_times_, std::exchange(lock_times_sent_, {}));
  if (!counts) return;

  // The pause stays under three intervals, so that the reason for the failure does not expire.
  failures_ = report != nullptr && report->server ? 0 : std::min(failures_ + 1, 3);
  const auto pause = std::exchange(check_pause_, options_->interval) + failures_ * options_->interval / 2;
  check_due_ = std::min(check_due_, now_.at + pause);
  tell(std::exchange(served_, {}), report != nullptr ? Decision{.posting = fresh_}
                                                     : Decision{Decision::Kind::unavailable, "the check was not made"});
  queue_unsettled_jobs();
  if (turn_ && turn_->step == Turn::Step::check_running) finish_job(report);
}

void Target::take_report(const Report& report) {
  unreachable_ = !report.server || std::ranges::any_of(report.findings, lost_the_server);
  for (const auto& forget : report.forgets) {
    if (forget.own_lock_seconds) lock_times_sent_.erase({forget.contract, forget.name});
  }
  watch_list_.take_measurements(report.sweeps_to_watch());
  if (report.server) follow_database(report);
}

}  // namespace scanbound::engine
