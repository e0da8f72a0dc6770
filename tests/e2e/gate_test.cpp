#include "audit/gate.hpp"

#include <gtest/gtest.h>

#include "harness/program.hpp"
#include "harness/statements.hpp"

namespace scanbound::testing {
namespace {

constexpr const char* migrated = R"(DROP TABLE IF EXISTS post, author;
CREATE TABLE author (id int PRIMARY KEY, name text);
CREATE TABLE post (id int PRIMARY KEY, org int NOT NULL, author int NOT NULL REFERENCES author, slug text NOT NULL, at int NOT NULL, hidden bool NOT NULL);
CREATE INDEX feed ON post (org, at); CREATE UNIQUE INDEX by_slug ON post (org, slug))";

constexpr const char* gated_statements = R"(-- name: feed
SELECT slug FROM post WHERE org = $1 ORDER BY at DESC LIMIT 20;

-- name: names
SELECT id FROM post WHERE org = $1 ORDER BY slug LIMIT 20;

-- name: signed
SELECT a.name FROM post p JOIN author a ON a.id = p.author WHERE p.org = $1 ORDER BY p.at LIMIT 20;

-- name: total
-- growth: owner
SELECT count(*) FROM post WHERE org = $1;

-- name: hide
UPDATE post SET hidden = true WHERE id = $1;
)";

struct Gate : ::testing::Test, protected Database {
  Ended gate(const std::string& path, const char* format = "text") {
    return run_scanbound({"gate", path, "--dsn", dsn(), "--format", format});
  }

  demo::Scratch folder;
  std::string file = folder.write("app.sql", gated_statements);
};

TEST_F(Gate, FailsWhatLosesAnIndexAndPassesWhatDoesNot) {
  const auto exact =
      folder
          .write("exact.yaml",
                 Spec{"SELECT slug FROM post WHERE org = $1 ORDER BY at LIMIT 51", "feed", "[org]"}.yaml())
          .string();
  const std::tuple<const char*, bool, bool> cases[] = {
      {"SELECT 1", true, true},
      {"ALTER INDEX feed RENAME TO other", true, true},
      {"DROP INDEX feed; CREATE INDEX ON post (org DESC, at DESC, id)", true, true},
      {"ALTER TABLE post ADD extra int", true, true},
      {"DROP INDEX feed", false, false},
      {"DROP INDEX feed; CREATE INDEX feed ON post (at, org)", false, false},
      {"DROP INDEX feed; CREATE INDEX feed ON post (org, at) WHERE NOT hidden", false, false},
      {"ALTER TABLE post RENAME at TO posted", false, false},
      {"ALTER TABLE post RENAME hidden TO gone", false, true},
      {"DROP INDEX by_slug; CREATE INDEX ON post (org, slug COLLATE \"POSIX\")", false, true},
      {"DROP INDEX feed; CREATE INDEX feed ON post (org, (at::bigint))", false, false}};
  for (const auto& [migration, bare_passes, exact_passes] : cases) {
    sql(fmt::format("{}; {}", migrated, migration));
    EXPECT_EQ(gate(file).code, bare_passes ? 0 : 2) << migration << gate(file);
    EXPECT_EQ(gate(exact).code, exact_passes ? 0 : 2) << migration << gate(exact);
  }
}

TEST_F(Gate, AFailureNamesItsLineAndTheIndexThatMendsIt) {
  sql(fmt::format("{}; DROP INDEX by_slug", migrated));
  const auto* index = "CREATE INDEX CONCURRENTLY ON public.post (org, slug);";
  EXPECT_TRUE(gate(file).output.starts_with(file + ":5: names fails") && gate(file).output.contains(index))
      << gate(file);
  EXPECT_TRUE(gate(file, "github").output.starts_with("::error file=" + file + ",line=5,"));
  EXPECT_TRUE(gate(file, "junit").output.contains(R"(failures="1")") && gate(file, "json").output.contains(index));
  sql(index);
  EXPECT_EQ(gate(file).output, "5 passed, 0 failed\n");
}

