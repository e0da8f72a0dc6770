// The daemon with no contract.

#include <csignal>
#include "harness/watched_test.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

struct Workload : WatchedTest {
  void start_and_settle(const std::string& more = {}) {
    start(more);
    ASSERT_TRUE(comes_to_have("max(note)", "known", true));
    ASSERT_TRUE(comes_to_have("ORDER BY at", "proven", true));
    ASSERT_TRUE(daemon.becomes("app", "ok")) << daemon.send("GET", "/api/v1/report").body;
  }

  [[nodiscard]] json incidents() const { return daemon.ask("GET", "/api/v1/incidents")["incidents"]; }
};

TEST_F(Workload, ALostIndexIsAnIncidentThatClearsWhateverTheOldRecordSays) {
  start_and_settle();
  EXPECT_TRUE(
      daemon.send("GET", "/metrics").body.contains(R"(scanbound_workload_statements{state="known",target="app"} 1)"));
  sql("DROP INDEX by_clinic");
  send(healthy, 20);
  ASSERT_TRUE(comes_to_have("ORDER BY at", "status", "violated"));
  EXPECT_EQ(daemon.send("GET", "/health").status, 503);
  EXPECT_TRUE(eventually([&] { return !incidents().empty(); }));
  const auto hurt = entry_with(daemon.ask("GET", "/api/v1/statements"), "ORDER BY at");
  EXPECT_EQ(daemon.send("POST", "/api/v1/reads/" + hurt["contract"].get<std::string>(), R"({"params": [7]})").status,
            404);
  EXPECT_EQ(contract_from(hurt["as_contract"]).selectors.at(0).range, std::vector<std::string>{"clinic"});
  sql(hurt["fix"]["sql"]);
  EXPECT_TRUE(comes_to_have("ORDER BY at", "status", "ok"));
  EXPECT_TRUE(daemon.becomes("app", "ok"));
  EXPECT_TRUE(eventually([&] {
    return incidents()[0]["end_observed"] == true && !incidents()[0]["ended_at"].is_null();
  })) << incidents();
}

TEST_F(Workload, ANewStatementThatHurtsOutlastsARestartAndAResetUntilItIsAccepted) {
  start_and_settle();
  send("SELECT min(note) FROM visit");
  ASSERT_TRUE(comes_to_have("min(note)", "status", "violated"));
  daemon.program->stop(SIGTERM);
  sql("SELECT pg_stat_statements_reset()");
  start();
  ASSERT_TRUE(comes_to_have("min(note)", "known", false));
  EXPECT_TRUE(comes_to_have("max(note)", "known", true));
  EXPECT_TRUE(daemon.becomes("app", "violated"));
  EXPECT_EQ(daemon.send("POST", "/-/reload").status, 200);
  const auto id = entry_with(daemon.ask("GET", "/api/v1/statements"), "min(note)")["id"].get<std::string>();
  const auto accept = [&](const char* body) {
    return daemon.send("POST", "/api/v1/statements/" + id + "/accept", body).status;
  };
  EXPECT_EQ(accept("{}"), 400);
  EXPECT_EQ(accept(R"({"reason": "a report", "until": "2001-01-01"})"), 400);
  EXPECT_EQ(accept(R"({"reason": "a report", "until": "2999-01-01"})"), 200);
  EXPECT_TRUE(daemon.becomes("app", "ok"));
}

TEST_F(Workload, AKnownStatementThatDoublesIsAnIncident) {
  start_and_settle();
  sql("INSERT INTO visit SELECT 1000 + g, g, repeat('v', 500) FROM generate_series(1, 3500) g");
  send("SELECT max(note) FROM visit");
  EXPECT_TRUE(comes_to_have("max(note)", "known", false));
  EXPECT_TRUE(daemon.becomes("app", "violated"));
}

TEST_F(Workload, ALostIndexStaysAnIncidentThoughItsValuesAreGuessedAndItsRecordIsCheap) {
  send("SELECT note FROM visit WHERE clinic = 7 AND at <> 5", 30);
  start_and_settle();
  ASSERT_TRUE(comes_to_have("at <>", "status", "ok"));
  sql("DROP INDEX by_clinic");
  ASSERT_TRUE(comes_to_have("at <>", "status", "violated"));
  std::set<json> audits;
  EXPECT_TRUE(eventually([&] {
    const auto found = entry_with(daemon.ask("GET", "/api/v1/statements"), "at <>");
    audits.insert(found["audited_at"]);
    return found["status"] != "violated" || audits.size() > 2;
  }));
  EXPECT_FALSE(daemon.program->errors().contains("no longer hurts"));
}

