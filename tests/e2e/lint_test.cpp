#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "harness/daemon.hpp"

namespace scanbound::testing {
namespace {

TEST(Lint, NamesEveryBadFileAndNeedsNoDatabase) {
  demo::Scratch folder;
  const auto good = folder.write("good.yaml", Spec().yaml());
  const auto mismatched = folder.write("mismatched.yaml", Spec{.limits = "rows: 10"}.yaml());
  const auto misspelt = folder.write("misspelt.yaml", Spec{.limits = "rwos: 10"}.yaml());
  EXPECT_EQ(run_scanbound({"lint", good}).code, 0);
  EXPECT_EQ(run_scanbound({"lint", mismatched, good}).code, 2);
  const auto all = run_scanbound({"lint", misspelt, folder.path() / "gone.yaml", mismatched, good});
  EXPECT_EQ(all.code, 3);
  EXPECT_EQ(all.output, good.string() + ": a valid contract\n");
  for (const auto* complaint :
       {"misspelt.yaml:3: ", "did you mean 'rows'?", "gone.yaml", "mismatched.yaml: test.main: "})
    EXPECT_TRUE(all.errors.contains(complaint)) << complaint << " in " << all;
}

TEST(Lint, FollowsAConfigurationToItsContractsAndSecretsAndMakesNoStateFile) {
  Daemon daemon;
  const auto file = daemon.configure(Daemon::target("shop", "host=/nowhere", "password_file: password"));
  EXPECT_EQ(run_scanbound({"lint", file}).code, 3);
  EXPECT_EQ(run_scanbound({"lint", file, "--no-secrets"}).code, 0);
  daemon.folder.write("password", "hunter2");
  EXPECT_EQ(run_scanbound({"lint", file}).output, file.string() + ": a valid configuration\n");
  daemon.folder.write("contract.yaml", Spec{.limits = "rows: 10"}.yaml());
  EXPECT_EQ(run_scanbound({"lint", file}).code, 2);
  EXPECT_FALSE(exists(daemon.folder.path() / "state.db"));
}

TEST(Files, AsPeopleSaveThemGiveTheReportOfCleanOnes) {
  Database database;
  database.seed_items();
  database.sql(R"(ALTER TABLE item RENAME TO "Stück"; ALTER INDEX item_range RENAME TO "Stück_idx")");
  demo::Scratch folder;
  const auto clean = folder.write("clean.yaml", R"(format: 1
name: größe
limits: {rows: 50, time: 1s}
settings: {enable_seqscan: "off", enable_bitmapscan: "off", enable_sort: "off"}
selectors:
  main:
    sql: SELECT seq FROM "Stück" WHERE owner = $1 AND seq > coalesce($2, 0) ORDER BY seq LIMIT 51
    index: '"Stück_idx"'
    range: [owner]
    samples: [["7", null]]
)");
  folder.write("sql/q.sql",
               "\xEF\xBB\xBF-- It's $9; LIMIT 3\r\nselect seq /* ; */\r\nfrom \"Stück\" where owner = $1\r\nand seq > "
               "coalesce($2, 0) order by "
               "seq limit 51; -- end\r\n\r\n");
  folder.write("contracts/saved.yaml",
               "\xEF\xBB\xBF---\r\nformat: 1\r\n\r\nname: größe  \r\nlimits:\r\n  rows: 50\r\n  time: 1000 MS\r\n"
               "settings:\r\n  enable_seqscan: &no off\r\n  enable_bitmapscan: *no\r\n  Enable_Sort: OFF\r\n"
               "selectors:\r\n  main:\r\n    query: ../sql/q.sql\r\n    index: '\"Stück_idx\"'\r\n"
               "    range:\r\n    - owner\r\n    samples:\r\n    - [7, ~]");
  const auto selectors = [&](const std::string& from, const std::string& file) {
    const auto check =
        run_to_end({"env", "-C", from, scanbound_path(), "check", file, "--dsn", database.dsn(), "--format", "json"});
    EXPECT_EQ(check.code, 0) << check;
    auto found = nlohmann::json::parse(check.output)["selectors"];
    for (auto& probe : found.at(0)["probes"]) probe.erase("seconds");
    return found;
  };
  EXPECT_EQ(selectors(folder.path() / "sql", "../contracts/saved.yaml"), selectors("/", clean));
}

}  // namespace
}  // namespace scanbound::testing
