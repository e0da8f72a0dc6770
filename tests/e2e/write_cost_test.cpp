// What a write sets off, and indexes that are no B-tree, through the audit and the gate.

#include "harness/recorded_test.hpp"

namespace scanbound::testing {
namespace {

// Each row of `remark` has a page to itself. Only the key from `page` to `book` has an index.
constexpr const char* library = R"(
CREATE TABLE book (id int PRIMARY KEY, title text, tags text[]);
CREATE TABLE page (id int PRIMARY KEY, book int REFERENCES book ON DELETE CASCADE); CREATE INDEX ON page (book);
CREATE TABLE remark (id int, page int REFERENCES page ON DELETE CASCADE, body text) WITH (fillfactor = 10);
CREATE TABLE shelf (id int PRIMARY KEY, within int REFERENCES shelf ON DELETE CASCADE); CREATE INDEX ON shelf (within);
INSERT INTO book SELECT g, 't', ARRAY['tag' || g] FROM generate_series(1, 300) g;
INSERT INTO page SELECT g, g FROM generate_series(1, 300) g;
INSERT INTO remark SELECT g, 1 + g % 300, repeat('r', 500) FROM generate_series(1, 3000) g;
INSERT INTO shelf SELECT g, nullif(g / 2, 0) FROM generate_series(1, 100) g;
CREATE VIEW short_book AS SELECT * FROM book WHERE title = 't')";

struct TrueCost : RecordedTest {
  TrueCost() { set_up(library); }

