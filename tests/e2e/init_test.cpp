#include <gtest/gtest.h>

#include "engine/check.hpp"
#include "harness/live_test.hpp"
#include "harness/program.hpp"

namespace scanbound::testing {
namespace {

struct Init : LiveTest {
  Init() {
    sql("CREATE TABLE post (id int PRIMARY KEY, site varchar(20), at timestamptz, state text, body text);"
        "INSERT INTO post SELECT g, 's' || g % 200, '2026-01-01Z'::timestamptz + g * interval '1 min', 'open', "
        "repeat('n', 100) FROM generate_series(1, 20000) g");
    vacuum();
  }

  Ended init(const std::string& statement, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"init", "--exact", "--dsn", dsn(), "--sql", statement});
    return run_scanbound(flags);
  }

  /// The selector of a draft that passes its check.
  Selector drafted(const std::string& statement, const std::vector<std::string>& flags = {}) {
    const auto draft = init(statement, flags);
    if (draft.code != 0) throw std::runtime_error(statement + ": " + draft.errors);
    contract = contract_from(draft.output);
    EXPECT_EQ(check(contract, dsn()), Status::ok) << draft;
    EXPECT_EQ(verdicts(), all_hold) << draft;
    return contract.selectors.at(0);
  }

  static std::string origins(const Selector& selector) {
    std::string text;
    for (const auto& [name, from] : selector.params) text += fmt::format("{}={};", name, from.value_or(""));
    return text;
  }

  Contract contract;
};

TEST_F(Init, PrintsTheIndexThatIsMissingAndThenAContractThatHolds) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"SELECT * FROM post WHERE site = $1 AND id > $2 ORDER BY id LIMIT 20", "(site, id)", "site=site;after_id=id;"},
      {"SELECT p.id FROM post p WHERE $1 = p.site AND (p.at, p.id) < ($2, $3) ORDER BY p.at DESC, p.id DESC LIMIT 20",
       "(site, at DESC, id DESC)", "site=site;before_at=at;before_id=id;"},
      {"SELECT id FROM post WHERE lower(site) = lower($1) AND at BETWEEN $2 AND $3 ORDER BY at LIMIT 20",
       "((lower((site)::text)), at)", "parameter_1=lower((site)::text);after_at=at;before_at='infinity';"},
      {"SELECT id FROM post WHERE site = $1 AND state = 'open' ORDER BY at LIMIT 5 FOR UPDATE SKIP LOCKED",
       "(site, at) WHERE state = 'open'::text", "site=site;"},
      {"SELECT id FROM post WHERE site = $1 AND body IS NOT NULL ORDER BY at LIMIT 5",
       "(site, at) WHERE body IS NOT NULL", "site=site;"}};
  for (const auto& [statement, keys, parameters] : cases) {
    const auto missing = init(statement);
    EXPECT_EQ(missing.code, 2) << missing;
    ASSERT_EQ(missing.output, fmt::format("CREATE INDEX CONCURRENTLY ON public.post {};\n", keys));
    sql(missing.output);
    sql("ANALYZE");
    const auto selector = drafted(statement);
    EXPECT_EQ(origins(selector), parameters);
    EXPECT_EQ(selector.overflow, Overflow::page);
    sql("DROP INDEX " + selector.index);
  }
}

TEST_F(Init, ConstantsBecomeParametersAndAMissingLimitIsAdded) {
  sql("CREATE INDEX post_range ON post (site, id)");
  const auto selector =
      drafted("-- mine\nselect body, 'x' as mark from post where site = 's7' and id > 100 order by id; ");
  EXPECT_TRUE(selector.statement.text.contains("'x' as mark from post where site = $1 and id > $2 order by id"));
  EXPECT_EQ(selector.samples, (std::vector<sql::Values>{{"s7", "100"}}));
  EXPECT_EQ(selector.overflow, Overflow::refuse);
  EXPECT_EQ(probe().rows, 99);
  EXPECT_TRUE(std::ranges::contains(contract.settings, "enable_sort", &Setting::name));
}

