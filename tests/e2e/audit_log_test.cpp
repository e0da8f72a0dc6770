// The audit and the gate with the real calls in a server's log, and with one schema for each tenant.

#include "harness/recorded_test.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

// Every row has a page to itself, and board 1 has 3,000.
constexpr const char* boards = R"(
CREATE TABLE card (board int, at int, token text, body text) WITH (fillfactor = 10);
INSERT INTO card SELECT CASE WHEN g <= 3000 THEN 1 ELSE 2 + g % 50 END, g, 'hush' || g, repeat('c', 500) FROM generate_series(1, 3500) g;
CREATE INDEX ON card (board, at);
DO $$BEGIN EXECUTE format('ALTER ROLE app IN DATABASE %I SET log_min_duration_statement = 0', current_database()); END$$)";

struct RealCalls : RecordedTest {
  RealCalls() { set_up(boards); }

  std::string log_file() { return folder.write("server.log", log()); }
};

TEST_F(RealCalls, ADeepPageThatTheRecordHidesIsFoundInTheLog) {
  const auto page = [](int board, int offset) {
    return fmt::format("SELECT body FROM card WHERE board = {} ORDER BY at LIMIT 5 OFFSET {}", board, offset);
  };
  for (int board = 2; board < 40; ++board) send(page(board, 0));
  send(page(1, 2900));
  const auto guessed = entry_with(audit(), "OFFSET");
  EXPECT_EQ(json({guessed["status"], guessed["proven"]}), json({"ok", false}));
  const auto found = audit({"--log", log_file()});
  const auto seen = entry_with(found, "OFFSET");
  EXPECT_EQ(
      json({seen["status"], seen["values"], seen["query_id"], seen["worst"]["params"], found["statements"].size()}),
      json({"violated", "seen", guessed["query_id"], {"1"}, 1}))
      << found.dump(1);
  EXPECT_TRUE(seen["witness"]["sql"].get<std::string>().contains("OFFSET 2900"));
}

TEST_F(RealCalls, OwnersAreVariedAroundACallAndAStatementOnlyInTheLogIsListed) {
  send("SELECT max(body) FROM card WHERE board = 7");
  sql("DROP EXTENSION pg_stat_statements");
  const auto found = audit({"--log", log_file()})["statements"][0];
  EXPECT_EQ(json({found["status"], found["worst"]["params"], found["query_id"], found["calls"], found["recorded"]}),
            json({"violated", {"1"}, nullptr, 1, nullptr}))
      << found.dump(1);
}

TEST_F(RealCalls, AProofShowsTheCallWhoseParametersItNumbers) {
  send("SELECT 'hush', body FROM card WHERE board = 7 /* hush */ ORDER BY at LIMIT 5");
  const auto proof = entry_with(audit({"--log", log_file()}), "ORDER BY at")["proof"];
  EXPECT_EQ(proof["call"], "SELECT ?, body FROM card WHERE board = $1 ORDER BY at LIMIT ?") << proof.dump(1);
  EXPECT_EQ(proof["parameters"][0]["holds_for"], "every value of board");
}

TEST_F(RealCalls, OneCallDoesNotShowThatAPatternIsAlwaysTheSame) {
  const auto* statement = "SELECT at FROM card WHERE body LIKE '%' LIMIT 5";
  const auto is_doubted = [&] {
    return entry_with(audit({"--log", log_file()}), "LIKE")["not_shown"].dump().contains("only one real call");
  };
  send(statement);
  EXPECT_TRUE(is_doubted());
  send(statement);
  EXPECT_FALSE(is_doubted());
}

TEST_F(RealCalls, AGuessedPatternThatFindsNothingRaisesNoAlarmWhereTheRecordFindsRows) {
  sql("CREATE TABLE setting AS SELECT 'key' || g AS name, repeat('x', 400) AS pad FROM generate_series(1, 9000) g "
      "ORDER BY md5(g::text); ALTER TABLE setting ADD PRIMARY KEY (name); ANALYZE setting");
  for (int i = 0; i < 30; ++i)
    send("SELECT pad FROM setting WHERE name LIKE 'key%' AND name > 'key2' ORDER BY name LIMIT 10");
  const auto found = entry_with(audit(), "LIKE");
  EXPECT_EQ(json({found["status"], found["proven"]}), json({"ok", false})) << found.dump(1);
}

