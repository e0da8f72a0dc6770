// The audit of an application, held against what pg_stat_statements recorded of it.

#include <fmt/ranges.h>

#include <thread>

#include "harness/recorded_test.hpp"
#include "pg/rest.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

// Every row of `page` has a page to itself, so a scan of it is over budget.
constexpr const char* one_row_a_page = R"(
CREATE TABLE page (id int PRIMARY KEY, site int, body text) WITH (fillfactor = 10);
INSERT INTO page SELECT g, g % 500, repeat('p', 500) FROM generate_series(1, 3000) g;
CREATE TABLE tally (n bigint))";

struct AuditOfARecord : RecordedTest {
  AuditOfARecord() { set_up(one_row_a_page); }
};

TEST_F(AuditOfARecord, AMeanOverBudgetIsAnAlarmThatNewCallsWithdraw) {
  const auto* statement = "SELECT max(body) FROM page WHERE site = 7";
  send(statement, 20);
  sql("CREATE INDEX ON page (site)");
  const auto old = entry_with(audit(), "max(body)");
  EXPECT_EQ(json({old["status"], old["cause"], old["proven"], old["witness"]}),
            json({"violated", "over_budget", false, nullptr}))
      << old.dump(1);
  EXPECT_GE(old["recorded"]["buffers_per_call"], 3000);
  EXPECT_TRUE(old["reason"].get<std::string>().contains("over 20 calls since 20")) << old["reason"];

  const std::jthread application([&](const std::stop_token& stop) {
    pg::Connection connection(dsn("app"));
    while (pg::rest(Duration(10), stop)) run(connection, statement);
  });
  const auto cured = entry_with(audit({"--watch", "30s"}), "max(body)");
  EXPECT_EQ(cured["status"], "ok") << cured.dump(1);
  EXPECT_LT(cured["recorded"]["buffers_per_call"], 100);
}

TEST_F(AuditOfARecord, AMeanThatNoProbeAccountsForWithdrawsTheProof) {
  sql("CREATE INDEX ON page (site)");
  send("SELECT body FROM page WHERE site = 7", 10);
  send("SELECT id FROM page WHERE site = 7", 10);
  send("SET enable_indexscan = off; SET enable_bitmapscan = off; SELECT id FROM page WHERE site = 7", 2);
  const auto found = audit();
  EXPECT_EQ(entry_with(found, "SELECT body")["proven"], true) << found.dump(1);
  const auto doubted = entry_with(found, "SELECT id");
  EXPECT_TRUE(doubted["status"] == "ok" && doubted["proven"] == false &&
              doubted["not_shown"].dump().contains("buffers on average, and no probe more than"))
      << doubted.dump(1);
}

TEST_F(AuditOfARecord, ALimitThatIsNotKnownIsBudgetedAsAPageWhereverItStands) {
  send("SELECT * FROM (SELECT body FROM page WHERE id < 0 ORDER BY id LIMIT 100) AS inside");
  EXPECT_EQ(entry_with(audit(), "inside")["buffer_budget"], 266);
}

TEST_F(AuditOfARecord, AQueuesFetchIsProbedWithABoundThatFindsRows) {
  set_up(
      "CREATE TYPE phase AS ENUM ('new', 'again', 'running', 'done'); CREATE TABLE chore (id int PRIMARY KEY, lane "
      "int, phase phase, rank int, pad text);"
      "INSERT INTO chore SELECT g, g % 2, CASE WHEN g % 10 = 0 THEN 'done' ELSE 'new' END::phase, g % 7, repeat('c', "
      "400) FROM generate_series(1, 9000) g;"
      "CREATE UNIQUE INDEX ON chore (id, lane) WHERE phase = 'new'");
  send(
      "WITH next AS (SELECT id FROM chore WHERE lane = 1 AND phase < 'running' ORDER BY rank LIMIT 1 FOR UPDATE SKIP "
      "LOCKED) "
      "UPDATE chore SET phase = 'running' FROM next WHERE lane = 1 AND chore.id = next.id",
      5);
  const auto found = entry_with(audit(), "WITH next");
  ASSERT_EQ(found["status"], "violated") << found.dump(1);
  EXPECT_TRUE(found["witness"]["params"].dump().contains("done")) << found.dump(1);
}

