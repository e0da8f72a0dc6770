#include <gtest/gtest.h>

#include <csignal>
#include <fstream>

#include "collect/plan_validity.hpp"
#include "harness/daemon.hpp"
#include "harness/relay.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;
namespace fs = std::filesystem;

const Spec& plain() {
  static const Spec spec{.sql = "SELECT id, body FROM item WHERE owner = $1 ORDER BY seq LIMIT $2",
                         .limits = "rows: 2000",
                         .top = std::string(pinned) + "forgets: {erase: [main]}\n"};
  return spec;
}

struct Verify : ::testing::Test {
  Verify() {
    sql("CREATE EXTENSION amcheck; CREATE TABLE item (id serial PRIMARY KEY, owner int, seq int, body text, digest "
        "bytea); ALTER TABLE item ALTER body SET STORAGE EXTERNAL;"
        "CREATE UNIQUE INDEX item_range ON item (owner, seq); INSERT INTO item (owner, seq, body, digest) SELECT 6 + g "
        "% 3, g, 'n', sha256('n') FROM generate_series(1, 2700) g");
  }

  std::string sql(const std::string& statements) {
    pg::Connection admin(server.dsn());
    return run(admin, statements);
  }

  fs::path file_of(const std::string& relation) {
    return server.data() / sql("SELECT pg_relation_filepath(" + relation + ")");
  }

  void while_stopped(const std::function<void()>& damage) {
    server.stop();
    damage();
    server.start();
  }

  static void overwrite(const fs::path& file, const std::string& bytes) {
    std::ofstream(file, std::ios::binary) << bytes;
  }

  void set_checksums(bool on) {
    while_stopped([&] {
      Program({pg_bin() / "pg_checksums", on ? "--enable" : "--disable", "--no-sync", "-D", server.data()}).wait();
    });
    ASSERT_EQ(sql("SHOW data_checksums"), on ? "on" : "off");
  }

  // The status, and the causes that make it so.
  std::string verify(const Spec& spec = plain(), std::vector<std::string> flags = {}, const char* role = "postgres") {
    flags.insert(flags.begin(), {scanbound_path(), "verify", folder.write("contract.yaml", spec.yaml()), "--format",
                                 "json", "--dsn", server.dsn(role)});
    Program program(flags);
    program.wait();
    errors = program.errors();
    report = json::parse(program.output());
    std::set<std::string> causes;
    for (const auto& finding : report["findings"]) {
      if (finding["status"] == report["status"] && report["status"] != "ok") causes.insert(finding["cause"]);
    }
    return fmt::format("{} {}", report["status"].get<std::string>(), json(causes).dump());
  }

  [[nodiscard]] std::string reach(const char* aspect) const {
    for (const auto& line : report["verification"]["coverage"]) {
      if (line["aspect"] == aspect) return line["result"];
    }
    return "absent";
  }

  [[nodiscard]] bool recommends_rebuild() const {
    return report["recommendations"].dump().contains("REINDEX INDEX CONCURRENTLY public.item_range");
  }

  void restore_an_older_index_file() {
    const auto file = file_of("'item_range'");
    std::string older;
    while_stopped([&] { older = read_file(file); });
    sql("INSERT INTO item (owner, seq) SELECT 7, g FROM generate_series(3001, 3600) g");
    while_stopped([&] { overwrite(file, older); });
  }

  void flip_one_bit_of_a_large_value(bool checksums) {
    set_checksums(checksums);
    sql("UPDATE item SET body = repeat('a', 20000) || 'MARK' || repeat('a', 4041) WHERE id = 1; UPDATE item SET digest "
        "= sha256(body::bytea) WHERE id = 1");
    const auto toast = sql("SELECT reltoastrelid::regclass FROM pg_class WHERE relname = 'item'");
    ASSERT_EQ(sql("SELECT count(*) || ' ' || sum(length(chunk_data)) FROM " + toast), "13 24045");
    ASSERT_EQ(verify(with_digest), "ok []");
    ASSERT_EQ(reach("value_bytes"), "passed");
    const auto file = file_of("'" + toast + "'");
    while_stopped([&] {
      auto bytes = read_file(file);
      bytes.at(bytes.find("MARK")) ^= 1;
      overwrite(file, bytes);
    });
    EXPECT_EQ(sql("SELECT count(body) || ' ' || octet_length(body) || ' ' || substr(body, 1, 4) FROM item WHERE id = 1 "
                  "GROUP BY id"),
              "1 24045 aaaa");
  }

