// The proof that an audit shows, and the values that it finds with only a connection.

#include "harness/recorded_test.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

struct ShownProofs : RecordedTest {
  ShownProofs() {
    set_up(
        "CREATE TABLE cook AS SELECT g AS id, 'c' || g AS name FROM generate_series(1, 30000) g; ALTER TABLE cook ADD "
        "PRIMARY KEY (id);"
        "CREATE TABLE dish AS SELECT g AS id, g % 25000 AS kitchen, 1 + g * 7 % 30000 AS cook FROM generate_series(1, "
        "50000) g;"
        "CREATE INDEX ON dish (kitchen, id);"
        "CREATE TABLE step AS SELECT 1 + g % 50000 AS dish, g AS minutes FROM generate_series(1, 100000) g; CREATE "
        "INDEX ON step (dish)");
    // PostgreSQL 14 shows its counters a moment later.
    eventually([&] { return sql("SELECT min(n_live_tup) > 0 FROM pg_stat_user_tables") == "t"; });
  }
};

TEST_F(ShownProofs, AJoinOfMoreOwnersThanCanBeProbedIsBoundedStepByStep) {
  for (const auto* statement :
       {"SELECT name FROM dish LEFT JOIN cook ON cook.id = cook WHERE kitchen = $1 ORDER BY dish.id LIMIT 20",
        "SELECT sum(minutes) FROM dish JOIN step ON step.dish = id WHERE kitchen = $1"}) {
    const auto found = audit_of(statement);
    SCOPED_TRACE(found.dump(1));
    ASSERT_EQ(found["proven"], true);
    const auto& proof = found["proof"];
    EXPECT_EQ(json({proof["bound"]["by"], proof["parameters"][0]["holds_for"],
                    proof["probed"].get<int>() + proof["bounded"].get<int>()}),
              json({"join_steps", "every value of kitchen", 25000}));
    EXPECT_LT(proof["probed"], 200);
    EXPECT_GT(proof["challenges"], 0);
    EXPECT_GE(proof["bound"]["buffers"], found["worst"]["buffers"]);
  }
}

TEST_F(ShownProofs, AListIsBoundedByItsLengthAndItsLargestMembers) {
  const auto* three = "-- sample: [1, 2, 3]\nSELECT sum(minutes) FROM step WHERE dish IN ($1, $2, $3)";
  for (const auto* statement :
       {three, "-- sample: [\"{1,2,3}\"]\nSELECT sum(minutes) FROM step WHERE dish = ANY ($1)"}) {
    const auto found = audit_of(statement);
    ASSERT_EQ(found["proven"], true) << found.dump(1);
    EXPECT_EQ(json({found["proof"]["bound"]["by"], found["proof"]["bounded"]}), json({"list", 50000}));
  }
  // Each of these is within budget alone, and nobody is known to ask for them together.
  sql("INSERT INTO step SELECT 4321 + g % 3, g FROM generate_series(1, 2400) g");
  const auto found = audit_of(three);
  EXPECT_EQ(json({found["status"], found["proven"]}), json({"ok", false})) << found.dump(1);
}

TEST_F(ShownProofs, ASubqueryForEachRowAndALookupOfTheOwnerAreStepsToo) {
  for (const auto* statement :
       {"SELECT id, (SELECT max(name) FROM cook WHERE cook.id = cook) FROM dish WHERE kitchen = $1 ORDER BY id LIMIT "
        "20",
        "SELECT name FROM dish LEFT JOIN cook ON cook.id = kitchen WHERE kitchen = $1 ORDER BY dish.id LIMIT 20"}) {
    const auto found = audit_of(statement);
    ASSERT_EQ(found["proven"], true) << found.dump(1);
    EXPECT_LT(found["proof"]["probed"], 300);
  }
}

TEST_F(ShownProofs, ManyPartitionsDoNotMakeEveryOwnerAProbe) {
  sql("CREATE TABLE meal (LIKE dish) PARTITION BY RANGE (id); DO $$BEGIN FOR i IN 0..29 LOOP EXECUTE format('CREATE "
      "TABLE meal_%s PARTITION OF meal FOR VALUES FROM (%s) TO (%s)', i, i * 2000, i * 2000 + 2000); END LOOP; END$$;"
      "INSERT INTO meal SELECT * FROM dish; CREATE INDEX ON meal (kitchen, id)");
  sql("VACUUM ANALYZE meal");
  const auto found = audit_of("SELECT sum(cook) FROM meal WHERE kitchen = $1");
  ASSERT_EQ(found["proven"], true) << found.dump(1);
  EXPECT_LT(found["proof"]["probed"], 300);
}

