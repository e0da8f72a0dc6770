#include <fmt/format.h>
#include <gtest/gtest.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "harness/recorded_test.hpp"
#include "harness/statements.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

constexpr const char* inbox = "SELECT title FROM ticket WHERE org = $1 AND status <> 'spam' ORDER BY at DESC LIMIT 20";

struct Audit : ::testing::Test, protected Database {
  Audit() {
    sql(helpdesk);
    vacuum();
  }

  Ended scanbound(const char* command, std::vector<std::string> words) {
    words.insert(words.begin(), command);
    words.insert(words.end(), {"--dsn", dsn()});
    return run_scanbound(words);
  }

  demo::Scratch folder;
  std::string file = folder.write("app.sql", fmt::format("-- name: by_id\nSELECT * FROM ticket WHERE id = ?;\n-- name: "
                                                         "inbox\n{0};\n-- name: inbox_again\n{0} OFFSET 0;\n"
                                                         "INSERT INTO agent VALUES ($1, $2, $3);\nBEGIN;\n",
                                                         inbox));
};

TEST_F(Audit, RanksTheWorstFirstAndAdvisesEachIndexOnce) {
  const auto text = scanbound("audit", {file});
  EXPECT_EQ(text.code, 2);
  EXPECT_TRUE(text.output.starts_with("2 of 3 statements") && text.output.contains("org = 5") &&
              text.output.contains("inserts: 1"))
      << text;
  const auto advice = text.output.substr(text.output.find("INDEXES TO BUILD"));
  EXPECT_EQ(advice.find("CREATE INDEX"), advice.rfind("CREATE INDEX")) << text;
  const auto worst = json::parse(scanbound("audit", {file, "--format", "json"}).output)["statements"][0];
  EXPECT_EQ(worst["growth"], "filtered");
  EXPECT_NEAR(worst["worst"]["buffers"].get<double>(), static_cast<double>(true_cost(*this, inbox, {"5"})), 3);
  sql(worst["fix"]["sql"]);
  EXPECT_EQ(scanbound("audit", {file, "--strict"}).code, 0);
}

TEST_F(Audit, AFileMayBeSavedAnyHowAndWhatCannotBeJudgedIsListed) {
  const auto odd = folder.write(
      "odd.sql",
      "\xEF\xBB\xBF\r\n-- name: gone\r\nSELECT nothing FROM ticket;\r\n\r\nDELETE FROM job WHERE CURRENT OF c;\r\n");
  const auto ended = scanbound("audit", {odd, "--format", "json"});
  EXPECT_EQ(ended.code, 3);
  EXPECT_TRUE(entry_with(json::parse(ended.output), "nothing")["reason"].get<std::string>().contains("does not exist"));
  EXPECT_TRUE(entry_with(json::parse(ended.output), "CURRENT")["reason"].get<std::string>().contains("CURRENT OF"));
  const auto bare = scanbound("audit", {});
  EXPECT_TRUE(bare.code == 3 && bare.errors.contains("CREATE EXTENSION pg_stat_statements") &&
              bare.errors.contains("FILE.sql"))
      << bare;
}

TEST_F(Audit, WritesContractsThatOtherCommandsTakeAndKeepsEdits) {
  const auto out = folder.path() / "contracts";
  scanbound("audit", {file, "--write", out});
  const std::vector<std::string> written{out / "by_id.yaml", out / "inbox.yaml"};
  EXPECT_EQ(run_scanbound({"lint", written[0], written[1]}).code, 0);
  EXPECT_EQ(scanbound("gate", written).code, 0);
  EXPECT_EQ(scanbound("check", {written[1], "--selector", "inbox", "--sample", "7"}).code, 0);
  const auto hurt = scanbound("check", {written[1], "--selector", "inbox", "--sample", "5"});
  EXPECT_TRUE(hurt.code == 2 && hurt.output.starts_with("violated: in inbox.inbox for org = 5, the read visited"))
      << hurt;

  const auto edited =
      read_file(written[1]) + "accept:\n  - {cause: filtered_rows, params: [5], reason: a purge is planned}\n";
  folder.write("contracts/inbox.yaml", edited);
  const auto again = scanbound(
      "audit",
      {file, folder.write("more.sql", "-- name: agent\nSELECT name FROM agent WHERE id = $1"), "--write", out});
  EXPECT_TRUE(again.errors.contains("wrote 1 contract") && exists(out / "agent.yaml")) << again;
  EXPECT_EQ(read_file(written[1]), edited);
  const auto accepted = scanbound("sweep", {written[1]});
  EXPECT_TRUE(accepted.code == 0 && accepted.output.contains("a purge is planned")) << accepted;
}

TEST_F(Audit, CutShortItSaysWhatWasNotReached) {
  const auto timed = scanbound("audit", {file, "--buffers-per-second", "1", "--timeout", "1s", "--format", "json"});
  EXPECT_TRUE(timed.code == 3 && timed.errors.contains("not reached")) << timed;
  EXPECT_EQ(entry_with(json::parse(timed.output), "spam")["reached"], false);
  Program slow({scanbound_path(), "audit", file, "--dsn", dsn(), "--buffers-per-second", "1"});
  ASSERT_TRUE(eventually([&] {
    return sql("SELECT count(*) > 0 FROM pg_stat_activity WHERE usename = 'checker' AND datname = "
               "current_database()") == "t";
  }));
  EXPECT_EQ(slow.stop(SIGINT), 3);
  EXPECT_TRUE(slow.output().contains("Status: unknown") && slow.errors().contains("not reached")) << slow.errors();
}

