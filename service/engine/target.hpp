#pragma once

#include <array>
#include <deque>

#include "engine/events.hpp"
#include "sweep/watch_list.hpp"

namespace scanbound::engine {

/// All that the daemon knows of one database, and all that it decides about it. It does no I/O, takes no lock and reads
/// no clock: it is told what has happened, and returns what is to be done. It lasts through every reload.
///
/// - An event changes the state. `advance` then starts whatever is due, so no handler starts work itself.
/// - Work that is told to stop keeps its place until it has ended, and what it finds meanwhile is thrown away. So
///   nothing that was measured under an old configuration, or before a cure, comes in late.
/// - A job is shown as ended only after the check that follows it, and after the state file has been tried.
///
/// tests/unit/engine/simulation_test.cpp asserts these over random histories.
class Target {
 public:
  static constexpr std::size_t max_waiting_checks = 64;
  static constexpr std::size_t max_open_jobs = 64;
  /// For this long after a job has succeeded, a request for its recommendation is taken for a second click.
  static constexpr Duration second_click{60'000};

  /// Its first event is Configured.
  explicit Target(store::Saved saved);

  std::vector<Order> on(Event event, Now now);

  /// When it next needs TimePassed; Time::max() for never.
  [[nodiscard]] Time due() const;

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] bool retired() const { return retired_; }
  /// Whether an order of its own is still to be answered.
  [[nodiscard]] bool busy() const;
  /// Whether the state file lacks the end of some job.
  [[nodiscard]] bool has_unsaved_jobs() const { return !unsaved_.empty(); }
  /// Whether a job has been accepted, or is about to be, and has not ended.
  [[nodiscard]] bool has_open_job() const;
  /// Whether the last check failed to reach the server, or lost it.
  [[nodiscard]] bool unreachable() const { return unreachable_; }

  /// The last report; or one in which everything is unknown, if that is older than three intervals or there is none.
  [[nodiscard]] const Posted& posting(Time now) const { return now <= fresh_until_ ? fresh_ : expired_; }
  [[nodiscard]] const std::map<std::int64_t, Job>& jobs() const { return jobs_; }
  /// Null unless there is one, and verification is on.
  [[nodiscard]] const Verification* verification() const;

 private:
  enum class Phase : std::uint8_t { idle, running, stopping };

  /// The job whose turn it is.
  struct Turn {
    enum class Step : std::uint8_t { working, check_wanted, check_running };
    std::int64_t id = 0;
    Step step = Step::working;
    std::vector<RangeName> ranges;  ///< For the check after it.
    JobState outcome = JobState::failed;
    bool verify_after = false;
    bool cancel_asked = false;
  };
  struct Adding {
    Recommendation step;
    std::vector<Asker> askers;
  };
  struct Saving {
    Job job;
    std::vector<Asker> askers;
  };

  // target.cpp
  void handle(Configured& event);
  void handle(Retired& event);
  void handle(TimePassed& /*event*/) {}
  void advance();
  Phase& phase(Work work) { return phases_[static_cast<std::size_t>(work)]; }
  [[nodiscard]] bool idle(Work work) const { return phases_[static_cast<std::size_t>(work)] == Phase::idle; }
  void start(Work work, Order order);
  bool stop(Work work);
  bool end(Work work);
  void tell(std::vector<Asker> askers, const Decision& decision);

  // target_checks.cpp
  void handle(CheckAsked& event);
  void handle(CheckEnded& event);
  void handle(LocksReleased& event);
  void start_check();
  void take_report(const Report& report);

  // target_background.cpp
  void handle(SweepProgressed& event);
  void handle(SweepEnded& event);
  void handle(VerificationAsked& event);
  void handle(VerificationEnded& event);
  void follow_database(const Report& report);
  void plan_verification(Time earliest);
  [[nodiscard]] bool may_verify() const;
  void distrust_measurements(const Job& job);
  void save_sweep();

  // target_jobs.cpp
  void handle(ApplyAsked& event);
  void handle(CancelAsked& event);
  void handle(JobAdded& event);
  void handle(JobProgressed& event);
  void handle(JobWorked& event);
  void handle(JobSaved& event);
  [[nodiscard]] const Job* job_already_doing(const std::string& recommendation, const Report& report) const;
  void queue_unsettled_jobs();
  void start_job();
  void finish_job(const Report* after);
  void save(Job job, std::vector<Asker> askers = {});
  void save_again();
  void show(const Job& job);

  Now now_;
  std::vector<Order> orders_;
  Options options_;
  bool retired_ = false;
  std::array<Phase, 4> phases_{};

  // Checks
  Time check_due_ = Time::max();
  Duration check_pause_{};  // After the next check.
  int failures_ = 0;
  bool unreachable_ = false;
  std::vector<Asker> waiting_;  // For the next check.
  std::vector<Asker> served_;   // By the running one.
  LockTimes lock_times_;        // Since the running check began.
  LockTimes lock_times_sent_;
  Posted fresh_;
  Posted expired_;
  Time fresh_until_ = Time::min();

  // The sweep
  Time sweep_due_ = Time::max();
  bool sweeping_ = false;  // A check has reached the database, so that it is known which one is swept.
  Duration sweep_pause_{};
  std::string swept_cluster_;
  std::vector<sweep::Cursor> cursors_;
  sweep::WatchList watch_list_;
  std::string sweep_error_;

  // Verification
  Time verification_due_ = Time::max();
  std::optional<Verification> verification_;

  // Jobs
  std::map<std::int64_t, Job> jobs_;              // As they are shown.
  std::map<std::string, Adding> adding_;          // By recommendation.
  std::deque<std::int64_t> queue_;                // Those that wait for their turn.
  std::map<std::int64_t, Recommendation> steps_;  // Of the queued ones that this process accepted.
  std::optional<Turn> turn_;
  std::map<std::int64_t, Saving> saving_;
  std::set<std::int64_t> unsaved_;
  Time save_due_ = Time::max();
};

}  // namespace scanbound::engine