  void TearDown() override {
    if (HasFailure()) fmt::print("{}\n{}\n", report["findings"].dump(), report["verification"].dump());
  }

  demo::Cluster server{pg_bin()};
  demo::Scratch folder;
  Spec with_digest{
      .sql = plain().sql, .keys = "samples: [[6]], verify: {value: body, digest: digest}", .limits = plain().limits};
  json report;
  std::string errors;
};

TEST_F(Verify, ACleanClusterPassesAndWhatIsMissingIsNamedWithItsSql) {
  EXPECT_EQ(verify(), "ok []");
  EXPECT_EQ(reach("index_against_heap") + " " + reach("heap_structure") + " " + reach("value_bytes"),
            "passed passed beyond_reach");
  EXPECT_EQ(verify(plain(), {"--deep"}), "ok []");
  EXPECT_TRUE(errors.contains("blocks each table's writers"));
  EXPECT_EQ(verify(plain(), {"--timeout", "1ms"}), R"(unknown ["not_verified"])");
  sql("DROP EXTENSION amcheck; CREATE ROLE checker LOGIN IN ROLE pg_monitor, pg_read_all_data");
  for (int round = 0; round < 3 && verify(with_digest, {}, "checker") != "ok []"; ++round) {
    for (const auto& finding : report["findings"]) {
      if (finding["cause"] == "not_verified") sql(finding["hint"]);
    }
  }
  EXPECT_EQ(report["status"], "ok");
}

TEST_F(Verify, AnOlderCopyOfTheIndexFile) {
  restore_an_older_index_file();
  EXPECT_EQ(verify(), R"(violated ["index_corrupt"])");
  EXPECT_EQ(report["selectors"][0]["probes"][0]["rows"], 900);
  EXPECT_EQ(reach("index_order") + " " + reach("index_against_heap"), "passed failed");
  EXPECT_EQ(
      Program({scanbound_path(), "apply", folder.path() / "contract.yaml", "--dsn", server.dsn(), "--verify", "--yes"})
          .wait(),
      0);
  EXPECT_EQ(verify(), "ok []");
}

TEST_F(Verify, AnIndexInAnotherSortOrder) {
  sql("CREATE UNIQUE INDEX twin ON item (owner DESC, seq)");
  const auto twin = file_of("'twin'");
  const auto file = file_of("'item_range'");
  while_stopped([&] { overwrite(file, read_file(twin)); });
  EXPECT_TRUE(verify().starts_with("violated") && recommends_rebuild());
  EXPECT_EQ(reach("index_order"), "failed");
}

TEST_F(Verify, ADuplicateInAUniqueIndex) {
  sql("UPDATE pg_index SET indisunique = false WHERE indexrelid = 'item_range'::regclass");
  sql("INSERT INTO item (owner, seq) VALUES (7, 1)");
  sql("UPDATE pg_index SET indisunique = true WHERE indexrelid = 'item_range'::regclass");
  const bool can_tell = std::stoi(sql("SHOW server_version_num")) >= 170000;
  EXPECT_EQ(verify(), can_tell ? R"(violated ["index_corrupt"])" : "ok []");
  EXPECT_EQ(reach("uniqueness"), can_tell ? "failed" : "beyond_reach");
  EXPECT_FALSE(recommends_rebuild());
}

TEST_F(Verify, OneBitWithoutChecksumsShowsOnlyInTheDigestAsTheCoverageSays) {
  flip_one_bit_of_a_large_value(false);
  EXPECT_EQ(verify(), "ok []");
  EXPECT_EQ(reach("toast_pointers") + " " + reach("page_checksums") + " " + reach("value_bytes"),
            "passed beyond_reach beyond_reach");
  EXPECT_EQ(verify(with_digest), R"(violated ["value_mismatch"])");
}

TEST_F(Verify, OneBitWithChecksumsFailsItsPage) {
  flip_one_bit_of_a_large_value(true);
  EXPECT_EQ(verify(), R"(violated ["heap_corrupt"])");
  EXPECT_EQ(reach("page_checksums"), "failed");
  sql("ALTER ROLE postgres SET zero_damaged_pages = on");
  EXPECT_EQ(verify({.sql = plain().sql, .keys = "samples: [[6]]", .limits = plain().limits}),
            R"(unknown ["not_verified"])");
}

