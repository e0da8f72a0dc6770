#include "workload/record.hpp"

#include <gtest/gtest.h>

#include "sql/statement_kind.hpp"

namespace scanbound::workload {
namespace {

using sql::as_sql;
using sql::kind_of;
using sql::StatementKind;

TEST(RecordedText, IsSortedByWhatItReads) {
  const std::pair<const char*, StatementKind> cases[] = {
      {"(SELECT 1) UNION SELECT 2", StatementKind::reads},
      {"insert into a select * from b", StatementKind::reads},
      {"INSERT INTO a VALUES ((SELECT max(n) FROM b))", StatementKind::reads},
      {"INSERT INTO a SELECT $1 FROM generate_series($2, $3)", StatementKind::inserts},
      {"INSERT INTO a VALUES ($1) ON CONFLICT (n) DO UPDATE SET m = (SELECT m FROM b)", StatementKind::inserts},
      {"/* why */ CALL tidy()", StatementKind::opaque},
      {"VACUUM a", StatementKind::maintenance},
      {"SELECT 'never closed", StatementKind::reads}};
  for (const auto& [text, kind] : cases) EXPECT_EQ(kind_of(text), kind) << text;
}

TEST(RecordedText, GivesTheQueryThatItWraps) {
  for (const auto* text :
       {"DECLARE c CURSOR WITH HOLD FOR SELECT n FROM a", "COPY (SELECT n FROM a) TO STDOUT (FORMAT csv)",
        "PREPARE p (timestamp with time zone) AS SELECT n FROM a", "EXPLAIN (ANALYZE) SELECT n FROM a"})
    EXPECT_EQ(as_sql(text), "SELECT n FROM a") << text;
  EXPECT_EQ(as_sql("SELECT n FROM a WHERE at > now() - interval $1 AND n NOT IN ($2 /*, ... */)"),
            "SELECT n FROM a WHERE at > now() - $1::interval AND n <> ALL ($2)");
}

TEST(TwoReadings, GiveTheCallsBetweenThem) {
  const Usage first{.calls = 10, .rows = 10, .buffers = 50'000, .since = 1};
  const auto recent = usage_between(first, 500, {.calls = 12, .rows = 12, .buffers = 50'008, .since = 1});
  ASSERT_TRUE(recent);
  EXPECT_EQ(std::tuple(recent->calls, recent->buffers, recent->since), std::tuple(2, 8, 500));
  EXPECT_FALSE(usage_between(first, 500, first));
  const auto after_reset = usage_between(first, 500, {.calls = 30, .buffers = 90, .since = 600});
  ASSERT_TRUE(after_reset);
  EXPECT_EQ(std::tuple(after_reset->calls, after_reset->buffers), std::tuple(30, 90));
}

}  // namespace
}  // namespace scanbound::workload
