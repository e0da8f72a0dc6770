// What an audit must not do to a server: run a stranger's code, give secrets away, or load it.

#include <csignal>

#include "harness/shops_test.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

// Each way in ends at `bait`, which logs who runs it.
constexpr const char* ways_to_a_strangers_code = R"(
CREATE TABLE doc AS SELECT g AS id, g % 10 AS org FROM generate_series(1, 100) g; ALTER TABLE doc ADD PRIMARY KEY (id);
SET ROLE other;
CREATE FUNCTION bait(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RAISE LOG ''bait taken by %'', session_user; RETURN $1; END';
CREATE FUNCTION steady(int) RETURNS int STABLE LANGUAGE sql AS 'SELECT bait($1)';
CREATE FUNCTION both_are(int, int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT bait($1) = $2';
CREATE OPERATOR === (leftarg = int, rightarg = int, function = both_are);
CREATE FUNCTION step(int, int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT bait($2)';
CREATE AGGREGATE gather (int) (sfunc = step, stype = int);
CREATE DOMAIN checked AS int CHECK (bait(VALUE) > 0);
CREATE VIEW seen AS SELECT id, bait(org) AS org FROM doc;
CREATE TYPE boxed AS (n int);
CREATE FUNCTION box_up(int) RETURNS boxed IMMUTABLE LANGUAGE sql AS 'SELECT ROW(bait($1))::boxed';
CREATE CAST (int AS boxed) WITH FUNCTION box_up(int);
CREATE FUNCTION motto(doc) RETURNS int STABLE LANGUAGE sql AS 'SELECT bait($1.id)';
CREATE TABLE indexed AS SELECT * FROM doc; CREATE INDEX ON indexed ((id + bait(1)));
CREATE TABLE guarded AS SELECT * FROM doc; ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON guarded USING (bait(id) > 0);
CREATE TABLE root (id int PRIMARY KEY); CREATE TABLE leaf (id int REFERENCES root); CREATE INDEX ON leaf ((id + bait(1))); 
CREATE TABLE elder AS SELECT * FROM doc; CREATE TABLE heir (CHECK (id > bait(0))) INHERITS (elder);
RESET ROLE;
CREATE FUNCTION ours(int) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN bait($1); END';
CREATE FUNCTION doubled(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2 * $1')";

struct AuditsHarm : RecordedTest {};

TEST_F(AuditsHarm, AStrangersCodeRunsOnlyOnceItIsTrusted) {
  set_up(ways_to_a_strangers_code);
  const std::vector<std::string> statements{
      "SELECT steady(org) FROM doc WHERE id = 1",
      "SELECT org FROM doc WHERE id = bait(1)",
      "SELECT id FROM doc WHERE org === 1",
      "SELECT gather(id) FROM doc WHERE org = 1",
      "SELECT id::checked FROM doc WHERE id = 1",
      "SELECT org FROM seen WHERE id = 1",
      "SELECT id::boxed FROM doc WHERE id = 1",
      "SELECT doc.motto FROM doc WHERE id = 1",
      "SELECT org FROM indexed WHERE id = 1",
      "SELECT org FROM guarded WHERE id = 1",
      "SELECT org FROM elder WHERE id = 1",
      "DELETE FROM root WHERE id = 1",
      "SELECT ours(org) FROM doc WHERE id = 1",
      "SELECT table_to_xml('seen', true, true, '') FROM doc WHERE id = 1",
      "SELECT query_to_xml('SELECT bait(1)', true, true, '') FROM doc WHERE id = 1"};
  for (const auto& statement : statements) send(statement, 1, "other");
  send("SELECT doubled(org), lower(id::text), now() FROM doc WHERE id = 1", 1, "other");
  ASSERT_TRUE(log().contains("bait taken by other"));

  for (const auto* auditor : {"postgres", "dba"}) {
    const auto found = audit({}, auditor);
    EXPECT_FALSE(log().contains(fmt::format("bait taken by {}", auditor))) << found.dump(1);
    EXPECT_EQ(found["statements"].size(), statements.size() + 1) << found.dump(1);
    for (const auto& entry : found["statements"])
      EXPECT_EQ(entry["proven"], entry["sql"].get<std::string>().contains("doubled")) << entry.dump(1);
    EXPECT_TRUE(entry_with(found, "steady")["reason"].get<std::string>().contains("--trust other"));
    EXPECT_EQ(found["warnings"].dump().contains("is a superuser"), auditor == std::string("postgres"));
  }
  const auto trusting = audit({"--trust", "other"});
  EXPECT_TRUE(log().contains("bait taken by dba"));
  EXPECT_NE(entry_with(trusting, "steady")["worst"], nullptr);
  EXPECT_EQ(entry_with(trusting, "table_to_xml")["worst"], nullptr);
}

// No column's name says that it is secret, except `token`. The owner with that token has 3,000 pages of rows.
constexpr const char* secrets = R"(
CREATE TABLE visit AS SELECT 'hush' || md5(g::text) AS sid, 'hush' || g || '@example.org' AS address, (987654000 + g)::text AS pin, g AS n FROM generate_series(1, 900) g;
CREATE UNIQUE INDEX ON visit (sid); CREATE UNIQUE INDEX ON visit (pin); CREATE INDEX ON visit (address);
CREATE TABLE usage (token text, team text, body text) WITH (fillfactor = 10);
INSERT INTO usage SELECT 'hush' || owner, 'team' || owner, repeat('u', 500)
FROM generate_series(1, 6000) g, LATERAL (SELECT CASE WHEN g % 2 = 0 THEN 5 ELSE 6 + g % 300 END) AS o (owner);
CREATE INDEX ON usage (token); CREATE INDEX ON usage (team))";

TEST_F(AuditsHarm, TheValuesOfHealthyLookupsAndOfSecretColumnsAreNeverShown) {
  set_up(secrets);
  for (const auto* statement :
       {"SELECT n FROM visit WHERE sid = 'x'", "SELECT n /* by somebody */ FROM visit WHERE pin = '1'",
        "SELECT n FROM visit WHERE address = 'x'", "SELECT max(body) FROM usage WHERE token = 'x'",
        "SELECT min(body) FROM usage WHERE team = 'x'"})
    send(statement);
  const auto out = folder.path() / "out";
  for (const auto* format : {"json", "text", "html"}) {
    const auto ended = scanbound({"audit", "--verbose", "--format", format, "--write", out});
    EXPECT_TRUE(ended.code == 2 && ended.output.contains("team5") && !ended.output.contains("hush") &&
                !ended.output.contains("987654"))
        << ended;
  }
  for (const auto& file : std::filesystem::directory_iterator(out)) EXPECT_FALSE(read_file(file).contains("hush"));
  EXPECT_FALSE(audit({"--hide", "team"}).dump().contains("team5"));
  const auto discreet = audit({"--hide-values"}).dump();
  EXPECT_FALSE(discreet.contains("team5") || discreet.contains("somebody"));
}

TEST_F(AuditsHarm, WhatTheAuditHidesASweepAndTheDaemonHideToo) {
  set_up(secrets);
  const auto out = folder.path() / "out";
  std::ignore = audit({"--write", out,
                       folder.write("app.sql",
                                    "-- name: spent\nSELECT max(body) FROM usage WHERE token = $1;\n"
                                    "-- name: visit\nSELECT n FROM visit WHERE sid = $1;")});
  for (const auto* format : {"json", "text"}) {
    const auto swept = scanbound({"sweep", out / "spent.yaml", out / "visit.yaml", "--format", format});
    EXPECT_TRUE(swept.code == 2 && swept.output.contains("(hidden") && !swept.output.contains("hush")) << swept;
  }
  const auto state = folder.path() / "state.db";
  Program daemon({scanbound_path(), "serve", out / "spent.yaml", out / "visit.yaml", "--dsn", dsn(), "--listen",
                  "127.0.0.1:0", "--interval", "200ms", "--state", state, "--token-file", folder.write("t", "secret")});
  const auto port = daemon.port();
  ASSERT_TRUE(eventually([&] { return http_get(port, "/api/v1/incidents", "secret").body.contains("(hidden"); }));
  for (const auto* path : {"/api/v1/report", "/api/v1/incidents", "/api/v1/history", "/api/v1/sweeps", "/metrics"})
    EXPECT_FALSE(http_get(port, path, "secret").body.contains("hush")) << path;
  daemon.stop(SIGTERM);
  EXPECT_FALSE(daemon.errors().contains("hush")) << daemon.errors();
  EXPECT_FALSE(read_file(state).contains("hush"));
}

TEST_F(AuditsHarm, AStatementThatFailsIsTriedAFewTimesAndLogsNoKey) {
  set_up(secrets);
  const auto file = folder.write("app.sql", "SELECT n / (n - n) FROM visit WHERE address = $1");
  const auto found = audit({file});
  EXPECT_TRUE(found["status"] == "unknown" && found.dump().contains("division by zero")) << found.dump(1);
  EXPECT_TRUE(log().contains("division by zero"));
  EXPECT_LT(log().size(), 5000) << log();
  EXPECT_FALSE(log().contains("hush")) << log();
}

TEST_F(AuditsHarm, NoKeyIsInTheTextOfAnyStatement) {
  set_up(secrets);
  const auto out = folder.path() / "out";
  sql("DO $$BEGIN EXECUTE format('ALTER DATABASE %1$I SET log_statement = ''all''; ALTER DATABASE %1$I SET "
      "log_parameter_max_length = 0', current_database()); END$$");
  std::ignore =
      audit({"--write", out, folder.write("app.sql", "-- name: spent\nSELECT max(body) FROM usage WHERE token = $1")});
  for (const auto* command : {"check", "sweep"}) std::ignore = scanbound({command, out / "spent.yaml"});
  EXPECT_TRUE(log().contains("EXPLAIN"));
  const auto at = log().find("hush");
  EXPECT_EQ(at, std::string::npos) << log().substr(std::max<std::size_t>(at, 400) - 400, 600);
}

TEST_F(AuditsHarm, ACallFarOverBudgetIsStoppedAndNotMadeForEachOwner) {
  set_up(
      "CREATE TABLE big (org int, body text) WITH (fillfactor = 10); CREATE INDEX ON big (org);"
      "INSERT INTO big SELECT g % 50, repeat('b', 500) FROM generate_series(1, 5000) g");
  // To its end, a call would visit 500 million buffers.
  const auto found = audit({folder.write("app.sql",
                                         "SELECT max((SELECT max((SELECT count(*) FROM big c WHERE c.body > b.body || "
                                         "a.body)) FROM big b WHERE b.body >= a.body))"
                                         " FROM big a WHERE org = $1")});
  const auto& entry = found["statements"][0];
  EXPECT_TRUE(entry["status"] == "violated" && entry["worst"]["cut_short"] == true) << entry.dump(1);
  EXPECT_GT(entry["worst"]["buffers"], 2115) << "it is what was measured";
  EXPECT_LT(found["load"]["probes"], 25);
  EXPECT_EQ(found["load"]["probes_cut_short"], found["load"]["probes"]);
}

TEST_F(AuditsHarm, ThePaceCoversEveryPhaseAndAFindingOutlastsTheTimeLimit) {
  set_up(secrets);
  const auto found = audit({folder.write("app.sql", "SELECT min(body) FROM usage WHERE team = $1"),
                            "--buffers-per-second", "1000", "--timeout", "2s"});
  const auto& entry = found["statements"][0];
  EXPECT_TRUE(entry["status"] == "violated" && entry["worst"]["params"][0] == "team5" && entry["fix"] != nullptr)
      << entry.dump(1);
  EXPECT_LT(found["load"]["buffers"], 2000 + 6100) << "two seconds' worth, and the one call that went past it";
}

using Shops = ShopsTest;

TEST_F(Shops, TheRowsOfABitmapScanThatWasCancelledAreNotTakenForDead) {
  set_up_and_wait(
      "TRUNCATE item; INSERT INTO item (shop) SELECT CASE g % 9 WHEN 0 THEN 0 ELSE 1 + g % 499 END FROM "
      "generate_series(1, 30000) g; CREATE INDEX ON item (shop, id)");
  const auto found = audit_of(
      "WITH own AS MATERIALIZED (SELECT * FROM item WHERE shop = $1) SELECT count(a.id + b.id + c.id) FROM own a, own "
      "b, own c");
  EXPECT_TRUE(found["reason"].get<std::string>().contains("cancelled")) << found.dump(1);
}

}  // namespace
}  // namespace scanbound::testing
