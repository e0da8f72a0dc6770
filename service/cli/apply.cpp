#include <fmt/format.h>

#include <csignal>
#include <utility>

#include "cli/commands.hpp"
#include "cli/interruption.hpp"
#include "cli/job_flags.hpp"
#include "cli/sweep.hpp"
#include "contract/load.hpp"
#include "maintain/runner.hpp"
#include "report/finding_text.hpp"
#include "store/jobs.hpp"
#include "verify/verify.hpp"

namespace scanbound::cli {
namespace {

class Applier {
 public:
  explicit Applier(const ApplyOptions& options)
      : options_(options),
        contracts_(load_contracts(options.check.contracts, options.check.hiding)),
        state_(options.check.state),
        job_options_(job_options(options.jobs, options.check.dsn)) {}

  Report run() {
    if (options_.yes) state_.claim_journal();
    for (auto job : options_.yes ? store::read_jobs(state_, target) : std::vector<Job>{}) {
      if (!job.settled()) end(job, maintain::reconcile(job, job_options_, stop_.get_token()), {});
    }
    if (options_.sweep) sweep_into(watch_, contracts_, options_.check.dsn, std::nullopt, stop_.get_token());
    if (!report_ || options_.sweep) check({});
    require_known_id();

    std::vector<Job> jobs;
    while (const auto step = next_step(jobs)) {
      auto& job = jobs.emplace_back(maintain::job_for(target, *step, *report_, instant_now()));
      store::add_job(state_, job);
      const auto outcome = maintain::carry_out(
          job, *step, job_options_, state_, [this](const Job& now) { show(now); }, stop_.get_token());
      end(job, outcome, step->ranges);
      if (job.state != JobState::succeeded && job.action != Action::drop_leftover)
        break;  // The steps after it count on it.
    }
    auto report = *report_;
    report.jobs = std::move(jobs);
    return report;
  }

  std::stop_source& stop() { return stop_; }

 private:
  static constexpr const char* target = "default";

  void end(Job& job, JobState outcome, const std::vector<RangeName>& ranges) {
    if (job.open()) {
      watch_.distrust(job.table);
      check(ranges);
      maintain::finish(job, outcome, &*report_, instant_now());
    }
    try {
      store::save_job(state_, job);
    } catch (const store::StateError&) {
      // The file keeps an earlier state, which the next run reconciles. The report has a finding on it.
    }
    show(job);
  }

  void check(const std::vector<RangeName>& ranges) {
    // What has passed needs no second look, but a rebuild must be seen to have cured what failed.
    if (options_.verify && (!verification_ || std::ranges::any_of(verification_->examined, &Examined::corrupt)))
      verification_ = verify::verify_all(contracts_, options_.check.dsn, {.stop = stop_.get_token()});
    report_ = engine::check(contracts_, options_.check.dsn, {{ranges, watch_.sweeps(), verification_}, &state_, target})
                  .report;
    watch_.take_measurements(report_->sweeps_to_watch());
  }

  void require_known_id() const {
    if (!options_.only || !report_->server) return;
    const auto step = std::ranges::find(report_->recommendations, *options_.only, &Recommendation::id);
    if (step == report_->recommendations.end())
      throw std::invalid_argument(
          fmt::format("the check made no recommendation {}; it may no longer be needed", *options_.only));
    if (!step->can_be_applied())
      throw std::invalid_argument(
          "Scanbound carries out only vacuum, reindex and drop_leftover; this one is yours to do");
  }

  // From the latest check, so what is no longer needed is passed over. None is done twice.
  [[nodiscard]] std::optional<Recommendation> next_step(const std::vector<Job>& done) const {
    if (!options_.yes || stop_.stop_requested()) return std::nullopt;
    for (const auto& step : report_->recommendations) {
      if (step.can_be_applied() && options_.only.value_or(step.id) == step.id &&
          !std::ranges::contains(done, step.id, &Job::recommendation))
        return step;
    }
    return std::nullopt;
  }

  void show(const Job& job) {
    const auto share = job.done && job.total ? fmt::format(" {}%", *job.done * 10 / *job.total * 10) : "";
    auto line = printable(fmt::format("{} {}: {}{}", name_of(job.action), job.object,
                                      job.open() ? job.phase : name_of(job.state), share));
    if (std::exchange(last_line_, line) != line) fmt::print(stderr, "{}\n", line);
  }

  const ApplyOptions& options_;
  std::vector<Contract> contracts_;
  sweep::WatchList watch_;
  store::StateFile state_;
  maintain::JobOptions job_options_;
  std::optional<Report> report_;
  std::optional<Verification> verification_;
  std::stop_source stop_;
  std::string last_line_;
};

}  // namespace

int apply(const ApplyOptions& options) {
  Applier applier(options);
  std::signal(SIGPIPE, SIG_IGN);
  const Interruption interruption(applier.stop());  // After a second signal, the next run clears up.
  const auto report = applier.run();
  const int code = print_report(report, options.check.format, options.check.verbose);
  if (!options.yes && std::ranges::any_of(report.recommendations, &Recommendation::can_be_applied))
    fmt::print(stderr, "Nothing was changed. Add --yes to carry the maintenance out.\n");
  const bool all_done =
      std::ranges::all_of(report.jobs, [](const Job& job) { return job.state == JobState::succeeded; });
  return all_done ? code : exit_code(Status::unknown);
}

}  // namespace scanbound::cli