TEST_F(AuditOfARecord, APastedWitnessIsNotNewToABaseline) {
  send("SELECT max(body) FROM page WHERE site = 7", 3);
  const auto first = audit();
  const auto baseline = folder.write("first.json", first.dump());
  send("EXPLAIN (ANALYZE, BUFFERS) SELECT min(body) FROM page WHERE site = 7");
  EXPECT_EQ(entry_with(audit({"--baseline", baseline}), "min(body)")["known"], true);
  send("SELECT count(body) FROM page WHERE site = 7", 3);
  EXPECT_EQ(entry_with(audit({"--baseline", baseline}), "count(body)")["known"], false);
}

TEST_F(AuditOfARecord, NoFormOfAStatementVanishes) {
  sql("CREATE FUNCTION total_val() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(body) FROM page';"
      "CREATE PROCEDURE recount() LANGUAGE sql AS 'SELECT count(body) FROM page';"
      "CREATE TABLE spare (n bigint); SELECT pg_stat_statements_reset()");
  send("INSERT INTO tally SELECT count(body) FROM page");
  send("INSERT INTO spare VALUES ((SELECT count(upper(body)) FROM page))");
  send("VALUES ((SELECT count(lower(body)) FROM page))");
  send("BEGIN; DECLARE c CURSOR FOR SELECT count(ltrim(body)) FROM page; FETCH ALL c; COMMIT");
  send("SELECT max(body) FROM page WHERE site OPERATOR(pg_catalog.=) 7");
  send("SELECT total_val()");
  send("CALL recount()");
  send("SELECT pg_catalog.set_config('app.n', count(btrim(body))::text, true) FROM page");
  ASSERT_EQ(
      run_to_end({pg_bin() / "psql", "-X", dsn("app"), "-c", "COPY (SELECT count(rtrim(body)) FROM page) TO STDOUT"})
          .code,
      0);
  const auto found = audit();
  for (const auto* text :
       {"INTO tally", "upper", "lower", "ltrim", "OPERATOR", "total_val", "recount", "rtrim", "btrim"})
    EXPECT_EQ(entry_with(found, text)["status"], "violated") << entry_with(found, text).dump(1);
  EXPECT_EQ(sql("SELECT count(*) FROM tally"), "1") << "only what a write reads is run";
}

TEST_F(AuditOfARecord, AnEntryWhoseTextIsLostIsStillJudged) {
  send("SELECT count(body) FROM page");
  std::filesystem::resize_file(server().data() / "pg_stat_tmp/pgss_query_texts.stat", 0);
  const auto found = audit();
  EXPECT_EQ(found["statements"][0]["status"], "violated") << found.dump(1);
  EXPECT_EQ(found["statements"][0]["calls"], 1);
}

TEST_F(AuditOfARecord, ScanboundNeverTakesTheApplicationsEntry) {
  const auto* statements = "SELECT body FROM page WHERE id = 7; SELECT max(id) FROM page WHERE id < 7;";
  const auto file = folder.write("app.sql", statements);
  std::ignore = scanbound({"audit", file, "--role", "app"}, "postgres");
  std::ignore = scanbound({"gate", file}, "app");
  send(statements, 3);
  const auto found = audit();
  EXPECT_EQ(found["statements"].size(), 2) << found.dump(1);
  for (const auto& entry : found["statements"]) EXPECT_EQ(entry["calls"], 3);
}