TEST_F(Verify, DigestsAsApplicationsWriteThem) {
  sql("ALTER TABLE item ALTER digest TYPE text USING CASE id % 3 WHEN 0 THEN digest::text WHEN 1 THEN upper(md5(body)) "
      "ELSE md5(body)::uuid::text END");
  EXPECT_EQ(verify(with_digest), "ok []");
  EXPECT_EQ(reach("value_bytes"), "passed");
  sql("UPDATE item SET digest = repeat('a', 40 * (id - 1)) WHERE id < 3");
  EXPECT_EQ(verify(with_digest), "ok []");
  EXPECT_EQ(reach("value_bytes"), "beyond_reach");
}

TEST_F(Verify, ADamagedHeapPageIsNotBlamedOnTheIndex) {
  set_checksums(false);
  const auto file = file_of("'item'");
  // The first line pointer's length, which no tuple can have.
  while_stopped([&] { overwrite(file, read_file(file).replace(26, 2, "\x04\x00", 2)); });
  EXPECT_EQ(verify({.sql = plain().sql, .keys = "samples: [[6]]", .limits = plain().limits}),
            R"(violated ["heap_corrupt"])");
  EXPECT_FALSE(recommends_rebuild());
}

TEST_F(Verify, CollationDrift) {
  // Not every server is built with ICU.
  sql("CREATE COLLATION words FROM " + sql(R"(SELECT coalesce(to_regcollation('"und-x-icu"'), '"POSIX"'))"));
  sql("CREATE INDEX by_body ON item (body COLLATE words)");
  const Spec spec{
      .sql = plain().sql, .limits = plain().limits, .top = std::string(pinned) + "also_maintain: [by_body]\n"};
  EXPECT_EQ(verify(spec), "ok []");
  sql("UPDATE pg_collation SET collversion = '0.1' WHERE collname = 'words'");
  EXPECT_EQ(verify(spec), R"(degraded ["collation_drift"])");
  EXPECT_TRUE(report["findings"][0]["hint"].dump().contains("ALTER COLLATION public.words REFRESH VERSION"));
}

TEST_F(Verify, PlansAreValidatedAndThePlannersWarningsAreAdvisory) {
  sql("CREATE FUNCTION warns(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$BEGIN RAISE WARNING 'pg_pathcheck: "
      "invalid NodeTag UNDEF(0) in pathlist, rel (unknown)' USING DETAIL = 'the paths'; RETURN $1; END$$;"
      "ALTER ROLE postgres SET client_min_messages = error");
  EXPECT_EQ(verify({.sql = "SELECT id, warns($1) FROM item WHERE owner = $1 ORDER BY seq LIMIT $2",
                    .limits = plain().limits}),
            "ok []");
  EXPECT_EQ(report["server"]["pg_pathcheck"], false);
  const auto warning =
      std::ranges::find_if(report["findings"], [](const json& finding) { return finding["cause"] == "planner_path"; });
  ASSERT_NE(warning, report["findings"].end());
  EXPECT_TRUE((*warning)["selector"] == "main" && (*warning)["plan_mode"] == "custom" &&
              (*warning)["detail"].dump().contains("the paths"));

  pg::Connection connection(server.dsn());
  pg::Transaction transaction(connection, Duration(5000), pg::Identity());
  const auto validate = [&](const char* type, const char* index) {
    collect::require_valid(transaction, {{{.type = type, .schema = "public", .relation = "item", .index = index}}},
                           nullptr);
  };
  EXPECT_NO_THROW(validate("Index Scan", "item_pkey"));
  EXPECT_THROW(validate("???", ""), pg::Error);
  EXPECT_THROW(validate("Index Scan", "pg_class_oid_index"), pg::Error);
}

