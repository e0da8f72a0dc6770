// What only Debian's server has: JIT, and hypopg.

#include "audit/audit.hpp"
#include "harness/live_test.hpp"
#include "harness/statements.hpp"

namespace scanbound::testing {
namespace {

std::filesystem::path debian_bin() {
  const char* bin = std::getenv("DEBIAN_PG_BIN");
  if (bin == nullptr) throw std::runtime_error("use ./dev integration");
  return bin;
}

struct DebianServer : LiveTest {
  DebianServer() {
    run(admin, helpdesk);
    run(admin, "VACUUM ANALYZE");
  }

  demo::Cluster server{debian_bin()};
  pg::Connection admin{server.dsn()};
};

TEST_F(DebianServer, CompilingIsNamedAndTurningItOffCuresIt) {
  // The function's declared cost takes the plan past the server's default thresholds.
  run(admin,
      "CREATE ROLE app LOGIN IN ROLE pg_read_all_data;"
      "CREATE FUNCTION dear(n int) RETURNS int IMMUTABLE COST 400000000 LANGUAGE plpgsql AS 'BEGIN RETURN n; END'");
  std::string outputs = "dear(at)";
  for (int i = 0; i < 10; ++i) outputs += fmt::format(", at * {0} + length(title) / {0}", i + 1);
  auto contract = drafted_contract(server.dsn(), "-- sample: [7]\nSELECT " + outputs + " FROM ticket WHERE id = $1");
  contract.role = "app";
  check(contract, server.dsn());
  ASSERT_TRUE(found(Cause::jit));
  run(admin, *std::ranges::find(report.recommendations, "jit of app", &Recommendation::object)->sql);
  EXPECT_EQ(check(contract, server.dsn()), Status::ok);
  EXPECT_FALSE(found(Cause::jit));
}

TEST_F(DebianServer, CompilingThatTakesTheWholeDeadlineIsNamedEveryTime) {
  run(admin,
      "CREATE FUNCTION dear(n int) RETURNS int IMMUTABLE COST 400000000 LANGUAGE plpgsql AS 'BEGIN RETURN n; END'");
  // The last takes some seconds, and cannot be ended meanwhile.
  for (const int expressions : {20, 60, 60, 200}) {
    std::string outputs = "dear(at)";
    for (int i = 0; i < expressions; ++i) outputs += fmt::format(", at * {0} + length(title) / {0}", i + 1);
    auto contract = drafted_contract(server.dsn(), "-- sample: [7]\nSELECT " + outputs + " FROM ticket WHERE id = $1");
    contract.selectors[0].limits.time = Duration(100);
    check(contract, server.dsn());
    EXPECT_TRUE(found(Cause::jit)) << render_text(report, false);
  }
}

TEST_F(DebianServer, AnAuditsIndexIsPlannedWhereHypopgIs) {
  run(admin, "CREATE SCHEMA tools; CREATE EXTENSION hypopg SCHEMA tools");
  demo::Scratch folder;
  const auto found = audit::run_audit(
      {.files = {folder.write("one.sql", "SELECT title FROM ticket WHERE agent = $1 ORDER BY at LIMIT 5")},
       .dsn = server.dsn()});
  ASSERT_EQ(found.indexes.size(), 1);
  EXPECT_EQ(found.entries.at(0).fix->tested, advice::Tested::planned);
  EXPECT_EQ(run(admin, "SELECT count(*) FROM pg_indexes WHERE tablename = 'ticket'"), "2");
}

TEST_F(DebianServer, NoneOfAProbesOwnQueriesIsCompiled) {
  const demo::Cluster counted(debian_bin(), {"shared_preload_libraries=pg_stat_statements"});
  pg::Connection connection(counted.dsn());
  run(connection, fmt::format("{}; CREATE EXTENSION pg_stat_statements; ANALYZE", helpdesk));
  auto contract = contract_from(Spec{"SELECT id FROM ticket WHERE org = $1 ORDER BY at LIMIT 51", "ticket_by_org",
                                     "[org]", "params: [{name: org, from: org}], overflow: page"}
                                    .yaml());
  contract.settings = {{"enable_sort", "off"}, {"enable_seqscan", "off"}, {"enable_bitmapscan", "off"}};
  EXPECT_EQ(check(contract, counted.dsn()), Status::ok);
  EXPECT_EQ(
      run(connection, "SELECT coalesce(string_agg(query, '; '), '') FROM pg_stat_statements WHERE jit_functions > 0"),
      "");
}

TEST_F(DebianServer, HypopgConfirmsAnIndexAndNothingIsBuilt) {
  const auto contract = drafted_contract(server.dsn(), "SELECT title FROM ticket WHERE agent = $1 ORDER BY at LIMIT 5");
  check(contract, server.dsn());
  EXPECT_FALSE(report.recommendations.at(0).reason.contains("hypopg"));
  run(admin, "CREATE SCHEMA tools; CREATE EXTENSION hypopg SCHEMA tools");
  EXPECT_EQ(check(contract, server.dsn()), Status::violated);
  EXPECT_TRUE(report.recommendations.at(0).reason.contains("hypopg shows that the planner would use it"));
  EXPECT_EQ(run(admin, "SELECT count(*) FROM pg_indexes WHERE tablename = 'ticket'"), "2");
}

}  // namespace
}  // namespace scanbound::testing