  nlohmann::json entry(const std::string& statement) {
    return audit({folder.write("app.sql", statement)})["statements"][0];
  }
  Ended gate(const std::string& statement) { return scanbound({"gate", folder.write("app.sql", statement)}); }
};

TEST_F(TrueCost, ACascadeIsFollowedThroughEveryLevelAndCuredByItsIndex) {
  const auto* statement = "DELETE FROM book WHERE id = $1";
  const auto hurt = entry(statement);
  EXPECT_TRUE(hurt["status"] == "violated" && hurt["worst"]["buffers"] > 3000) << hurt.dump(1);
  const auto failed = gate(statement);
  EXPECT_TRUE(failed.code == 2 && failed.output.contains("remark_page_fkey")) << failed;
  ASSERT_EQ(hurt["fix"]["sql"], "CREATE INDEX CONCURRENTLY ON public.remark (page);");
  sql(hurt["fix"]["sql"]);
  EXPECT_EQ(entry(statement)["proven"], true);
  EXPECT_EQ(gate(statement).code, 0);
  EXPECT_EQ(sql("SELECT count(*) FROM remark"), "3000");
}

TEST_F(TrueCost, OnlyAWriteThatChangesAKeyLooksItUp) {
  EXPECT_EQ(entry("UPDATE page SET book = $2 WHERE id = $1")["status"], "ok");
  EXPECT_EQ(entry("UPDATE page SET id = -id WHERE id = $1")["status"], "violated");
  EXPECT_EQ(entry("WITH gone AS (DELETE FROM page WHERE id = $1 RETURNING book) SELECT * FROM gone")["status"],
            "violated");
  if (std::stoi(sql("SHOW server_version_num")) < 150000) return;  // MERGE is new in 15.
  EXPECT_EQ(
      entry("MERGE INTO page USING book ON page.book = book.id AND book.id = $1 WHEN MATCHED THEN DELETE")["status"],
      "violated");
}

TEST_F(TrueCost, WhatNoReadCanShowIsNeverProven) {
  const auto* update = "UPDATE short_book SET title = $2 WHERE id = $1";
  EXPECT_EQ(entry(update)["proven"], true);
  sql("CREATE TRIGGER same BEFORE UPDATE ON book FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()");
  for (const auto& [statement, why] : {std::pair(update, "trigger"),
                                       {"DELETE FROM shelf WHERE id = $1", "any depth"},
                                       {"DELETE FROM short_book WHERE id = $1", "through the view"}}) {
    const auto found = entry(statement);
    EXPECT_TRUE(found["status"] == "ok" && found["proven"] == false && found["not_shown"].dump().contains(why))
        << found.dump(1);
  }
}

TEST_F(TrueCost, AKeyOrATriggerThatIsOutOfSightIsNamed) {
  set_up(R"(
CREATE TABLE loan (id int PRIMARY KEY, reader text) PARTITION BY RANGE (id); CREATE TABLE loan_1 PARTITION OF loan DEFAULT;
CREATE TABLE card (id int PRIMARY KEY, number int, code int GENERATED ALWAYS AS (-number) STORED UNIQUE);
INSERT INTO loan SELECT id FROM book; INSERT INTO card SELECT id, id FROM book;
CREATE TABLE fine (loan int REFERENCES loan_1, card int REFERENCES card (code));
CREATE VIEW titled AS SELECT id AS number, title FROM book;
CREATE TABLE visit AS SELECT id FROM book; CREATE VIEW any_visit AS TABLE visit; CREATE RULE told AS ON DELETE TO visit DO ALSO NOTIFY gone)");
  const auto expect_named = [&](const char* statement, const char* why) {
    const auto found = entry(statement);
    EXPECT_TRUE(found["proven"] == false && found["not_shown"].dump().contains(why)) << found.dump(1);
  };
  expect_named("DELETE FROM loan WHERE id = $1", "a part of public.loan");
  expect_named("UPDATE card SET number = 0 WHERE id = $1", "generated");
  expect_named("UPDATE titled SET number = 0 WHERE number = $1", "through the view");
  expect_named("INSERT INTO page SELECT * FROM page WHERE id = $1 ON CONFLICT (id) DO UPDATE SET id = 0",
               "ON CONFLICT");
  expect_named("DELETE FROM any_visit WHERE id = $1", "rule");
  const auto* update = "UPDATE loan SET reader = '' WHERE id = $1";
  EXPECT_EQ(entry(update)["proven"], true);
  sql("CREATE TRIGGER gone AFTER DELETE ON loan FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()");
  expect_named(update, "trigger");
}

TEST_F(TrueCost, OnlyAPlainForeignKeyIsLookedUpAsAProbeDoes) {
  set_up(R"(
CREATE TABLE room (id int PRIMARY KEY, code varchar(8) UNIQUE, floor int, UNIQUE (floor, id));
INSERT INTO room SELECT id, id, 1 FROM book;
CREATE TABLE desk (room bigint REFERENCES room, code char(8), floor int); CREATE INDEX ON desk (room))");
  const auto* statement = "DELETE FROM room WHERE id = $1";
  EXPECT_EQ(entry(statement)["proven"], true);
  EXPECT_TRUE(
      entry(fmt::format("WITH gone AS (DELETE FROM desk WHERE room = $1) {}", statement))["not_shown"].dump().contains(
          "pass over rows"));
  for (const auto* key : {"(code) REFERENCES room (code)", "(floor, room) REFERENCES room (floor, id)"}) {
    sql(fmt::format("ALTER TABLE desk DROP CONSTRAINT IF EXISTS odd, ADD CONSTRAINT odd FOREIGN KEY {}", key));
    EXPECT_TRUE(entry(statement)["not_shown"].dump().contains("odd has several columns, or two types")) << key;
  }
}

TEST_F(TrueCost, NoIndexIsAdvisedOnATimePlusAnInterval) {
  set_up("ALTER TABLE remark ADD made timestamptz DEFAULT now(), ADD lasts interval DEFAULT '1 day'");
  const auto found = entry("DELETE FROM remark WHERE page = $1 AND made + lasts < now()");
  EXPECT_NO_THROW(sql(found["fix"]["sql"])) << found["fix"];
}

TEST_F(TrueCost, TheGatePreparesAnInsertAndTakesAGrowthByItsWord) {
  EXPECT_EQ(gate("INSERT INTO book (id) VALUES (?)").code, 0);
  EXPECT_EQ(gate("INSERT INTO book (lost) VALUES (?)").code, 2);
  EXPECT_EQ(gate("-- growth: owner (acceptable)\nSELECT count(*) FROM remark WHERE page = $1").code, 2);
  EXPECT_EQ(gate("-- growth: Owner, for now\nSELECT count(*) FROM page WHERE book = $1").code, 0);
}

TEST_F(TrueCost, AnIndexOfAnotherKindAndARecursionAreJudgedByTheirCost) {
  const auto* search = "-- sample: [\"%needle%\"]\nSELECT id FROM remark WHERE body LIKE $1";
  EXPECT_EQ(entry(search)["status"], "violated");
  sql("CREATE EXTENSION pg_trgm; CREATE INDEX ON remark USING gin (body gin_trgm_ops); CREATE INDEX ON remark USING "
      "hash (id)");
  for (const auto* statement : {search, "SELECT body FROM remark WHERE id = $1",
                                "WITH RECURSIVE up AS (SELECT * FROM shelf WHERE id = $1 UNION SELECT s.* FROM shelf s "
                                "JOIN up ON s.id = up.within) TABLE up"}) {
    const auto found = entry(statement);
    EXPECT_TRUE(found["status"] == "ok" && found["growth"] != "unknown" && found["growth"] != "table") << found.dump(1);
  }
}

}  // namespace
}  // namespace scanbound::testing