TEST_F(Verify, TheDaemonRefusesADamagedIndexAcrossARestartUntilItVerifiesClean) {
  restore_an_older_index_file();
  Daemon daemon(plain());
  const auto target =
      Daemon::target("only", server.dsn(),
                     fmt::format("interval: 300ms, verify_interval: 1h, forget_dsn: {0}, maintenance_dsn: {0}",
                                 json(server.dsn()).dump()));
  const auto call = [&](const char* path) { return daemon.ask("POST", path, R"({"params": [7]})")["outcome"]; };
  daemon.start(target);
  ASSERT_TRUE(daemon.becomes("only", "violated"));
  EXPECT_TRUE(daemon.comes_to_say("/metrics", "scanbound_verify_age_seconds{"));
  daemon.program->stop(SIGTERM);
  daemon.start(target);
  EXPECT_EQ(call("/api/v1/reads/main"), "refused_corrupt");
  EXPECT_EQ(call("/api/v1/forgets/erase"), "refused_corrupt");
  daemon.folder.write("contract.yaml", plain().yaml().replace(plain().yaml().find("name: test"), 10, "name: renamed"));
  EXPECT_EQ(daemon.send("POST", "/-/reload").status, 200);
  EXPECT_EQ(call("/api/v1/reads/main"), "refused_corrupt");
  ASSERT_TRUE(daemon.becomes("only", "violated"));
  const auto rebuild = daemon.ask("POST", "/api/v1/checks")["recommendations"][0]["id"].get<std::string>();
  EXPECT_EQ(daemon.send("POST", "/api/v1/recommendations/" + rebuild + "/apply").status, 202);
  EXPECT_TRUE(daemon.becomes("only", "ok"));
  EXPECT_EQ(call("/api/v1/reads/main"), "answered");
}

TEST_F(Verify, TheDaemonRebuildsOnceAndAfterARestartFinishesClearingTheDamage) {
  restore_an_older_index_file();
  std::atomic<bool> stalled = false;
  const Relay relay(server, [&](std::string_view bytes) {
    return stalled && bytes.contains("bt_index_check") ? Relay::Then::lose_request : Relay::Then::pass;
  });
  Daemon daemon(plain());
  const auto target =
      Daemon::target("only", relay.dsn(server.dsn()),
                     "interval: 1s, verify_interval: 1h, maintenance_dsn: " + json(server.dsn()).dump());
  daemon.start(target);
  ASSERT_TRUE(daemon.becomes("only", "violated"));
  stalled = true;
  const auto rebuild = daemon.ask("POST", "/api/v1/checks")["recommendations"][0]["id"].get<std::string>();
  const auto job = daemon.ask("POST", "/api/v1/recommendations/" + rebuild + "/apply").at("job");
  ASSERT_TRUE(daemon.comes_to_say("/api/v1/jobs", "succeeded"));
  EXPECT_EQ(daemon.ask("POST", "/api/v1/checks")["status"], "violated");
  EXPECT_EQ(daemon.ask("POST", "/api/v1/recommendations/" + rebuild + "/apply")["job"], job);
  daemon.program->stop(SIGKILL);
  stalled = false;
  daemon.start(target);
  EXPECT_TRUE(daemon.becomes("only", "ok"));
}

TEST_F(Verify, TheDaemonVerifiesTheStandbyThatTookOver) {
  const demo::Cluster standby(pg_bin(), {}, &server);
  Daemon daemon(plain());
  daemon.start(Daemon::target("only",
                              fmt::format("host={},{} port=5432 user=postgres target_session_attrs=primary",
                                          server.folder().string(), standby.folder().string()),
                              "interval: 1s, verify_interval: 7d"));
  const auto verified_at = [&] { return daemon.ask("GET", "/api/v1/report")["verification"]["finished_at"]; };
  json first;
  ASSERT_TRUE(eventually([&] { return !(first = verified_at()).is_null(); }));
  server.crash();
  pg::Connection admin(standby.dsn());
  run(admin, "SELECT pg_promote()");
  run(admin, "CHECKPOINT");
  EXPECT_TRUE(eventually([&] { return verified_at() > first; }));
}

TEST_F(Verify, TheDaemonDoesNotBlameAnotherDatabaseForTheDamage) {
  sql("CREATE DATABASE sound TEMPLATE postgres");
  restore_an_older_index_file();
  Daemon daemon(plain());
  const auto* schedule = "interval: 300ms, verify_interval: 7d";
  daemon.start(Daemon::target("only", server.dsn(), schedule));
  ASSERT_TRUE(daemon.becomes("only", "violated"));
  daemon.configure(Daemon::target("only", server.dsn("postgres", "sound"), schedule));
  EXPECT_EQ(daemon.send("POST", "/-/reload").status, 200);
  EXPECT_TRUE(daemon.becomes("only", "ok"));
}

}  // namespace
}  // namespace scanbound::testing
