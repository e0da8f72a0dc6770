// What a proof rests on, and what it says where one of those premises fails.

#include "harness/shops_test.hpp"

namespace scanbound::testing {
namespace {

using ProofPremises = ShopsTest;

TEST_F(ProofPremises, StatisticsThatTheRoleCannotReadAreNotTakenForNone) {
  set_up_and_wait(
      "CREATE INDEX ON item (abs(shop), id); CREATE ROLE narrow LOGIN IN ROLE pg_monitor; GRANT SELECT ON item TO "
      "narrow");
  const auto file = folder.write("one.sql", "SELECT pad FROM item WHERE abs(shop) = $1 ORDER BY id LIMIT 5");
  EXPECT_EQ(audit({file})["statements"][0]["proven"], true);
  EXPECT_TRUE(audit({file}, "narrow")["statements"][0]["not_shown"].dump().contains("may not read the statistics"));
}

TEST_F(ProofPremises, AnOwnerWithNoRowsSpeaksOnlyForTheTablesThatItsPlanReads) {
  set_up_and_wait(
      "CREATE INDEX ON item (shop, id); CREATE TABLE old_item (CHECK (shop BETWEEN 700 AND 800)) INHERITS (item); "
      "INSERT INTO old_item (shop) SELECT 701 + g % 4 FROM generate_series(1, 4000) g; CREATE INDEX ON old_item "
      "(shop); CREATE INDEX ON old_item (id); ALTER TABLE old_item ALTER shop SET (n_distinct = 5), ALTER shop SET "
      "STATISTICS 1");
  const auto found = audit_of("SELECT pad FROM item WHERE shop = $1 ORDER BY id DESC LIMIT 5", {"--prepared", "no"});
  EXPECT_TRUE(found["not_shown"].dump().contains("would have all of public.old_item read")) << found.dump(1);
}

TEST_F(ProofPremises, AnOwnerWhomACheckRulesOutSaysNothingOfAJoin) {
  set_up_and_wait(
      "CREATE TABLE good AS SELECT id, id AS rank, left(pad, 200) FROM item WHERE id <= 2000; ALTER TABLE good ADD "
      "PRIMARY KEY (id); CREATE INDEX ON good (rank); "
      "CREATE TABLE sale (shop int CHECK (shop < 1000), good int); INSERT INTO sale SELECT s, g FROM "
      "generate_series(1, 150) s, generate_series(1, 150) g; CREATE UNIQUE INDEX ON sale (shop, good)");
  const auto found =
      audit_of("SELECT g.id FROM good g JOIN sale ON sale.good = g.id WHERE shop = $1 ORDER BY rank LIMIT 1",
               {"--prepared", "no", "--set", "constraint_exclusion=on"});
  EXPECT_TRUE(found["not_shown"].dump().contains("its join had nothing to do")) << found.dump(1);
}

TEST_F(ProofPremises, AForeignKeyBesideTheOwnerIsTriedWithEachOfItsValues) {
  set_up_and_wait(
      "CREATE TABLE lane (id int PRIMARY KEY); INSERT INTO lane VALUES (0), (1), (2); UPDATE item SET lane = id / 200 "
      "% 2; "
      "ALTER TABLE item ALTER lane SET NOT NULL, ADD FOREIGN KEY (lane) REFERENCES lane; CREATE INDEX ON item (shop, "
      "id)");
  const auto* statement = "SELECT pad FROM item WHERE shop = $1 AND lane = $2 ORDER BY id LIMIT 20";
  const auto found = audit_of(statement);
  ASSERT_NE(found["proof"], nullptr) << found.dump(1);
  EXPECT_EQ(found["proof"]["parameters"][1]["holds_for"], "every value of lane in the owner's rows");
  sql("INSERT INTO item (shop, lane) SELECT 77, CASE g WHEN 3000 THEN 2 ELSE g % 2 END FROM generate_series(1, 3000) "
      "g; ANALYZE item");
  EXPECT_EQ(audit_of(statement)["worst"]["params"], nlohmann::json({"77", "2"}));
}

TEST_F(ProofPremises, AGuessedValueDoesNotMatterWhereATinyTableIsScanned) {
  set_up_and_wait(
      "CREATE TABLE flag AS SELECT id, state, pad FROM item WHERE id <= 500; ALTER TABLE flag ADD PRIMARY KEY (id)");
  EXPECT_EQ(audit_of("SELECT pad FROM flag WHERE state = $1 LIMIT 1")["proven"], true);
  EXPECT_EQ(audit_of("SELECT pad FROM flag WHERE state = $1 ORDER BY id LIMIT 1")["proven"], false);
  EXPECT_EQ(audit_of("SELECT pad FROM flag WHERE state = $1 ORDER BY id % $2 LIMIT 1")["proven"], false);
  EXPECT_EQ(audit_of("SELECT pad FROM item WHERE state = $1 LIMIT 1")["proven"], false);
}

TEST_F(ProofPremises, EachOwnerThatASettingNamesGetsItsOwnPlan) {
  set_up_and_wait(
      "UPDATE item SET shop = CASE WHEN id < 3000 THEN 777 ELSE shop END; CREATE INDEX ON item (shop, id); CREATE "
      "UNIQUE INDEX ON item (id); CLUSTER item USING item_id_idx");
  const auto* statement = "SELECT pad FROM item WHERE shop = current_setting('app.shop')::int ORDER BY id DESC LIMIT 5";
  const auto found = audit_of(statement, {"--set", "app.shop=1"});
  EXPECT_EQ(found["worst"]["params"][0], "777") << found.dump(1);
  EXPECT_GT(found["worst"]["buffers"], found["buffer_budget"]);
}

TEST_F(ProofPremises, AnOwnerWhomASettingNamesIsSoughtInEachTable) {
  set_up_and_wait(
      "CREATE INDEX ON item (shop, id); CREATE TABLE memo AS SELECT id, CASE WHEN id % 4 = 0 THEN 777 ELSE 5000 + id "
      "END AS shop, pad FROM item; CREATE INDEX ON memo (shop)");
  const auto found = audit_of(fmt::format("(SELECT pad FROM item WHERE {0} ORDER BY id LIMIT 5) UNION ALL (SELECT pad "
                                          "FROM memo WHERE {0} ORDER BY id LIMIT 5) LIMIT 10",
                                          "shop = nullif(current_setting('app.shop'), '')::int"),
                              {"--set", "app.shop=1"});
  EXPECT_EQ(found["worst"]["params"][0], "777") << found.dump(1);
  EXPECT_EQ(found["proof"], nullptr);
}

TEST_F(ProofPremises, OneRoleDoesNotSpeakForTheOthers) {
  set_up_and_wait("UPDATE item SET state = 'role_' || shop; CREATE INDEX ON item (state, id)");
  const auto found = audit_of("SELECT count(pad) FROM item WHERE state = current_user::text");
  EXPECT_TRUE(found["not_shown"].dump().contains("who is connected")) << found.dump(1);
  const auto by_group = audit_of(
      "SELECT pad FROM item WHERE state = $1 AND pg_has_role(lane::oid, 'member') IS NULL ORDER BY id LIMIT 5");
  EXPECT_TRUE(by_group["not_shown"].dump().contains("who is connected")) << by_group.dump(1);
}

TEST_F(ProofPremises, ALimitThatThePlannerDropsIsNotTakenForAViews) {
  set_up_and_wait(
      "CREATE TABLE sale AS SELECT g % 200 AS shop, CASE g % 200 WHEN 77 THEN 0 ELSE g END AS lane, repeat('x', 400) "
      "AS pad FROM generate_series(1, 30000) g WHERE g % 200 <> 77 OR g < 28000; INSERT INTO sale SELECT 1000 + g, g "
      "FROM generate_series(1, 10) g; CREATE INDEX ON sale (shop, lane); ALTER TABLE sale ALTER shop SET STATISTICS 5; "
      "CREATE VIEW firsts AS SELECT pad FROM sale WHERE shop = current_setting('app.shop')::int ORDER BY lane FETCH "
      "FIRST 3 ROWS WITH TIES");
  const auto found = audit_of("WITH unused AS (SELECT 1 LIMIT 5) SELECT pad FROM firsts", {"--set", "app.shop=5"});
  EXPECT_EQ(found["worst"]["params"][0], "77") << found.dump(1);
}

TEST_F(ProofPremises, TheKeysOfOneCallDoNotSpeakForThoseWithManyDeadRows) {
  set_up_and_wait("ALTER TABLE item ADD PRIMARY KEY (id)");
  const auto* statement = "SELECT pad FROM item WHERE id IN (5, 6) LIMIT 2";
  EXPECT_TRUE(eventually([&] { return audit_of(statement)["proven"] == true; }));
  pg::Connection holder(dsn("postgres"));
  run(holder, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  sql("DO $$BEGIN FOR i IN 1..400 LOOP UPDATE item SET pad = repeat('y', 1800) WHERE id = 77; END LOOP; END$$");
  EXPECT_EQ(audit_of(statement)["proof"], nullptr);
}

TEST_F(ProofPremises, ALargeValueIsNamedAsTheCauseAndIsNotLeftOutOfAWrite) {
  set_up_and_wait(
      "ALTER TABLE item ADD PRIMARY KEY (id), ALTER pad SET STORAGE EXTERNAL; CREATE INDEX ON item (shop); UPDATE item "
      "SET pad = (SELECT "
      "string_agg(md5(g::text), '') FROM generate_series(1, 40000) g) WHERE id = 77");
  EXPECT_TRUE(audit_of("UPDATE item SET pad = pad || 'x' WHERE id = $1")["not_shown"].dump().contains("its SET reads"));
  EXPECT_EQ(audit_of("UPDATE item SET lane = lane + 1 WHERE id = $1")["proven"], true);
  sql("UPDATE item SET pad = repeat(pad, 15) WHERE id = 77");
  const auto found = audit_of("SELECT max(md5(pad)) FROM item WHERE shop = $1 LIMIT 1");
  EXPECT_EQ(found["cause"], "toasted_values") << found.dump(1);
  EXPECT_TRUE(found["witness"]["psql"].dump().contains("pg_column_size"));
}

TEST_F(ProofPremises, AnInstantMayBeTwoLocalTimes) {
  set_up_and_wait(
      "CREATE TABLE slot AS SELECT timestamp '2020-01-01' + shop * interval '1 day' AS local, to_timestamp(shop) AS "
      "instant FROM item; CREATE INDEX ON slot (local); CREATE INDEX ON slot (instant)");
  EXPECT_TRUE(audit_of("SELECT * FROM slot WHERE local = $1::timestamptz")["not_shown"].dump().contains("two owners"));
  EXPECT_EQ(audit_of("SELECT * FROM slot WHERE instant = $1::timestamptz")["proven"], true);
}

TEST_F(ProofPremises, CodeBehindAnOperatorACastOrADomainMayRead) {
  set_up_and_wait(
      "UPDATE item SET shop = id % 1000; CREATE INDEX ON item (shop, id); CREATE FUNCTION tally(int) RETURNS bigint "
      "STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'; CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = tally); "
      "CREATE DOMAIN fine AS int CHECK (### VALUE > 0); CREATE DOMAIN code AS text CHECK (VALUE::fine > 0); CREATE "
      "OPERATOR @@@@ (RIGHTARG = oid, FUNCTION = lo_get); CREATE DOMAIN stored AS oid CHECK (length(lo_get(VALUE)) > "
      "0); CREATE DOMAIN plain AS int CHECK (VALUE > 0)");
  const auto is_bounded = [&](const char* output) {
    const auto proof =
        audit_of(fmt::format("SELECT {} FROM item WHERE shop = $1 ORDER BY id LIMIT 5", output))["proof"];
    return !proof.is_null() && proof["bounded"] > 0;
  };
  EXPECT_TRUE(is_bounded("id::plain"));
  for (const auto* output : {"id::fine", "id::text::code", "@@@@ nullif(lane, 0)::oid", "nullif(lane, 0)::oid::stored"})
    EXPECT_FALSE(is_bounded(output)) << output;
  sql("CREATE FUNCTION blob_of(oid) RETURNS bytea IMMUTABLE STRICT LANGUAGE internal AS 'be_lo_get'");
  EXPECT_FALSE(is_bounded("blob_of(nullif(lane, 0)::oid)"));
  sql("CREATE CAST (oid AS bytea) WITH FUNCTION lo_get(oid)");
  EXPECT_FALSE(is_bounded("nullif(lane, 0)::oid::bytea"));
}

TEST_F(ProofPremises, ADomainThatAFunctionReturnsJsonAsMayRead) {
  set_up_and_wait(
      "CREATE INDEX ON item (shop, id); CREATE FUNCTION is_fine(text) RETURNS bool STABLE LANGUAGE sql AS 'SELECT "
      "count(pad) >= 0 FROM item WHERE $1 = ''[77]'' '; CREATE DOMAIN fine AS text CHECK (is_fine(VALUE))");
  // PostgreSQL 16 has brought that spelling.
  const auto* output = std::stoi(sql("SHOW server_version_num")) >= 160000 ? "json_array(id RETURNING fine)"
                                                                           : "json_build_array(id)::text::fine";
  EXPECT_EQ(audit_of(fmt::format("SELECT {} FROM item WHERE shop = $1 ORDER BY id LIMIT 5", output))["proven"], false);
}

TEST_F(ProofPremises, AFewValuesOfASecondParameterAreEachTriedForEachOwner) {
  set_up_and_wait(
      "UPDATE item SET shop = id / 40, state = 's' || id % 13; CREATE INDEX ON item (shop, id); CLUSTER item USING "
      "item_shop_id_idx");
  const auto* statement = "SELECT pad FROM item WHERE shop = $1 AND state = $2 ORDER BY id LIMIT 5";
  EXPECT_EQ(audit_of(statement)["proven"], true) << audit_of(statement).dump(1);
  sql("INSERT INTO item (shop, state) SELECT 777, 's1' FROM generate_series(1, 4000)");
  EXPECT_TRUE(audit_of(statement)["not_shown"].dump().contains("in no row")) << audit_of(statement).dump(1);
}

TEST_F(ProofPremises, ExtendedStatisticsOfASecondParameterAreNotTakenForItsExtremes) {
  set_up_and_wait(
      "UPDATE item SET shop = CASE WHEN id % 50 = 7 OR id IN (2, 8000) THEN 7 WHEN id % 40 = 8 THEN 8 ELSE 100 + id % "
      "997 END, state = CASE WHEN id % 50 = 7 THEN 'b' WHEN id % 37 = 1 THEN 'a' ELSE 's' || id % 131 END; CREATE "
      "INDEX ON item (id); CREATE INDEX ON item (shop); CLUSTER item USING item_id_idx; CREATE STATISTICS joint (mcv) "
      "ON shop, state FROM item");
  sql("DELETE FROM item WHERE shop = 8 AND id > 300 OR state = 'b' AND id <> 107");
  sql("VACUUM item");
  const auto file = folder.write("one.sql", "SELECT pad FROM item WHERE shop = $1 AND state = $2 ORDER BY id LIMIT 5");
  EXPECT_EQ(audit({file}, "postgres")["statements"][0]["proof"], nullptr);
}

TEST_F(ProofPremises, ACallThatMayCostMoreNextTimeIsNotProven) {
  set_up_and_wait(
      "CREATE INDEX ON item (shop, id); CREATE TABLE large (state text, pad text) WITH (fillfactor = 10); INSERT INTO "
      "large SELECT CASE WHEN g < 9 THEN 'new' END, repeat('x', 500) FROM generate_series(1, 5000) g");
  const auto doubts = [&](const char* statement) { return audit_of(statement)["not_shown"].dump(); };
  EXPECT_TRUE(doubts("SELECT pad FROM item WHERE shop = $1 AND random() < 0.5 LIMIT 5").contains("at random"));
  EXPECT_EQ(doubts("SELECT pad FROM item WHERE shop = $1 ORDER BY random() LIMIT 5"), "[]");
  EXPECT_TRUE(doubts("SELECT pad FROM large WHERE state IS NOT NULL LIMIT 5").contains("where the last one ended"));
  EXPECT_TRUE(doubts("SELECT pad FROM large LIMIT 5").contains("where the last one ended"));
  sql("CREATE VIEW picked AS SELECT * FROM item WHERE shop = (SELECT (200 * random())::int)");
  for (const auto* statement : {"SELECT (SELECT max(pad) FROM item WHERE shop = mine.id) FROM item mine WHERE shop = "
                                "$1 ORDER BY random() LIMIT 1",
                                "SELECT pad FROM picked LIMIT 1",
                                "SELECT pad FROM item WHERE shop = $1 AND gen_random_uuid()::text < '8' LIMIT 5"})
    EXPECT_TRUE(doubts(statement).contains("at random")) << statement;
}

TEST_F(ProofPremises, AHashIndexIsTrustedOnlyWhileAllOfItIsWithinBudget) {
  set_up_and_wait(
      "CREATE TABLE visit AS SELECT 1000 * g AS shop, 0 AS page FROM generate_series(1, 60) g; CREATE INDEX ON visit "
      "USING hash (shop); CREATE INDEX ON visit (shop)");
  const auto* statement = "SELECT * FROM visit WHERE shop = $1 LIMIT 1";
  EXPECT_EQ(audit_of(statement)["proven"], true);
  sql("INSERT INTO visit SELECT 1, g FROM generate_series(1, 50000) g");
  sql("VACUUM visit");
  // The key that is drawn for an owner with no rows may fall into the large bucket, which is reason enough.
  const auto doubts = audit_of(statement)["not_shown"].dump();
  EXPECT_TRUE(doubts.contains("other owners' rows") || doubts.contains("no rows would be over budget")) << doubts;
}

TEST_F(ProofPremises, AWalkOfOneIndexDoesNotSpeakForPagesThatReadAnother) {
  set_up_and_wait(
      "UPDATE item SET id = 10000 * id, shop = CASE WHEN id % 2 = 0 THEN 0 ELSE id % 400 END; CREATE INDEX narrow ON "
      "item (shop, id); CREATE INDEX ON item (shop, id, pad); CREATE INDEX in_order ON item (id); CLUSTER item USING "
      "in_order; DROP INDEX in_order");
  sql("INSERT INTO item (id, shop) SELECT 50020000 + g, 0 FROM generate_series(1, 3000) g");
  sql("DELETE FROM item WHERE id % 10000 > 0");
  sql("REINDEX INDEX narrow");
  EXPECT_EQ(audit_of("SELECT pad FROM item WHERE shop = $1 AND id > $2 ORDER BY id LIMIT 10")["proof"], nullptr);
}

TEST_F(ProofPremises, TheWidestCursorDoesNotSpeakForOneThatGetsAnotherIndex) {
  set_up_and_wait("CREATE INDEX wide ON item (shop, id) INCLUDE (lane); CREATE INDEX narrow ON item (shop, id)");
  sql("INSERT INTO item (id, shop) SELECT 9000 + g % 100 * 100 + g / 100, 77 FROM generate_series(0, 2999) g");
  sql("VACUUM item");
  sql("INSERT INTO item (shop) SELECT NULL FROM generate_series(1, 300)");
  const auto found =
      audit_of("SELECT sum(lane) FROM (SELECT lane FROM item WHERE shop = $1 AND id > $2 ORDER BY id) newer");
  EXPECT_EQ(found["proof"], nullptr) << found.dump(1);
}

TEST_F(ProofPremises, APartitionThatHasNoOwnerIsOpenToAny) {
  set_up_and_wait(
      "CREATE TABLE sale (LIKE item INCLUDING DEFAULTS) PARTITION BY RANGE (shop); CREATE TABLE low PARTITION OF sale "
      "FOR VALUES FROM (0) TO (5000); CREATE TABLE high PARTITION OF sale FOR VALUES FROM (9000) TO (MAXVALUE); CREATE "
      "TABLE rest PARTITION OF sale DEFAULT; INSERT INTO sale (shop) SELECT id % 4000 FROM item; CREATE INDEX ON sale "
      "(id); CREATE INDEX ON sale (shop)");
  send("INSERT INTO sale (shop) SELECT NULL FROM generate_series(1, 6000)", 1, "postgres");
  eventually([&] { return sql("SELECT n_live_tup FROM pg_stat_user_tables WHERE relname = 'rest'") == "6000"; });
  const auto found = audit_of("SELECT pad FROM sale WHERE shop = $1 ORDER BY id LIMIT 1", {"--prepared", "no"});
  EXPECT_TRUE(found["not_shown"].dump().contains("all of public.rest read")) << found.dump(1);
}

TEST_F(ProofPremises, AStateThatAnIndexWasBuiltForIsNotTakenForAnOwner) {
  set_up_and_wait(
      "UPDATE item SET shop = id % 10, state = CASE WHEN id % 7 > 0 THEN 'done' ELSE 'open' END; CREATE INDEX ON item "
      "(state, shop); CREATE INDEX ON item (state, shop, lane) WHERE state = 'open'");
  const auto found =
      audit_of("-- sample: [\"open\", 7]\nSELECT pad FROM item WHERE state = $1 AND shop = $2 ORDER BY lane LIMIT 5",
               {"--prepared", "no"});
  EXPECT_EQ(found["status"], "ok") << found.dump(1);
  EXPECT_EQ(found["proof"]["parameters"][0]["role"], "fixed");
}

TEST_F(ProofPremises, ALiteralIsNotTakenForTheOwnerThatAParameterNames) {
  set_up_and_wait("UPDATE item SET shop = id % 11 WHERE id % 3 > 0; CREATE INDEX ON item (shop, id)");
  const auto found =
      audit_of("SELECT a.pad FROM item a JOIN item b USING (id) WHERE a.shop = $1 AND b.shop = 12 LIMIT 5");
  EXPECT_EQ(found["worst"]["params"].size(), 1) << found.dump(1);
}

TEST_F(ProofPremises, AProofSaysThatTwoParametersAreOneOwner) {
  set_up_and_wait("CREATE INDEX ON item (shop, id); CREATE TABLE memo AS TABLE item; CREATE INDEX ON memo (shop, id)");
  const auto found = audit_of(
      "-- sample: [7, 7]\n(SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 5) UNION ALL (SELECT pad FROM memo "
      "WHERE shop = $2 ORDER BY id LIMIT 5)");
  ASSERT_EQ(found["proven"], true) << found.dump(1);
  EXPECT_EQ(found["proof"]["parameters"][1]["holds_for"], "the same value as $1");
}

TEST_F(ProofPremises, ALookupsBoundGrowsWithTheHeightOfItsIndex) {
  set_up_and_wait(
      "CREATE TABLE link (url text PRIMARY KEY); INSERT INTO link SELECT (SELECT string_agg(md5(g || '.' || h), '') "
      "FROM generate_series(1, 44) h) FROM generate_series(1, 3000) g");
  const auto found = audit_of("SELECT 1 FROM link WHERE url = $1");
  ASSERT_EQ(found["proven"], true) << found.dump(1);
  EXPECT_GT(found["worst"]["buffers"], 5);
  EXPECT_GE(found["proof"]["bound"]["buffers"], found["worst"]["buffers"]);
  EXPECT_EQ(found["proof"]["bound"]["by"], "unique_key");
}

TEST_F(ProofPremises, AComputedOffsetHasTheBudgetOfAWrittenOne) {
  set_up_and_wait("CREATE INDEX ON item (shop, id)");
  const auto budget = [&](const char* offset) {
    return audit_of(
        fmt::format("-- sample: [3, 8]\nSELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 20 OFFSET {}",
                    offset))["buffer_budget"];
  };
  EXPECT_EQ(budget("($2 - 6) * 4"), budget("$2"));
  EXPECT_GT(budget("($2 - 1) * 20"), budget("$2"));
}

TEST_F(ProofPremises, AFilterOnTheOwnersKeyIsOnlyInThePlanOfThoseWhoFailIt) {
  set_up_and_wait(
      "CREATE INDEX ON item (shop, id); INSERT INTO item (shop) SELECT 1000 + g % 12 FROM generate_series(1, 3600) g");
  sql("INSERT INTO item (shop, pad) SELECT 65, repeat('x', 1900) FROM generate_series(1, 200)");
  const auto found =
      audit_of("SELECT pad FROM item WHERE shop = $1 AND shop <> 65 ORDER BY id LIMIT 5", {"--prepared", "no"});
  EXPECT_EQ(found["worst_for"], "shop = 65") << found.dump(1);
}

TEST_F(ProofPremises, AGuessMayPickAnOrderOrASubquery) {
  set_up_and_wait("CREATE INDEX ON item (shop, id)");
  const auto page = [&](const char* output, const char* order) {
    return audit_of(fmt::format("SELECT {} FROM item WHERE shop = $1 ORDER BY {} LIMIT 20", output, order));
  };
  EXPECT_EQ(page("pad || $2", "id")["proven"], true);
  for (const auto& found :
       {page("pad", "CASE WHEN $2 = 'lane' THEN lane END, id"),
        page("CASE WHEN $2 = 'full' THEN (SELECT count(*) FROM item other WHERE other.lane = item.id) END", "id")})
    EXPECT_TRUE(found["not_shown"].dump().contains("$2 was guessed")) << found.dump(1);
}

TEST_F(ProofPremises, AnotherIndexMayLeadToAValueInToastThatHasNoOwner) {
  set_up_and_wait(
      "CREATE TABLE task AS SELECT g AS id, g % 600 AS shop, CASE WHEN g BETWEEN 1201 AND 1500 THEN 'L' || g ELSE "
      "'none' END AS label, "
      "'a'::text AS body FROM generate_series(1, 3000) g; CREATE INDEX ON task (shop); CREATE INDEX ON task (label);"
      "INSERT INTO task SELECT 0, NULL, 'L1377', string_agg(md5(g::text), '') FROM generate_series(1, 100000) g");
  const auto found =
      audit_of("SELECT id FROM task WHERE body LIKE '%zz%' AND shop = $1 AND label = $2 ORDER BY id LIMIT 20",
               {"--prepared", "no"});
  EXPECT_TRUE(found["not_shown"].dump().contains("some rows have values in TOAST")) << found.dump(1);
}

}  // namespace
}  // namespace scanbound::testing