TEST_F(Gate, TakesWhatOrmsSendAndSeesWhatHidesBehindASubqueryOrAFunction) {
  sql(fmt::format(
      "{}; CREATE TYPE mood AS ENUM ('calm', 'cross'); ALTER TABLE post ADD mood mood; CREATE INDEX ON post (mood, id);"
      "CREATE TABLE event (org int, at int) PARTITION BY RANGE (at); CREATE TABLE early PARTITION OF event FOR VALUES "
      "FROM (0) TO (9);"
      "CREATE TABLE late PARTITION OF event DEFAULT; CREATE INDEX ON event (org);"
      "CREATE FUNCTION me() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'",
      migrated));
  const std::pair<const char*, const char*> cases[] = {
      {"SELECT id FROM post WHERE org = $1 AND mood = CAST($2::text AS mood) ORDER BY at LIMIT 9", nullptr},
      {"SELECT id FROM post WHERE org=? AND slug like ('%'||?||'%') ORDER BY at FETCH FIRST ? ROWS ONLY", nullptr},
      {"SELECT date_trunc($2, to_timestamp(at)) FROM post WHERE id = $1", nullptr},
      {"INSERT INTO author VALUES (1, 'a') ON CONFLICT (id) DO UPDATE SET name = (author.name IS DISTINCT FROM "
       "excluded.name)::text",
       nullptr},
      {"INSERT INTO author (id) SELECT * FROM unnest((%s)::int[]); SELECT 1", nullptr},
      {"SELECT id FROM post WHERE org = me() ORDER BY at LIMIT 9", nullptr},
      {"SELECT id FROM post WHERE author = me()", "post (author);"},
      {"SELECT id FROM post WHERE author = $1 AND mood = $2 ORDER BY id LIMIT 9", "post (author, mood, id);"},
      {"SELECT id FROM post WHERE author = $1 AND mood = CAST('calm'::text AS mood) ORDER BY id LIMIT 9",
       "post (author, mood, id);"},
      {"SELECT id FROM post WHERE author = $1 AND slug ILIKE '%a%' ORDER BY id LIMIT 9", "post (author, id);"},
      {"SELECT id FROM post p WHERE author = $1 AND EXISTS (SELECT FROM event WHERE org = p.id AND at = $2) ORDER BY "
       "slug LIMIT 9",
       "post (author, slug);"},
      {"SELECT id FROM post WHERE org = $1 AND to_jsonb(slug) ->> $2 = $3 ORDER BY at LIMIT 9", nullptr},
      {"SELECT ARRAY(SELECT at FROM event WHERE org = a.id) FROM author a WHERE id = $1", "its growth is owner"},
      {"UPDATE author SET name = ARRAY(SELECT id FROM post WHERE author = author.id)::text WHERE id = $1",
       "its growth is table"}};
  for (const auto& [statement, failure] : cases) {
    const auto ended = gate(folder.write("one.sql", statement));
    EXPECT_TRUE(failure == nullptr ? ended.code == 0 : ended.code == 2 && ended.output.contains(failure))
        << statement << ended;
  }
}

TEST_F(Gate, OnAnEmptyDatabaseItFindsTheGrowthThatAFullOneHas) {
  Database full;
  std::set<std::optional<Growth>> met;
  for (const auto seed : seeds(10)) {
    Dice dice(seed);
    std::string migrations;
    for (int count = 1 + dice.below(3); count > 0; --count) {
      migrations +=
          dice.pick({"DROP INDEX IF EXISTS feed", "DROP INDEX IF EXISTS by_slug", "CREATE INDEX ON post (at)",
                     "CREATE INDEX ON post (org)", "CREATE INDEX ON post (at, org)",
                     "CREATE INDEX ON post (org, at) WHERE NOT hidden", "CREATE INDEX ON post (org, hidden, at)",
                     "CREATE INDEX ON post (org, at DESC, id)", "CREATE INDEX ON post (author)",
                     "ALTER TABLE post DROP CONSTRAINT IF EXISTS post_author_fkey",
                     "ALTER TABLE post ALTER author DROP NOT NULL", "ALTER TABLE post ALTER at TYPE numeric",
                     "ALTER TABLE post DROP CONSTRAINT IF EXISTS post_pkey", "CREATE INDEX ON post (slug)"}) +
          std::string(";");
    }
    sql(fmt::format("{}; {}", migrated, migrations));
    full.sql(
        fmt::format("{}; INSERT INTO author SELECT g FROM generate_series(0, {}) g; INSERT INTO post SELECT g, CASE "
                    "WHEN g % 2 = 0 THEN 0 ELSE g % {} END, g % 3, md5(g::text), g, g % 50 = 0 FROM "
                    "generate_series(1, 10000) g; {} ANALYZE",
                    migrated, dice.pick({3, 3000}), dice.pick({1, 3, 301}), migrations));
    const auto on_empty = audit::run_gate({file}, {}, dsn(), {}, {}, {});
    for (std::size_t i = 0; const auto& passage : audit::run_gate({file}, {}, full.dsn(), {}, {}, {})) {
      EXPECT_TRUE(passage.growth == on_empty.at(i).growth)
          << "seed " << seed << ": " << migrations << passage.name << ": " << passage.reason << "; when empty, "
          << on_empty[i].reason;
      met.insert(on_empty[i++].growth);
    }
  }
  EXPECT_GE(met.size(), 3);
}

}  // namespace
}  // namespace scanbound::testing
