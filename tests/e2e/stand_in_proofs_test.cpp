// A probe is a plain SELECT. What a proof says where the application sends a write, a lock or a cursor.

#include "harness/shops_test.hpp"

namespace scanbound::testing {
namespace {

// Each row of `part` has a page to itself, and no index finds those of an item.
constexpr const char* parts =
    "ALTER TABLE item ADD PRIMARY KEY (id); CREATE INDEX ON item (shop, id);"
    "CREATE TABLE part (item int, pad text) WITH (fillfactor = 10);"
    "INSERT INTO part SELECT g, repeat('p', 500) FROM generate_series(1, 2500) g";

constexpr const char* parts_of_item = "(SELECT count(*) FROM part WHERE part.item = item.id)";

struct StandInProofs : ShopsTest {
  void expect_proven(const std::string& statement) {
    const auto found = audit_of(statement);
    EXPECT_TRUE(found["status"] == "ok" && found["proven"] == true) << found.dump(1);
  }
  void expect_violated(const std::string& statement) {
    const auto found = audit_of(statement);
    EXPECT_EQ(found["status"], "violated") << found.dump(1);
  }
  void expect_unproven(const std::string& statement, const char* why) {
    const auto found = audit_of(statement);
    EXPECT_TRUE(found["status"] == "ok" && found["proven"] == false && found["not_shown"].dump().contains(why))
        << found.dump(1);
  }
};

TEST_F(StandInProofs, EverySubqueryOfAWriteIsRunOrNamed) {
  set_up_and_wait(parts);
  for (const auto* write :
       {"UPDATE item SET lane = 1 WHERE id = $1 RETURNING {}",
        "WITH done AS (UPDATE item SET lane = {} WHERE id = $1 RETURNING id) SELECT * FROM done UNION SELECT 0"})
    expect_violated(fmt::format(fmt::runtime(write), parts_of_item));
  expect_unproven(
      fmt::format("INSERT INTO item (id) SELECT id FROM item WHERE id = $1 ON CONFLICT (id) DO UPDATE SET lane = {}",
                  parts_of_item),
      "ON CONFLICT");
  if (std::stoi(sql("SHOW server_version_num")) < 150000) return;  // MERGE is new in 15.
  expect_violated(
      fmt::format("MERGE INTO item USING (SELECT id FROM item WHERE id = $1) one ON item.id = one.id WHEN "
                  "MATCHED AND {} > 0 THEN DELETE",
                  parts_of_item));
}

TEST_F(StandInProofs, AFunctionInAWritesNewValuesMayRead) {
  set_up_and_wait(
      fmt::format("{}; CREATE FUNCTION parts(item item) RETURNS bigint STABLE RETURN {}", parts, parts_of_item));
  expect_unproven("UPDATE item SET lane = parts(item) WHERE id = $1", "a function that may read");
  sql("CREATE FUNCTION last() RETURNS int STABLE RETURN (SELECT max(item) FROM part); ALTER TABLE item ALTER lane SET "
      "DEFAULT last()");
  expect_unproven("INSERT INTO item (shop) SELECT shop FROM item WHERE id = $1", "a function on public.item");
  expect_proven("UPDATE item SET lane = nextval('item_id_seq'), state = lower(now()::text) WHERE id = $1");
}

TEST_F(StandInProofs, AWriteThatReturnsOnlyKeysStillVisitsItsRows) {
  set_up_and_wait(fmt::format("{}; UPDATE part SET item = CASE WHEN item % 9 > 0 THEN 7 ELSE item END", parts));
  sql("VACUUM (FULL, ANALYZE) part");
  const auto* statement = "WITH gone AS (DELETE FROM part WHERE item = $1 RETURNING 1) SELECT count(*) FROM gone";
  EXPECT_EQ(audit_of(statement)["fix"]["sql"], "CREATE INDEX CONCURRENTLY ON public.part (item);");
  set_up_and_wait("CREATE INDEX ON part (item)");
  sql("VACUUM part");
  expect_violated(statement);
}

TEST_F(StandInProofs, AWriteVisitsTheRowsThatItJoins) {
  set_up_and_wait(
      fmt::format("{}; UPDATE part SET item = CASE WHEN item % 9 > 0 THEN 7 ELSE item END, pad = 'sent'; "
                  "ALTER TABLE part ADD spare char(600) DEFAULT ''; CREATE INDEX ON part (item, pad)",
                  parts));
  set_up_and_wait("UPDATE part SET spare = 's'; INSERT INTO part SELECT 9000 + g FROM generate_series(1, 9000) g");
  const std::string unsent = "EXISTS (SELECT FROM part WHERE part.item = item.id AND part.pad <> 'sent')";
  expect_proven("SELECT pad FROM item WHERE id = $1 AND " + unsent);
  expect_violated("DELETE FROM item WHERE id = $1 AND " + unsent);
  expect_unproven("UPDATE item SET lane = (SELECT max(id) FROM item) WHERE id = $1 AND " + unsent, "only an index");
}

TEST_F(StandInProofs, WhatOnlyGivesANewValueIsNotLeftOut) {
  set_up_and_wait(fmt::format("{}; CREATE VIEW counted AS SELECT id, {} AS parts FROM item", parts, parts_of_item));
  expect_violated("UPDATE item SET lane = c.parts FROM counted c WHERE c.id = item.id AND item.id = $1");
  expect_violated("WITH made AS (INSERT INTO part SELECT parts FROM counted WHERE id = $1 RETURNING item) TABLE made");
  expect_unproven("UPDATE item SET lane = parts FROM counted c WHERE c.id = item.id AND item.id = $1",
                  "more of counted");
  expect_unproven(
      fmt::format("WITH held AS (SELECT id, pad, {} FROM item WHERE id = $1 FOR UPDATE) SELECT pad FROM held",
                  parts_of_item),
      "more of part");
}

TEST_F(StandInProofs, NoProbeHasTheValuesThatAWriteReturns) {
  set_up_and_wait(parts);
  const std::string moved = "WITH moved AS (UPDATE item SET shop = 7 WHERE id = $1 RETURNING shop) ";
  expect_proven(moved + "SELECT * FROM moved");
  expect_unproven(moved + "SELECT pad FROM moved JOIN item USING (shop)", "new values");
}

TEST_F(StandInProofs, ALockKeepsASubqueryApart) {
  set_up_and_wait(parts);
  expect_proven("SELECT max(id) FROM (SELECT id FROM item WHERE shop = $1 FOR UPDATE) own");
  sql("INSERT INTO item (shop) SELECT 777 FROM generate_series(1, 4000)");
  expect_violated("WITH own AS (SELECT * FROM item WHERE shop = $1 FOR SHARE) SELECT * FROM own ORDER BY id LIMIT 1");
  expect_unproven("SELECT * FROM (SELECT * FROM item FOR UPDATE) every WHERE shop = $1 ORDER BY id LIMIT 1",
                  "a subquery of it locks rows");
}

TEST_F(StandInProofs, AWriteOrALockHasPoliciesOfItsOwn) {
  set_up_and_wait(fmt::format(
      "{}; ALTER TABLE item ENABLE ROW LEVEL SECURITY; CREATE POLICY shown ON item FOR SELECT USING (id > 0);"
      "CREATE POLICY erased ON item FOR DELETE USING (id > 0); CREATE POLICY changed ON item FOR UPDATE USING ({} > 0)",
      parts, parts_of_item));
  for (const auto* statement :
       {"UPDATE item SET lane = 1 WHERE id = $1", "SELECT pad FROM item WHERE id = $1 FOR SHARE"})
    expect_unproven(statement, "other policies");
  expect_proven("DELETE FROM item WHERE id = $1");
}

TEST_F(StandInProofs, AWalkDoesNotSpeakForAViewThatBypassesAPolicy) {
  set_up_and_wait(
      "UPDATE item SET shop = id % 4, state = CASE WHEN id % 4 = 3 AND id BETWEEN 3000 AND 5500 THEN 'spam' END;"
      "CREATE INDEX ON item (shop, id); CREATE VIEW feed AS SELECT * FROM item WHERE state IS NULL;"
      "ALTER TABLE item ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON item USING (shop = 0)");
  const auto file = folder.write("app.sql", "SELECT pad FROM feed WHERE shop = $1 AND id > $2 ORDER BY id LIMIT 20");
  const auto found = audit({file, "--role", "app"}, "postgres")["statements"][0];
  EXPECT_TRUE(found["status"] == "violated" || found["proven"] == false) << found.dump(1);
}

TEST_F(StandInProofs, TheRestOfALimitedWriteCounts) {
  set_up_and_wait(parts);
  const auto* batch = "DELETE FROM item WHERE id IN (SELECT id FROM item WHERE shop = $1 ORDER BY id LIMIT 20)";
  expect_proven(batch);
  sql("DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET enable_nestloop = off', current_database()); END$$");
  expect_unproven(batch, "searches a large table for them again");
}

TEST_F(StandInProofs, ASubqueryBesideALimitedWriteIsProbed) {
  set_up_and_wait(fmt::format("{}; UPDATE part SET item = 7; CREATE INDEX ON part (item)", parts));
  expect_violated(
      "WITH next AS (SELECT id FROM item WHERE shop = $1 AND lane < 5 ORDER BY id LIMIT 1 FOR UPDATE) UPDATE item SET "
      "pad = (SELECT pad FROM part WHERE part.item = item.shop AND pad < 'p' LIMIT 1) FROM next WHERE item.id = "
      "next.id");
}

TEST_F(StandInProofs, AForeignKeyIsLookedUpWithItsValue) {
  set_up_and_wait(
      "CREATE TABLE shop AS SELECT generate_series(0, 199) AS id; ALTER TABLE shop ADD PRIMARY KEY (id);"
      "ALTER TABLE item ADD FOREIGN KEY (shop) REFERENCES shop; CREATE INDEX ON item (shop)");
  expect_proven("DELETE FROM shop WHERE id = $1");
  set_up_and_wait("UPDATE item SET shop = 7 WHERE id % 10 < 8");
  sql("VACUUM (FULL, ANALYZE) item");
  expect_unproven("DELETE FROM shop WHERE id = $1", "for a common shop");
  EXPECT_LT(audit_of("DELETE FROM shop WHERE id = $1")["typical_buffers"], 20) << "the others are sought in the index";
}

TEST_F(StandInProofs, ACursorIsPlannedForItsFirstRows) {
  set_up_and_wait(parts);
  const std::string cursor = "DECLARE pads CURSOR FOR SELECT pad FROM item WHERE shop = $1 ORDER BY id";
  expect_unproven(cursor, "a cursor is planned for its first rows");
  expect_proven(cursor + " LIMIT 20");
}

TEST_F(StandInProofs, APreparedStatementKeepsItsTypes) {
  set_up_and_wait(parts);
  expect_proven("PREPARE one (bigint) AS SELECT pad FROM item WHERE id = $1 LIMIT 1");
  expect_violated("PREPARE one (numeric(9, 0)) AS SELECT pad FROM item WHERE id = $1 LIMIT 1");
}

}  // namespace
}  // namespace scanbound::testing
