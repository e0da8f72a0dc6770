#include "harness/live_test.hpp"

namespace scanbound::testing {
namespace {

struct Buffers : LiveTest {
  void expect_violated_by(Cause cause, const Spec& spec) {
    EXPECT_EQ(check(spec), Status::violated);
    EXPECT_EQ(verdicts(), "D1 holds, D2 holds, D3 holds, D4 violated, P1 holds, P2 holds");
    EXPECT_TRUE(found(cause));
    EXPECT_EQ(std::ranges::count(report.findings, Status::violated, &Finding::status), 1);
    EXPECT_EQ(maintenance(), "");
  }
};

TEST_F(Buffers, RowsThatAFilterDiscards) {
  seed_items(8, 10000);
  expect_violated_by(Cause::filtered_rows,
                     {.sql = "SELECT * FROM item WHERE owner = $1 AND seq % 1000 = 0 ORDER BY seq LIMIT 51"});
}

TEST_F(Buffers, ValuesInToast) {
  seed_items();
  sql("ALTER TABLE item ALTER body SET STORAGE EXTERNAL; UPDATE item SET body = repeat('d', 24045) WHERE owner = 7");
  vacuum();
  expect_violated_by(Cause::toasted_values, {});
  EXPECT_GE(probe().toast_buffers, 40 * 4);
  EXPECT_EQ(check({.sql = "SELECT seq FROM item WHERE owner = $1 ORDER BY seq LIMIT 51"}), Status::ok);
}

TEST_F(Buffers, ADescentIntoEveryPartition) {
  sql("CREATE TABLE item (owner int, seq int, body text) PARTITION BY HASH (seq);"
      "DO $$ BEGIN FOR i IN 0..99 LOOP EXECUTE format("
      "  'CREATE TABLE item_%s PARTITION OF item FOR VALUES WITH (MODULUS 100, REMAINDER %1$s)', i); END LOOP; END $$;"
      "INSERT INTO item SELECT 1, g FROM generate_series(1, 2000) g; CREATE INDEX item_range ON item (owner, seq)");
  vacuum();
  expect_violated_by(Cause::partition_fanout,
                     {.sql = "SELECT * FROM item WHERE owner = $1 ORDER BY seq LIMIT 11", .limits = "rows: 10"});
}

TEST_F(Buffers, KeysThatNeedMoreLeavesThanTheBudgetAllows) {
  sql("CREATE TABLE item (owner int, seq text COLLATE \"C\", body char(900)) WITH (fillfactor = 10);"
      "INSERT INTO item SELECT 7, lpad(g::text, 4, '0') || repeat('k', 280), '' FROM generate_series(1, 2048) g;"
      "CREATE INDEX item_range ON item (owner, seq)");
  vacuum();
  hold_snapshot();
  sql("DELETE FROM item WHERE left(seq, 4)::int % 2 = 0");
  expect_violated_by(Cause::wide_keys,
                     {.sql = "SELECT * FROM item WHERE owner = $1 ORDER BY seq LIMIT $2", .limits = "rows: 1024"});
}

// One page of the visibility map covers 32,672 heap pages. The range's rows alternate between two of them.
TEST_F(Buffers, AnIndexOnlyScanThatAlternatesBetweenVisibilityMapPages) {
  sql("CREATE UNLOGGED TABLE item (owner int, seq int, body char(900)) WITH (fillfactor = 10);"
      "INSERT INTO item SELECT CASE WHEN g < 1024 OR g >= 32700 THEN 7 ELSE 1 END,"
      "  CASE WHEN g < 32700 THEN 2 * g ELSE 2 * (g - 32700) + 1 END, '' FROM generate_series(0, 33723) g;"
      "CREATE INDEX item_range ON item (owner, seq)");
  vacuum();
  hold_snapshot();
  sql("DELETE FROM item WHERE owner = 7 AND seq % 2 = 1");
  expect_violated_by(Cause::visibility_map,
                     {.sql = "SELECT seq FROM item WHERE owner = $1 ORDER BY seq LIMIT $2", .limits = "rows: 1024"});
}

TEST_F(Buffers, LookupsAboveTheLimitCountToo) {
  seed_items();
  sql("CREATE TABLE tag AS TABLE item; CREATE INDEX ON tag (owner, seq)");
  expect_violated_by(Cause::other_relations,
                     {.sql = "SELECT (SELECT max(body) FROM tag WHERE owner BETWEEN s.seq AND s.seq + 3) "
                             "FROM (SELECT seq FROM item WHERE owner = $1 ORDER BY seq LIMIT 51) s"});
}

TEST_F(Buffers, TheBudgetItselfIsWithinAndOneLessIsNot) {
  seed_items();
  check();
  const auto used = report.selectors[0].most_buffers().value();
  EXPECT_EQ(check({.limits = fmt::format("rows: 50, buffers: {}", used)}), Status::ok);
  expect_violated_by(Cause::budget_too_small, {.limits = fmt::format("rows: 50, buffers: {}", used - 1)});
}

TEST_F(Buffers, PlanningIsReportedApart) {
  seed_items(2500);
  hold_snapshot();
  sql("DELETE FROM item WHERE owner > 500");
  sql("ANALYZE item");
  sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE state = 'idle in transaction' AND datname = "
      "current_database()");
  EXPECT_EQ(check({.sql = "SELECT * FROM item WHERE owner >= $1 ORDER BY owner, seq LIMIT 11",
                   .keys = "samples: [[499]], overflow: page"}),
            Status::ok);
  EXPECT_TRUE(found(Cause::planning_cost));
  EXPECT_LT(probe(1).buffers, 10);
  EXPECT_GT(probe(1).planning_buffers, 64);
}

}  // namespace
}  // namespace scanbound::testing
