// Dead rows under contracts as `init` drafts them, which leave the plan to the server.

#include "harness/job_test.hpp"
#include "harness/statements.hpp"

namespace scanbound::testing {
namespace {

// 1,000 tenants of 20 rows, in random order.
constexpr const char* scattered_orders = R"(
CREATE TABLE tenant AS SELECT g AS id, 't' || g AS name FROM generate_series(0, 999) g; ALTER TABLE tenant ADD PRIMARY KEY (id);
CREATE TABLE orders (id int PRIMARY KEY, tenant_id int NOT NULL, total int NOT NULL, note text);
INSERT INTO orders SELECT g, g % 1000, g, repeat('n', 200) FROM generate_series(1, 20000) g ORDER BY md5(g::text);
CREATE INDEX ON orders (tenant_id, id); CREATE INDEX ON orders (total);
CREATE TABLE flag (name text, state int, note text) WITH (fillfactor = 10);
INSERT INTO flag SELECT 'f' || g, 0, repeat('n', 500) FROM generate_series(1, 10) g; CREATE INDEX ON flag (state))";

struct DeadRowsUnderAnyPlan : JobTest {
  DeadRowsUnderAnyPlan() {
    sql(scattered_orders);
    vacuum();
  }

  void draft(const std::string& statement, const Settings& settings = {}) {
    drafted = drafted_contract(dsn(), statement, settings);
    ASSERT_EQ(look(), Status::ok);
  }

  void repeat(int times, const char* statement) {
    for (int i = 0; i < times; ++i) sql(statement);
  }

  void expect_blamed_and_cured(std::int64_t pid, Status at_last = Status::ok) {
    EXPECT_NE(look(), Status::ok);
    ASSERT_TRUE(found(Cause::horizon_held));
    EXPECT_EQ(maintenance(), "release_horizon vacuum");
    EXPECT_TRUE(report.recommendations.at(0).sql->contains(std::to_string(pid)));
    sql(*report.recommendations.at(0).sql);
    ASSERT_TRUE(eventually([&] { return look() != Status::unknown && !found(Cause::horizon_held); }));
    // PostgreSQL 14 shows its counters a moment late.
    EXPECT_TRUE(eventually([&] {
      follow();
      return look() != Status::unknown && !found(Cause::vacuum_needed);
    }));
    EXPECT_EQ(report.status, at_last);
  }

  const char* page = "SELECT id, total FROM orders WHERE tenant_id = 42 ORDER BY id LIMIT 50";
  const char* churn = "UPDATE orders SET total = total + 1 WHERE tenant_id = 42";
};

TEST_F(DeadRowsUnderAnyPlan, TheHolderIsBlamedUnderABitmapScan) {
  draft(page, {{"enable_indexscan", "off"}});
  const auto pid = hold_snapshot();
  repeat(400, churn);
  expect_blamed_and_cured(pid);
}

TEST_F(DeadRowsUnderAnyPlan, TheHolderIsBlamedUnderTheServersOwnPlan) {
  draft(page);
  const auto pid = hold_snapshot();
  repeat(400, churn);
  expect_blamed_and_cured(pid);
}

TEST_F(DeadRowsUnderAnyPlan, TheHolderIsBlamedForAJoinedTable) {
  draft("SELECT name, (SELECT sum(total) FROM orders WHERE tenant_id = t.id) FROM tenant t WHERE id = 42");
  drafted->selectors.at(0).limits.buffers = 200;
  const auto pid = hold_snapshot();
  repeat(400, churn);
  expect_blamed_and_cured(pid);
}

TEST_F(DeadRowsUnderAnyPlan, TheHolderIsBlamedForASequentialScanWithNoOwner) {
  draft("SELECT name, note FROM flag");
  const auto pid = hold_snapshot();
  repeat(3500, "UPDATE flag SET state = state + 1");
  // The live rows are now on the last pages, so no VACUUM can shorten the table.
  expect_blamed_and_cured(pid, Status::degraded);
  EXPECT_TRUE(finding(Cause::over_budget).hint.contains("pg_repack"));
}

TEST_F(DeadRowsUnderAnyPlan, TheHolderIsBlamedUnderABitmapOfTheWholeTable) {
  draft("SELECT count(*) FROM flag", {{"enable_seqscan", "off"}, {"enable_indexscan", "off"}});
  const auto pid = hold_snapshot();
  sql("INSERT INTO flag SELECT 'gone', g, repeat('n', 500) FROM generate_series(1, 3000) g; DELETE FROM flag WHERE "
      "state > 0");
  vacuum();
  expect_blamed_and_cured(pid);
}

TEST_F(DeadRowsUnderAnyPlan, ATableOfMostlyDeadRowsNeedsAVacuum) {
  draft("SELECT name, note FROM flag");
  sql("INSERT INTO flag SELECT 'gone', 1, repeat('n', 500) FROM generate_series(1, 3000); DELETE FROM flag WHERE state "
      "= 1");
  ASSERT_TRUE(eventually([&] {
    sql("SELECT 1");  // An idle backend may keep its statistics to itself.
    return look() != Status::ok && found(Cause::vacuum_needed);
  }));
  EXPECT_TRUE(finding(Cause::vacuum_needed).message.contains("3,000 dead rows in public.flag"));
  EXPECT_EQ(maintenance(), "vacuum");

  // A job does not truncate, so the scan still reads the empty pages.
  const auto job = run_job(Action::vacuum);
  EXPECT_TRUE(job.state == JobState::succeeded && job.fell_short) << job.message;
  EXPECT_TRUE(job.message.contains("it gained less than it should")) << job.message;
  look();
  EXPECT_EQ(maintenance(), "");
}

TEST_F(DeadRowsUnderAnyPlan, AJobsFiguresAreThoseOfTheOwnerWhoWasHurt) {
  draft(page);
  drafted->selectors.at(0).samples = {{"1"}, {"42"}, {"2"}};
  const auto pid = hold_snapshot();
  repeat(400, churn);
  sql(fmt::format("SELECT pg_terminate_backend({}, 5000)", pid));
  ASSERT_NE(look(), Status::ok);
  const auto job = run_job(Action::vacuum);
  EXPECT_EQ(job.range, "tenant_id = 42");
  EXPECT_TRUE(job.buffers_before > 200 && job.buffers_after < 100 && !job.fell_short) << job.message;
}

}  // namespace
}  // namespace scanbound::testing
