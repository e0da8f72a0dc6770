#include "http/routes.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "harness/database.hpp"

namespace scanbound::http {
namespace {

// No server listens in the scratch folder, and the strand is not run, so no check ends.
struct Routes : ::testing::Test {
  Response answer(const Request& request, const Access& access = {.on_loopback = true}) {
    if (!daemon) daemon.emplace(strand, engine::Daemon::Loaded{config}, nullptr, nullptr);
    Response answered{.status = 0};
    Router(*daemon, access, watchers).route(request, [&](Response response) { answered = std::move(response); });
    return answered;
  }
  unsigned status_of(const Request& request, const Access& access = {.on_loopback = true}) {
    return answer(request, access).status;
  }

  demo::Scratch folder;
  engine::Config config{.targets = {{.contracts = {testing::contract_from(testing::Spec().yaml())},
                                     .dsn = "host=" + folder.path().string()}}};
  engine::Strand strand;
  watch::Watchers watchers;
  std::optional<engine::Daemon> daemon;
};

TEST_F(Routes, BeforeTheFirstCheckItIsReadyButNotHealthy) {
  EXPECT_EQ(status_of({"GET", "/health"}), 503);
  EXPECT_EQ(status_of({"GET", "/-/ready"}), 200);
}

TEST_F(Routes, HealthFollowsTheWorstStatusUntilTheEvidenceIsThreeIntervalsOld) {
  auto options = std::make_shared<const engine::TargetOptions>(config.targets.front());
  const auto posted = [&](Status status) {
    const Report report{.status = status, .server = ServerFacts{}, .selectors = {{.probes = {{.buffers = 12}}}}};
    engine::Target target({});
    target.on(engine::Configured{options}, {});
    target.on(engine::CheckEnded{engine::post(report, "a"), engine::post_expired(options->contracts, report, "a")}, {});
    return target;
  };
  const auto ok = posted(Status::ok);
  for (const auto& [status, code] :
       {std::pair{Status::ok, 200}, {Status::degraded, 200}, {Status::violated, 503}, {Status::unknown, 503}}) {
    const auto other = posted(status);
    EXPECT_EQ(health(std::array{&other, &ok}, {}).status, code);
  }
  const auto metrics_after = [&](Duration time) {
    const auto metrics = std::make_shared<const Metrics>(ok.posting(engine::Time(time))->metrics);
    return join_metrics({&metrics, 1});
  };
  EXPECT_TRUE(metrics_after(Duration(90'000)).contains("scanbound_selector_buffers{"));
  EXPECT_FALSE(metrics_after(Duration(90'001)).contains("scanbound_selector_buffers{"));
  EXPECT_TRUE(metrics_after(Duration(90'001)).contains("scanbound_up{target=\"a\"} 0"));
  EXPECT_EQ(health(std::array{&ok}, engine::Time(Duration(90'001))).status, 503);
}

TEST_F(Routes, WithoutATokenReportsAreOnlyForLoopback) {
  EXPECT_EQ(status_of({"GET", "/api/v1/report"}), 200);
  EXPECT_EQ(status_of({"GET", "/api/v1/report"}, {}), 401);
  EXPECT_EQ(status_of({"GET", "/metrics"}, {}), 200);
}

TEST_F(Routes, AConfiguredTokenIsAlwaysNeeded) {
  const Access access{"first", "second", true};
  for (const auto* offered : {"", "Bearer ", "Bearer firs", "Bearer firstly", "Basic first"}) {
    EXPECT_EQ(status_of({"GET", "/api/v1/report", {}, offered}, access), 401) << offered;
  }
  EXPECT_EQ(status_of({"GET", "/api/v1/recommendations", {}, "bearer second"}, access), 200);
}

TEST_F(Routes, OtherRoutesMethodsAndTargetsAreRefused) {
  EXPECT_EQ(status_of({"GET", "/nothing"}), 404);
  EXPECT_EQ(status_of({"POST", "/metrics"}), 405);
  EXPECT_EQ(status_of({"GET", "/metrics", "other"}), 404);
  EXPECT_EQ(status_of({"GET", "/metrics", "default"}), 200);
}

TEST_F(Routes, ReadsNeedATokenAndForgetsTheFullOneAndTheirConnection) {
  const Access access{"full", "reader", true};
  EXPECT_EQ(status_of({"POST", "/api/v1/reads/main"}), 401);
  EXPECT_EQ(status_of({"POST", "/api/v1/forgets/erase"}), 401);
  EXPECT_EQ(status_of({"POST", "/api/v1/forgets/erase", {}, "Bearer reader"}, access), 403);
  EXPECT_EQ(status_of({"POST", "/api/v1/forgets/erase", {}, "Bearer full"}, access), 403);
  EXPECT_EQ(status_of({"POST", "/api/v1/reads/other", {}, "Bearer reader"}, access), 404);
  EXPECT_EQ(status_of({"GET", "/api/v1/reads/main", {}, "Bearer reader"}, access), 405);
}

TEST_F(Routes, ABodyThatCouldNameAnotherRangeIsRefused) {
  for (const auto* body :
       {"", "[7]", R"({"params": 7})", R"({"params": []})", R"({"params": [7, 8]})", R"({"params": [7.5]})",
        R"({"params": [[7]]})", R"({"params": [123456789012345678901234567890]})", R"({"params": ["7\u0000"]})",
        R"({"params": [7], "confirm": true})"}) {
    EXPECT_EQ(status_of({"POST", "/api/v1/reads/test.main", {}, "Bearer full", body}, {"full"}), 400) << body;
  }
}

TEST_F(Routes, SeveralTargetsShareHealthAndMetricsButNotReports) {
  const std::string hostile = "a\"\n# HELP b";
  config.targets.emplace_back(config.targets.front()).name = hostile;
  const auto health = nlohmann::json::parse(answer({"GET", "/health"}).body);
  EXPECT_EQ(health["status"], "unknown");
  EXPECT_EQ(health["targets"][hostile]["contracts"]["test"], "unknown");
  EXPECT_TRUE(answer({"GET", "/metrics"})
                  .body.contains("# TYPE scanbound_up gauge\nscanbound_up{target=\"a\\\"\\n# HELP b\"} "
                                 "0\nscanbound_up{target=\"default\"} 0\n"));
  EXPECT_EQ(answer({"GET", "/api/v1/report"}).status, 400);
  EXPECT_EQ(answer({"GET", "/api/v1/report", "default"}).status, 200);
  EXPECT_EQ(answer({"POST", "/-/reload"}).status, 401);
}

}  // namespace
}  // namespace scanbound::http
