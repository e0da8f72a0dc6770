// The set of indexes that an audit advises, and the rehearsal of a migration.

#include "harness/recorded_test.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

// Every row has a page to itself. Fleet 1 has most of them, and only its oldest are late.
constexpr const char* trips = R"(
CREATE TABLE trip (id serial PRIMARY KEY, fleet int, driver int, late boolean, at int, note text) WITH (fillfactor = 10);
INSERT INTO trip (fleet, driver, late, at, note) SELECT CASE WHEN g % 10 > 0 THEN 1 ELSE 2 + g % 70 END, g % 600, g < 40, g, repeat('n', 500) FROM generate_series(1, 3000) g;
CREATE INDEX by_fleet ON trip (fleet); CREATE INDEX by_driver ON trip (driver, at); CREATE INDEX by_driver_only ON trip (driver))";

constexpr const char* trip_statements = R"(
-- name: late_count
-- sample: [1, true]
SELECT count(*) FROM trip WHERE fleet = $1 AND late = $2;
-- name: late_page
-- sample: [1, true]
SELECT note FROM trip WHERE fleet = $1 AND late = $2 ORDER BY at DESC LIMIT 10;
-- name: of_driver
SELECT note FROM trip WHERE driver = $1 ORDER BY at LIMIT 3;
-- name: notes
SELECT max(note) FROM trip;
-- name: annotate
UPDATE trip SET note = $2, late = true WHERE id = $1;
-- name: add
INSERT INTO trip (fleet, late) VALUES ($1, false) ON CONFLICT (id) DO NOTHING;)";

struct Trips : RecordedTest {
  Trips() { set_up(trips); }

  std::string state_of_copy() {
    pg::Connection connection(scratch);
    return run(connection,
               "SELECT concat((SELECT string_agg(relname || relnatts, ' ' ORDER BY relname) FROM pg_class WHERE "
               "relnamespace = "
               "'public'::regnamespace), (SELECT count(*) FROM trip), ' ', (SELECT last_value FROM trip_id_seq))");
  }

  Ended rehearse(const std::string& migration, const std::string& format = "json") {
    return scanbound(
        {"rehearse", folder.write("change.sql", migration), file, "--scratch-dsn", scratch, "--format", format});
  }

  static json named(const json& report, const char* name) {
    return *std::ranges::find(report["statements"], json(name), [](const json& each) { return each["name"]; });
  }

  std::string file = folder.write("app.sql", trip_statements);
  std::string scratch;
};

TEST_F(Trips, OneMeasuredIndexCuresTwoStatementsAndTheCopyStaysAsItWas) {
  scratch = copy();
  const auto before = state_of_copy();
  const auto migration = folder.path() / "indexes.sql";
  const auto found = audit({file, "--scratch-dsn", scratch, "--write-migration", migration});
  SCOPED_TRACE(found.dump(1));
  ASSERT_EQ(found["indexes"].size(), 1);
  const auto index = found["indexes"][0];
  EXPECT_EQ(json({index["sql"], index["cures"].size(), index["tested"]}),
            json({"CREATE INDEX CONCURRENTLY ON public.trip (fleet, late, at DESC);", 2, "measured"}));
  EXPECT_GT(index["bytes"], 8192);
  EXPECT_TRUE(index["note"].get<std::string>().contains("UPDATE of late"));
  EXPECT_EQ(named(found, "notes")["fix"]["sql"], nullptr);
  EXPECT_EQ(state_of_copy(), before);
  std::set<std::string> redundant;
  for (const auto& each : found["redundant_indexes"]) redundant.insert(each["name"].get<std::string>());
  EXPECT_EQ(redundant, (std::set<std::string>{"public.by_driver_only", "public.by_fleet"}));

  sql(read_file(migration));
  const auto cured = named(audit({file}), "late_page");
  EXPECT_EQ(cured["status"], "ok");
  EXPECT_NEAR(cured["worst"]["buffers"], named(found, "late_page")["fix"]["after"], 3);
}

TEST_F(Trips, NoIndexIsAdvisedForAGuessedMember) {
  sql("ALTER TABLE trip ADD extra jsonb DEFAULT '{}'; SELECT pg_stat_statements_reset()");
  send("SELECT note FROM trip WHERE extra ->> 'colour' = 'red'", 3);
  const auto found = audit({"--scratch-dsn", copy()});
  EXPECT_EQ(entry_with(found, "->>")["status"], "violated");
  EXPECT_EQ(found["indexes"], json::array());
}

TEST_F(Trips, AnIndexThatANewOwnerWouldReadWholeIsNoCure) {
  sql("DROP INDEX by_fleet; UPDATE trip SET fleet = id % 5");
  sql("VACUUM (FULL, ANALYZE) trip");
  const auto one =
      folder.write("one.sql", "SELECT note FROM trip WHERE fleet = $1 OR note LIKE '%s' ORDER BY at DESC LIMIT 10");
  const auto found = audit({one, "--scratch-dsn", copy()});
  EXPECT_EQ(found["status"], "violated");
  EXPECT_FALSE(found["indexes"].dump().contains("(at")) << found.dump(1);
}

TEST_F(Trips, WithoutACopyTheSameIndexIsOnlyPredicted) {
  const auto found = audit({file});
  ASSERT_EQ(found["indexes"].size(), 1) << found.dump(1);
  EXPECT_EQ(
      json({found["indexes"][0]["tested"], found["indexes"][0]["bytes"], named(found, "late_page")["fix"]["tested"]}),
      json({"untested", nullptr, "untested"}));
}

