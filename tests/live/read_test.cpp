#include <gtest/gtest.h>

#include <future>

#include "harness/memory.hpp"
#include "harness/outcomes.hpp"
#include "harness/program.hpp"
#include "harness/relay.hpp"

namespace scanbound::testing {
namespace {

struct Read : ::testing::Test, protected Database {
  std::string read(const Spec& spec, const Params& params = {"7"}) {
    return brief(client_for(spec, dsn()).read("main", params));
  }
  std::string others() {
    return sql(
        "SELECT count(*) FROM pg_stat_activity WHERE usename = 'checker' AND datname = current_database() AND state <> "
        "'idle'");
  }
};

TEST_F(Read, AnswersAtTheLimitAndRefusesOnePastItCountingHiddenRows) {
  sql(memory_with_bystanders() + memory_rows(1024, 0, 0));
  Client client(memory_contract, dsn());
  const auto read = [&] { return brief(client.read("query_subtree", {"acme", "main", "/a/"})); };
  EXPECT_EQ(read(), "answered 1024 1024");
  sql("UPDATE memory_nodes SET tier = 'working', expires_at = now() WHERE path LIKE '/a/1_/'");
  EXPECT_EQ(read(), "answered 1014 1014");
  sql("INSERT INTO memory_nodes (tenant_id, scope_id, path, content, tier, expires_at) VALUES ('acme', 'main', '/a/', "
      "'', 'working', now())");
  EXPECT_EQ(read(), "refused_rows D1");
  EXPECT_EQ(brief(client.read("owner_paths", {"acme", "main", "/ab/"})), "answered 3");
  EXPECT_EQ(others(), "0");
}

TEST_F(Read, ValuesAndParametersStayText) {
  sql(R"(CREATE TABLE item (owner text, seq int, body text); CREATE INDEX item_range ON item (owner, seq);
         INSERT INTO item SELECT $$'; --\"$$, g, CASE g WHEN 17 THEN NULL WHEN 18 THEN '' ELSE 'é' || g END FROM generate_series(0, 39) g)");
  const auto table = std::get<Answer>(client_for({}, dsn()).read("main", {R"('; --\")"})).tables.at(0);
  EXPECT_EQ(table.columns(), (std::vector<std::string>{"seq", "body"}));
  EXPECT_EQ(table.at(17, 1), std::nullopt);
  EXPECT_EQ(table.at(18, 1), "");
  EXPECT_EQ(table.at(39, 1), "é39");
  EXPECT_THROW(std::ignore = table.at(40, 0), std::out_of_range);
  EXPECT_EQ(read({}, {std::nullopt}), "answered 0");
}

TEST_F(Read, AStatementThatCouldCutItsAnswerIsNeverRun) {
  seed_items();
  sql("CREATE FUNCTION ran() RETURNS int LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''it ran''; END'");
  for (const auto* statement :
       {"SELECT ran() FROM item WHERE owner = $1 ORDER BY seq",
        "SELECT ran() FROM item WHERE owner = $1 ORDER BY seq LIMIT 50",
        "SELECT ran() FROM item WHERE owner = $1 ORDER BY seq LIMIT 51 OFFSET 1", "SELECT ran() + $1",
        "SELECT ran() FROM (SELECT * FROM item WHERE owner = $1 ORDER BY seq LIMIT 51) page WHERE seq > 3"}) {
    EXPECT_EQ(read({.sql = statement}), "refused_contract D1") << statement;
  }
  EXPECT_THROW(read({.sql = "SELECT ran() FROM item WHERE owner = $1 ORDER BY seq LIMIT 51"}), DatabaseError);
}

TEST_F(Read, AComputedLimitIsJudgedOnEveryCall) {
  seed_items();
  auto client = client_for(
      {.sql = "SELECT seq FROM item WHERE owner = $1 ORDER BY seq LIMIT $2 + 1", .keys = "samples: [[7, 50]]"}, dsn());
  EXPECT_EQ(brief(client.read("main", {"7", "50"})), "answered 40");
  EXPECT_EQ(brief(client.read("main", {"7", "5"})), "refused_contract D1");
}

TEST_F(Read, APageSaysWhetherMoreFollowOrThatItCannotTell) {
  seed_items();
  const auto page = [&](const std::string& statement, int rows) {
    return read({.sql = statement, .keys = "samples: [[7]], overflow: page", .limits = fmt::format("rows: {}", rows)});
  };
  const std::string range = "SELECT seq FROM item WHERE owner = $1 ORDER BY seq ";
  EXPECT_EQ(page(range + "LIMIT $2", 39), "answered 39+");
  EXPECT_EQ(page(range + "LIMIT $2", 40), "answered 40");
  EXPECT_EQ(page(range + "LIMIT 39 FOR UPDATE", 50), "answered 39+");
  EXPECT_EQ(page(range + "LIMIT 40", 50), "answered 40");
  EXPECT_EQ(page(range + "FETCH FIRST ROW ONLY", 50), "answered 1+");
  EXPECT_EQ(page("SELECT * FROM (" + range + "LIMIT $2) p ORDER BY -seq", 39), "answered 39?");
  EXPECT_EQ(page("SELECT * FROM (" + range + "LIMIT $2) p ORDER BY -seq", 41), "answered 40");
  EXPECT_EQ(page("SELECT * FROM (" + range + "LIMIT 10) p WHERE seq < 3", 50), "answered 3?");
}

TEST_F(Read, AnAnswerPastItsSizeIsRefused) {
  seed_items();
  const auto* bodies = "SELECT body FROM item WHERE owner = $1 ORDER BY seq LIMIT 51";
  EXPECT_EQ(read({.sql = bodies, .limits = "rows: 50, bytes: 8000"}), "answered 40");
  auto client = client_for({.sql = bodies, .limits = "rows: 50, bytes: 7999"}, dsn());
  for (int i = 0; i < 6; ++i) EXPECT_EQ(brief(client.read("main", {"7"})), "refused_size -");
  EXPECT_EQ(brief(client.read("main", {"-1"})), "answered 0");
}

Spec two_phases(const std::string& first, const std::string& second, const char* time) {
  const auto statement = [](const std::string& column) {
    return fmt::format("SELECT {} FROM item WHERE owner = $1 ORDER BY seq LIMIT 51", column);
  };
  return {.sql = statement(first),
          .limits = fmt::format("rows: 50, time: {}", time),
          .top = fmt::format("  second: {{sql: '{}', index: item_range, range: [owner], samples: [[7]]}}\nreads: "
                             "{{both: [main, second]}}\n{}",
                             statement(second), pinned)};
}

TEST_F(Read, PhasesShareOneDeadlineAtWhichTheServerCancels) {
  seed_items(10, 1);
  auto client = client_for(two_phases("pg_sleep(1.2)", "pg_sleep(1.2)", "2s"), dsn());
  const auto outcome = client.read("both", {"7"});
  ASSERT_EQ(brief(outcome), "refused_time D2");
  EXPECT_TRUE(std::get<Refusal>(outcome).message.contains("statement timeout"));
  EXPECT_EQ(others(), "0");
}

TEST_F(Read, PhasesShareOneSnapshot) {
  seed_items(10, 1);
  sql("SELECT pg_advisory_lock(1)");
  auto client = client_for(two_phases("pg_advisory_xact_lock(1)", "seq", "1min"), dsn());
  auto reading = std::async([&] { return brief(client.read("both", {"7"})); });
  EXPECT_TRUE(eventually([&] { return sql("SELECT count(*) FROM pg_locks WHERE NOT granted") == "1"; }));
  sql("INSERT INTO item VALUES (7, 1)");
  sql("SELECT pg_advisory_unlock(1)");
  EXPECT_EQ(reading.get(), "answered 1 1");
}

TEST_F(Read, ALockedTableAndASilentServerAreRefusedInTime) {
  seed_items();
  std::atomic<bool> silent = false;
  const Relay relay(cluster(), [&](auto) { return silent ? Relay::Then::lose_request : Relay::Then::pass; });
  auto client = client_for({}, relay.dsn(dsn()));
  EXPECT_EQ(brief(client.read("main", {"7"})), "answered 40");
  silent = true;
  EXPECT_EQ(brief(client.read("main", {"7"})), "refused_time D2");
  const auto connecting = client.read("main", {"7"});
  EXPECT_TRUE(std::get<Refusal>(connecting).message.contains("no connection was ready"));
  silent = false;
  EXPECT_EQ(brief(client.read("main", {"7"})), "answered 40");
  hold("BEGIN; LOCK item");
  EXPECT_EQ(brief(client.read("main", {"7"})), "refused_time D2");
  EXPECT_EQ(read({}), "refused_time D2");
}

TEST_F(Read, ThePoolIsBoundedAndOutlivesLostConnectionsAndChangedTables) {
  seed_items();
  auto client = client_for(
      {.sql = "SELECT * FROM item WHERE owner = $1 ORDER BY seq LIMIT 51", .limits = "rows: 50, time: 30s"}, dsn());
  const auto read_at_once = [&] {
    std::vector<std::future<std::string>> reads(32);
    for (auto& each : reads) each = std::async(std::launch::async, [&] { return brief(client.read("main", {"7"})); });
    for (auto& each : reads) EXPECT_EQ(each.get(), "answered 40");
  };
  read_at_once();
  const std::string ours = " FROM pg_stat_activity WHERE usename = 'checker' AND datname = current_database()";
  EXPECT_LE(std::stoi(sql("SELECT count(*)" + ours)), 4);
  sql("SELECT pg_terminate_backend(pid, 5000)" + ours);
  read_at_once();
  sql("ALTER TABLE item ADD extra int");
  read_at_once();
}

TEST_F(Read, RunsAsTheContractsRoleWithTheRangesSettings) {
  seed_items();
  sql(fmt::format(
      "CREATE ROLE {0} ROLE checker; GRANT SELECT ON item TO {0}; ALTER TABLE item ENABLE ROW LEVEL SECURITY;"
      "CREATE POLICY own ON item TO {0} USING (owner = current_setting('app.owner')::int AND seq < 5 AND current_user "
      "= '{0}')",
      name()));
  auto client = client_for(
      {.keys = "params: [{name: owner, from: owner}]", .top = "role: " + name() + "\nsettings: {app.owner: $owner}\n"},
      dsn());
  EXPECT_EQ(brief(client.read("main", {"7"})), "answered 5");
  EXPECT_EQ(brief(client.read("main", {"8"})), "answered 5");
}

TEST_F(Read, MistakesOfTheCallerAreErrorsAndNotRefusals) {
  seed_items();
  auto client = client_for({}, dsn());
  EXPECT_THROW(std::ignore = client.read("mian", {"7"}), std::invalid_argument);
  EXPECT_THROW(std::ignore = client.read("main", {}), std::invalid_argument);
  EXPECT_EQ(brief(client.read("main", {"7"})), "answered 40");
  EXPECT_THROW(std::ignore = client.read("main", {"seven"}), DatabaseError);
  EXPECT_EQ(brief(client.read("main", {"7"})), "answered 40");
  EXPECT_THROW(std::ignore = client_for({}, dsn("nobody")).read("main", {"7"}), DatabaseError);
}

}  // namespace
}  // namespace scanbound::testing
