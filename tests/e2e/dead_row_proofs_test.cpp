// Dead rows that no probe meets, and that must still keep a statement from being proven.

#include "harness/shops_test.hpp"

namespace scanbound::testing {
namespace {

using DeadRowProofs = ShopsTest;

TEST_F(DeadRowProofs, DeadRowsAreSoughtInTheIndexThatAnOwnerWithNoRowsHasRead) {
  set_up_and_wait(
      "UPDATE item SET shop = id % 2000; CREATE INDEX ON item (shop, id); CREATE INDEX ON item USING hash (shop)");
  const auto* statement = "SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 5";
  send("INSERT INTO item (shop) SELECT 7777 FROM generate_series(1, 4000); DELETE FROM item WHERE shop = 7777", 1,
       "postgres");
  eventually([&] { return sql("SELECT n_dead_tup FROM pg_stat_user_tables WHERE relname = 'item'") == "4000"; });
  // This marks them in the B-tree, and only there.
  sql("SELECT id FROM item WHERE shop > 7000 ORDER BY shop, id LIMIT 1");
  const auto found = audit_of(statement);
  EXPECT_TRUE(found["not_shown"].dump().contains("only dead rows")) << found.dump(1);
}

TEST_F(DeadRowProofs, DeadStretchesThatOneCallReadsAreAddedUp) {
  set_up_and_wait("UPDATE item SET lane = id % 3; CREATE INDEX ON item (lane, shop, id)");
  const auto* statement = "SELECT pad FROM item WHERE lane IN (0, 1, 2) AND shop = $1 ORDER BY lane, id LIMIT 50";
  pg::Connection holder(dsn("other"));
  run(holder, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  sql("INSERT INTO item (shop, lane) SELECT 777, g / 1200 FROM generate_series(0, 3599) g");
  sql("DELETE FROM item WHERE shop = 777");
  EXPECT_TRUE(audit_of(statement)["not_shown"].dump().contains("may add up")) << audit_of(statement).dump(1);
}

TEST_F(DeadRowProofs, DeadStretchesInTwoIndexesOfOneTableAreAddedUp) {
  set_up_and_wait("UPDATE item SET lane = id; CREATE INDEX ON item (shop, id); CREATE INDEX ON item (shop, lane)");
  pg::Connection holder(dsn("other"));
  run(holder, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  sql("INSERT INTO item (shop, lane) SELECT 777, g FROM generate_series(1, 900) g");
  sql("DELETE FROM item WHERE shop = 777");
  const auto found = audit_of(
      "(SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 2) UNION ALL (SELECT pad FROM item WHERE shop = $1 "
      "ORDER BY lane LIMIT 2)");
  EXPECT_TRUE(found["not_shown"].dump().contains("may add up")) << found.dump(1);
}

TEST_F(DeadRowProofs, AGuessedPartOfAUniqueKeyMattersOnceAnotherHasManyDeadRows) {
  set_up_and_wait("UPDATE item SET shop = id; CREATE UNIQUE INDEX ON item (shop, state)");
  const auto* statement = "SELECT pad FROM item WHERE shop = $1 AND state = $2 LIMIT 1";
  eventually([&] { return audit_of(statement)["proven"] == true; });
  pg::Connection holder(dsn("other"));
  run(holder, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  sql("INSERT INTO item (shop, state) VALUES (77, 'busy'); DO $$BEGIN FOR i IN 1..2000 LOOP UPDATE item SET lane = i "
      "WHERE shop = 77 AND state = 'busy'; END LOOP; END$$");
  EXPECT_TRUE(audit_of(statement)["not_shown"].dump().contains("$2 was guessed")) << audit_of(statement).dump(1);
}

TEST_F(DeadRowProofs, NewPagesMayHoldDeadRowsThatTheCountersLack) {
  set_up_and_wait("ALTER TABLE item ADD PRIMARY KEY (id)");
  const auto bound = [&] { return audit_of("SELECT pad FROM item WHERE id = $1 LIMIT 1")["proof"].dump(); };
  EXPECT_TRUE(eventually([&] { return bound().contains("unique_key"); }));
  send(
      "SET track_counts = off; DO $$BEGIN FOR i IN 1..400 LOOP INSERT INTO item (id, pad) VALUES (-1, repeat('y', "
      "1800)); DELETE FROM item WHERE id = -1; END LOOP; END$$",
      1, "postgres");
  EXPECT_FALSE(bound().contains("unique_key"));
}

TEST_F(DeadRowProofs, DeadRowsAreSoughtForAScanThatNoProbeHasRun) {
  set_up_and_wait(
      "CREATE TABLE shop AS SELECT g AS id, g = 777 AS is_on_trial FROM generate_series(0, 3000) g; ALTER TABLE shop "
      "ADD PRIMARY KEY (id); CREATE INDEX ON item (shop, id); CREATE INDEX ON item (shop, pad, id)");
  send("INSERT INTO item (shop) SELECT 777 FROM generate_series(1, 3000); DELETE FROM item WHERE shop = 777", 1,
       "postgres");
  eventually([&] { return sql("SELECT n_dead_tup FROM pg_stat_user_tables WHERE relname = 'item'") == "3000"; });
  const auto found = audit_of(
      "SELECT (SELECT id FROM item WHERE shop = $1 ORDER BY id LIMIT 1), (SELECT (SELECT pad FROM item WHERE shop = $1 "
      "ORDER BY pad LIMIT 1) FROM shop WHERE id = $1)");
  EXPECT_EQ(found["proof"], nullptr) << found.dump(1);
}

TEST_F(DeadRowProofs, ADeadPairIsSoughtByBothOfItsKeys) {
  set_up_and_wait(
      "ALTER TABLE item ALTER shop SET STATISTICS 1, ALTER lane SET STATISTICS 1; UPDATE item SET shop = id % 8, lane "
      "= id % 9; CREATE INDEX ON item (shop, lane, id); CREATE INDEX ON item (lane, shop, pad)");
  send(
      "INSERT INTO item (shop, lane, pad) SELECT 777, 7, g || repeat('x', 400) FROM generate_series(1, 4000) g; DELETE "
      "FROM item WHERE shop = 777",
      1, "postgres");
  eventually([&] { return sql("SELECT n_dead_tup FROM pg_stat_user_tables WHERE relname = 'item'") == "4000"; });
  sql("SELECT pad FROM item WHERE shop = 777 AND lane = 7 ORDER BY id LIMIT 5");
  const auto found = audit_of(
      "(SELECT pad FROM item WHERE shop = $1 AND lane = $2 ORDER BY id LIMIT 5) UNION ALL (SELECT pad FROM item WHERE "
      "shop = $1 AND lane = $2 ORDER BY pad LIMIT 5) LIMIT 10");
  EXPECT_EQ(found["proof"], nullptr) << found.dump(1);
}

TEST_F(DeadRowProofs, AScanMayPayForADeadLeafSeveralTimes) {
  set_up_and_wait(
      "UPDATE item SET shop = id % 500, pad = pad || id / 500 % 2, lane = id % 7; CREATE INDEX ON item (shop, pad, "
      "lane)");
  sql("INSERT INTO item (shop, pad, lane) SELECT 777, repeat('x', 400) || 1000 + g / 45, g % 45 - 10 FROM "
      "generate_series(1, 800) g");
  sql("DELETE FROM item WHERE shop = 777");
  send("SET enable_bitmapscan = off; SET enable_seqscan = off; SELECT count(state) FROM item WHERE shop = 777");
  const auto found = audit_of("SELECT state FROM item WHERE shop = $1 AND lane IN (1, 2, 3, 4) LIMIT 5");
  // PostgreSQL 17 alone reads the stretch once.
  EXPECT_EQ(found["proven"], sql("SHOW server_version_num").starts_with("17")) << found.dump(1);
}

TEST_F(DeadRowProofs, TheDescentsOfOtherPartitionsDoNotPayForADeadStretch) {
  set_up_and_wait(
      "CREATE TABLE sale (LIKE item INCLUDING DEFAULTS) PARTITION BY HASH (shop); DO $$BEGIN FOR i IN 0..31 LOOP "
      "EXECUTE format('CREATE TABLE sale_%s PARTITION OF sale FOR VALUES WITH (MODULUS 32, REMAINDER %s) WITH "
      "(fillfactor = 10)', i, i); END LOOP; END$$; CREATE INDEX ON sale (shop, id) INCLUDE (pad); INSERT INTO sale "
      "SELECT g, g % 400 * 2 FROM generate_series(1, 3200) g");
  sql("INSERT INTO sale SELECT 10000 + g, 301 FROM generate_series(1, 1000) g");
  sql("DELETE FROM sale WHERE shop = 301");
  const auto found = audit_of("SELECT * FROM sale WHERE shop = $1 ORDER BY id LIMIT 5");
  EXPECT_EQ(found["proof"], nullptr) << found.dump(1);
}

TEST_F(DeadRowProofs, PartitionsThatTheServerDoesNotPruneAreAllPaidFor) {
  set_up_and_wait(
      "CREATE TABLE sale (id serial, shop int, lane int, pad text) PARTITION BY HASH (shop); ALTER TABLE sale ALTER "
      "pad SET STORAGE PLAIN; DO $$BEGIN FOR i IN 0..21 LOOP "
      "EXECUTE format('CREATE TABLE sale_%s PARTITION OF sale FOR VALUES WITH (MODULUS 22, REMAINDER %s) WITH "
      "(fillfactor = 10)', i, i); END LOOP; END$$; ALTER TABLE sale ALTER shop SET STATISTICS 1; INSERT INTO sale "
      "(shop) SELECT g % 6000 FROM generate_series(1, 24000) g; CREATE INDEX ON sale (shop, id)");
  sql("INSERT INTO sale (shop, lane, pad) SELECT 777, g, repeat('x', 1900) FROM generate_series(1, 34) g; INSERT INTO "
      "sale (shop) SELECT 100 + g % 20 FROM generate_series(1, 400) g");
  pg::Connection holder(dsn("postgres"));
  run(holder, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  sql("DELETE FROM sale WHERE lane > 16");
  const auto found =
      audit_of("SELECT * FROM sale WHERE shop = $1 ORDER BY lane LIMIT 5", {"--set", "enable_partition_pruning=off"});
  EXPECT_EQ(found["worst_for"], "shop = 777") << found.dump(1);
  EXPECT_GT(found["worst"]["buffers"], found["buffer_budget"]);
}

TEST_F(DeadRowProofs, LeavesThatAVacuumHasLeftAreCrossedByEachLookup) {
  set_up_and_wait(
      "UPDATE item SET shop = id % 800, lane = CASE WHEN id % 800 = 377 THEN 5 ELSE id + 10 END; ALTER TABLE item "
      "ALTER shop SET STATISTICS 1; CREATE INDEX ON item (shop, id); CREATE TABLE buyer AS SELECT g AS id, 0 AS visits "
      "FROM generate_series(1, 20000) g; CREATE UNIQUE INDEX ON buyer (id) INCLUDE (visits)");
  send("DO $$BEGIN FOR i IN 1..7000 LOOP UPDATE buyer SET visits = i WHERE id = 5; END LOOP; END$$", 1, "postgres");
  const auto dead_rows = [&] { return sql("SELECT n_dead_tup FROM pg_stat_user_tables WHERE relname = 'buyer'"); };
  eventually([&] { return dead_rows() == "7000"; });
  sql("VACUUM (INDEX_CLEANUP OFF) buyer");
  eventually([&] { return sql("SELECT vacuum_count FROM pg_stat_user_tables WHERE relname = 'buyer'") == "2"; });
  const auto found = audit_of(
      "SELECT id, (SELECT visits FROM buyer WHERE buyer.id = lane) FROM item WHERE shop = $1 ORDER BY id LIMIT 20");
  EXPECT_EQ(found["proof"], nullptr) << found.dump(1);
}

TEST_F(DeadRowProofs, OwnersWhoHaveOnlyDeadRowsAreNotCountedAsOne) {
  set_up_and_wait(
      "INSERT INTO item (shop, pad) SELECT 10 * (g % 3) + 1000, repeat('x', 1900) FROM generate_series(1, 900) g; "
      "INSERT INTO item (shop) VALUES (1005), (1015); CREATE INDEX ON item (shop, id)");
  pg::Connection holder(dsn("other"));
  run(holder, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  sql("DELETE FROM item WHERE shop IN (1000, 1010, 1020)");
  const auto found = audit_of("SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 5");
  EXPECT_NE(found["status"], "ok");
  EXPECT_EQ(found["proven"], false) << found.dump(1);
}

// One page of the visibility map covers 32,672 heap pages. The rows of shops 0 to 199 alternate between two of them.
TEST_F(DeadRowProofs, AnIndexOnlyScanOfALargeTablePaysForTheVisibilityMapToo) {
  set_up_and_wait(
      "CREATE UNLOGGED TABLE event (shop int, seq int, hidden bool, visits int, pad char(900)) WITH (fillfactor = 10, "
      "autovacuum_enabled = off); INSERT INTO event SELECT CASE WHEN g BETWEEN 8000 AND 32799 THEN 200 + g % 250 ELSE "
      "g % 200 END, CASE WHEN g < 32800 THEN g / 200 * 2 ELSE (g - 32800) / 200 * 2 + 1 END AS seq, g % 200 = 55 AND "
      "(g BETWEEN 1000 AND 4999 OR g BETWEEN 33800 AND 37799), 0, '' FROM generate_series(0, 40799) g; CREATE INDEX ON "
      "event (shop, seq) INCLUDE (hidden)");
  pg::Connection holder(dsn("other"));
  run(holder, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  sql("UPDATE event SET visits = 1 WHERE shop IN (55, 77)");
  const auto worst_of = [&](const char* statement) { return audit_of(statement, {"--prepared", "no"}); };
  const auto paged =
      worst_of("SELECT seq FROM event WHERE shop = $1 AND seq > $2 AND NOT hidden ORDER BY seq LIMIT 10");
  EXPECT_EQ(paged["status"], "violated") << paged.dump(1);
  for (const auto* dead : {"seq < 36", "true"}) {
    sql(fmt::format("DELETE FROM event WHERE shop = 77 AND {}", dead));
    const auto found = worst_of("SELECT seq FROM event WHERE shop = $1 ORDER BY seq LIMIT 20");
    EXPECT_EQ(found["worst_for"], "shop = 77") << dead << found.dump(1);
    EXPECT_GT(found["worst"]["buffers"], found["buffer_budget"]) << dead;
  }
}

}  // namespace
}  // namespace scanbound::testing