TEST_F(ShownProofs, OneLargeFanOutUndoesTheBound) {
  sql("INSERT INTO step SELECT 4321, g FROM generate_series(1, 3000) g");
  const auto found =
      audit_of("SELECT sum(minutes) FROM dish JOIN step ON step.dish = id WHERE kitchen = $1", {"--timeout", "3s"});
  EXPECT_EQ(found["proof"], nullptr) << found.dump(1);
}

TEST_F(ShownProofs, ALookupByAUniqueKeyNeedsAWalkOnlyWhileASnapshotIsHeld) {
  const std::string lookup = "SELECT name FROM cook WHERE id = $1 LIMIT 1";
  EXPECT_EQ(audit_of(lookup)["proof"]["bound"]["by"], "unique_key");
  pg::Connection holder(dsn("other"));
  run(holder, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  sql("ALTER TABLE cook ADD pad char(1500); ALTER TABLE cook ALTER pad SET STORAGE PLAIN;"
      "DO $$BEGIN FOR i IN 1..800 LOOP UPDATE cook SET pad = i WHERE id = 12345; END LOOP; END$$");
  const auto found = audit_of(lookup);
  EXPECT_EQ(json({found["cause"], found["worst"]["params"]}), json({"horizon_held", {"12345"}})) << found.dump(1);
}

TEST_F(ShownProofs, CountersThatWereResetDoNotSpareALookupItsWalk) {
  sql("SELECT pg_stat_reset()");
  pg::Connection writer(dsn("postgres"));
  run(writer, "INSERT INTO cook (id) SELECT -g FROM generate_series(1, 30000) g");
  run(writer, "SELECT pg_sleep(1.1)");  // A backend reports its counts at most once a second.
  EXPECT_NE(audit_of("SELECT name FROM cook WHERE id = $1 LIMIT 1")["proof"]["bound"]["by"], "unique_key");
}

TEST_F(ShownProofs, ALookupThatAlsoNamesItsOwnerIsProvenUntilANewOwnerIsLarge) {
  sql("CREATE TABLE card AS SELECT md5(g::text) AS id, 'club' || g % 3 AS club, repeat('c', 400) AS pad FROM "
      "generate_series(1, 6000) g;"
      "ALTER TABLE card ADD PRIMARY KEY (id), SET (fillfactor = 10); CREATE INDEX ON card (club)");
  sql("VACUUM ANALYZE card");
  const std::string lookup = "SELECT pad FROM card WHERE id = $1 AND club = $2";
  EXPECT_EQ(audit_of(lookup)["proven"], true) << audit_of(lookup).dump(1);
  sql("INSERT INTO card SELECT 'n' || g, 'new', repeat('c', 400) FROM generate_series(1, 3000) g");
  const auto found = audit_of(lookup);
  EXPECT_EQ(found["proof"], nullptr) << found.dump(1);
}

TEST_F(ShownProofs, AnOwnerWithOnlyDeadRowsIsNamed) {
  sql("INSERT INTO dish SELECT g, 77777, 1 FROM generate_series(1, 60000) g; DELETE FROM dish WHERE kitchen = 77777");
  const auto found = audit_of("SELECT cook FROM dish WHERE kitchen = $1 ORDER BY id LIMIT 5");
  EXPECT_EQ(found["worst"]["params"], json({"77777"})) << found.dump(1);
}

struct FoundValues : RecordedTest {
  FoundValues() {
    set_up(
        "CREATE TABLE bid (lot int, at int, note text) WITH (fillfactor = 10); CREATE INDEX ON bid (lot, at);"
        "INSERT INTO bid SELECT CASE WHEN g <= 3000 THEN 1 ELSE 2 + g % 50 END, g, repeat('b', 500) FROM "
        "generate_series(1, 3500) g");
  }
};

TEST_F(FoundValues, AnOffsetIsFittedToTheRecord) {
  send("SELECT note FROM bid WHERE lot = 1 ORDER BY at LIMIT 5 OFFSET 95", 30);
  const auto found = entry_with(audit(), "OFFSET");
  EXPECT_EQ(found["values"], "fitted") << found.dump(1);
  EXPECT_TRUE(found["assumed"].dump().contains("$3 is '100', which fits the record"));
}

TEST_F(FoundValues, APatternIsNotTakenForAnEquality) {
  sql("CREATE TABLE tag AS SELECT g AS id, md5(g::text) AS name FROM generate_series(1, 5000) g; CREATE UNIQUE INDEX "
      "ON tag (name)");
  const auto* search = "SELECT id FROM tag WHERE name LIKE $1";
  EXPECT_EQ(audit_of(search)["growth"], "table");
  sql("CREATE INDEX ON tag (name text_pattern_ops)");
  EXPECT_LT(audit_of(search)["worst"]["buffers"], 10);
}

TEST_F(FoundValues, ACodeThatGivesAccessIsHiddenEvenWhereItHurts) {
  sql("CREATE TABLE oauth_grant AS SELECT 'C0DE' || lot || '-' || at AS code, note FROM bid; ANALYZE oauth_grant");
  const auto found = audit_of("SELECT note FROM oauth_grant WHERE code = $1 ORDER BY note LIMIT 1");
  EXPECT_EQ(found["status"], "violated");
  EXPECT_FALSE(found.dump().contains("C0DE")) << found.dump(1);
}

TEST_F(FoundValues, AnIndexIsAdvisedBesideAnotherFilterAndItsTrialTellsOfTheLargestOwner) {
  set_up(
      "CREATE TABLE wager (lot int, note text) WITH (fillfactor = 10);"
      "INSERT INTO wager SELECT CASE WHEN g <= 3000 THEN 1 ELSE 2 + g % 500 END, repeat('w', 500) FROM "
      "generate_series(1, 4000) g");
  const auto* statement = "SELECT note FROM wager WHERE lot = $1 AND note <> 'x'";
  EXPECT_TRUE(audit_of(statement)["fix"]["sql"].dump().contains("(lot)"));
  const auto fix = audit_of(statement, {"--scratch-dsn", copy()})["fix"];
  EXPECT_LT(fix["after"], 10);
  EXPECT_TRUE(fix["message"].dump().contains("the largest owner's call still visits")) << fix;
}

TEST_F(FoundValues, ACallThatASessionMadeLastIsSeen) {
  send("SELECT note FROM bid WHERE lot = 2 ORDER BY at LIMIT 5 OFFSET 0", 100);
  pg::Connection session(dsn("app") + " application_name=shop");
  run(session, "SELECT note FROM bid WHERE lot = 1 ORDER BY at LIMIT 5 OFFSET 2900");
  const auto found = entry_with(audit(), "OFFSET");
  EXPECT_EQ(json({found["values"], found["cause"]}), json({"seen", "deep_offset"})) << found.dump(1);
}

TEST_F(FoundValues, AGenericPlanIsNotJudgedForAStatementThatIsNeverPrepared) {
  sql("CREATE TABLE sale (id int PRIMARY KEY, shop int, note text); CREATE INDEX ON sale (shop, id);"
      "INSERT INTO sale SELECT g, CASE WHEN g < 4 THEN 9 ELSE 1 + g % 3 END, repeat('n', 200) FROM generate_series(1, "
      "20000) g; ANALYZE sale");
  const auto swept = [&](const char* prepared) {
    const auto draft = scanbound(
        {"init", "--sql", "SELECT note FROM sale WHERE shop = $1 ORDER BY id DESC LIMIT 10", "--prepared", prepared});
    EXPECT_EQ(draft.output.contains("prepared: false"), prepared == std::string("no"));
    return scanbound({"sweep", folder.write("sale.yaml", draft.output), "--strict"});
  };
  EXPECT_EQ(swept("yes").code, 2);
  EXPECT_EQ(swept("no").code, 0);
  // The record shows this LIMIT as a parameter, under which the generic plan is another.
  send("SELECT note FROM sale WHERE shop = 1 ORDER BY id DESC LIMIT 10", 10);
  const auto found = entry_with(audit({"--prepared", "yes"}), "sale WHERE");
  EXPECT_EQ(json({found["worst"]["params"], found["witness"]["plan_mode"]}), json({{"9"}, "generic"})) << found.dump(1);
}

}  // namespace
}  // namespace scanbound::testing
