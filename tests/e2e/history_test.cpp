#include <gtest/gtest.h>
#include <sqlite3.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "harness/daemon.hpp"
#include "harness/damage.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

struct PastAndFuture : ::testing::Test, protected Database {
  PastAndFuture() { seed_items(); }

  Daemon daemon;
};

TEST_F(PastAndFuture, AnIncidentSaysWhoWhyAndWhatCuredItAfterARestart) {
  const auto target =
      Daemon::target("shop", dsn(), "interval: 200ms, sweep: false, maintenance_dsn: " + json(dsn("postgres")).dump());
  const auto pid = hold_snapshot();
  rewrite_range(*this, 400);
  daemon.start(target);
  ASSERT_TRUE(daemon.becomes("shop", "degraded"));
  std::ignore = daemon.ask(
      "POST", "/api/v1/recommendations/" +
                  daemon.ask("GET", "/api/v1/recommendations")["recommendations"][1]["id"].get<std::string>() +
                  "/apply");
  EXPECT_TRUE(daemon.comes_to_say("/api/v1/jobs/1", fmt::format("waiting to start, for up to 10 s: backend {}", pid)));
  sql(fmt::format("SELECT pg_terminate_backend({}, 5000)", pid));
  ASSERT_TRUE(daemon.comes_to_say("/api/v1/jobs/1", "succeeded") && daemon.becomes("shop", "ok"));
  daemon.program->stop(SIGTERM);

  daemon.start(target);
  const auto incidents = daemon.ask("GET", "/api/v1/incidents?since=1h&until=");
  ASSERT_EQ(incidents["incidents"].size(), 1) << incidents;
  const auto& incident = incidents["incidents"][0];
  EXPECT_EQ(json({incident["selector"], incident["params"], incident["holder"]["pid"], incident["jobs"]}),
            json({"main", {"7"}, pid, {1}}))
      << incident;
  EXPECT_TRUE(incident["ended_at"].is_string() && incident["worst_buffers"] > 166 &&
              incident["causes"].dump().contains("horizon_held"))
      << incident;
  EXPECT_TRUE(daemon.ask("GET", "/api/v1/incidents?until=2020-01-01")["incidents"].empty());
  EXPECT_EQ(daemon.send("GET", "/api/v1/incidents?since=tuesday").status, 400);

  const auto state = (daemon.folder.path() / "state.db").string();
  EXPECT_EQ(json::parse(run_scanbound({"history", "--state", state, "--format", "json"}).output), incidents);
  EXPECT_TRUE(
      run_scanbound({"history", "--state", state, "--since", "1 hour ago"}).output.contains("WHO:    owner = 7"));
  EXPECT_TRUE(run_scanbound({"history", "--state", state, "--target", "other"}).errors.contains("one of these: shop"));
  EXPECT_EQ(run_scanbound({"history", "--state", state + "x"}).code, 3);
  EXPECT_FALSE(std::filesystem::exists(state + "x"));
}

TEST_F(PastAndFuture, WhileTheStateFileIsLockedChecksGoOnAndTheirIncidentIsWrittenLater) {
  daemon.start(Daemon::target("shop", dsn(), "interval: 200ms, sweep: false"));
  ASSERT_TRUE(daemon.becomes("shop", "ok"));
  sqlite3* stranger = nullptr;
  sqlite3_open((daemon.folder.path() / "state.db").c_str(), &stranger);
  sqlite3_busy_timeout(stranger, 30'000);
  ASSERT_EQ(sqlite3_exec(stranger, "BEGIN EXCLUSIVE", nullptr, nullptr, nullptr), SQLITE_OK);
  const auto pid = hold_snapshot();
  rewrite_range(*this, 30);
  EXPECT_TRUE(daemon.comes_to_say("/api/v1/report", "horizon_held"));
  sql(fmt::format("SELECT pg_terminate_backend({}, 5000)", pid));
  EXPECT_TRUE(eventually([&] {
    vacuum();
    return daemon.ask("GET", "/api/v1/report")["selectors"][0]["verdicts"]["P1"] == "holds";
  }));
  sqlite3_close(stranger);
  EXPECT_TRUE(daemon.comes_to_say("/api/v1/incidents", "horizon_held"));
}

// The rows keep pace with the clock, so that a slow machine sees the same rise.
TEST_F(PastAndFuture, AGrowingOwnerIsForeseenInTheReportAndTheMetrics) {
  daemon.folder.write(
      "contract.yaml",
      Spec{.sql = "SELECT seq FROM item WHERE owner = $1 ORDER BY seq LIMIT $2", .limits = "rows: 2000"}.yaml());
  daemon.start(Daemon::target("shop", dsn(), "interval: 100ms, sweep: false"));
  const auto began = pg::Clock::now();
  json forecasts;
  ASSERT_TRUE(eventually([&] {
    sql(fmt::format("INSERT INTO item SELECT 7, generate_series(max(seq) + 1, {}) FROM item WHERE owner = 7",
                    40 + static_cast<int>(60 * pg::seconds_since(began))));
    return !(forecasts = daemon.ask("GET", "/api/v1/report")["forecasts"]).empty();
  }));
  EXPECT_EQ(json({forecasts[0]["params"], forecasts[0]["limit"]}), json::parse(R"([["7"], "rows"])"));
  EXPECT_NEAR(forecasts[0]["per_hour"].get<double>(), 60 * 3600, 60 * 3600 / 4.0);
  EXPECT_TRUE(daemon.comes_to_say(
      "/metrics",
      R"(scanbound_budget_exhaustion_seconds{contract="test",limit="rows",selector="main",target="shop"})"));
}

// tests/released holds what a release left behind. It is never written again.
TEST_F(PastAndFuture, AReleasedConfigurationAndStateFileWorkUnchanged) {
  for (const auto* name : {"scanbound.yaml", "contract.yaml", "state.db"})
    daemon.folder.write(name, read_file(source("tests/released") / name));
  daemon.folder.write("dsn", dsn("postgres"));
  daemon.port = daemon.program
                    .emplace(std::vector<std::string>{scanbound_path(), "serve", "--config",
                                                      daemon.folder.path() / "scanbound.yaml"})
                    .port();
  for (const auto& change :
       json::diff(json::parse(read_file(source("tests/released/jobs.json"))), daemon.ask("GET", "/api/v1/jobs")))
    EXPECT_TRUE(change["op"] == "add" && !change["path"].get<std::string>().ends_with("-")) << change;
  EXPECT_TRUE(daemon.becomes("shop", "ok"));
  const auto history = daemon.ask("GET", "/api/v1/history");
  EXPECT_TRUE(history["checks"].size() > 7 && history["unreadable"] == 0 &&
              history["checks"][0]["checked_at"].get<std::string>().starts_with("2026-12-27T00:17"))
      << history;
}

}  // namespace
}  // namespace scanbound::testing
