#include "engine/tasks.hpp"

#include <malloc.h>

#include <atomic>

#include "engine/log.hpp"
#include "maintain/runner.hpp"
#include "store/jobs.hpp"
#include "sweep/sweep.hpp"
#include "verify/verify.hpp"

namespace scanbound::engine {
namespace {

constexpr Duration between_checkpoints{2000};
/// A sweep gives its worker up after this long, if another waits for one.
constexpr Duration sweep_turn{30'000};

// A check needs far more memory than the daemon does between checks. Giving it back holds up every other thread that
// allocates, so a fleet does it only now and then.
void give_memory_back() {
  static std::atomic<pg::Clock::time_point> next;
  const auto now = pg::Clock::now();
  if (auto due = next.load(); due <= now && next.compare_exchange_strong(due, now + std::chrono::seconds(10)))
    ::malloc_trim(0);
}

}  // namespace

Event run(const Task& task, const RunCheck& order) try {
  const auto& options = *task.options;
  auto contracts = options.workload ? task.more_contracts(options) : std::vector<Contract>();
  if (!contracts.empty()) contracts.insert(contracts.begin(), options.contracts.begin(), options.contracts.end());
  auto report = check(contracts.empty() ? options.contracts : contracts, options.dsn,
                      {order.known, &task.state, options.name, task.stop, &task.backlog})
                    .report;
  auto expired = post_expired(options.contracts, report, options.name);
  CheckEnded ended{post(std::move(report), options.name), std::move(expired)};
  give_memory_back();
  return ended;
} catch (const std::exception& error) {
  Log{task.options->name}.warning(std::string("the check failed: ") + error.what());  // Its report expires by itself.
  return CheckEnded{};
}

Event run(const Task& task, const RunSweep& order) try {
  const auto turn_ends = pg::Clock::now() + sweep_turn;
  sweep::sweep_all(task.options->contracts, task.options->dsn,
                   {task.stop, task.options->sweep_rate, order.resume, between_checkpoints,
                    [&](const auto& cursors) { task.progress(SweepProgressed{cursors}); },
                    [&] { return pg::Clock::now() >= turn_ends && task.others_wait(); }});
  return SweepEnded{SweepEnded::How::finished};
} catch (const sweep::Paused&) {
  return SweepEnded{SweepEnded::How::paused};
} catch (const std::exception& error) {
  return SweepEnded{SweepEnded::How::failed, error.what()};
}

Event run(const Task& task, const RunVerification& /*order*/) try {
  const auto& options = *task.options;
  return VerificationEnded{
      verify::verify_all(options.contracts, options.dsn, {.time_limit = options.verify_timeout, .stop = task.stop})};
} catch (const std::exception& error) {
  Log{task.options->name}.warning(std::string("the verification failed: ") + error.what());
  return VerificationEnded{};
}

Event run(const Task& task, const RunJob& order) {
  auto job = order.job;
  const auto& options = *task.options->maintenance;
  const auto show = [&](const Job& now) { task.progress(JobProgressed{now}); };
  const auto outcome = order.step ? maintain::carry_out(job, *order.step, options, task.state, show, task.stop)
                                  : maintain::reconcile(job, options, task.stop);
  return JobWorked{std::move(job), outcome};
}

Event never_ran(const RunJob& order) {
  auto job = order.job;
  if (job.open()) job.message = job.intent ? "Scanbound stopped while it ran" : "it did not start: it was cancelled";
  const auto outcome = job.intent ? JobState::failed : JobState::cancelled;
  return JobWorked{std::move(job), outcome};
}

Event run(store::StateFile& state, const AddJob& order) try {
  auto job = order.job;
  auto dropped = store::add_job(state, job);
  return JobAdded{std::move(job), std::move(dropped)};
} catch (const std::exception& error) {
  return JobAdded{.job = order.job, .error = error.what()};
}

Event run(store::StateFile& state, const SaveJob& order) try {
  store::save_job(state, order.job);
  return JobSaved{order.job.id};
} catch (const std::exception& error) {
  return JobSaved{order.job.id, error.what()};
}

}  // namespace scanbound::engine