TEST_F(Audit, InitDraftsAnyPlanAndPrintsAnIndexThatIsMissing) {
  const auto* statement = "SELECT id FROM ticket WHERE agent = 7 ORDER BY at LIMIT 5";
  const auto missing = scanbound("init", {"--sql", statement});
  EXPECT_EQ(std::pair(missing.code, missing.output),
            std::pair(2, std::string("CREATE INDEX CONCURRENTLY ON public.ticket (agent, at);\n")));
  EXPECT_TRUE(scanbound("init", {"--sql", statement, "--as-is"}).output.contains("growth: table"));
  sql(missing.output);
  const auto draft = scanbound("init", {"--sql", statement});
  EXPECT_TRUE(draft.output.contains("agent = $1") && draft.output.contains("growth: constant") &&
              !draft.output.contains("enable_"))
      << draft;
  const auto contract = folder.write("c.yaml", draft.output).string();
  const auto healthy = scanbound("check", {contract});
  EXPECT_TRUE(healthy.output.starts_with("ok: ") && std::ranges::count(healthy.output, '\n') <= 10 &&
              healthy.output.contains("--verbose"))
      << healthy;
  EXPECT_TRUE(scanbound("check", {contract, "--verbose"}).output.contains("no_statement_timeout"));
  sql("TRUNCATE ticket");
  const auto empty = folder.write("e.yaml", Spec{"SELECT id FROM ticket WHERE org = $1 ORDER BY at LIMIT 51",
                                                 "ticket_by_org", "[org]", "params: [{name: o, from: org}]"}
                                                .yaml());
  EXPECT_EQ(std::pair(scanbound("check", {empty}).code, scanbound("check", {empty, "--strict"}).code), std::pair(0, 3));
}

TEST(AuditOfAWorkload, NeedsOnlyAConnectionAndLosesNothing) {
  const demo::Cluster server(pg_bin(), {"shared_preload_libraries=pg_stat_statements", "pg_stat_statements.track=all"});
  pg::Connection admin(server.dsn());
  run(admin, helpdesk);
  run(admin,
      "CREATE EXTENSION pg_stat_statements; CREATE ROLE dba LOGIN IN ROLE pg_monitor, pg_read_all_data; CREATE ROLE "
      "blind LOGIN IN ROLE pg_read_all_data;"
      "CREATE SCHEMA side; CREATE TABLE side.note AS SELECT g AS id FROM generate_series(1, 9000) g; ALTER TABLE "
      "side.note ADD PRIMARY KEY (id);"
      "CREATE ROLE app LOGIN IN ROLE pg_read_all_data, pg_write_all_data; ALTER ROLE app SET search_path = side, "
      "public");
  run(admin, "VACUUM ANALYZE");
  run(admin, "SELECT pg_stat_statements_reset()");
  pg::Connection app(server.dsn("app"));
  for (int org = 6; org < 12; ++org) {
    for (const auto* statement :
         {"SELECT title FROM ticket WHERE org = {} ORDER BY at DESC LIMIT 25 OFFSET 0",
          "SELECT name FROM agent WHERE id IN ({}, 20, 30, 40)",
          "SELECT pg_column_size(title) FROM ticket WHERE id = {}", "SELECT id FROM note WHERE id = {}",
          "UPDATE agent SET name = 'x' WHERE id = {}",
          "SELECT id FROM job WHERE id = {} AND due < now() - interval '1 day'",
          "SELECT status FROM ticket WHERE agent = {} ORDER BY at LIMIT 5",
          "SELECT title FROM ticket WHERE org IN ({}, 20, 30) ORDER BY at DESC LIMIT 5",
          "INSERT INTO agent VALUES (9000 + {}, 'n', false)", "EXPLAIN ANALYZE SELECT lane FROM job WHERE id = {}"})
      run(app, fmt::format(fmt::runtime(statement), org));
  }
  const auto audit_as = [&](const char* role) {
    return json::parse(run_scanbound({"audit", "--dsn", server.dsn(role), "--format", "json"}).output);
  };
  const auto audit = audit_as("dba");
  for (const auto* cheap :
       {"OFFSET", "name FROM agent", "pg_column_size", "FROM note", "UPDATE agent", "interval", "SELECT lane"})
    EXPECT_EQ(entry_with(audit, cheap)["status"], "ok") << entry_with(audit, cheap).dump();
  EXPECT_EQ(entry_with(audit, "OFFSET")["buffer_budget"], 266) << "a LIMIT that is not known counts as 100";
  EXPECT_EQ(audit["statements"][0]["status"], "violated");
  EXPECT_EQ(entry_with(audit, "agent = $1")["status"], "violated");
  EXPECT_EQ(entry_with(audit, "agent = $1")["calls"], 6);
  EXPECT_EQ(entry_with(audit, "title FROM ticket WHERE org " +
                                  std::string(admin.server_version() < 180000 ? "IN" : "= ANY"))["growth"],
            "owner");
  EXPECT_EQ(audit["counted"]["inserts"], 1);
  const auto entries = [&] { return std::stoi(run(admin, "SELECT count(*) FROM pg_stat_statements")); };
  const auto before = entries();
  EXPECT_EQ(audit_as("dba")["statements"].size(), audit["statements"].size()) << "its own statements are left out";
  EXPECT_LT(before, 300) << "they must not push the application's out";
  EXPECT_LT(entries(), before + 15);
  EXPECT_TRUE(audit_as("blind").dump().contains("grant it pg_monitor"));
}

}  // namespace
}  // namespace scanbound::testing
