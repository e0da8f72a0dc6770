// Statements whose cost hides from the obvious probe, and values that a report must not show.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "harness/program.hpp"
#include "harness/statements.hpp"

namespace scanbound::testing {
namespace {

// `note` and `message` have an owner, 5, with 3,000 pages of rows.
constexpr const char* lopsided = R"(
CREATE TABLE org AS SELECT g AS id, 'o' || g AS slug, 0 AS n, 0 AS m FROM generate_series(1, 900) g;
ALTER TABLE org ADD PRIMARY KEY (id), ADD UNIQUE (slug);
CREATE TABLE note (id serial PRIMARY KEY, org int, at timestamptz DEFAULT '2020-01-01Z', body text) WITH (fillfactor = 10);
INSERT INTO note (org, body) SELECT CASE WHEN g % 2 = 0 THEN 5 ELSE 6 + g % 300 END, repeat('n', 500) FROM generate_series(1, 6000) g;
CREATE INDEX ON note (org) WHERE org IS NOT NULL;
CREATE TABLE message (id serial PRIMARY KEY, sender int, recipient int, body text) WITH (fillfactor = 10);
INSERT INTO message (sender, recipient, body) SELECT 10 + g % 400, CASE WHEN g % 3 = 0 THEN 5 ELSE 10 + g % 397 END, repeat('m', 500) FROM generate_series(1, 9000) g;
CREATE INDEX ON message (sender); CREATE INDEX ON message (recipient);
CREATE TABLE batch AS SELECT g AS id, g % 10 AS org, g AS at FROM generate_series(1, 100) g; CREATE INDEX ON batch (org);
CREATE TABLE account AS SELECT g AS id, g || '@example.org' AS email, 'hush' || g AS token, 'hush' || g AS phrase FROM generate_series(1, 900) g;
CREATE UNIQUE INDEX ON account (email); CREATE UNIQUE INDEX ON account (token);
CREATE TABLE nothing (org int))";

struct AuditHonesty : ::testing::Test, protected Database {
  AuditHonesty() {
    sql(lopsided);
    vacuum();
  }

  Ended audit(const std::string& statement, const char* format = "json") {
    return run_scanbound({"audit", folder.write("app.sql", statement), "--dsn", dsn(), "--format", format,
                          "--buffers-per-second", "1000000000"});
  }
  nlohmann::json entry(const std::string& statement) {
    return nlohmann::json::parse(audit(statement).output)["statements"][0];
  }

