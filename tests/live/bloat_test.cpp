#include <thread>
#include "harness/damage.hpp"
#include "harness/live_test.hpp"

namespace scanbound::testing {
namespace {

struct Bloat : LiveTest {
  Bloat() { seed_items(); }

  // Under `plan: any`, the custom plan is run first.
  [[nodiscard]] const Probe& first_probe() const { return probe(drafts_contracts ? 1 : 0); }

  void expect_held_by(HolderKind kind) {
    rewrite_range(*this, 20);
    vacuum();
    EXPECT_EQ(check(), Status::degraded);
    EXPECT_EQ(verdict(Clause::D4), Verdict::not_claimed);
    EXPECT_EQ(first_probe().unusable_entries, 800);
    EXPECT_TRUE(found(Cause::horizon_held));
    EXPECT_FALSE(found(Cause::vacuum_needed));
    EXPECT_EQ(report.horizon->at(0).kind, kind);
    EXPECT_EQ(maintenance(), "release_horizon vacuum");
  }

  void expect_cured() {
    follow();
    EXPECT_EQ(check(), Status::ok);
    EXPECT_EQ(verdict(Clause::P1), Verdict::holds);
  }
};

TEST_F(Bloat, AnOldSnapshotIsBlamedAndAYoungerOneIsNot) {
  const auto pid = hold_snapshot();
  rewrite_range(*this, 20);
  const auto younger = hold_snapshot();
  EXPECT_EQ(check(), Status::degraded);
  EXPECT_EQ(report.horizon->at(0).pid, pid);
  EXPECT_EQ(report.horizon->at(1).pid, younger);
  EXPECT_EQ(maintenance(), "release_horizon vacuum");
  expect_cured();
  EXPECT_EQ(report.horizon->at(0).pid, younger);
}

TEST_F(Bloat, AnIdleWriterHoldsThroughItsTransactionId) {
  hold("BEGIN; SELECT txid_current()");
  expect_held_by(HolderKind::backend);
  expect_cured();
}

TEST_F(Bloat, APreparedTransaction) {
  hold("BEGIN; SELECT txid_current(); PREPARE TRANSACTION 'it''s orphaned'");
  expect_held_by(HolderKind::prepared_transaction);
  expect_cured();
}

TEST_F(Bloat, AnotherDatabaseHoldsThroughAnIdButNotASnapshot) {
  Database other;
  other.hold_snapshot();
  hold("BEGIN; SELECT 1");
  check();
  EXPECT_TRUE(report.horizon->empty());
  const auto pid = other.hold("BEGIN; SELECT txid_current()");
  rewrite_range(*this, 20);
  EXPECT_EQ(check(), Status::degraded);
  EXPECT_EQ(report.horizon->at(0).pid, pid);
  // It is blamed only once a VACUUM has failed beside it, as one does while a snapshot here has inherited its id.
  EXPECT_EQ(maintenance(), "vacuum");
  EXPECT_TRUE(finding(Cause::vacuum_needed).hint.contains(std::to_string(pid)));
  const auto heir = hold_snapshot();
  vacuum();
  sql(fmt::format("SELECT pg_terminate_backend({}, 5000)", heir));
  EXPECT_TRUE(eventually([&] { return check() == Status::degraded && found(Cause::horizon_held); }));
  sql("VACUUM (INDEX_CLEANUP ON) item");
  EXPECT_EQ(check(), Status::ok);
}

TEST_F(Bloat, AWriterElsewhereThatBeganRightAfterAVacuumHasNotOutlastedIt) {
  Database other;
  pg::Connection writer(other.dsn("postgres"));
  vacuum();
  run(writer, "BEGIN; SELECT txid_current()");
  rewrite_range(*this, 20);
  EXPECT_EQ(check(), Status::degraded);
  EXPECT_EQ(maintenance(), "vacuum");
}

TEST_F(Bloat, AStatementThatHasOnlyJustBegunIsNotBlamed) {
  const std::jthread reporter([&] {
    pg::Connection connection(dsn("postgres"));
    EXPECT_THROW(run(connection, "SELECT pg_sleep(60)"), pg::Error);
  });
  const auto* sleeper = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
  EXPECT_TRUE(eventually([&] { return sql(fmt::format("SELECT count(*) {}", sleeper)) == "1"; }));
  rewrite_range(*this, 20);
  EXPECT_EQ(check(), Status::degraded);
  EXPECT_EQ(maintenance(), "vacuum");
  sql(fmt::format("SELECT pg_cancel_backend(pid) {}", sleeper));
}

TEST_F(Bloat, AStandbyHoldsThroughFeedbackAndItsSlotEvenWhenGone) {
  sql("SELECT pg_create_physical_replication_slot('replica')");
  {
    const demo::Cluster standby(pg_bin(),
                                {"hot_standby_feedback=on", "primary_slot_name=replica",
                                 "wal_receiver_status_interval=1", "max_prepared_transactions=4"},
                                &cluster());
    ASSERT_TRUE(eventually([&] { return sql("SELECT xmin IS NOT NULL FROM pg_replication_slots") == "t"; }));
    const Spec with_forget{.top = pinned + std::string("forgets: {erase: [main]}")};
    EXPECT_EQ(check(contract_from(with_forget.yaml()), standby.dsn("checker", name())), Status::ok);
    EXPECT_EQ(verdicts(), "D1 holds, D2 holds, D3 holds, D4 holds, P1 holds, P2 holds");
    EXPECT_EQ(report.forgets.at(0).verdicts.at(Clause::D6), Verdict::unknown);
    EXPECT_EQ(report.tables.at(0).dead_tuples, std::nullopt);
  }
  ASSERT_TRUE(eventually([&] { return sql("SELECT active FROM pg_replication_slots") == "f"; }));
  expect_held_by(HolderKind::replication_slot);
  EXPECT_TRUE(found(Cause::standby_feedback));
  expect_cured();
}

TEST_F(Bloat, UnvacuumedDeletesAreMeasuredBeforeTheProbeMarksThem) {
  sql("INSERT INTO item SELECT 7, g, repeat('d', 200) FROM generate_series(100, 20099) g; DELETE FROM item WHERE seq "
      ">= 100");
  hold_snapshot();
  EXPECT_EQ(check(), Status::degraded);
  EXPECT_EQ(first_probe().unusable_entries, 20'000);
  EXPECT_TRUE(drafts_contracts || probe(0).buffers > 5 * probe(1).buffers.value());
  EXPECT_TRUE(found(Cause::vacuum_needed));
  EXPECT_FALSE(found(Cause::horizon_held));
  expect_cured();
}

TEST_F(Bloat, OneEntryPastP1ShowsButWakesNobodyOnASmallRange) {
  hold_snapshot();
  rewrite_range(*this, 1);
  check();
  EXPECT_EQ(verdicts(), all_hold);
  sql("UPDATE item SET seq = 99 WHERE owner = 7 AND seq = -1");
  EXPECT_EQ(check(), Status::ok);
  EXPECT_EQ(verdict(Clause::P1), Verdict::violated);
  EXPECT_EQ(maintenance(), "");
}

TEST_F(Bloat, GarbageInOtherRangesIsOnlyContext) {
  hold_snapshot();
  sql("DELETE FROM item WHERE owner >= 100");
  vacuum();
  EXPECT_TRUE(eventually([&] {
    sql("SELECT 1");  // On 14, an idle backend keeps its statistics to itself.
    return check() == Status::ok && report.tables.at(0).dead_tuples >= 16'000;
  }));
  EXPECT_EQ(verdicts(), all_hold);
}

TEST_F(Bloat, ThinLeavesNeedARebuild) {
  sql("TRUNCATE item; INSERT INTO item SELECT 7, g FROM generate_series(1, 50000) g; DELETE FROM item WHERE seq % 1000 "
      "> 0");
  sql("INSERT INTO item SELECT 8, g FROM generate_series(1, 9) g");
  vacuum();
  const Spec spec{.limits = "rows: 50, buffers: 120"};
  EXPECT_EQ(check(spec), Status::degraded);
  EXPECT_EQ(verdicts(), "D1 holds, D2 holds, D3 holds, D4 holds, P1 holds, P2 violated");
  EXPECT_EQ(maintenance(), "vacuum reindex");
  follow();
  check(spec);
  EXPECT_EQ(verdicts(), all_hold);
}

TEST_F(Bloat, OneOwnersLongKeysInRandomOrderAreNotChurn) {
  sql("CREATE INDEX by_body ON item (owner, body); UPDATE item SET body = seq;"
      "INSERT INTO item SELECT -1, g, repeat(md5(g::text), 10) FROM generate_series(1, 1000) g");
  vacuum();
  check({.sql = "SELECT * FROM item WHERE owner = $1 ORDER BY body LIMIT $2",
         .index = "by_body",
         .keys = "samples: [[-1]]",
         .limits = "rows: 1024"});
  EXPECT_EQ(verdicts(), all_hold);
}

TEST_F(Bloat, ChurnIsUnknownWhereTheIndexConditionSkipsEntries) {
  sql("DROP INDEX item_range; CREATE INDEX item_range ON item (owner, seq, body)");
  EXPECT_EQ(check({.sql = "SELECT * FROM item WHERE owner = $1 AND body = 'x' ORDER BY seq LIMIT 51"}), Status::ok);
  EXPECT_EQ(verdict(Clause::P2), Verdict::unknown);
  EXPECT_TRUE(found(Cause::churn_unmeasurable));
  check({.sql = "SELECT * FROM item WHERE (owner, body) > ($1, 'x') ORDER BY owner, seq LIMIT 51",
         .keys = "samples: [[7]], overflow: page"});
  EXPECT_EQ(verdict(Clause::P2), Verdict::unknown);
}

TEST_F(Bloat, AnInterruptedRebuildLeavesAnIndexToDrop) {
  hold_snapshot();
  sql("SET statement_timeout = '500ms'");
  EXPECT_THROW(sql("REINDEX INDEX CONCURRENTLY item_range"), pg::Error);
  sql("RESET statement_timeout");
  hold("BEGIN; LOCK item IN SHARE UPDATE EXCLUSIVE MODE");  // As a running build does.
  check();
  EXPECT_EQ(maintenance(), "");
  sql("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE state = 'idle in transaction'");
  EXPECT_EQ(check(), Status::ok);
  EXPECT_EQ(maintenance(), "drop_leftover");
  follow();
  check();
  EXPECT_FALSE(found(Cause::leftover_index));
}

TEST_F(Bloat, LapsesInPracticeComeWithTheirCure) {
  sql("ALTER TABLE item SET (autovacuum_enabled = off, autovacuum_vacuum_scale_factor = 20)");
  EXPECT_EQ(check(), Status::ok);
  EXPECT_EQ(report.recommendations.size(), 1) << "the checking role's own timeouts are nobody's cure";
  const Spec spec{.top = pinned + std::string("role: checker")};
  check(spec);
  for (const auto cause : {Cause::autovacuum_off, Cause::no_statement_timeout, Cause::no_idle_timeout})
    EXPECT_TRUE(found(cause));
  follow();
  check(spec);
  EXPECT_TRUE(found(Cause::autovacuum_lax));
  follow();
  check(spec);
  EXPECT_TRUE(report.findings.empty());
}

TEST_F(Bloat, ChurnAmongEqualKeysAllowsForDeduplication) {
  sql("TRUNCATE item; DROP INDEX item_range; CREATE INDEX item_range ON item (owner);"
      "INSERT INTO item SELECT 7, g FROM generate_series(1, 100000) g");
  vacuum();
  const Spec spec{.sql = "SELECT * FROM item WHERE owner = $1 LIMIT $2",
                  .keys = "samples: [[7]], overflow: page",
                  .limits = "rows: 20000"};
  check(spec);
  EXPECT_EQ(verdicts(), all_hold);
  sql("DELETE FROM item WHERE seq % 8 > 0");
  vacuum();
  check(spec);
  EXPECT_EQ(verdict(Clause::P2), Verdict::violated);
  sql("ALTER INDEX item_range SET (deduplicate_items = off); REINDEX INDEX item_range");
  check(spec);
  EXPECT_EQ(verdicts(), all_hold);
}

TEST_F(Bloat, ALookupInTheSameIndexNeitherMasksNorAccuses) {
  hold_snapshot();
  rewrite_range(*this, 3);
  for (const auto* owner : {"7", "8"}) {
    check(
        {.sql = "SELECT *, (SELECT count(body) FROM item o WHERE o.owner BETWEEN 1 AND 9) FROM (" + Spec().sql + ") s",
         .keys = fmt::format("samples: [[{}]]", owner)});
    EXPECT_EQ(verdict(Clause::P1), Verdict::unknown);
  }
}

TEST_F(Bloat, AutovacuumsMaximumThresholdCountsWhereTheServerHasOne) {
  sql("ALTER TABLE item SET (autovacuum_vacuum_scale_factor = 50)");
  check();
  EXPECT_TRUE(found(Cause::autovacuum_lax));
  const bool has_maximum = std::stoi(sql("SHOW server_version_num")) >= 180000;
  for (const int most : has_maximum ? std::vector{10'000, -1} : std::vector<int>{}) {
    sql(fmt::format("ALTER TABLE item SET (autovacuum_vacuum_max_threshold = {})", most));
    check();
    EXPECT_EQ(found(Cause::autovacuum_lax), most == -1);
  }
}

}  // namespace
}  // namespace scanbound::testing
