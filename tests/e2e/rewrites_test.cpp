// The constructs that make a statement costly, and the rewrites that are tried for them.

#include "harness/recorded_test.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

// Every row has a page to itself. Some have no kind, and many have the same rank.
constexpr const char* parcels = R"(
CREATE TABLE parcel (id int PRIMARY KEY, depot int, sent timestamptz, kind text, rank int, code uuid, tags text[], note text) WITH (fillfactor = 10);
INSERT INTO parcel SELECT g, g % 300, timestamptz '2020-01-01Z' + g * interval '1 h', nullif('k' || g % 4, 'k0'), g % 7, md5(g::text)::uuid,
  ARRAY['t' || g % 500], repeat('n', 500) || g FROM generate_series(1, 3000) g;
CREATE INDEX ON parcel (sent); CREATE INDEX ON parcel (depot); CREATE INDEX ON parcel (code);
CREATE TABLE flagged AS SELECT g % 3 AS clerk, 7 * (g / 6) AS parcel FROM generate_series(1, 60) g)";

struct Rewrites : RecordedTest {
  Rewrites() { set_up(parcels); }

  std::string rows_of(const std::string& statement, const sql::Values& values) {
    return sql(fmt::format("SELECT string_agg(r::text, ' ' ORDER BY r::text) FROM ({}\n) AS r",
                           sql::with_constants(statement, values)));
  }

  void expect_measured(const char* cause, const std::string& statement, const sql::Values& values = {}) {
    json sample = json::array();
    for (const auto& value : values) sample.push_back(*value);
    const auto found = audit_of(fmt::format("-- sample: {}\n{}", sample.dump(), statement));
    SCOPED_TRACE(found.dump(1));
    ASSERT_EQ(json({found["cause"], found["fix"]["tested"], found["fix"]["rewrite"].is_string()}),
              json({cause, "measured", true}));
    EXPECT_LT(10 * found["fix"]["after"].get<int>(), found["fix"]["before"].get<int>());
    EXPECT_EQ(rows_of(found["fix"]["rewrite"], values), rows_of(statement, values));
  }
};

TEST_F(Rewrites, ACastOnAColumnBecomesATestOfTheColumn) {
  expect_measured("cast_on_column", "SELECT note FROM parcel WHERE sent::date = $1", {"2020-02-01"});
  expect_measured("cast_on_column",
                  "SELECT note FROM parcel p WHERE date(p.sent) BETWEEN '2020-02-01' AND '2020-02-02'");
  expect_measured("cast_on_column", "SELECT note FROM parcel WHERE CAST(sent AS date) > $1", {"2020-05-03"});
  expect_measured("cast_on_column", "SELECT note FROM parcel WHERE date_trunc('day', sent) = $1", {"2020-02-01"});
  expect_measured("cast_on_column", "SELECT note FROM parcel WHERE code::text = $1",
                  {"c4ca4238-a0b9-2382-0dcc-509a6f75849b"});
}

TEST_F(Rewrites, AnOrWithASubqueryBecomesAUnionThatKeepsEachRowOnce) {
  expect_measured(
      "or_with_subquery",
      "SELECT kind, rank, note FROM parcel WHERE depot = $1 OR id IN (SELECT parcel FROM flagged WHERE clerk = $2)",
      {"7", "1"});
}

TEST_F(Rewrites, AKeyThatAChildTableCanRepeatMakesNoUnion) {
  sql("CREATE TABLE old_parcel () INHERITS (parcel); INSERT INTO old_parcel (id, depot) VALUES (7, 8)");
  const auto found = audit_of(
      "-- sample: [7, 1]\nSELECT note FROM parcel WHERE depot = $1 OR id IN (SELECT parcel FROM flagged WHERE clerk = "
      "$2)");
  EXPECT_EQ(json({found["status"], found["fix"]["rewrite"]}), json({"violated", nullptr})) << found.dump(1);
}

TEST_F(Rewrites, OneRowForEachValueLeapsThroughTheIndexAndKeepsTheNulls) {
  sql("CREATE INDEX ON parcel (kind, sent); UPDATE parcel SET rank = rank + 1");
  sql("VACUUM FULL parcel");
  sql("ANALYZE parcel");
  expect_measured("distinct_scan", "SELECT DISTINCT kind FROM parcel");
  expect_measured("extreme_per_group", "SELECT kind, max(sent) AS last FROM parcel GROUP BY kind ORDER BY last");
  expect_measured("extreme_per_group", "SELECT DISTINCT ON (kind) kind, id, note FROM parcel ORDER BY kind, sent DESC");
}

