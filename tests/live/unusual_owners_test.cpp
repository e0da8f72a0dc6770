// Owners who are hurt, and whom neither their size nor a sample singles out.

#include "harness/live_test.hpp"

namespace scanbound::testing {
namespace {

struct UnusualOwners : LiveTest {
  Sweep swept(const std::string& schema, const std::string& statement) {
    sql(schema);
    sql("ANALYZE");
    return sweep::sweep_all({drafted_contract(dsn(), statement)}, dsn()).at(0);
  }

  static sql::Values hurt_in(const Sweep& sweep) {
    return !sweep.suspects.empty() && sweep.suspects.front().owner ? sweep.suspects.front().owner->params
                                                                   : sql::Values{};
  }
};

TEST_F(UnusualOwners, OneWhoHasNoRowsYetUnderTheGenericPlan) {
  const auto sweep = swept(
      "CREATE TABLE shop AS SELECT generate_series(1, 4) AS id; ALTER TABLE shop ADD PRIMARY KEY (id);"
      "CREATE TABLE sale (id int PRIMARY KEY, shop int REFERENCES shop, note text); CREATE INDEX ON sale (shop, id);"
      "INSERT INTO sale SELECT g, 1 + g % 3, repeat('n', 200) FROM generate_series(1, 20000) g",
      "SELECT note FROM sale WHERE shop = $1 ORDER BY id DESC LIMIT 10");
  EXPECT_EQ(hurt_in(sweep), sql::Values{"4"});
}

TEST_F(UnusualOwners, OneWhoseKeyHasANullInItsMiddle) {
  const auto sweep = swept(
      "CREATE TABLE memo (team int, gone date, author int, body text) WITH (fillfactor = 10); CREATE INDEX ON memo "
      "(team, gone, author);"
      "INSERT INTO memo SELECT CASE WHEN g % 8 = 0 THEN 2 ELSE g % 5 END, NULL, CASE WHEN g % 8 = 0 THEN 50 ELSE g % "
      "101 END, repeat('m', 500) FROM generate_series(1, 3000) g",
      "SELECT body FROM memo WHERE team = $1 AND gone IS NULL AND author = $2 ORDER BY body LIMIT 10");
  EXPECT_EQ(hurt_in(sweep), (sql::Values{"2", "50"}));
}

constexpr const char* two_tables =
    "CREATE TABLE bill AS SELECT g % 50 AS team, g AS id FROM generate_series(1, 500) g; CREATE INDEX ON bill (team, "
    "id);"
    "CREATE TABLE visit (team int, id int, body text) WITH (fillfactor = 10); CREATE INDEX ON visit (team, id);"
    "INSERT INTO visit SELECT g % 50, g FROM generate_series(1, 500) g;"
    "INSERT INTO visit SELECT 99, g, repeat('v', 500) FROM generate_series(1, 2500) g;";

TEST_F(UnusualOwners, OneWhoHasRowsOnlyInAnotherTable) {
  EXPECT_EQ(hurt_in(swept(two_tables,
                          "SELECT * FROM (SELECT sum(id) FROM bill WHERE team = $1) b, (SELECT max(body) FROM visit "
                          "WHERE team = $1) v")),
            sql::Values{"99"});
}

TEST_F(UnusualOwners, OneWhoHasOnlyDeadRowsInASecondBranch) {
  sql(two_tables);
  hold_snapshot();
  const auto sweep = swept("DELETE FROM visit WHERE team = 99",
                           "(SELECT id FROM bill WHERE team = $1 ORDER BY id LIMIT 5) UNION ALL (SELECT length(body) "
                           "FROM visit WHERE team = $1 ORDER BY id LIMIT 5)");
  ASSERT_EQ(sweep.suspects.size(), 1);
  EXPECT_GT(sweep.suspects[0].buffers, 2000);
}

TEST_F(UnusualOwners, OneWhoseRowsGiveASetReturningFunctionNothing) {
  const auto sweep = swept(
      "CREATE TABLE photo (id int, album int, tags int[], body text); CREATE INDEX ON photo (album, id);"
      "INSERT INTO photo SELECT g, g % 150, CASE WHEN g % 150 = 77 THEN '{}'::int[] ELSE '{1}' END, repeat('p', 50) "
      "FROM generate_series(1, 30000) g WHERE g % 150 <> 77 OR g < 25000",
      "SELECT unnest(tags) FROM photo WHERE album = $1 ORDER BY id LIMIT 5");
  EXPECT_EQ(hurt_in(sweep), sql::Values{"77"});
}

TEST_F(UnusualOwners, OneWhoseRowsAreOrphansUnderAValidForeignKey) {
  const auto sweep = swept(
      "CREATE TABLE maker AS SELECT generate_series(1, 20000) AS id; ALTER TABLE maker ADD PRIMARY KEY (id);"
      "CREATE TABLE part (shop int, maker int NOT NULL REFERENCES maker, at int); CREATE INDEX ON part (shop, at);"
      "SET session_replication_role = replica;"
      "INSERT INTO part SELECT g % 400, CASE WHEN g % 400 = 377 THEN -g ELSE 1 + g % 20000 END, g FROM "
      "generate_series(1, 39999) g",
      "SELECT at FROM part JOIN maker ON id = maker WHERE shop = $1 ORDER BY at DESC LIMIT 5");
  EXPECT_EQ(hurt_in(sweep), sql::Values{"377"});
}

TEST_F(UnusualOwners, OneWhoseDeadEntriesAVacuumLeftUncounted) {
  sql("CREATE TABLE login (id int, seen int, pad text, UNIQUE (id) INCLUDE (pad)) WITH (autovacuum_enabled = off); "
      "CREATE INDEX ON login (seen);"
      "INSERT INTO login SELECT g, 0, repeat('x', 400) FROM generate_series(1, 3000) g;"
      "DO $$BEGIN FOR i IN 1..2000 LOOP UPDATE login SET seen = i WHERE id = 1337; END LOOP; END$$; INSERT INTO login "
      "VALUES (3001)");
  sql("VACUUM (ANALYZE, INDEX_CLEANUP off) login");
  sql("VACUUM (INDEX_CLEANUP off) login");
  const auto sweep =
      sweep::sweep_all({drafted_contract(dsn(), "SELECT seen FROM login WHERE id = $1 LIMIT 1")}, dsn()).at(0);
  EXPECT_EQ(hurt_in(sweep), sql::Values{"1337"});
}

TEST_F(UnusualOwners, AFunctionThatReadsIsSeenHoweverItIsReached) {
  sql(std::string(two_tables) +
      "CREATE FUNCTION visits(int) RETURNS bigint IMMUTABLE LANGUAGE sql AS 'SELECT count(body) FROM visit WHERE team "
      "= $1';"
      "CREATE FUNCTION wrapped(int) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN visits($1); END';"
      "CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 2 * $1; END';"
      "CREATE OPERATOR ### (rightarg = int, function = visits); CREATE DOMAIN visited AS int CHECK (visits(VALUE) >= "
      "0);"
      "CREATE FUNCTION step(bigint, int) RETURNS bigint STABLE LANGUAGE plpgsql AS 'BEGIN RETURN visits($2); END';"
      "CREATE AGGREGATE tally(int) (sfunc = step, stype = bigint); CREATE TYPE mood AS ENUM ('good');"
      "CREATE FUNCTION mood_of(int) RETURNS mood STABLE LANGUAGE plpgsql AS 'BEGIN RETURN min(body) FROM visit; END';"
      "CREATE CAST (int AS mood) WITH FUNCTION mood_of");
  for (const std::string output : {"visits(id)", "wrapped(id)", "### id", "id::visited", "id::mood",
                                   "(SELECT tally(x) FROM (VALUES (id)) v (x))", "twice(id)"})
    EXPECT_EQ(drafted_contract(dsn(), "SELECT " + output + " AS n FROM bill WHERE team = $1 ORDER BY id LIMIT 5")
                  .selectors[0]
                  .growth,
              output == "twice(id)" ? Growth::constant : Growth::unknown)
        << output;
}

}  // namespace
}  // namespace scanbound::testing
