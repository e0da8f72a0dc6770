#include "daemon/jobs.hpp"

#include <fmt/format.h>

#include <utility>

#include "daemon/log.hpp"
#include "report/render.hpp"
#include "sql/token.hpp"

namespace scanbound::daemon {
namespace {

// A rebuild for damage stays recommended until the next verification has ended.
bool awaits_verification(const Job& job, const Report& report) {
  const auto& verification = report.verification;
  return job.action == Action::reindex && verification && verification->finished_at <= job.ended_at &&
         std::ranges::any_of(verification->examined, [&](const Examined& item) {
           return item.object == job.object && item.reach == Reach::failed;
         });
}

}  // namespace

Jobs::Jobs(maintain::StateFile& state, const std::string& target, const std::optional<maintain::JobOptions>& options,
           Board& board, Checker& checker, Traffic& traffic, Verifier& verifier)
    : board_(board), traffic_(traffic), verifier_(verifier), journal_(state, target) {
  if (!options) return;
  runner_.emplace(
      journal_, *options, [&checker](const auto& ranges) { return checker.request_and_wait(ranges); },
      [this](const Job& job) { note(job); });
}

void Jobs::note(const Job& job) {
  if (std::exchange(last_noted_, {job.id, job.state}) == std::pair{job.id, job.state}) return;
  Log{job.target}.write(job.state == JobState::failed,
                        fmt::format("job {} ({} {}) {}{}{}", job.id, name_of(job.action), job.object,
                                    name_of(job.state), job.message.empty() ? "" : ": ", job.message));
}

Response Jobs::apply(std::string_view recommendation) {
  if (!runner_) return error_response(403, "jobs need --maintenance-dsn, or maintenance_dsn in the configuration");
  const auto accepted = [](const Job& job) {
    return Response{.status = 202,
                    .body = fmt::format("{{\"job\": {}}}\n", job.id),
                    .headers = {{"Location", fmt::format("/api/v1/jobs/{}", job.id)}}};
  };
  std::unique_lock lock(mutex_);
  const auto jobs = journal_.jobs();
  const auto last = std::ranges::find_last(jobs, recommendation, &Job::recommendation);
  // The board is read second, so that it is no older than the end of any job in the list.
  const auto posting = board_.current(std::chrono::steady_clock::now());
  const auto& steps = posting->source->recommendations;
  const auto step = std::ranges::find(steps, recommendation, &Recommendation::id);
  if (!last.empty()) {
    // A second click may come after a quick job has ended, and taken its recommendation away.
    const bool done = last.front().state == JobState::succeeded &&
                      (step == steps.end() || awaits_verification(last.front(), *posting->source));
    if (done || last.front().open()) return accepted(last.front());
  }
  if (step == steps.end()) return error_response(404, "the last check made no such recommendation");
  if (!step->can_be_applied())
    return error_response(422, "Scanbound carries out only vacuum, reindex and drop_leftover; this one is yours to do");
  if (ours_.size() >= max_open) return error_response(503, "too many jobs are waiting");
  auto job = maintain::job_for(*step, *posting->source);
  journal_.add(job);
  ours_.try_emplace(job.id);
  lock.unlock();
  queue_.submit([this, id = job.id, step = *step](bool admitted) { run(id, step, admitted); });
  return accepted(job);
}

void Jobs::run(std::int64_t id, const Recommendation& step, bool admitted) {
  std::unique_lock lock(mutex_);
  if (!ours_.contains(id)) return;  // It was cancelled while it waited.
  if (!admitted) {
    ours_.erase(id);  // It is reconciled like any job that never started.
    return;
  }
  auto job = *journal_.find(id);
  auto stop = ours_.at(id);
  job.state = JobState::running;
  journal_.show(job);
  lock.unlock();
  // The jobs before it have changed what it starts from.
  const auto posting = board_.current(std::chrono::steady_clock::now());
  for (const auto& latest : posting->source->recommendations) {
    if (latest.id == step.id)
      std::tie(job.buffers_before, job.predicted_buffers) = std::tie(latest.buffers, latest.predicted_buffers);
  }
  const std::stop_callback on_drain(draining_.get_token(), [&] { stop.request_stop(); });
  runner_->run(job, step, stop.get_token());
  traffic_.record(job);
  const auto verified = verifier_.latest();
  if (job.action == Action::reindex && verified && verified->any(Reach::failed)) verifier_.request();
  lock.lock();
  ours_.erase(id);
}

Response Jobs::cancel(std::string_view id) {
  const std::scoped_lock lock(mutex_);
  auto job = find(id);
  if (!job) return error_response(404, "there is no such job");
  if (!job->open() || !ours_.contains(job->id)) {
    return job->state == JobState::cancelled ? Response{.body = render_job(*job)}
                                             : error_response(409, "the job has already ended");
  }
  if (job->state == JobState::running) {
    ours_.at(job->id).request_stop();
    return {.status = 202, .body = render_job(*job)};
  }
  ours_.erase(job->id);
  job->state = JobState::cancelled;
  job->ended_at = instant_now();
  traffic_.record(*job);
  journal_.save(*job);
  return {.body = render_job(*job)};
}

std::optional<Job> Jobs::find(std::string_view id) const {
  const auto number = sql::whole_number(id);
  return number ? journal_.find(*number) : std::nullopt;
}

bool Jobs::any_open() const { return runner_ && std::ranges::any_of(journal_.jobs(), &Job::open); }

Response Jobs::list() const { return {.body = render_jobs(journal_.jobs())}; }

Response Jobs::show(std::string_view id) const {
  const auto job = find(id);
  return job ? Response{.body = render_job(*job)} : error_response(404, "there is no such job");
}

void Jobs::reconcile() {
  const auto interrupted = [this] {
    const std::scoped_lock lock(mutex_);
    auto jobs = journal_.jobs();
    std::erase_if(jobs, [this](const Job& job) { return ours_.contains(job.id) || (!job.open() && !job.intent); });
    return jobs;
  };
  if (!runner_ || interrupted().empty() || reconciling_.exchange(true)) return;
  queue_.submit([=, this](bool admitted) {
    for (auto& job : admitted ? interrupted() : std::vector<Job>{}) {
      const bool was_open = job.open();
      runner_->reconcile(job, draining_.get_token());
      if (was_open) traffic_.record(job);
    }
    reconciling_ = false;
  });
}

void Jobs::drain() {
  draining_.request_stop();
  queue_.drain();
}

}  // namespace scanbound::daemon