TEST_F(Workload, AStatementThatIsKnownForOneOwnerIsAnIncidentOnceItHurtsAll) {
  sql("INSERT INTO visit SELECT 1, -g, repeat('v', 500) FROM generate_series(1, 6000) g");
  sql("VACUUM ANALYZE visit");
  send("SELECT min(note) FROM visit WHERE clinic = 7", 3);
  start();
  ASSERT_TRUE(comes_to_have("min(note)", "known", true));
  sql("DROP INDEX by_clinic");
  EXPECT_TRUE(comes_to_have("min(note)", "known", false));
}

TEST_F(Workload, ACureOutlastsARestartAndAProofDoesNotOutlastItsIndex) {
  start_and_settle();
  sql("DROP INDEX by_clinic");
  send(healthy, 20);
  ASSERT_TRUE(comes_to_have("ORDER BY at", "status", "violated"));
  sql("CREATE INDEX by_clinic ON visit (clinic, at)");
  ASSERT_TRUE(comes_to_have("ORDER BY at", "status", "ok"));
  daemon.program->stop(SIGTERM);
  start();
  ASSERT_TRUE(daemon.comes_to_say("/api/v1/statements", "ORDER BY at"));
  ASSERT_TRUE(daemon.comes_to_say("/metrics", R"(scanbound_workload_waiting_statements{target="app"} 0)"));
  EXPECT_FALSE(daemon.program->errors().contains("has begun to hurt"));
  sql("SELECT pg_stat_statements_reset(); DROP INDEX by_clinic");
  EXPECT_TRUE(eventually([&] { return !daemon.send("GET", "/api/v1/statements").body.contains("ORDER BY at"); }));
}

TEST_F(Workload, TheHolderOfAnOldSnapshotIsNamedInItsIncident) {
  start_and_settle();
  pg::Connection holder(dsn("other") + " application_name=nightly");
  run(holder, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  send(
      "INSERT INTO visit SELECT 41, -g, repeat('v', 500) FROM generate_series(1, 400) g; DELETE FROM visit WHERE "
      "clinic = 41 AND at < 0",
      1, "postgres");
  ASSERT_TRUE(comes_to_have("ORDER BY at", "cause", "horizon_held"));
  EXPECT_TRUE(daemon.comes_to_say("/api/v1/incidents", "nightly")) << incidents();
}

TEST_F(Workload, ARotatedLogIsFollowed) {
  daemon.folder.write("server.log", "");
  start_and_settle(", log: server.log");
  std::filesystem::remove(daemon.folder.path() / "server.log");
  daemon.folder.write("server.log", "LOG:  statement: SELECT count(note) FROM visit WHERE at > 5\n");
  EXPECT_TRUE(comes_to_have("count(note)", "status", "violated"));
}

TEST(WorkloadFailover, WhatWasKnownStaysKnownOnThePromotedStandbyAndANewFaultIsFound) {
  const std::vector<std::string> settings{"shared_preload_libraries=pg_stat_statements", "autovacuum=off"};
  demo::Cluster primary(pg_bin(), settings);
  const auto* traffic = "SELECT max(note) FROM visit; SELECT note FROM visit WHERE clinic = 7 ORDER BY at LIMIT 3";
  {
    pg::Connection admin(primary.dsn());
    run(admin, fmt::format("CREATE EXTENSION pg_stat_statements; {}", WatchedTest::visits));
    run(admin, "VACUUM ANALYZE");
    run(admin, "SELECT pg_stat_statements_reset()");
    run(admin, traffic);
  }
  const demo::Cluster standby(pg_bin(), settings, &primary);
  Daemon daemon;
  const auto either = fmt::format("{} host='{},{}' target_session_attrs=primary", primary.dsn(),
                                  primary.folder().string(), standby.folder().string());
  daemon.start(fmt::format("  app: {{workload: true, dsn: {}, interval: 300ms, buffers_per_second: 10000000}}\n",
                           json(either).dump()));
  ASSERT_TRUE(daemon.comes_to_say("/api/v1/statements", R"("known":true)") && daemon.becomes("app", "ok"));
  primary.crash();
  ASSERT_TRUE(daemon.becomes("app", "unknown"));
  pg::Connection promoted(standby.dsn());
  run(promoted, "SELECT pg_promote()");
  run(promoted, traffic);
  ASSERT_TRUE(daemon.becomes("app", "ok"));
  run(promoted, "DROP INDEX by_clinic");
  ASSERT_TRUE(daemon.becomes("app", "violated"));
  const auto found = daemon.ask("GET", "/api/v1/statements");
  EXPECT_EQ(json({entry_with(found, "max(note)")["known"], entry_with(found, "ORDER BY at")["known"]}),
            json({true, false}));
}

TEST_F(Workload, WithNoRecordAndNoLogItSaysThatItDoesNotKnow) {
  sql("DROP EXTENSION pg_stat_statements");
  start();
  EXPECT_TRUE(daemon.comes_to_say("/api/v1/statements", "pg_stat_statements is not installed"));
  EXPECT_EQ(daemon.send("GET", "/health").status, 503);
}

}  // namespace
}  // namespace scanbound::testing