TEST_F(Rewrites, AnyOfAColumnNeedsBothARewriteAndAnIndex) {
  const auto found =
      audit_of("-- sample: [\"t7\"]\nSELECT note FROM parcel WHERE $1 = ANY (tags)", {"--scratch-dsn", copy()});
  SCOPED_TRACE(found.dump(1));
  ASSERT_EQ(json({found["cause"], found["fix"]["tested"]}), json({"any_of_column", "measured"}));
  EXPECT_TRUE(found["fix"]["sql"].get<std::string>().ends_with("ON public.parcel USING gin (tags);"));
  EXPECT_EQ(rows_of(found["fix"]["rewrite"], {"t7"}), rows_of("SELECT note FROM parcel WHERE $1 = ANY (tags)", {"t7"}));
}

TEST_F(Rewrites, WhereTheMeaningMustChangeTheGainIsToldAndNothingIsOffered) {
  for (const auto& [cause, statement] :
       {std::pair("deep_offset", "SELECT note FROM parcel ORDER BY sent LIMIT 5 OFFSET 2900"),
        {"window_over_all", "SELECT note, count(*) OVER () FROM parcel ORDER BY sent LIMIT 5"}}) {
    const auto found = audit_of(statement);
    EXPECT_EQ(json({found["cause"], found["fix"]["sql"], found["fix"]["rewrite"]}), json({cause, nullptr, nullptr}))
        << found.dump(1);
    EXPECT_TRUE(found["fix"]["message"].get<std::string>().contains("was measured at"));
  }
}

TEST_F(Rewrites, OneThatReturnsOtherRowsIsNotOffered) {
  // The rows tie, and each plan breaks the tie in its own way.
  sql("CREATE TABLE backwards WITH (fillfactor = 10) AS SELECT * FROM parcel ORDER BY id DESC; CREATE INDEX ON "
      "backwards (sent); ANALYZE backwards");
  const auto found = audit_of("SELECT string_agg(id::text, ',') FROM backwards WHERE sent::date = '2020-02-01'");
  EXPECT_EQ(json({found["status"], found["fix"]["rewrite"]}), json({"violated", nullptr})) << found.dump(1);
}

TEST_F(Rewrites, AnInfixPatternGetsATrigramIndexOnlyWhereThatExtensionIs) {
  const std::string search = "SELECT id FROM parcel WHERE note LIKE '%2999%'";
  const auto without = audit_of(search);
  EXPECT_EQ(json({without["cause"], without["fix"]["sql"]}), json({"infix_pattern", nullptr}));
  sql("CREATE EXTENSION pg_trgm");
  EXPECT_EQ(audit_of(search)["fix"]["sql"],
            "CREATE INDEX CONCURRENTLY ON public.parcel USING gin (note public.gin_trgm_ops);");
}

TEST_F(Rewrites, PoliciesJoinedByOrAndAMissingPartitionKeyAreNamed) {
  sql("ALTER TABLE parcel ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON parcel USING (depot = 7 OR id IN (SELECT "
      "parcel FROM flagged));"
      "CREATE TABLE scan (id int, day int) PARTITION BY LIST (day); CREATE INDEX ON scan (id)");
  EXPECT_EQ(audit_of("SELECT note FROM parcel")["cause"], "policy_scan");
  for (int day = 0; day < 20; ++day)
    sql(fmt::format("CREATE TABLE scan_{0} PARTITION OF scan FOR VALUES IN ({0})", day));
  sql("INSERT INTO scan SELECT g, g % 20 FROM generate_series(1, 20000) g; ANALYZE scan");
  EXPECT_EQ(audit_of("SELECT day FROM scan WHERE id = $1", {"--quick"})["cause"], "no_partition_key");
  EXPECT_EQ(audit_of("SELECT day FROM scan WHERE id = $1 AND day = $2", {"--quick"})["cause"], nullptr);
}

}  // namespace
}  // namespace scanbound::testing
