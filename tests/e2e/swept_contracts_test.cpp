// A contract that is written by hand may say what no draft would. Its sweep must still not prove too much.

#include "harness/shops_test.hpp"

namespace scanbound::testing {
namespace {

struct SweptContracts : ShopsTest {
  /// The sweep of one selector, with a budget of 80 buffers. `keys` are the selector's other ones, in YAML.
  nlohmann::json sweep_of(const std::string& statement, const std::string& keys, const char* range = "shop") {
    const auto file =
        folder.write("shop.yaml", fmt::format("format: 1\nname: shop\nlimits: {{rows: 4, buffers: 80}}\nselectors:\n  "
                                              "page: {{sql: {}, range: [{}], {}}}\n",
                                              nlohmann::json(statement).dump(), range, keys));
    const auto ended = scanbound({"sweep", file, "--format", "json"});
    if (ended.output.empty()) throw std::runtime_error(ended.errors);
    return nlohmann::json::parse(ended.output)["sweeps"][0];
  }

  static bool finds_all_well(const nlohmann::json& sweep) { return sweep["proven"] && sweep["suspects"].empty(); }
};

constexpr const char* a_large_shop =
    "INSERT INTO item (shop, lane) SELECT 777, CASE g WHEN 2000 THEN 5 ELSE 0 END FROM generate_series(1, 4000) g; "
    "CREATE INDEX ON item (shop, id); CLUSTER item USING item_shop_id_idx";

TEST_F(SweptContracts, AParameterThatIsTestedAboveTheScanIsTriedWithItsOtherValues) {
  set_up_and_wait(a_large_shop);
  const auto found = sweep_of(
      "SELECT pad FROM (SELECT * FROM item WHERE shop = $1 ORDER BY id LIMIT 9000) newest WHERE lane = $2 LIMIT 1",
      "plan: any, params: [{name: shop, from: shop}, {name: lane, from: lane}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, TwoBoundsFromOneRowDoNotSpeakForTheRangesBetweenRows) {
  set_up_and_wait(a_large_shop);
  const auto found =
      sweep_of("SELECT max(pad) FROM item WHERE shop = $1 AND id BETWEEN $2 AND $3",
               "plan: any, params: [{name: shop, from: shop}, {name: first, from: id}, {name: last, from: id}]");
  EXPECT_TRUE(found["not_shown"].dump().contains("from both sides")) << found.dump(1);
}

TEST_F(SweptContracts, OneOwnerOverBudgetDoesNotEndTheSearchForOthers) {
  set_up_and_wait(
      "UPDATE item SET shop = CASE WHEN id < 4000 THEN 777 ELSE 1 + id % 2 END; CREATE INDEX ON item (shop); CREATE "
      "INDEX ON item (id); CLUSTER item USING item_id_idx; ALTER TABLE item ALTER shop SET STATISTICS 1");
  const auto found = sweep_of("SELECT pad FROM item WHERE shop = $1 ORDER BY id DESC LIMIT 5",
                              "plan: any, params: [{name: shop, from: shop}]");
  EXPECT_EQ(found["suspects"].at(0)["params"][0], "777");
  EXPECT_TRUE(found["not_shown"].dump().contains("an owner with no rows")) << found.dump(1);
}

constexpr const char* by_shop = "index: by_shop, overflow: page, params: [{name: shop, from: shop}]";
constexpr const char* in_order =
    "CREATE INDEX by_shop ON item (shop, id); CREATE INDEX ON item (id); CLUSTER item USING item_id_idx";

TEST_F(SweptContracts, AnExactPlanIsMadeForADeletedOwnerWhomTheStatisticsName) {
  set_up_and_wait(fmt::format("UPDATE item SET shop = 777 WHERE id % 2 = 0; {}", in_order));
  sql("DELETE FROM item WHERE shop = 777");
  sql("VACUUM item");
  const auto found = sweep_of("SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 4", by_shop);
  EXPECT_EQ(found["suspects"].at(0)["params"][0], "777") << found.dump(1);
}

TEST_F(SweptContracts, AnExactPlanIsMadeForTheCommonValuesOfAnExpression) {
  set_up_and_wait(
      "UPDATE item SET shop = 777 WHERE id % 2 = 0; CREATE INDEX by_shop ON item (abs(shop), id); CREATE INDEX ON item "
      "(id); CLUSTER item USING item_id_idx");
  sql("DELETE FROM item WHERE shop = 777");
  sql("VACUUM item");
  const auto found = sweep_of("SELECT pad FROM item WHERE abs(shop) = $1 ORDER BY id LIMIT 4",
                              "index: by_shop, overflow: page, params: [{name: shop, from: abs(shop)}]", "abs(shop)");
  EXPECT_EQ(found["suspects"].at(0)["params"][0], "777") << found.dump(1);
}

TEST_F(SweptContracts, AnExactSelectorWithOnlySamplesIsNotProvenWhereACommonValueFlipsItsPlan) {
  set_up_and_wait(in_order);
  const auto swept = [&] {
    return sweep_of("SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 4",
                    "index: by_shop, overflow: page, params: [{name: shop}], samples: [[1]]");
  };
  EXPECT_TRUE(finds_all_well(swept()));
  sql("UPDATE item SET shop = 777 WHERE id > 4000; CLUSTER item; ANALYZE item");
  EXPECT_TRUE(swept()["not_shown"].dump().contains("in the statistics get another plan"));
}

TEST_F(SweptContracts, AnExactPlanIsMadeForAnOwnerWhomAPredicateNames) {
  set_up_and_wait(
      fmt::format("UPDATE item SET shop = CASE WHEN id > 7600 THEN 13 WHEN id % 19 = 13 THEN 19 ELSE id % 19 END; "
                  "{}; DROP INDEX item_id_idx; "
                  "CREATE INDEX ON item (id) WHERE shop IN (13, 14, 15, 16, 17, 18)",
                  in_order));
  const auto found = sweep_of("SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 4", by_shop);
  EXPECT_EQ(found["suspects"].at(0)["params"][0], "13") << found.dump(1);
}

TEST_F(SweptContracts, AnExactPlanIsMadeForTwoCommonValuesThatNoRowHas) {
  set_up_and_wait(
      fmt::format("UPDATE item SET shop = id % 2 * (1 + id % 400), lane = (1 - id % 2) * (1 + id % 400); {}; "
                  "DROP INDEX by_shop; CREATE INDEX by_shop ON item (shop, lane, id)",
                  in_order));
  const auto found =
      sweep_of("SELECT pad FROM item WHERE shop = $1 AND lane = $2 ORDER BY id LIMIT 4",
               "index: by_shop, overflow: page, params: [{name: shop, from: shop}, {name: lane, from: lane}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, AnExactPlanIsMadeForCursorsFromEndToEnd) {
  set_up_and_wait("CREATE INDEX by_shop ON item (shop, id)");
  const auto swept = [&] {
    return sweep_of("SELECT pad FROM item WHERE shop = $1 AND id > $2 ORDER BY id LIMIT 4",
                    "index: by_shop, overflow: page, params: [{name: shop, from: shop}, {name: after, from: id}]");
  };
  EXPECT_TRUE(finds_all_well(swept())) << swept().dump(1);
  sql("CREATE INDEX ON item (id)");
  EXPECT_TRUE(swept()["not_shown"].dump().contains("in the statistics get another plan")) << swept().dump(1);
}

TEST_F(SweptContracts, AnExactPlanIsMadeForTheCommonestOwnerOfEachPartition) {
  set_up_and_wait(
      "CREATE TABLE sale (LIKE item) PARTITION BY RANGE (shop); CREATE TABLE sale_1 PARTITION OF sale FOR VALUES FROM "
      "(0) TO (500); CREATE TABLE sale_2 PARTITION OF sale DEFAULT; "
      "INSERT INTO sale (id, shop, pad) SELECT g, g % 20, repeat('x', 400) FROM generate_series(1, 24000) g; INSERT "
      "INTO sale (id, shop, pad) SELECT g, CASE WHEN g % 3 = 0 THEN 777 ELSE 1000 + g % 97 END, repeat('x', 400) FROM "
      "generate_series(1, 3000) g; CREATE INDEX by_shop ON sale (shop, id); CREATE INDEX ON sale_2 (id)");
  sql("DELETE FROM sale WHERE shop = 777");
  sql("VACUUM sale");
  const auto found = sweep_of("SELECT pad FROM sale WHERE shop = $1 ORDER BY id LIMIT 4", by_shop);
  EXPECT_EQ(found["suspects"].at(0)["params"][0], "777") << found.dump(1);
}

TEST_F(SweptContracts, AnExactPlanIsMadeForAnOwnerWhoHasComeSinceTheStatistics) {
  set_up_and_wait(
      "INSERT INTO item (shop) SELECT 0 FROM generate_series(1, 12000); UPDATE item SET shop = id % 10 * 2; CREATE "
      "INDEX by_shop ON item (shop, id) INCLUDE (pad); CREATE INDEX ON item (shop)");
  sql("INSERT INTO item (shop) SELECT 15 FROM generate_series(1, 2000)");
  const auto found = sweep_of("SELECT state FROM item WHERE shop = $1 ORDER BY id LIMIT 4", by_shop);
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, AnExactLimitThatRunsForEachOfSomeValuesIsNotBoundedByTheWalk) {
  set_up_and_wait(
      "UPDATE item SET shop = CASE WHEN id % 40 = 0 THEN 77 ELSE id / 200 * 2 END, lane = id / 40 % 20; CREATE INDEX "
      "by_shop ON item (shop, lane, id); CREATE INDEX ON item (id); CLUSTER item USING item_id_idx; DROP INDEX "
      "item_id_idx");
  const auto found = sweep_of(
      "SELECT page.* FROM (SELECT generate_series(0, 19) AS n) lanes, LATERAL (SELECT pad FROM item WHERE shop = $1 "
      "AND lane = n ORDER BY id LIMIT 4) page",
      by_shop);
  EXPECT_TRUE(found["suspects"].dump().contains(R"(["77"])")) << found.dump(1);
}

TEST_F(SweptContracts, AnExactScanOfAColumnThatIsAKeyTwiceMayFilterByTheSecond) {
  set_up_and_wait(
      "INSERT INTO item (shop, pad) SELECT g % 20, '' FROM generate_series(1, 40000) g; CREATE INDEX by_shop ON item "
      "(shop, state, state text_pattern_ops)");
  sql("INSERT INTO item (shop, state) SELECT 113, 'a' || string_agg(md5(g || '-' || part), '') FROM generate_series(1, "
      "600) g, generate_series(1, 25) part GROUP BY g");
  const auto found =
      sweep_of("SELECT pad FROM item WHERE shop = $1 AND state ~>=~ 'o' ORDER BY state LIMIT 4", by_shop);
  EXPECT_TRUE(found["suspects"].dump().contains(R"(["113"])")) << found.dump(1);
  EXPECT_FALSE(found["not_shown"].dump().contains("more than its stretch")) << "only the spot check has found it";
}

TEST_F(SweptContracts, AFunctionsLimitIsNotTakenForTheOneInTheText) {
  set_up_and_wait(
      "CREATE INDEX by_shop ON item (shop, lane); CREATE FUNCTION best(int) RETURNS SETOF item STABLE LANGUAGE sql AS "
      "'SELECT * FROM item WHERE shop = $1 ORDER BY lane FETCH FIRST 3 ROWS WITH TIES'");
  const auto found = sweep_of("SELECT pad FROM (SELECT * FROM best($1) ORDER BY id LIMIT 4) top OFFSET 0", by_shop);
  EXPECT_TRUE(found["not_shown"].dump().contains("its LIMIT was not shown")) << found.dump(1);
}

TEST_F(SweptContracts, AFromThatDoesNotUndoWhatTheStatementDoesToItsParameterProvesNothing) {
  set_up_and_wait("CREATE INDEX ON item (shop)");
  const auto found = sweep_of("SELECT pad FROM item WHERE shop = $1 + 1 ORDER BY id LIMIT 4",
                              "plan: any, params: [{name: shop, from: shop}]");
  EXPECT_TRUE(found["not_shown"].dump().contains("is changed before it is compared")) << found.dump(1);
}

TEST_F(SweptContracts, AnExactScanCrossesTheNullsInALaterPartOfItsCursor) {
  set_up_and_wait(
      "ALTER TABLE item ALTER id DROP NOT NULL; UPDATE item SET lane = id; INSERT INTO item (shop, lane) SELECT 1000 + "
      "g % 6, g FROM generate_series(1, 20000) g; "
      "INSERT INTO item (id, shop, lane) SELECT nullif(g = 1, false)::int, 77, 4000 FROM generate_series(1, 1800) g; "
      "CREATE INDEX by_shop ON item (shop, lane, id) INCLUDE (pad)");
  const auto found = sweep_of("SELECT id FROM item WHERE shop = $1 AND (lane, id) > ($2, $3) ORDER BY lane, id LIMIT 4",
                              "index: by_shop, overflow: page, params: [{name: shop, from: shop}, {name: lane, from: "
                              "lane}, {name: id, from: id}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, AValueThatTheStatisticsNameDoesNotStandForThoseThatTheyLack) {
  set_up_and_wait(
      "CREATE TABLE lane AS SELECT generate_series(1, 5) AS id; ALTER TABLE lane ADD PRIMARY KEY (id); TRUNCATE item; "
      "INSERT INTO item (id, shop, lane) SELECT 10 * g, g % 2000, (ARRAY[2, 5, 3, 4])[1 + g / 2000] FROM "
      "generate_series(0, 7999) g; "
      "CREATE INDEX ON item (shop, id); CREATE INDEX ON item (lane); ALTER TABLE item ADD FOREIGN KEY (lane) "
      "REFERENCES lane");
  sql("DELETE FROM item WHERE lane = 5; INSERT INTO item (id, shop, lane) SELECT 30001 + g, g % 2000, 1 FROM "
      "generate_series(1, 4000) g");
  sql("VACUUM item");
  const auto found = sweep_of("SELECT pad FROM item WHERE shop = $1 AND lane = $2 ORDER BY id LIMIT 4",
                              "plan: any, params: [{name: shop, from: shop}, {name: lane, from: lane}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, ARowCursorStartsAScanOnlyByTheKeysThatRunItsWay) {
  set_up_and_wait(
      "TRUNCATE item; INSERT INTO item (shop, lane) SELECT g % 20, g FROM generate_series(1, 2000) g; INSERT INTO item "
      "(shop, lane) SELECT 7, 1000 FROM generate_series(1, 3000); CREATE "
      "INDEX ON item (shop, lane, id DESC) INCLUDE (pad)");
  const auto found =
      sweep_of("SELECT id FROM item WHERE shop = $1 AND (lane, id) > ($2, $3) ORDER BY lane LIMIT 5",
               "plan: any, params: [{name: shop, from: shop}, {name: lane, from: lane}, {name: id, from: id}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, AnOwnerWithNoRowsDoesNotSpeakForThoseThatAScanSkipsTo) {
  set_up_and_wait(
      "TRUNCATE item; INSERT INTO item (shop, lane, pad) SELECT 2 * (g % 200), lane, repeat('x', 100) FROM "
      "generate_series(0, 14) lane, generate_series(1, 600) g; CREATE UNIQUE INDEX ON item (lane, shop, id) INCLUDE "
      "(pad)");
  const auto found = sweep_of("SELECT id FROM item WHERE shop = $1 ORDER BY lane LIMIT 2",
                              "plan: any, params: [{name: shop, from: shop}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, EachLabelOfAnEnumIsAnOwner) {
  set_up_and_wait(
      "CREATE TYPE shop AS ENUM ('a', 'b', 'c'); ALTER TABLE item ADD PRIMARY KEY (id), ALTER shop TYPE shop USING "
      "('{a, b}'::shop[])[1 + id % 2]");
  const auto found = sweep_of("SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 5",
                              "plan: any, params: [{name: shop, from: shop}]");
  EXPECT_TRUE(found["not_shown"].dump().contains("no rows would be over budget")) << found.dump(1);
}

TEST_F(SweptContracts, AValueThatNoPartitionHasDoesNotSpeakForThoseThatOneCould) {
  set_up_and_wait(
      "CREATE TABLE sale (LIKE item) PARTITION BY RANGE (lane); CREATE TABLE low PARTITION OF sale FOR VALUES FROM (0) "
      "TO (100); INSERT INTO sale SELECT id, id % 20, 0, state, pad FROM item; CREATE INDEX ON sale (shop, id)");
  const auto found =
      sweep_of("SELECT pad FROM sale WHERE shop = $1 AND lane = $2 ORDER BY id LIMIT 5",
               "plan: any, prepared: false, params: [{name: shop, from: shop}, {name: lane, from: lane}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, SmallPartitionsThatOneCallScansAreAddedUp) {
  set_up_and_wait(
      "CREATE TABLE sale (LIKE item) PARTITION BY RANGE (shop); CREATE TABLE low PARTITION OF sale FOR VALUES FROM (0) "
      "TO (100) PARTITION BY LIST (lane); CREATE TABLE low_0 PARTITION OF low FOR VALUES IN (0); CREATE TABLE low_1 "
      "PARTITION OF low DEFAULT; INSERT INTO sale SELECT id, id % 9, id % 2, state, pad FROM item WHERE id < 2000");
  const auto found =
      sweep_of("SELECT pad FROM sale WHERE shop = $1 LIMIT 5", "plan: any, params: [{name: shop, from: shop}]");
  EXPECT_TRUE(found["not_shown"].dump().contains("an owner with no rows would have")) << found.dump(1);
}

TEST_F(SweptContracts, SmallPartitionsThatNoOwnerHasHadTogetherAreAddedUp) {
  set_up_and_wait(
      "CREATE TABLE sale (LIKE item INCLUDING DEFAULTS) PARTITION BY LIST (lane); CREATE TABLE a PARTITION OF sale FOR "
      "VALUES IN (0) PARTITION BY RANGE (shop); CREATE TABLE b PARTITION OF sale FOR VALUES IN (1) PARTITION BY RANGE "
      "(shop); CREATE TABLE a1 PARTITION OF a FOR VALUES FROM (MINVALUE) TO (100); CREATE TABLE a2 PARTITION OF a "
      "DEFAULT; CREATE TABLE b1 PARTITION OF b FOR VALUES FROM (MINVALUE) TO (50); CREATE TABLE b2 PARTITION OF b "
      "DEFAULT; INSERT INTO sale (lane, shop) SELECT g % 2, 100 * (g % 2) + g % 40 FROM generate_series(1, 2000) g; "
      "INSERT INTO sale (lane, shop) VALUES (0, 101), (1, 2)");
  const auto found = sweep_of("SELECT pad FROM sale WHERE shop = $1 ORDER BY id LIMIT 4",
                              "plan: any, params: [{name: shop, from: shop}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, OneUnknownValueDoesNotSpeakForThoseOfAnotherTable) {
  set_up_and_wait(
      "CREATE INDEX ON item (shop, id); CREATE UNIQUE INDEX ON item (id); CREATE TABLE rule AS SELECT 'legacy' AS "
      "state, generate_series(1, 200) AS item");
  const auto found = sweep_of(
      "SELECT pad, (SELECT max((SELECT lane FROM item WHERE id = rule.item)) FROM rule WHERE state = $2) FROM item "
      "WHERE shop = $1 AND state <> $2 ORDER BY lane, id LIMIT 5",
      "plan: any, params: [{name: shop, from: shop}, {name: state, from: state}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, AScanOfASmallTableDoesNotSpeakForAnOwnerWhoIsGone) {
  set_up_and_wait(
      "CREATE TABLE visit AS SELECT hashint4(g) AS id, CASE WHEN g % 2 = 0 THEN 777 ELSE g END AS shop FROM "
      "generate_series(1, 3000) g; CREATE INDEX ON visit (id)");
  sql("DELETE FROM visit WHERE shop = 777");
  const auto found = sweep_of("SELECT * FROM visit WHERE shop = $1 ORDER BY id LIMIT 5",
                              "plan: any, prepared: false, params: [{name: shop, from: shop}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, ARowThatEndsAScanIsJudgedAsTheServerReadsIt) {
  set_up_and_wait(
      "CREATE INDEX ON item (shop, lane, id) WITH (fillfactor = 10); INSERT INTO item (id, shop, lane) SELECT 10000 + "
      "g, 777, CASE WHEN g <= 500 THEN -g WHEN g <= 4996 THEN 10 ELSE g END FROM generate_series(1, 5000) g");
  const auto found =
      sweep_of("SELECT pad FROM item WHERE shop = $1 AND (lane, id) > ($2, $3) ORDER BY lane DESC, id DESC LIMIT 8",
               "plan: any, params: [{name: shop, from: shop}, {name: lane, from: lane}, {name: id, from: id}]");
  EXPECT_EQ(finds_all_well(found), std::stoi(sql("SHOW server_version_num")) >= 180000) << found.dump(1);
}

TEST_F(SweptContracts, AFunctionThatACustomPlanWorksOutOnceIsTriedInTheGenericPlan) {
  set_up_and_wait(
      "CREATE INDEX ON item (shop, id); CREATE INDEX ON item (id); CREATE FUNCTION label(int) RETURNS int IMMUTABLE "
      "LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT max(lane) FROM item WHERE id <= 1000); END'");
  const auto found = sweep_of("SELECT pad, label($1) FROM item WHERE shop = $1 ORDER BY id LIMIT 5",
                              "plan: any, params: [{name: shop, from: shop}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, TheFirstCursorDoesNotSpeakForTheOthersUnderAnExists) {
  set_up_and_wait(
      "CREATE INDEX ON item (shop, id); INSERT INTO item (id, shop, state, pad) SELECT 10000 + g, 777, CASE WHEN g "
      "BETWEEN 1000 AND 1500 THEN 'spam' ELSE 'open' END, repeat('x', 1900) FROM generate_series(1, 4800) g");
  const auto found = sweep_of(
      "SELECT EXISTS (SELECT FROM (SELECT state FROM item WHERE shop = $1 AND id > $2 ORDER BY id OFFSET 0) later "
      "WHERE state = 'open')",
      "plan: any, params: [{name: shop, from: shop}, {name: id, from: id}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, ACursorFromAnotherColumnIsNotWidestAtTheOwnersEnd) {
  set_up_and_wait(
      "CREATE TABLE event AS SELECT g / 400 AS shop, g % 400 AS at, CASE g WHEN 3000 THEN 0 ELSE 390 END AS seen, "
      "repeat('x', 1800) AS pad FROM generate_series(0, 7999) g; CREATE INDEX ON event (shop, at)");
  const auto found = sweep_of("SELECT * FROM event WHERE shop = $1 AND at > $2 ORDER BY at",
                              "plan: any, params: [{name: shop, from: shop}, {name: since, from: seen}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, AFewDeadLeavesInEachPartitionAreHeldToTheBudget) {
  set_up_and_wait(
      "CREATE TABLE sale (LIKE item INCLUDING DEFAULTS) PARTITION BY HASH (id); DO $$BEGIN FOR i IN 0..15 LOOP EXECUTE "
      "format('CREATE TABLE sale_%s PARTITION OF sale FOR VALUES WITH (MODULUS 16, REMAINDER %s) WITH (fillfactor = "
      "10)', i, i); END LOOP; END$$; CREATE INDEX ON sale (shop, id) INCLUDE (pad); INSERT INTO sale SELECT g, g % 400 "
      "* 2 FROM generate_series(1, 3200) g");
  sql("INSERT INTO sale SELECT 10000 + g, 301 FROM generate_series(1, 640) g");
  sql("DELETE FROM sale WHERE shop = 301");
  const auto found = sweep_of("SELECT * FROM sale WHERE shop = $1 ORDER BY id LIMIT 5",
                              "plan: any, params: [{name: shop, from: shop}]");
  EXPECT_FALSE(finds_all_well(found)) << found.dump(1);
}

TEST_F(SweptContracts, AnExactSelectorIsNotBoundedPastAnOperatorThatReads) {
  set_up_and_wait(
      "CREATE FUNCTION tally(int) RETURNS bigint IMMUTABLE LANGUAGE sql AS "
      "'SELECT count(pad) FROM public.item WHERE $1 = 77'; CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = tally); "
      "CREATE "
      "INDEX by_shop ON item (shop, id, tally(-id))");
  for (const auto* statement :
       {"SELECT ### id FROM {}",
        "SELECT (SELECT max(n) FROM (VALUES (tally(id)), (1)) tallies (n)) FROM (SELECT id FROM {}) page",
        "SELECT * FROM (SELECT id FROM {}) page WHERE tally(id) >= 0",
        "SELECT sum(id) OVER (ROWS tally($1) PRECEDING) FROM (SELECT id FROM {}) page"}) {
    const auto found =
        sweep_of(fmt::format(fmt::runtime(statement), "item WHERE shop = $1 ORDER BY id LIMIT 5"), by_shop);
    EXPECT_TRUE(found["suspects"].dump().contains(R"(["77"])")) << statement << found.dump(1);
  }
}

TEST_F(SweptContracts, AProofEndsWhereTooManyDeadStretchesAreOverBudget) {
  set_up_and_wait(
      "INSERT INTO item (shop, pad) SELECT 1000 + 2 * (g % 110), repeat('x', 100) FROM generate_series(1, 11000) g; "
      "INSERT INTO item (shop) SELECT generate_series(1001, 1221, 2); CREATE INDEX ON item (shop, id)");
  pg::Connection holder(dsn("other"));
  run(holder, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  sql("DELETE FROM item WHERE shop >= 1000 AND shop % 2 = 0");
  const auto found = sweep_of("SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 4",
                              "plan: any, params: [{name: shop, from: shop}]");
  EXPECT_TRUE(found["not_shown"].dump().contains("only the 100 worst")) << found["not_shown"];
}

TEST_F(SweptContracts, TheFirstCostOfAPageThatIsShorterThanItsContractAllowsIsKept) {
  set_up_and_wait(
      "UPDATE item SET shop = id % 50; CREATE INDEX by_shop ON item (shop, id); ALTER TABLE item ADD PRIMARY KEY (pad, "
      "id); CLUSTER item USING item_pkey");
  sql("DELETE FROM item WHERE shop = 38 AND id BETWEEN 1000 AND 7950");
  const auto found = sweep_of("SELECT pad FROM item WHERE shop = $1 ORDER BY id DESC LIMIT 3", by_shop);
  EXPECT_TRUE(found["suspects"].dump().contains(R"(["38"])")) << found.dump(1);
}

}  // namespace
}  // namespace scanbound::testing