TEST_F(Init, ThePlannerIsLeftAloneWhereItKeepsTheContract) {
  sql(read_file(source("queries/examples/pagination.sql")));
  const auto selector = drafted("SELECT * FROM orders WHERE tenant_id = $1 ORDER BY id LIMIT 10", {"--name", "mine"});
  EXPECT_EQ(selector.name, "mine");
  EXPECT_EQ(selector.limits.rows, 10);
  EXPECT_TRUE(contract.settings.empty());
}

TEST_F(Init, WarnsOfAPlanThatFlipsForAnotherTenantAndDraftsTheCure) {
  sql("CREATE INDEX ON post (site, id); INSERT INTO post (id, site) SELECT g, 'big' FROM generate_series(20001, 40000) "
      "g");
  vacuum();
  const auto flips = init("SELECT * FROM post WHERE site = 's7' AND id > 5 ORDER BY id LIMIT 20");
  EXPECT_TRUE(flips.output.contains("site = $1 AND id > $2") && flips.errors.contains("(org, id) > ($1, $2)")) << flips;
  const auto cure =
      drafted("SELECT * FROM post WHERE (site, id) > ('s7', 5) AND site <= 's7' ORDER BY site, id LIMIT 20");
  EXPECT_EQ(origins(cure), "site=site;after_id=id;");
}

TEST_F(Init, ConstantsAreLiftedHoweverTheyAreSpeltAndBesideParameters) {
  sql("CREATE INDEX ON post (site, id); ALTER TABLE post DROP CONSTRAINT post_pkey");
  for (const auto* site : {"text's7'", "varchar 's7'"}) {
    EXPECT_EQ(
        drafted(fmt::format("SELECT id FROM post WHERE site={} AND id>-3 ORDER BY id LIMIT 9", site)).samples.at(0),
        (sql::Values{"s7", "-3"}));
  }
  const auto* mixed = "SELECT id FROM post WHERE site = 's7' AND id > $1 ORDER BY id LIMIT 9";
  EXPECT_EQ(origins(drafted(mixed)), "after_id=id;site=site;");
  EXPECT_EQ(drafted(mixed, {"--sample", "5"}).samples.at(0), (sql::Values{"5", "s7"}));
  const auto filtered = init("SELECT id FROM post WHERE site = $1 AND body IS NULL ORDER BY id LIMIT 9");
  EXPECT_TRUE(filtered.code == 0 && filtered.errors.contains("(site, id) WHERE body IS NULL")) << filtered;
}

TEST_F(Init, RowsStandInForALimitThatIsAParameter) {
  sql("CREATE INDEX ON post (site, at)");
  EXPECT_EQ(drafted("SELECT * FROM post WHERE site = $1 ORDER BY at LIMIT $2", {"--rows", "25"}).limits.rows, 25);
}

TEST_F(Init, APartitionedTableGetsItsParentIndex) {
  sql(read_file(source("queries/examples/time_series.sql")));
  EXPECT_EQ(drafted("SELECT value FROM readings WHERE device_id = $1 AND at >= $2 ORDER BY at LIMIT $3").index,
            "public.readings_pkey");
  EXPECT_TRUE(init("SELECT * FROM readings WHERE value = $1 ORDER BY at LIMIT 9")
                  .output.starts_with("CREATE INDEX ON public.readings (value, at);"));
}

TEST_F(Init, NamesAndValuesStayTextAndAFileMayBeSavedAnyHow) {
  sql(R"(CREATE SCHEMA "Läden"; CREATE TABLE "Läden"."a: #b" ("Größe, [x]" text, "null" int);
         INSERT INTO "Läden"."a: #b" SELECT (ARRAY['null', 'it''s: #1', '日本'])[1 + g % 3], g FROM generate_series(1, 900) g;
         CREATE INDEX "für ""sie""" ON "Läden"."a: #b" ("Größe, [x]", "null"); ANALYZE)");
  const auto statement = [](const char* value) {
    return fmt::format("SELECT * FROM \"Läden\".\"a: #b\"\n\tWHERE \"Größe, [x]\" = {} ORDER BY \"null\" LIMIT 9",
                       value);
  };
  EXPECT_EQ(drafted(statement("'null'")).samples.at(0), sql::Values{"null"});
  EXPECT_EQ(drafted(statement("'it''s: #1'")).samples.at(0), sql::Values{"it's: #1"});
  EXPECT_EQ(drafted(statement("$1"), {"--sample", "日本"}).samples.at(0), sql::Values{"日本"});
  EXPECT_EQ(probe().rows, 9);

  demo::Scratch folder;
  auto saved = "\xEF\xBB\xBF\r\n" + statement("$1") + ";\r\n\r\n";
  saved.insert(saved.find("\n\t"), "\r");
  EXPECT_EQ(run_scanbound({"init", "--exact", folder.write("q.sql", saved), "--dsn", dsn()}).output,
            init(statement("$1")).output);
}

