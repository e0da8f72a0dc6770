#include <gtest/gtest.h>

#include <csignal>

#include "harness/daemon.hpp"
#include "harness/damage.hpp"

namespace scanbound::testing {
namespace {

TEST(Pgbouncer, EverythingButJobsWorksInTransactionModeAndLeavesNothingOnItsBackends) {
  Database database;
  database.seed_items();
  database.sql("ALTER TABLE item ADD id serial PRIMARY KEY");
  thin_range(database, 45, 1500, 300);
  database.vacuum();
  demo::Scratch folder(true);
  const auto users = folder.write("users", "\"postgres\" \"\"\n");
  const auto settings = folder.write(
      "pgbouncer.ini", fmt::format("[databases]\n* = host={} port=5432\n[pgbouncer]\nunix_socket_dir = {}\nlisten_port "
                                   "= 5432\nauth_type = trust\nauth_file = {}\n"
                                   "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n",
                                   cluster().folder().string(), folder.path().string(), users.string()));
  const demo::Process pgbouncer(
      {"pgbouncer", settings},
      {.output = folder.path() / "log", .errors = folder.path() / "log", .unprivileged = true, .stop_signal = SIGKILL});
  const auto pooled = fmt::format("host={} port=5432 user=postgres dbname={}", folder.path().string(), database.name());

  Daemon daemon({.sql = "SELECT id, body FROM item WHERE owner = $1 ORDER BY seq LIMIT 51",
                 .keys = "samples: [[7]], params: [{name: owner, from: owner}]",
                 .limits = "rows: 50, buffers: 85",
                 .top = std::string(pinned) + "forgets: {erase: [main]}\n"});
  daemon.start(Daemon::target(
      "pooled", pooled,
      fmt::format("interval: 1s, buffers_per_second: 1000000, forget_dsn: '{0}', maintenance_dsn: '{0}'", pooled)));
  ASSERT_TRUE(daemon.becomes("pooled", "degraded")) << daemon.program->errors();
  for (int owner = 0; owner < 20; ++owner) {
    EXPECT_EQ(
        daemon.ask("POST", "/api/v1/reads/main", fmt::format(R"({{"params": [{}]}})", owner))["results"]["main"]["rows"]
            .size(),
        40);
  }
  EXPECT_EQ(daemon.ask("POST", "/api/v1/forgets/erase", R"({"params": [9], "confirm": true})")["deleted"]["main"], 40);
  const auto step = daemon.ask("POST", "/api/v1/checks")["recommendations"][0]["id"].get<std::string>();
  EXPECT_EQ(daemon.send("POST", "/api/v1/recommendations/" + step + "/apply").status, 202);
  EXPECT_TRUE(daemon.comes_to_say("/api/v1/jobs", "needs a direct connection"));

  // Between two windows, and between two checks, nothing may be left on a backend that an application gets next.
  std::array<std::optional<postgres::Connection>, 3> backends;
  for (auto& backend : backends) {
    EXPECT_EQ(run(backend.emplace(pooled),
                  "BEGIN; SELECT concat_ws(' ', count(*), current_setting('enable_sort'), "
                  "current_setting('statement_timeout')) FROM pg_prepared_statements"),
              "0 on 0");
  }
}

}  // namespace
}  // namespace scanbound::testing
