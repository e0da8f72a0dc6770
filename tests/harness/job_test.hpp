#pragma once

#include "harness/damage.hpp"
#include "harness/live_test.hpp"
#include "harness/roles.hpp"
#include "maintain/runner.hpp"
#include "store/jobs.hpp"

namespace scanbound::testing {

/// Checks `spec`, and runs the jobs that it recommends. The first check fills in the connections that `options` lacks.
struct JobTest : LiveTest {
  Status look() {
    const auto contract = drafted ? *drafted : contract_for(spec);
    if (options.dsn.text.empty()) {
      const auto roles = roles_for(*this, contract);
      options.dsn = roles.maintenance;
      options.checking_dsn = roles.checking == roles.maintenance ? dsn() : roles.checking;
    }
    return (report = engine::check({contract}, options.checking_dsn, {.state = &state}).report).status;
  }

  Job run_job(Action action, const std::stop_token& stop = {}, const maintain::ShowJob& show = [](const Job&) {}) {
    const auto step = *std::ranges::find(report.recommendations, action, &Recommendation::action);
    auto job = maintain::job_for("default", step, report, instant_now());
    store::add_job(state, job);
    const auto outcome = maintain::carry_out(job, step, options, state, show, stop);
    look();
    maintain::finish(job, outcome, &report, instant_now());
    store::save_job(state, job);
    return job;
  }

  void thin() {
    thin_range(*this, 200, 400);
    vacuum();
    spec.limits = "rows: 200, buffers: 400";
    spec.sql = "SELECT seq, body FROM item WHERE owner = $1 ORDER BY seq LIMIT $2";
    ASSERT_EQ(look(), Status::degraded);
  }

  void expect_refused(Action action, const char* why) {
    const auto job = run_job(action);
    EXPECT_EQ(job.state, JobState::failed);
    EXPECT_TRUE(job.message.contains(why)) << job.message;
    EXPECT_EQ(sql(invalid_indexes), "0");
  }

  Spec spec;
  std::optional<Contract> drafted;  ///< In place of `spec`.
  store::StateFile state;
  maintain::JobOptions options{.holder_wait = Duration(500)};
};

}  // namespace scanbound::testing
