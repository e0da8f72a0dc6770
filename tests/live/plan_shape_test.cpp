#include <future>

#include "harness/live_test.hpp"

namespace scanbound::testing {
namespace {

struct PlanShape : LiveTest {
  PlanShape() { seed_items(); }

  void expect_holds(const Spec& spec) {
    EXPECT_EQ(check(spec), Status::ok) << spec.sql;
    EXPECT_EQ(verdicts(), all_hold) << spec.sql;
  }

  void expect_violated(Cause cause, const Spec& spec = {}) {
    EXPECT_EQ(check(spec), Status::violated) << spec.sql;
    EXPECT_EQ(verdict(Clause::D3), Verdict::violated) << spec.sql;
    EXPECT_TRUE(found(cause)) << spec.sql;
    EXPECT_EQ(probe().outcome, Outcome::not_run) << spec.sql;
    EXPECT_EQ(probe().buffers, std::nullopt) << spec.sql;
  }

  void scatter() {
    sql("TRUNCATE item; INSERT INTO item SELECT g % 2500, g / 2500, repeat('n', 60) FROM generate_series(0, 99999) g");
    vacuum();
  }
};

constexpr const char* wide_read = "SELECT seq, body FROM item WHERE owner = $1 ORDER BY seq LIMIT $2";

TEST_F(PlanShape, AllowsBackwardIndexOnlyAndRowComparisonScans) {
  expect_holds({.sql = "SELECT seq, body FROM item WHERE owner = $1 ORDER BY seq DESC LIMIT 51"});
  expect_holds({.sql = "SELECT i.seq FROM item i WHERE $1 = i.owner ORDER BY 1 LIMIT 51"});
  expect_holds({.sql = "SELECT * FROM item WHERE (owner, seq) > ($1, $2) ORDER BY owner, seq LIMIT 51",
                .range = "[owner, seq]",
                .keys = "samples: [[7, 3]], overflow: page"});
}

TEST_F(PlanShape, AllowsAppendAndMergeAppendOverPartitions) {
  sql("CREATE TABLE part (LIKE item) PARTITION BY RANGE (seq);"
      "CREATE TABLE part_a PARTITION OF part FOR VALUES FROM (0) TO (20);"
      "CREATE TABLE part_b PARTITION OF part FOR VALUES FROM (20) TO (99) PARTITION BY HASH (seq);"
      "CREATE TABLE part_b0 PARTITION OF part_b FOR VALUES WITH (MODULUS 2, REMAINDER 0);"
      "CREATE TABLE part_b1 PARTITION OF part_b FOR VALUES WITH (MODULUS 2, REMAINDER 1);"
      "INSERT INTO part TABLE item; CREATE INDEX part_range ON part (owner, seq)");
  vacuum();
  expect_holds({.sql = "SELECT * FROM part WHERE owner = $1 ORDER BY seq LIMIT 51",
                .index = "part_range",
                .keys = "params: [{name: owner, from: owner}]"});
  EXPECT_EQ(probe().rows, 40);
}

TEST_F(PlanShape, ReadsQuotedNamesAndExpressionKeys) {
  sql(R"sql(CREATE SCHEMA "Shop Floor";
         CREATE TABLE "Shop Floor"."Order.Lines" ("Tenant Id" varchar(40), attrs jsonb, "limit" text);
         INSERT INTO "Shop Floor"."Order.Lines"
           SELECT 'o''hara (AND) \ co', jsonb_build_object('k', 'k' || g / 1000), g FROM generate_series(0, 9999) g;
         CREATE INDEX "IX ""1""" ON "Shop Floor"."Order.Lines"
           ("Tenant Id", (attrs ->> 'k') DESC, "limit" text_pattern_ops) INCLUDE (attrs))sql");
  vacuum();
  expect_holds(
      {.sql =
           R"(SELECT l.limit FROM "Shop Floor"."Order.Lines" l WHERE "Tenant Id" = $1 AND attrs ->> 'k' = $2 LIMIT $3)",
       .index = R"("Shop Floor"."IX ""1""")",
       .range = R"yaml([Tenant Id, "(attrs ->> 'k'::text)"])yaml",
       .keys = R"(samples: [['o''hara (AND) \ co', k3]])",
       .limits = "rows: 1024"});
  EXPECT_EQ(probe().rows, 1000);
}

TEST_F(PlanShape, DefaultSettingsSortAndThePastedSqlPinsThePlan) {
  scatter();
  const Spec spec{
      .sql = "SELECT seq, body FROM item WHERE owner = $1 ORDER BY seq LIMIT 1025", .limits = "rows: 1024", .top = ""};
  expect_violated(Cause::sort, spec);
  EXPECT_TRUE(found(Cause::bitmap_scan));
  EXPECT_TRUE(render_text(report, false).contains("Sort   <-- sorts the whole range before LIMIT applies"));
  EXPECT_EQ(maintenance(), "");
  follow();
  expect_holds(spec);
}

TEST_F(PlanShape, SaysWhenItDependsOnSettingsThatTheRoleLacks) {
  scatter();
  sql("CREATE ROLE planner_app IN ROLE pg_read_all_data ROLE checker");
  // The checking role's own stored settings must not pass for the application's.
  sql("ALTER ROLE checker IN DATABASE " + name() + " SET enable_sort = off");
  const Spec spec{.sql = wide_read, .limits = "rows: 1024", .top = pinned + std::string("role: planner_app")};
  expect_holds(spec);
  EXPECT_TRUE(found(Cause::depends_on_settings));
  follow();
  expect_holds(spec);
  EXPECT_FALSE(found(Cause::depends_on_settings));
}

TEST_F(PlanShape, AMissingOrInvalidIndex) {
  sql("UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'item_range'::regclass");
  expect_violated(Cause::index_invalid);
  EXPECT_EQ(maintenance(), "reindex");
  follow();
  expect_holds({});
  sql("DROP INDEX item_range");
  expect_violated(Cause::index_missing);
  EXPECT_TRUE(found(Cause::seq_scan));
}

TEST_F(PlanShape, AnIndexThatIsDroppedWhileItIsLookedUpIsMissing) {
  pg::Connection migration(dsn("postgres"));
  run(migration, "BEGIN; DROP INDEX item_range");
  auto dropped = std::async(std::launch::async, [&] {
    run(migration,
        "DO $$BEGIN FOR i IN 1..20000 LOOP EXIT WHEN EXISTS (SELECT FROM pg_locks WHERE NOT granted);"
        "PERFORM pg_sleep(0.001); END LOOP; END$$; COMMIT");
  });
  expect_violated(Cause::index_missing);
  dropped.get();
}

TEST_F(PlanShape, OnlyTheGenericPlanTakesAnotherIndex) {
  sql("CREATE TABLE parcel (id int PRIMARY KEY, depot int, label text);"
      "INSERT INTO parcel SELECT g, CASE WHEN g > 29997 THEN 7 ELSE g % 2 END, repeat('p', 99) FROM generate_series(1, "
      "30000) g;"
      "CREATE INDEX parcel_range ON parcel (depot, id)");
  vacuum();
  expect_violated(Cause::wrong_index, {.sql = "SELECT * FROM parcel WHERE depot = $1 ORDER BY id LIMIT 51",
                                       .index = "parcel_range",
                                       .range = "[depot]"});
  EXPECT_EQ(finding(Cause::wrong_index).detail, "in the generic plan");
}

TEST_F(PlanShape, ANamesakeInAnotherSchemaIsAnotherIndex) {
  sql("CREATE SCHEMA other; CREATE TABLE other.item AS TABLE item; CREATE INDEX item_range ON other.item (owner, seq)");
  expect_violated(Cause::wrong_index, {.index = "other.item_range"});
}

TEST_F(PlanShape, TheRangeMustBeOneStretchOfTheIndex) {
  expect_violated(Cause::range_not_leading,
                  {.sql = "SELECT * FROM item WHERE seq = $1 ORDER BY owner LIMIT 51", .range = "[seq]"});
  for (const auto* condition : {"owner > $1 AND seq = $2", "owner IN ($1, 9) AND seq > $2"}) {
    expect_violated(Cause::range_not_leading,
                    {.sql = fmt::format("SELECT * FROM item WHERE {} ORDER BY owner, seq LIMIT 51", condition),
                     .range = "[owner, seq]",
                     .keys = "samples: [[7, 3]]"});
  }
  expect_violated(Cause::range_not_in_index_cond,
                  {.sql = "SELECT * FROM item WHERE owner = $1 AND seq + 0 > $2 ORDER BY seq LIMIT 51",
                   .range = "[owner, seq]",
                   .keys = "samples: [[7, 3]]"});
}

TEST_F(PlanShape, NothingMayStandBetweenTheLimitAndTheScan) {
  expect_violated(Cause::extra_node, {.sql = "SELECT DISTINCT seq FROM item WHERE owner = $1 ORDER BY seq LIMIT 51"});
}

TEST_F(PlanShape, RowSecurityAppliesAndTakesItsSettingFromTheRange) {
  sql("CREATE ROLE tenant_app ROLE checker; GRANT SELECT ON item TO tenant_app; ALTER TABLE item ENABLE ROW LEVEL "
      "SECURITY;"
      "CREATE POLICY own ON item USING (owner = current_setting('app.owner', true)::int)");
  Spec spec{.keys = "params: [{name: owner}], samples: [[7]]",
            .top = "role: tenant_app\nsettings: {enable_sort: off, enable_bitmapscan: off, app.owner: $owner}"};
  expect_holds(spec);
  EXPECT_EQ(probe().rows, 40);
  spec.top = pinned + std::string("role: tenant_app");
  EXPECT_EQ(check(spec), Status::unknown);
  EXPECT_TRUE(found(Cause::no_scan));
  EXPECT_EQ(probe().buffers, std::nullopt);
  spec.keys = "params: [{name: owner, from: owner}]";
  EXPECT_EQ(check(spec), Status::unknown);
  EXPECT_TRUE(found(Cause::no_range));
}

TEST_F(PlanShape, AUnionMayNotReadTheTableBesideTheLimit) {
  expect_violated(Cause::extra_node, {.sql = "(" + Spec().sql + ") UNION ALL SELECT seq, body FROM item other"});
}

TEST_F(PlanShape, ANullCursorFromEveryRowIsARange) {
  expect_holds({.sql = "SELECT * FROM item WHERE owner = $1 AND seq > coalesce($2, -1) ORDER BY seq LIMIT 51",
                .range = "[owner, seq]",
                .keys = "params: [{name: owner, from: owner}, {name: after, from: 'NULL::int'}]"});
}

TEST_F(PlanShape, AnInheritanceChildNeedsATwinOfTheIndex) {
  sql("CREATE TABLE child () INHERITS (item); INSERT INTO child TABLE item; CREATE INDEX ON child (owner, seq, body)");
  EXPECT_EQ(check(), Status::violated);
  EXPECT_TRUE(found(Cause::wrong_index));
  sql("DROP INDEX child_owner_seq_body_idx; CREATE INDEX ON child (owner, seq) WITH (fillfactor = 100)");
  check();
  EXPECT_EQ(verdicts(), all_hold);
}

TEST_F(PlanShape, AForeignScanIsUnknownAndNeverViolated) {
  sql(fmt::format(
      "CREATE EXTENSION postgres_fdw; CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '{}', port "
      "'5432', dbname '{}'); CREATE USER MAPPING FOR PUBLIC SERVER here OPTIONS (user 'checker', password_required "
      "'false');"
      "CREATE TABLE split (LIKE item) PARTITION BY RANGE (seq); CREATE TABLE near PARTITION OF split DEFAULT;"
      "CREATE FOREIGN TABLE far PARTITION OF split FOR VALUES FROM (0) TO (40) SERVER here OPTIONS (table_name 'item');"
      "CREATE INDEX split_range ON split (owner, seq)",
      cluster().folder().string(), name()));
  const std::pair<const char*, const char*> sources[] = {
      {"far", "none"}, {"split", "split_range"}, {"item JOIN far USING (owner, seq)", "item_range"}};
  for (const auto& [source, index] : sources) {
    for (const auto* keys : {"samples: [[7]]", "params: [{name: owner, from: owner}]"}) {
      SCOPED_TRACE(std::string(source) + keys);
      const auto status =
          check({.sql = fmt::format("SELECT seq FROM {} WHERE owner = $1 ORDER BY seq LIMIT 51", source),
                 .index = index,
                 .keys = keys});
      EXPECT_EQ(status, Status::unknown);
      EXPECT_TRUE(found(Cause::opaque_scan));
      EXPECT_FALSE(verdicts().contains("violated") || verdicts().contains("D3 holds")) << verdicts();
    }
  }
}

}  // namespace
}  // namespace scanbound::testing
