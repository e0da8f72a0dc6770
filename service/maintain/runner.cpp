#include "maintain/runner.hpp"

#include <fmt/ranges.h>

#include <utility>
#include "contract/duration.hpp"
#include "embedded/queries.hpp"
#include "rules/steps.hpp"
#include "rules/wording.hpp"
#include "store/jobs.hpp"

namespace scanbound::maintain {
namespace {

namespace queries = embedded::queries;
using pg::Clock;

constexpr Duration progress_interval{200};

constexpr std::string_view left_behind = ". Not cleared away yet: ";

// False once the backend has gone, or has nothing left to do.
bool watch(Session& session, Job& job, const ShowJob& show) {
  const auto rows = session.progress();
  if (rows.empty()) return false;
  const auto seen = rows.front();
  job.phase = seen.maybe_text("phase").value_or("working");
  if (const auto pid = seen.maybe_text("waits_for")) job.phase += ", for backend " + *pid;
  job.total = seen.integer("total") > 0 ? seen.maybe_integer("total") : std::nullopt;
  job.done = job.total ? seen.maybe_integer("done") : std::nullopt;
  show(job);
  return seen.flag("active");
}

void execute(Session& session, Job& job, Duration time_limit, const ShowJob& show, const std::stop_token& stop) try {
  auto last_at_work = Clock::now();
  session.worker().run_watched(job.sql, Clock::now() + time_limit + time_to_exit, progress_interval, [&] {
    if (stop.stop_requested()) throw JobError("it was cancelled");
    if (watch(session, job, show)) last_at_work = Clock::now();
    // A backend that has gone or is idle, while no answer comes, means that the network has lost the answer.
    if (Clock::now() > last_at_work + time_to_exit) throw JobError("the server's answer was lost");
  });
} catch (const std::exception&) {
  try {
    // Now, since the role may have no connection to spare.
    if (!session.worker().is_open()) session.terminate(session.backend());
  } catch (const std::exception&) {
    // Clearing up tries again.
  }
  throw;
}

void work(Job& job, const Recommendation& step, const JobOptions& options, store::StateFile& state, const ShowJob& show,
          const std::stop_token& stop) {
  Session session(options, job.cluster);
  session.on_wait = [&](const std::string& phase) {
    if (std::exchange(job.phase, phase) != phase) show(job);
  };
  std::ignore = session.admit(job);  // A missing privilege is told at once, not after the waits.
  session.take_turn(stop);
  const auto tables = session.admit(job);
  if (!tables) {
    job.message = "it is no longer a leftover, so nothing was done";
    return;
  }
  session.wait_for_blockers(job.action, *tables, stop,
                            job.action == Action::drop_leftover ? std::vector<Holder>{} : step.retainers);
  if (stop.stop_requested()) throw JobError("it was cancelled");
  if (!session.admit(job)) return;
  std::vector<Oid> copies;
  for (const auto& copy : session.ask(queries::job_copies, {job.object, "{}"}).all())
    copies.push_back(copy.integer("oid"));
  job.intent = session.backend();
  job.intent->copies_before = pg::oid_array(copies);
  store::save_job(state, job);  // Nothing starts unless this is on disk.
  show(job);
  try {
    execute(session, job, options.time_limit, show, stop);
  } catch (const pg::Error& error) {
    if (!error.cancelled() || instant_now() - *job.started_at < options.time_limit.count()) throw;
    throw JobError(fmt::format("it reached its time limit of {}", duration_text(options.time_limit)));
  }
  job.message = fmt::format("{}", fmt::join(session.worker().warnings(), "; "));
  job.intent.reset();
}

// With no prediction, a VACUUM for one owner is expected to bring that owner within budget.
bool has_fallen_short(const Job& job, const Report& after) {
  constexpr std::int64_t least_gain = 8;
  if (!job.buffers_before || !job.buffers_after) return false;
  auto expected = job.predicted_buffers;
  const auto* selector = job.owner ? after.selector_named(job.owner->contract, job.owner->selector) : nullptr;
  if (!expected && job.action == Action::vacuum && selector != nullptr) expected = selector->buffer_budget;
  const auto gain = *job.buffers_before - expected.value_or(*job.buffers_before);
  return gain > std::max(least_gain, *job.buffers_before / 10) && 2 * (*job.buffers_before - *job.buffers_after) < gain;
}

void note_shortfall(Job& job, const Report& after) {
  job.fell_short = has_fallen_short(job, after);
  if (!job.fell_short) return;
  const auto rank = [&](const Finding& finding) {
    const bool is_for_it =
        !job.owner || (finding.contract == job.owner->contract && finding.selector == job.owner->selector);
    return std::tuple(is_for_it && finding.status != Status::ok, finding.cause == Cause::horizon_held,
                      finding.clause != Clause::D4);
  };
  const auto found = std::ranges::max_element(after.findings, {}, rank);
  const bool is_explained = found != after.findings.end() && std::get<0>(rank(*found));
  job.held_back = is_explained && found->cause == Cause::horizon_held;
  job.message += fmt::format(
      "{}it gained less than it should: {} still takes {} buffers{}. {}", job.message.empty() ? "" : "; ",
      job.range.empty() ? "the costliest read" : job.range, count_text(*job.buffers_after),
      job.predicted_buffers ? fmt::format(", where {} were predicted", count_text(*job.predicted_buffers)) : "",
      is_explained ? fmt::format("The check after it found that {}: {}", found->message, found->detail)
                   : "The check after it found no other cause");
}

// Closing the socket does not stop a rebuild. Only once its backend has gone is it known what it left.
void clean_up(Job& job, const JobOptions& options, const std::stop_token& stop) {
  job.message.erase(std::min(job.message.size(), job.message.find(left_behind)));
  try {
    Session session(options, job.cluster);
    session.terminate(*job.intent);
    const auto ours = [&] { return session.ask(queries::job_copies, {job.object, job.intent->copies_before}).all(); };
    if (job.action == Action::reindex && !ours().empty()) {
      session.take_turn(stop);
      for (const auto& copy : ours()) {
        // Somebody's running build has a copy that looks the same, and holds its table's lock until it ends.
        session.wait_for_blockers(Action::drop_leftover, pg::oid_array({copy.integer("table_oid")}), stop);
        const auto oid = [](const auto& row) { return row.integer("oid"); };
        if (!std::ranges::contains(ours(), oid(copy), oid)) continue;
        if (!session.admit({.action = Action::drop_leftover, .object = copy.text("sql_name"), .table = job.table}))
          continue;
        session.worker().script(fmt::format("SET statement_timeout = {}", (options.holder_wait + time_to_exit).count()),
                                Clock::now() + time_to_exit);
        session.worker().script(*drop_step(copy.text("sql_name")).sql,
                                Clock::now() + options.holder_wait + 2 * time_to_exit);
      }
    }
    job.intent.reset();
  } catch (const std::exception& error) {
    job.message += std::string(left_behind) + error.what();
  }
}

}  // namespace

Job job_for(const std::string& target, const Recommendation& step, const Report& report, Instant now) {
  return {.target = target,
          .recommendation = step.id,
          .action = step.action,
          .object = step.object,
          .table = step.table,
          .sql = *step.sql,
          .cluster = report.cluster,
          .queued_at = now,
          .buffers_before = step.buffers,
          .predicted_buffers = step.predicted_buffers,
          .owner = step.owner,
          .range = step.range};
}

JobState carry_out(Job& job, const Recommendation& step, const JobOptions& options, store::StateFile& state,
                   const ShowJob& show, const std::stop_token& stop) {
  job.state = JobState::running;
  job.started_at = instant_now();
  job.phase = "waiting to start";
  show(job);
  auto outcome = JobState::succeeded;
  try {
    work(job, step, options, state, show, stop);
  } catch (const std::exception& error) {
    outcome = stop.stop_requested() ? JobState::cancelled : JobState::failed;
    // A stop breaks off whatever was in progress, and that error would only mislead.
    const bool is_echo = stop.stop_requested() && !std::string_view(error.what()).starts_with("it was cancelled");
    job.message = (job.intent ? "" : "it did not start: ") + std::string(is_echo ? "it was cancelled" : error.what());
  }
  if (job.intent) clean_up(job, options, {});
  return outcome;
}

JobState reconcile(Job& job, const JobOptions& options, const std::stop_token& stop) {
  auto outcome = job.state;
  if (job.open()) {
    outcome = job.intent ? JobState::failed : JobState::cancelled;
    job.message = job.intent ? "Scanbound stopped while it ran; the report says whether it is still needed"
                             : "Scanbound stopped before it started";
  }
  if (job.intent) clean_up(job, options, stop);
  return outcome;
}

void await_check(Job& job) {
  job.phase = "probing again";
  job.done = job.total = std::nullopt;
}

void finish(Job& job, JobState state, const Report* after, Instant now) {
  // A check that did not reach the server still lists what a sweep measured before the job.
  if (after != nullptr && after->server) {
    job.buffers_after = job.owner ? buffers_for(*after, *job.owner) : most_buffers_on(*after, job.table);
    if (state == JobState::succeeded) note_shortfall(job, *after);
  }
  job.phase.clear();
  job.state = state;
  job.ended_at = now;
}

}  // namespace scanbound::maintain