TEST_F(Trips, AnotherStatementsIndexIsNotPredictedToSpareASortThatNoIndexGives) {
  const auto found = audit({folder.write(
      "more.sql", std::string(trip_statements) +
                      "\n-- name: longest\nSELECT id FROM trip ORDER BY pg_column_size(note) DESC LIMIT 2;")});
  ASSERT_EQ(named(found, "longest")["status"], "violated");
  EXPECT_FALSE(found["indexes"].dump().contains("longest")) << found["indexes"].dump(1);
}

TEST_F(Trips, TheAuditedDatabaseIsRefusedAsItsOwnCopyHoweverItIsSpelt) {
  scratch = dsn("postgres") + " application_name=another  connect_timeout=5";
  for (const auto& ended : {scanbound({"audit", file, "--scratch-dsn", scratch}), rehearse("DROP TABLE trip")}) {
    EXPECT_EQ(ended.code, 3);
    EXPECT_TRUE(ended.errors.contains("leads to the audited database")) << ended;
  }
}

TEST_F(Trips, ARehearsalTellsWhatGetsBetterWorseAndBrokenAndCommitsNothing) {
  scratch = copy();
  const auto before = state_of_copy();
  const auto ended = rehearse(
      "\xEF\xBB\xBF-- +goose Up\r\nBEGIN;\r\nDROP INDEX by_driver, by_driver_only;\r\nSELECT setval('trip_id_seq', "
      "9000);\r\nCOMMIT;\r\n"
      "CREATE INDEX CONCURRENTLY ON trip (fleet, late, at);\r\n-- +goose Down\r\nDROP TABLE trip;\r\n");
  EXPECT_EQ(ended.code, 2) << ended;
  const auto report = json::parse(ended.output);
  EXPECT_EQ(json({named(report, "of_driver")["change"], named(report, "late_page")["change"],
                  named(report, "notes")["change"]}),
            json({"worse", "better", "same"}))
      << ended;
  EXPECT_EQ(named(report, "late_page")["after"]["params"], json({"1"}));
  EXPECT_EQ(named(report, "of_driver")["after"]["buffers"], 3000);

  const auto renamed = json::parse(rehearse("ALTER TABLE trip RENAME late TO tardy").output);
  for (const auto* name : {"late_count", "annotate", "insert into trip"})
    EXPECT_EQ(named(renamed, name)["change"], "broken") << name;
  for (const auto* change :
       {"DROP CONSTRAINT trip_pkey", "ADD fare int NOT NULL DEFAULT 0; ALTER TABLE trip ALTER fare DROP DEFAULT"})
    EXPECT_EQ(
        named(json::parse(rehearse(std::string("ALTER TABLE trip ") + change).output), "insert into trip")["change"],
        "broken")
        << change;
  EXPECT_EQ(rehearse("ALTER TABLE trip ADD COLUMN fare int", "text").output,
            "0 broken, 0 worse, 0 better, 6 the same. The copy is unchanged.\n");
  EXPECT_TRUE(rehearse("DROP INDEX by_driver, by_driver_only", "github").output.starts_with("::error file="));

  const auto failed = rehearse("DELETE FROM trip; END;\nDROP INDEX no_such_index;");
  EXPECT_EQ(failed.code, 3);
  EXPECT_TRUE(failed.errors.contains("change.sql:2: the migration failed")) << failed;
  EXPECT_EQ(state_of_copy(), before);
}

TEST_F(Trips, ARehearsalThatIsKilledLeavesTheCopyAsItWas) {
  scratch = copy();
  const auto before = state_of_copy();
  Program rehearsal({scanbound_path(), "rehearse",
                     folder.write("slow.sql", "DELETE FROM trip; COMMIT; SELECT pg_sleep(600)"), file, "--dsn", dsn(),
                     "--scratch-dsn", scratch});
  const auto sleepers = [&] { return sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"); };
  ASSERT_TRUE(eventually([&] { return sleepers() == "1"; })) << rehearsal.errors();
  rehearsal.stop(SIGKILL);
  EXPECT_TRUE(eventually([&] { return sleepers() == "0"; }));
  EXPECT_EQ(state_of_copy(), before);
}

TEST_F(Trips, AgainstABaselineOnlyWhatNewlyHurtsOrDoublesSetsTheExitCode) {
  const auto baseline = folder.write("earlier.json", audit({file}).dump());
  const auto code = [&] {
    return scanbound({"audit", file, "--baseline", baseline, "--buffers-per-second", "100000000"}).code;
  };
  EXPECT_EQ(code(), 0);
  sql("DROP INDEX by_driver, by_driver_only");
  EXPECT_EQ(code(), 2);
  sql("CREATE INDEX ON trip (driver, at)");
  EXPECT_EQ(code(), 0);
  sql("INSERT INTO trip (fleet, driver, at, note) SELECT 1, 1000 + g, g, repeat('n', 500) FROM generate_series(1, "
      "4000) g");
  EXPECT_EQ(code(), 2);
  EXPECT_TRUE(scanbound({"audit", file, "--baseline", file}).errors.contains("this is not an audit's JSON"));
}

}  // namespace
}  // namespace scanbound::testing