  demo::Scratch folder;
};

TEST_F(AuditHonesty, AnOwnerIsFoundWhereverTheStatementPicksIt) {
  const std::pair<const char*, const char*> cases[] = {
      {"SELECT max(body) FROM note WHERE org = 7", "5"},
      {"SELECT max(n.body) FROM note n JOIN org o ON o.id = n.org WHERE o.slug = 'o7'", "o5"},
      {"SELECT max(body) FROM note WHERE org = (SELECT id FROM org WHERE slug = 'o7')", "o5"},
      {"-- sample: [11, 11]\nSELECT max(body) FROM (SELECT body FROM note WHERE org = $1 UNION ALL SELECT '' FROM "
       "batch WHERE org = $2) s",
       "5"},
      {"SELECT max(body) FROM message WHERE sender = $1 OR recipient = $1", "5"},
      {"SELECT max(body) FROM (SELECT body FROM message WHERE sender = $1 UNION ALL SELECT body FROM note WHERE org = "
       "$1) s",
       "5"},
      {"SELECT c.* FROM org o JOIN LATERAL (SELECT max(body) FROM note WHERE org = o.id) c ON $1 WHERE o.id = $2", "5"},
      {"SELECT body FROM note WHERE org = $1 ORDER BY body LIMIT least($2, 100)", "5"},
      {"DELETE FROM note WHERE org IN (SELECT id FROM batch WHERE org = $1 ORDER BY at LIMIT 1)", "5"},
      {"UPDATE org SET (n, m) = (SELECT count(body), max(id) FROM note WHERE org = org.id) WHERE id = $1", "5"}};
  for (const auto& [statement, owner] : cases) {
    const auto found = entry(statement);
    EXPECT_TRUE(found["status"] == "violated" && found["worst"]["params"][0] == owner) << found.dump(1);
  }
}

TEST_F(AuditHonesty, NothingIsProvenOfValuesThatWereNotTried) {
  for (const auto* statement : {"SELECT body FROM note WHERE org IN (7, 8)", "SELECT * FROM nothing WHERE org = $1",
                                "SELECT count(*) FROM note WHERE org = $1 AND at > $2 AND body IS NULL AND id < 9"}) {
    const auto found = entry(statement);
    EXPECT_TRUE(found["status"] == "ok" && found["proven"] == false && !found["not_shown"].empty()) << found.dump(1);
  }
  EXPECT_TRUE(
      audit("SELECT id FROM note WHERE id > $1 ORDER BY id LIMIT 5 OFFSET $2").output.contains("$2, its offset, is 0"));
}

TEST_F(AuditHonesty, ASettingThatAPolicyComparesIsTriedForEveryOwner) {
  sql("ALTER TABLE note ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON note USING (org = current_setting('app.org', "
      "true)::int);"
      "GRANT SELECT ON note TO PUBLIC");
  for (int number = 0;
       const auto* statement : {"SELECT max(body) FROM note", "SELECT max(body) FROM note WHERE org = $1"}) {
    const auto out = folder.path() / std::to_string(++number);
    const auto ended = run_scanbound({"audit", folder.write("app.sql", statement), "--dsn", dsn("postgres"), "--role",
                                      "checker", "--set", "app.org=7", "--write", out});
    EXPECT_TRUE(ended.code == 2 && ended.output.contains("org = 5")) << ended;
    EXPECT_EQ(run_scanbound({"check", out / "note.yaml", "--dsn", dsn("postgres")}).code, 2)
        << read_file(out / "note.yaml");
  }
}

TEST_F(AuditHonesty, AnOwnerFoundThroughAJoinIsCuredByASubquery) {
  sql("CREATE INDEX ON note (org, at)");
  const auto found = entry("SELECT body FROM note n JOIN org o ON o.id = n.org WHERE slug = $1 ORDER BY at LIMIT 5");
  EXPECT_TRUE(found["status"] == "violated" && found["fix"].dump().contains("org = (SELECT id FROM org WHERE"))
      << found.dump(1);
  EXPECT_EQ(
      entry("SELECT body FROM note WHERE org = (SELECT id FROM org WHERE slug = $1) ORDER BY at LIMIT 5")["status"],
      "ok");
}

TEST_F(AuditHonesty, NoIndexIsAdvisedOnAGuess) {
  const auto found = entry("SELECT id FROM note WHERE org = $1 AND to_jsonb(body) ->> $2 = $3 ORDER BY at LIMIT 5");
  EXPECT_TRUE(found["status"] == "violated" && !found["fix"].dump().contains("->>")) << found.dump(1);
}

TEST_F(AuditHonesty, AnIndexThatServesTwoStatementsIsAdvisedOnce) {
  const auto text = audit(
                        "SELECT body FROM note WHERE org = $1 ORDER BY at LIMIT 5; SELECT body FROM note WHERE org = "
                        "$1 ORDER BY at DESC, id DESC LIMIT 5",
                        "text")
                        .output;
  EXPECT_TRUE(
      text.contains("INDEXES TO BUILD\nCREATE INDEX CONCURRENTLY ON public.note (org, at DESC, id DESC); -- for note "
                    "by org, oldest first; note by org, newest first; untested\n\n"))
      << text;
}

TEST_F(AuditHonesty, AVolatileFunctionIsNotRunEvenWhereNoPlanShowsIt) {
  sql("CREATE FUNCTION loud() RETURNS int LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''it ran''; END'");
  for (const auto* statement : {"SELECT id FROM org ORDER BY id LIMIT loud()",
                                "SELECT id FROM org, (VALUES (loud()), (2)) v (x) WHERE id = $1 AND id > x"}) {
    const auto found = entry(statement);
    EXPECT_TRUE(found["status"] == "unknown" && found.dump().contains("VOLATILE") && !found.dump().contains("it ran"))
        << found.dump(1);
  }
}

TEST_F(AuditHonesty, NoTokenAndNoRowsOwnTextIsPrinted) {
  for (const auto* format : {"json", "text", "html"}) {
    const auto ended = audit(
        "SELECT id FROM account WHERE token = $1; SELECT id FROM account WHERE email = $1 AND phrase = $2", format);
    EXPECT_TRUE(ended.code == 0 && !ended.output.contains("hush")) << ended;
  }
}

TEST_F(AuditHonesty, AListsRewriteKeepsItsValuesWholeAndItsWindowOutside) {
  sql("CREATE TABLE post AS SELECT g AS id, ('author' || g % 5)::char(8) AS author, repeat('p', 500) AS body FROM "
      "generate_series(1, 5000) g;"
      "CREATE INDEX ON post (author, id); ANALYZE post");
  const auto* sample = "-- sample: [[\"author1\", \"author2\"]]\n";
  const auto* rest = "FROM post WHERE author = ANY ($1) ORDER BY id DESC LIMIT 20";
  const std::string rewrite = entry(fmt::format("{}SELECT id, body {}", sample, rest))["fix"]["rewrite"];
  EXPECT_EQ(sql(fmt::format("SELECT count(*) FROM ({}) s", sql::with_constants(rewrite, {"{author1,author2}"}))), "20");
  EXPECT_EQ(entry(fmt::format("{}SELECT id, count(*) OVER () {}", sample, rest))["fix"]["rewrite"], nullptr);
}

}  // namespace
}  // namespace scanbound::testing
