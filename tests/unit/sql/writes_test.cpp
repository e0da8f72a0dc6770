// Reading parts, placeholders, files of statements and rewrites: all that is read from an application's text.

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "harness/statements.hpp"

#include "sql/placeholders.hpp"
#include "sql/rewrite.hpp"
#include "sql/script.hpp"
#include "sql/token.hpp"

namespace scanbound::sql {
namespace {

std::string words_of(const std::string& text) {
  std::vector<std::string> words;
  for (const auto& token : tokenize(text)) {
    if (!token.is("(") && !token.is(")")) words.push_back(token.value);
  }
  return fmt::format("{}", fmt::join(words, " "));
}

TEST(ReadingPart, IsTheLimitedSelectOrElseTheRowsThatAreWritten) {
  const std::pair<const char*, const char*> cases[] = {
      {"WITH t AS (SELECT id FROM job WHERE q = $1 LIMIT $2 FOR UPDATE SKIP LOCKED) UPDATE job SET s = $3 FROM t WHERE "
       "job.id = t.id",
       "select id from job where q = $1 limit $2"},
      {"DELETE FROM job WHERE id IN (SELECT id FROM job ORDER BY id LIMIT 9) RETURNING *",
       "select id from job order by id limit 9"},
      {"UPDATE job j SET s = $1 WHERE j.id = $2 RETURNING j.body", "from job j where j . id = $2"},
      {"delete from only s.job using other o where o.id = job.id", "where o . id = job . id"},
      {"MERGE INTO t USING s ON t.k = s.k WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (k) VALUES (s.k)",
       "from s left join t on t . k = s . k"},
      {"INSERT INTO t (k) SELECT k FROM s JOIN u USING (k) ON CONFLICT (k) DO UPDATE SET n = 1 WHERE t.n > 0",
       "select k from s join u using k"}};
  for (const auto& [text, part] : cases) {
    const auto statement = read_any_statement(text);
    EXPECT_TRUE(statement.writes && words_of(statement.unlocked).contains(part)) << statement.unlocked;
  }
  EXPECT_FALSE(read_any_statement("SELECT 'DELETE FROM t', \"update\" FROM t FOR UPDATE").writes);
}

TEST(ReadingPart, WhatCannotBeJudgedIsNamed) {
  for (const auto& [text, name] : {std::pair("DELETE FROM t FOR PORTION OF valid WHERE k = 1", "FOR"),
                                   {"DELETE FROM t WHERE CURRENT OF c", "CURRENT OF"}}) {
    try {
      read_any_statement(text);
      ADD_FAILURE() << text;
    } catch (const SyntaxError& error) {
      EXPECT_TRUE(std::string(error.what()).contains(name)) << error.what();
    }
  }
}

TEST(Placeholders, CountOnlyWhereAValueStands) {
  const std::pair<const char*, const char*> cases[] = {
      {"a = ? AND b ? 'k' LIMIT ?", "a = $1 AND b ? 'k' LIMIT $2"},
      {"a=%s AND b = '%s'", "a=$1 AND b = '%s'"},
      {"a = :x AND b = :y::int AND c[1:n] = :x", "a = $1 AND b = $2::int AND c[1:n] = $1"},
      {"a = @x AND b @> c", "a = $1 AND b @> c"},
      {"a = $1 AND b ? 'k'", "a = $1 AND b ? 'k'"}};
  for (const auto& [text, numbered] : cases) EXPECT_EQ(words_of(number_placeholders(text).text), words_of(numbered));
  EXPECT_EQ(number_placeholders("a = %(org)s LIMIT %(n)s").names, (std::vector<std::string>{"org", "n"}));
  EXPECT_THROW(number_placeholders("a = ? AND b = :x"), SyntaxError);
}

TEST(Script, EachStatementGetsTheCommentsBeforeIt) {
  const auto entries = read_script(
      "-- name: One :many\r\n-- sample: [7, \"a;\", null]\r\nSELECT ';'\r\n\r\n-- NAME: two\n-- growth: owner\nSELECT "
      "2;;\nSELECT 3");
  ASSERT_EQ(entries.size(), 3);
  EXPECT_EQ(std::tie(entries[0].name, entries[1].name, entries[1].growth, entries[2].name),
            std::tuple("One", "two", "owner", std::nullopt));
  EXPECT_EQ(entries[0].sample, (Values{"7", "a;", std::nullopt}));
  EXPECT_THROW(read_script("-- sample: [7\nSELECT 1"), SyntaxError);
}

TEST(Rewrites, AreInTheUsersOwnNames) {
  const std::pair<const char*, const char*> cases[] = {
      {"($1::int IS NULL OR t.\"Org\" = $1) AND x", "(t.\"Org\" = $1) AND x"},
      {"org = COALESCE($1, org)", "org = $1"},
      {"o = $1 AND ((at = $2 AND id > $3) OR at > $2)", "o = $1 AND ((at, id) > ($2, $3))"},
      {"o = $1 AND (at < $2 OR at = $2 AND id > $3)", "o = $1 AND (at <= $2 AND (at < $2 OR at = $2 AND id > $3))"},
      {"o = $1 AND (o, at, id) > ($1, $2, $3)", "o = $1 AND (at, id) > ($2, $3)"},
      {"at BETWEEN 1 AND 2 AND name LIKE $1", "at BETWEEN 1 AND 2 AND name = $1"},
      {"name LIKE $2 OR name LIKE $1", ""},
      {"at > $2 OR id > $3", ""},
      {"name NOT LIKE $1 AND name LIKE $2", ""}};
  for (const auto& [before, after] : cases) {
    const auto rewrite = rewrite_conditions(
        read_statement(fmt::format("SELECT $1, $2 FROM t WHERE {} LIMIT 9", before)), {"plain", "wild%", "3"});
    EXPECT_EQ(rewrite ? rewrite->statement : "",
              *after != '\0' ? fmt::format("SELECT $1, $2 FROM t WHERE {} LIMIT 9", after) : "");
  }
}

// The transaction is read-only too, but no write may get as far as that.
TEST(ApplicationText, ShuffledWordsAreRefusedOrLeaveNoWrite) {
  const auto pieces = tokenize(
      "WITH a AS (SELECT id FROM t WHERE k = $1 OR k IS NULL AND (a, b) > ($1, $2) AND k IN (1, 2) ORDER BY id LIMIT "
      "$2 FOR UPDATE), b AS "
      "(DELETE FROM t USING a WHERE k LIKE $1 RETURNING *) UPDATE t SET x = coalesce($1, k) FROM b WHERE k = ANY ($2) "
      "RETURNING id");
  int read = 0;
  for (const auto seed : testing::seeds(4000)) {
    testing::Dice dice(seed);
    std::vector<std::string> words;
    words.reserve(pieces.size());
    for (const auto& token : pieces) words.push_back(token.value);
    for (int change = dice.below(4); change >= 0; --change) {
      const auto at = words.begin() + dice.below(static_cast<int>(words.size()));
      if (dice.one_in(3)) {
        words.erase(at);
      } else {
        *at = dice.one_in(8) ? dice.pick({"?", ":n", ";", "merge", "insert", "'", "-- name: x\n"})
                             : pieces[dice.below(static_cast<int>(pieces.size()))].value;
      }
    }
    try {
      for (const auto& entry : read_script(fmt::format("{}", fmt::join(words, " ")))) {
        const auto statement = read_any_statement(number_placeholders(entry.text).text);
        const auto part = " " + words_of(statement.unlocked);
        EXPECT_FALSE(part.starts_with(" delete ") || part.starts_with(" update ") || part.starts_with(" insert "))
            << seed << part;
        std::ignore = rewrite_conditions(statement, {"a", "b"});
        std::ignore = rewrite_list(statement, "k", "int");
        ++read;
      }
    } catch (const SyntaxError&) {
      continue;
    }
  }
  EXPECT_GT(read, 500);
}

}  // namespace
}  // namespace scanbound::sql
