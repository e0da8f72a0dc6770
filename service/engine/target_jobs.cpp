#include <cassert>
#include <ranges>
#include <utility>

#include "engine/target.hpp"
#include "maintain/runner.hpp"

namespace scanbound::engine {
namespace {

using Kind = Decision::Kind;

constexpr Duration between_saves{1000};

// A rebuild for damage stays recommended until the next verification has ended.
bool awaits_verification(const Job& job, const Report& report) {
  const auto& verification = report.verification;
  return job.action == Action::reindex && verification && verification->finished_at <= job.ended_at &&
         std::ranges::any_of(verification->examined, [&](const Examined& item) {
           return item.object == job.object && item.reach == Reach::failed;
         });
}

}  // namespace

bool Target::has_open_job() const {
  return !adding_.empty() || (options_->maintenance && std::ranges::any_of(jobs_ | std::views::values, &Job::open));
}

// A second click may come after a quick job has ended, and taken its recommendation away.
const Job* Target::job_already_doing(const std::string& recommendation, const Report& report) const {
  for (const auto& job : jobs_ | std::views::values | std::views::reverse) {
    if (job.recommendation != recommendation) continue;
    if (job.open()) return &job;
    const bool just_done = now_.wall - job.ended_at.value_or(0) < second_click.count() &&
                           !std::ranges::contains(report.recommendations, recommendation, &Recommendation::id);
    return job.state == JobState::succeeded && (just_done || awaits_verification(job, report)) ? &job : nullptr;
  }
  return nullptr;
}

void Target::handle(ApplyAsked& event) {
  const auto answer = [&](const Decision& decision) { tell({std::move(event.asker)}, decision); };
  if (!options_->maintenance)
    return answer({Kind::forbidden, "jobs need --maintenance-dsn, or maintenance_dsn in the configuration"});
  if (const auto same = adding_.find(event.recommendation); same != adding_.end())
    return same->second.askers.push_back(std::move(event.asker));
  const auto& report = posting(now_.at)->report;
  if (const auto* job = job_already_doing(event.recommendation, report))
    return answer({.kind = Kind::accepted, .job = *job});
  const auto step = std::ranges::find(report.recommendations, event.recommendation, &Recommendation::id);
  if (step == report.recommendations.end())
    return answer({Kind::not_found, "the last check made no such recommendation"});
  if (!step->can_be_applied())
    return answer({Kind::not_ours,
                   "Scanbound carries out only vacuum, reindex, analyze and drop_leftover; this one is yours to do"});
  if (adding_.size() + steps_.size() + (turn_ ? 1 : 0) >= max_open_jobs)
    return answer({Kind::unavailable, "too many jobs are waiting"});
  adding_[step->id] = {*step, {std::move(event.asker)}};
  orders_.emplace_back(AddJob{maintain::job_for(options_->name, *step, report, now_.wall)});
}

void Target::handle(JobAdded& event) {
  auto adding = std::move(adding_.extract(event.job.recommendation).mapped());
  if (event.error) return tell(std::move(adding.askers), {Kind::unavailable, *event.error});
  for (const auto id : event.dropped) {
    jobs_.erase(id);
    unsaved_.erase(id);
  }
  jobs_[event.job.id] = event.job;
  steps_[event.job.id] = std::move(adding.step);
  queue_.push_back(event.job.id);
  tell(std::move(adding.askers), {.kind = Kind::accepted, .job = event.job});
}

void Target::handle(CancelAsked& event) {
  const auto answer = [&](const Decision& decision) { tell({std::move(event.asker)}, decision); };
  const auto found = jobs_.find(event.job);
  if (found == jobs_.end()) return answer({Kind::not_found, "there is no such job"});
  auto job = found->second;
  if (turn_ && turn_->id == job.id && job.open()) {
    turn_->cancel_asked |= stop(Work::job);
    return answer({.kind = Kind::accepted, .job = job});
  }
  if (const auto ending = saving_.find(job.id);
      ending != saving_.end() && ending->second.job.state == JobState::cancelled)
    return ending->second.askers.push_back(std::move(event.asker));
  if (steps_.erase(job.id) == 0)
    return answer(job.state == JobState::cancelled ? Decision{.job = job}
                                                   : Decision{Kind::conflict, "the job has already ended"});
  std::erase(queue_, job.id);
  maintain::finish(job, JobState::cancelled, nullptr, now_.wall);
  save(std::move(job), {std::move(event.asker)});
}

// Those that a crash interrupted, and those whose leftovers could not be cleared away yet.
void Target::queue_unsettled_jobs() {
  if (!options_->maintenance) return queue_.clear();
  for (const auto& [id, job] : jobs_) {
    const bool in_hand = (turn_ && turn_->id == id) || saving_.contains(id);
    if (!job.settled() && !in_hand && !std::ranges::contains(queue_, id)) queue_.push_back(id);
  }
}

// A job's record has one writer at a time, so that an older one cannot land last.
void Target::start_job() {
  if (turn_ || queue_.empty() || saving_.contains(queue_.front())) return;
  RunJob order{jobs_.at(queue_.front())};
  queue_.pop_front();
  turn_ = {order.job.id};
  if (auto step = steps_.extract(order.job.id)) {
    order.step = std::move(step.mapped());
    turn_->ranges = order.step->ranges;
    // The jobs before it have changed what it starts from.
    for (const auto& latest : posting(now_.at)->report.recommendations) {
      if (latest.id != order.step->id) continue;
      std::tie(order.job.buffers_before, order.job.predicted_buffers, order.job.owner, order.job.range) =
          std::tie(latest.buffers, latest.predicted_buffers, latest.owner, latest.range);
      if (latest.owner) turn_->ranges.push_back(*latest.owner);
    }
  }
  start(Work::job, std::move(order));
}

void Target::handle(JobProgressed& event) { show(event.job); }

void Target::handle(JobWorked& event) {
  assert(turn_ && turn_->id == event.job.id);
  end(Work::job);
  if (!event.job.open()) {
    turn_.reset();
    const auto& before = jobs_.at(event.job.id);
    if (event.job.settled() || event.job.message != before.message) save(std::move(event.job));
    return;
  }
  if (event.outcome == JobState::cancelled && retired_ && !turn_->cancel_asked)
    event.job.message += ", because Scanbound was stopped";
  turn_->step = Turn::Step::check_wanted;
  turn_->outcome = event.outcome;
  maintain::await_check(event.job);
  show(event.job);
  if (event.job.started_at || event.outcome == JobState::failed) distrust_measurements(event.job);
  check_due_ = now_.at;
  if (retired_) finish_job(nullptr);
}

void Target::finish_job(const Report* after) {
  const auto turn = *std::exchange(turn_, std::nullopt);
  auto job = jobs_.at(turn.id);
  maintain::finish(job, turn.outcome, after, now_.wall);
  save(std::move(job));
  if (turn.verify_after) verification_due_ = now_.at;
}

void Target::save(Job job, std::vector<Asker> askers) {
  assert(!saving_.contains(job.id));
  unsaved_.erase(job.id);
  saving_[job.id] = {job, std::move(askers)};
  orders_.emplace_back(SaveJob{std::move(job)});
}

// A job that cannot be written is shown all the same. Left at that, the next start would take it for interrupted.
void Target::handle(JobSaved& event) {
  auto saved = std::move(saving_.extract(event.job).mapped());
  if (jobs_.contains(event.job)) show(saved.job);
  tell(std::move(saved.askers), event.error ? Decision{Kind::unavailable, *event.error} : Decision{.job = saved.job});
  if (!event.error || !jobs_.contains(event.job)) return;
  unsaved_.insert(event.job);
  save_due_ = std::min(save_due_, now_.at + between_saves);
}

void Target::save_again() {
  for (const auto id : std::set(unsaved_)) {
    if (!turn_ || turn_->id != id) save(jobs_.at(id));
  }
  save_due_ = unsaved_.empty() ? Time::max() : now_.at + between_saves;
}

void Target::show(const Job& job) {
  if (std::exchange(jobs_.at(job.id), job).state != job.state) orders_.emplace_back(Announce{job});
}

}  // namespace scanbound::engine