TEST_F(Init, WhatNeedsRewritingIsSaidAndNothingIsRun) {
  sql("CREATE INDEX ON post (site, id)");
  const std::pair<const char*, const char*> cases[] = {
      {"SELECT * FROM post WHERE site = $1 ORDER BY id LIMIT 20 OFFSET 1000", "OFFSET"},
      {"SELECT * FROM post a JOIN post b ON a.id = b.id + 1 WHERE a.site = $1 ORDER BY b.at LIMIT 20", "HINT"},
      {"SELECT * FROM post WHERE site = $1 AND body LIKE $2 ORDER BY id LIMIT 20", "--sample"},
      {"SELECT * FROM gone WHERE site = $1 LIMIT 1", "\"gone\" does not exist"},
      {"SELECT * FROM post WHERE site = $1 AND (at < $2 OR at = $2 AND id < $3) ORDER BY at DESC, id DESC LIMIT 9",
       "(at, id) < (...)"},
      {"SELECT * FROM post WHERE site = $1 AND (at < $2 OR at = $2 AND id > $3) ORDER BY at DESC, id LIMIT 9",
       "AND at <= the cursor"},
      {"SELECT * FROM post WHERE site IN ('s1', 's2') ORDER BY id LIMIT 9", "site = $1"},
      {"SELECT 1", "scans no table"},
      {"DELETE FROM post", "SELECT"},
      {"WITH d AS (DELETE FROM post RETURNING *) SELECT * FROM d LIMIT 1", "data-modifying"},
      {"SELECT * FROM post; DROP TABLE post", "second SQL statement"}};
  for (const auto& [statement, complaint] : cases) {
    const auto refused = init(statement);
    EXPECT_EQ(refused.code, 3) << statement << refused;
    EXPECT_EQ(refused.output, "");
    EXPECT_TRUE(refused.errors.contains(complaint)) << statement << refused;
  }
  EXPECT_EQ(sql("SELECT count(*) FROM post"), "20000");
}

TEST(InitWithoutAStatement, OffersTheLimitedOnesThatTheServerRecorded) {
  const demo::Cluster server(pg_bin(), {"shared_preload_libraries=pg_stat_statements"});
  pg::Connection admin(server.dsn());
  const auto absent = run_scanbound({"init", "--dsn", server.dsn()});
  EXPECT_TRUE(absent.code == 3 && absent.errors.contains("pg_stat_statements is not installed")) << absent;

  run(admin, "CREATE SCHEMA \"Tools\"; CREATE EXTENSION pg_stat_statements SCHEMA \"Tools\"");
  run(admin, read_file(source("queries/examples/pagination.sql")));
  run(admin, "SELECT max(total) FROM orders");
  run(admin, "SELECT now() - interval '1 day' FROM orders LIMIT 1");
  run(admin, "SELECT id FROM orders WHERE tenant_id = 4 AND id > 9 ORDER BY id LIMIT 20");
  const auto offer = run_scanbound({"init", "--dsn", server.dsn()}).output;
  EXPECT_TRUE(offer.contains("tenant_id = $1 AND id > $2") && !offer.contains("max(total)")) << offer;

  EXPECT_TRUE(offer.contains("now() - $1::interval")) << offer;

  const auto flag = offer.rfind("--query-id", offer.find("tenant_id = $1"));
  const auto draft = run_scanbound({"init", offer.substr(flag, offer.find(' ', flag) - flag), "--dsn", server.dsn()});
  ASSERT_EQ(draft.code, 0) << draft;
  EXPECT_EQ(engine::check({contract_from(draft.output)}, server.dsn()).report.status, Status::ok) << draft;
  EXPECT_EQ(run_scanbound({"init", "--dsn", server.dsn()}).output, offer) << "its own statements are not offered";
}

}  // namespace
}  // namespace scanbound::testing