TEST_F(AuditOfARecord, TwoRolesStayApart) {
  sql("CREATE SCHEMA side; CREATE TABLE side.page (id int PRIMARY KEY, site int, body text);"
      "INSERT INTO side.page VALUES (1, 7, 'p'); ANALYZE side.page;"
      "DO $$BEGIN EXECUTE format('ALTER ROLE other IN DATABASE %I SET search_path = side', current_database()); END$$;"
      "SELECT pg_stat_statements_reset()");
  for (const auto* role : {"app", "other"}) send("SELECT max(body) FROM page WHERE site = 7", 2, role);
  std::map<std::string, std::string> status_by_role;
  for (const auto found = audit(); const auto& entry : found["statements"])
    status_by_role[entry["role"]] = entry["status"];
  EXPECT_EQ(json(status_by_role), json({{"app", "violated"}, {"other", "ok"}}));
}

TEST_F(AuditOfARecord, AScanWithinBudgetThatIsSentOftenIsHeavy) {
  sql("DELETE FROM page WHERE id > 300");
  set_up("SELECT");
  send("SELECT body FROM page WHERE site = 7", 100);
  send("SELECT body FROM page WHERE id = 7", 1000);
  const auto found = audit();
  EXPECT_EQ(found["status"], "ok");
  EXPECT_EQ(found["statements"][0]["cause"], "heavy") << found.dump(1);
  EXPECT_GT(found["statements"][0]["share"], 0.8);
  EXPECT_EQ(found["statements"][1]["cause"], nullptr);
}

TEST_F(AuditOfARecord, AWitnessCostsWhatItSaysAndTheTextFitsTwoScreens) {
  for (int columns = 0; columns < 40; ++columns)
    send(fmt::format("SELECT max(body) {} FROM page WHERE site = 7",
                     fmt::join(std::vector<std::string>(columns, ", min(id)"), "")));
  const auto found = audit();
  ASSERT_EQ(found["statements"].size(), 40);
  EXPECT_LT(found["load"]["buffers"], 40 * 5 * 3000) << "one scan of a table tells of all its owners";
  const auto& witness = found["statements"][0]["witness"];
  const auto explain =
      "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) " +
      sql::with_constants(witness["sql"].get<std::string>(), {witness["params"][0].get<std::string>()});
  EXPECT_GE(sql::read_plan(sql(explain)).nodes.front().buffers, witness["buffers"].get<std::int64_t>());
  EXPECT_GT(witness["buffers"], 2114);

  // The witness that was just sent is one more.
  const auto text = scanbound({"audit", "--quick", "--watch", "1ms"}).output;
  EXPECT_LT(std::ranges::count(text, '\n'), 60) << text;
  for (const auto* part :
       {"page by site (41 variants)", "every owner", "on PostgreSQL 1", "EXPLAIN (ANALYZE, BUFFERS)"})
    EXPECT_TRUE(text.contains(part)) << part << "\n" << text;
}

TEST_F(AuditOfARecord, AnOldExtensionGetsItsHint) {
  sql("DROP EXTENSION pg_stat_statements; CREATE EXTENSION pg_stat_statements VERSION '1.7'");
  send("SELECT count(body) FROM page");
  const auto ended = scanbound({"audit", "--quick"});
  EXPECT_TRUE((ended.output + ended.errors).contains("ALTER EXTENSION pg_stat_statements UPDATE")) << ended;
}

struct AuditOfOddBytes : RecordedTest {
  AuditOfOddBytes() : RecordedTest("TEMPLATE template0 ENCODING 'SQL_ASCII' LOCALE 'C'") { set_up(one_row_a_page); }
};

TEST_F(AuditOfOddBytes, OneBadEntrySpoilsOnlyItself) {
  pg::Connection app(dsn("app"));
  run(app, "SET client_encoding = 'SQL_ASCII'");
  run(app, "SELECT site /* caf\xE9 */ FROM page WHERE id = 7");
  send("SELECT body FROM page WHERE id = 7");
  const auto found = audit();
  EXPECT_EQ(found["status"], "ok") << found.dump(1);
  EXPECT_EQ(entry_with(found, "SELECT body")["proven"], true);
  EXPECT_EQ(entry_with(found, "SELECT site")["calls"], 1);
}

}  // namespace
}  // namespace scanbound::testing