TEST_F(RealCalls, ASecretUnderAnotherNameIsNeverShown) {
  send("SELECT body FROM (SELECT token AS k, body, at FROM card) s WHERE k > 'hush7' ORDER BY body LIMIT 5");
  send("SELECT max(body) FROM card WHERE to_jsonb(body) ->> 'apiKey' > 'hush8'");
  send(R"(SELECT min(body) FROM card WHERE to_jsonb(body) @> '{"password": "hush9"}')");
  const auto found = audit({"--log", log_file()});
  EXPECT_EQ(found["status"], "violated");
  EXPECT_FALSE(found.dump().contains("hush")) << found.dump(1);
}

TEST_F(RealCalls, CursorsThatDifferOnlyInTheirNamesAreOneStatement) {
  for (int i = 0; i < 5; ++i)
    send(fmt::format("BEGIN; DECLARE cursor_{} CURSOR FOR SELECT body FROM card WHERE board = 7; END", i));
  const auto found = audit()["statements"];
  ASSERT_EQ(found.size(), 1) << found.dump(1);
  EXPECT_EQ(found[0]["calls"], 5);
}

TEST_F(RealCalls, ASecretInACallIsNeverShown) {
  send("SELECT body FROM card WHERE token = 'hush7'");
  send("SELECT at FROM card WHERE board = 7 AND at = 3005 AND body <> 'hushed'");
  const auto out = folder.path() / "out";
  const auto file = log_file();
  for (const auto* format : {"json", "text", "html"}) {
    const auto ended = scanbound({"audit", "--log", file, "--verbose", "--format", format, "--write", out});
    EXPECT_TRUE(ended.code == 2 && !ended.output.contains("hush")) << ended;
  }
  for (const auto& written : std::filesystem::directory_iterator(out))
    EXPECT_FALSE(read_file(written).contains("hush"));
  for (const auto* format : {"json", "text", "sql"}) {
    const auto listed = run_scanbound({"calls", file, "--format", format});
    EXPECT_TRUE(listed.code == 0 && listed.output.contains("token = $1") && !listed.output.contains("hush7")) << listed;
  }
}

TEST_F(RealCalls, TheGateHoldsEveryStatementThatWasSent) {
  send(
      "SELECT body FROM card WHERE board = 7 ORDER BY at LIMIT 5; SELECT relname FROM pg_class; INSERT INTO card (at) "
      "VALUES (1)");
  const auto file = log_file();
  const auto passed = scanbound({"gate", "--log", file});
  EXPECT_TRUE(passed.code == 0 && passed.output.contains("2 passed")) << passed;
  const auto listed = folder.write("app.sql", run_scanbound({"calls", file, "--format", "sql"}).output);
  sql("DROP INDEX card_board_at_idx");
  EXPECT_EQ(scanbound({"gate", "--log", file}).code, 2);
  EXPECT_TRUE(scanbound({"gate", listed}).output.contains("ON public.card (board, at)"));
  EXPECT_EQ(scanbound({"gate", "--log", folder.write("quiet.log", "")}).code, 3);
}

TEST_F(RealCalls, ATenantsOwnSchemaIsTried) {
  sql("CREATE SCHEMA small; CREATE TABLE small.card (LIKE card INCLUDING ALL); INSERT INTO small.card SELECT * FROM "
      "card WHERE board = 7;"
      "CREATE SCHEMA large; ALTER TABLE card SET SCHEMA large; ANALYZE");
  send("SET search_path = small; SELECT max(body) FROM card WHERE board = 7");
  const auto found = entry_with(audit(), "max(body)");
  EXPECT_EQ(json({found["status"], found["witness"]["settings"]["search_path"]}), json({"violated", "large, public"}))
      << found.dump(1);
}

TEST_F(RealCalls, ARecordedFormThatLostItsTypesIsStillMeasured) {
  for (const auto* statement :
       {"SELECT sum(CASE WHEN at > 5 THEN 1 ELSE 0 END) FROM card WHERE board = 7 AND at = 1",
        "SELECT at / 10, count(*) FROM card WHERE board = 7 AND at = 1 GROUP BY at / 10",
        "SELECT body FROM card WHERE board = 7 AND at = ANY (ARRAY[1, 2, 3])",
        "SELECT round(extract(epoch FROM now()) / at, 2) FROM card WHERE board = 7 ORDER BY at LIMIT 2 + 1"})
    send(statement);
  const auto found = audit({"--quick"});
  ASSERT_EQ(found["statements"].size(), 4);
  for (const auto& entry : found["statements"])
    EXPECT_TRUE(entry["status"] == "ok" && entry["worst"] != nullptr) << entry.dump(1);
}

}  // namespace
}  // namespace scanbound::testing
