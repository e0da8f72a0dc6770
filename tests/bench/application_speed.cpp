// Times the audit of a recorded application against sending each statement's worst call once, and against itself at a
// tenth of the size.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <fmt/ranges.h>
#include <csignal>
#include <ranges>
#include <thread>
#include "bench/bench.hpp"
#include "harness/daemon.hpp"
#include "harness/database.hpp"
#include "harness/program.hpp"
#include "sql/script.hpp"

namespace scanbound::testing {
namespace {

// {0} is the table, and {1} an owner, or the id of a row.
constexpr const char* recorded_shapes[] = {
    "SELECT body FROM {0} WHERE owner = {1} ORDER BY at DESC LIMIT 20",
    "SELECT id FROM {0} WHERE owner = {1} ORDER BY at LIMIT 20 OFFSET 0",
    "SELECT body FROM {0} WHERE owner = {1} AND shown ORDER BY at DESC LIMIT 20",
    "SELECT body FROM {0} WHERE id = {1}",
    "SELECT count(body) FROM {0} WHERE owner = {1}",
    "SELECT body FROM {0} WHERE owner = {1} ORDER BY body LIMIT 20",
    "SELECT max(body) FROM {0} WHERE at = {1}",
    "SELECT {0}.id, name FROM {0} LEFT JOIN owner o ON o.id = owner WHERE owner = {1} ORDER BY at LIMIT 20",
    "UPDATE {0} SET shown = shown WHERE id = {1}",
    "SELECT max(at) FROM {0} WHERE owner = {1}"};

/// Tables of rows in random order. Owner 1 has a tenth of them.
class Application {
 public:
  Application(int tables, int rows, int partitions = 0) : tables_(tables) {
    run(admin_,
        "CREATE EXTENSION pg_stat_statements; CREATE ROLE dba LOGIN IN ROLE pg_monitor, pg_read_all_data;"
        "CREATE TABLE owner AS SELECT g AS id, 'n' AS name FROM generate_series(1, 1000) g;"
        "ALTER TABLE owner ADD PRIMARY KEY (id); SELECT setseed(0.5)");
    for (int table = 0; table < tables; ++table) {
      run(admin_, fmt::format("CREATE TABLE t{} (id int NOT NULL, owner int NOT NULL, at int NOT NULL, shown bool NOT "
                              "NULL, body text) {}",
                              table, partitions > 0 ? "PARTITION BY HASH (owner)" : ""));
      for (int part = 0; part < partitions; ++part)
        run(admin_, fmt::format("CREATE TABLE t{0}_{1} PARTITION OF t{0} FOR VALUES WITH (MODULUS {2}, REMAINDER {1})",
                                table, part, partitions));
      run(admin_, fmt::format("INSERT INTO t{0} SELECT g, 1 + floor(1000 * random() ^ 3), g, g % 20 > 0, repeat('n', "
                              "200) FROM generate_series(1, {1}) g;"
                              "CREATE {2} INDEX ON t{0} (id); CREATE INDEX ON t{0} (owner, at)",
                              table, rows, partitions > 0 ? "" : "UNIQUE"));
    }
    run(admin_, "VACUUM ANALYZE");
    run(admin_, "SELECT pg_stat_statements_reset()");
    for (const int owner : {20, 300, 700}) run(admin_, calls_for(owner));
  }

  double send_worst_calls() {
    return seconds_of([&] {
      Program(
          {pg_bin() / "psql", "-X", "-o", "/dev/null", server_.dsn(), "-f", folder_.write("worst.sql", calls_for(1))})
          .wait();
    });
  }

  struct Cost {
    double seconds = 0;
    double mib = 0;
    double calls = 0;  ///< Of SQL, as the server counts them.
  };

  /// The first two passes, unpaced.
  Cost audit() {
    const auto calls_before = own_calls();
    Program program({scanbound_path(), "audit", "--dsn", server_.dsn("dba"), "--quick", "--watch", "1ms", "--format",
                     "json", "--buffers-per-second", "1000000000"});
    const auto seconds = seconds_of([&] { program.wait(); });
    const auto statements = nlohmann::json::parse(program.output())["statements"];
    for (const auto& each : statements) {
      if (each["worst"] == nullptr && each["role"] == "postgres")
        throw std::runtime_error("the audit did not measure " + each.dump());
    }
    if (std::ssize(statements) < tables_ * std::ssize(recorded_shapes))
      throw std::runtime_error("the audit left statements out");
    return {seconds, program.peak_mib(), own_calls() - calls_before};
  }

  /// Builds what an audit advises, and counts what that does to the largest owner's calls.
  void try_cures(bool with_copy) {
    std::vector<std::string> words{"audit",    "--dsn", server_.dsn("dba"),     "--quick",
                                   "--format", "json",  "--buffers-per-second", "1000000000"};
    if (with_copy) {
      admin_.close();
      pg::Connection maker(server_.dsn("postgres", "template1"));
      run(maker, "CREATE DATABASE copy TEMPLATE postgres");
      words.insert(words.end(), {"--scratch-dsn", server_.dsn("postgres", "copy")});
    }
    const auto audit = nlohmann::json::parse(run_scanbound(words).output);
    pg::Connection owner(server_.dsn());
    const auto costs = [&] {
      std::vector<int> buffers;
      for (const auto& call : sql::read_script(calls_for(1))) {
        const auto plan =
            nlohmann::json::parse(run(owner, "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) " + call.text))[0]["Plan"];
        buffers.push_back(plan["Shared Hit Blocks"].get<int>() + plan["Shared Read Blocks"].get<int>());
      }
      return buffers;
    };
    const auto before = costs();
    for (const auto& index : audit["indexes"]) run(owner, index["sql"]);
    std::map<std::string, int> counts{{"costly", 0}, {"cured", 0}, {"harmed", 0}};
    const auto after = costs();
    for (const auto [was, is] : std::views::zip(before, after)) {
      counts["costly"] += was > 2114 ? 1 : 0;
      counts["cured"] += was > 2114 && (is <= 2114 || 5 * is <= was) ? 1 : 0;
      counts["harmed"] += is > std::max(200, 2 * was) ? 1 : 0;
    }
    fmt::print("{} a copy, {} indexes for {} statements, in {:.1f} s: {}\n", with_copy ? "With" : "Without",
               audit["indexes"].size(), before.size(), audit["load"]["seconds"].get<double>(), counts);
  }

  /// Runs the daemon until its first pass is done, and then on an idle database, and then takes an index away.
  void watch() {
    constexpr int idle_intervals = 5;
    // Without its index, a table must be larger than a statement's budget.
    run(admin_, "INSERT INTO t0 SELECT g, 1 + g % 1000, g, true, repeat('n', 200) FROM generate_series(3001, 30000) g");
    run(admin_, "VACUUM ANALYZE t0");
    Daemon daemon;
    daemon.start(fmt::format("  app: {{workload: true, dsn: {}, interval: 1s, buffers_per_second: 100000000}}\n",
                             nlohmann::json(server_.dsn("dba")).dump()));
    const auto wait_for = [&](const char* text) {
      return seconds_of([&] {
        while (!daemon.send("GET", "/metrics").body.contains(text)) std::this_thread::sleep_for(Duration(50));
      });
    };
    wait_for("scanbound_workload_last_progress");
    const auto pass = wait_for(R"(scanbound_workload_waiting_statements{target="app"} 0)");
    own_calls();  // This query is new to the record, as are the last audit's own, so they are looked at once.
    std::this_thread::sleep_for(std::chrono::seconds(idle_intervals));
    const auto calls_before = own_calls();
    std::this_thread::sleep_for(std::chrono::seconds(idle_intervals));
    const auto idle_calls = (own_calls() - calls_before) / idle_intervals;
    run(admin_, "DROP INDEX t0_owner_at_idx");
    const auto noticed = seconds_of([&] {
      while (daemon.send("GET", "/health").status == 200) std::this_thread::sleep_for(Duration(50));
    });
    daemon.program->stop(SIGTERM);
    fmt::print(
        "Watching {} statements: a first pass of {:.0f} s, {:.0f} MiB (target: at most 100), {:.0f} SQL calls an idle "
        "interval "
        "(target: at most 10), and a lost index seen after {:.1f} intervals (target: at most 3)\n",
        tables_ * std::ssize(recorded_shapes), pass, daemon.program->peak_mib(), idle_calls, noticed);
  }

 private:
  [[nodiscard]] std::string calls_for(int owner) const {
    std::string script;
    for (int table = 0; table < tables_; ++table) {
      for (const auto* shape : recorded_shapes)
        script += fmt::format(fmt::runtime(shape), fmt::format("t{}", table), owner) + ";\n";
    }
    return script;
  }

  double own_calls() {
    return std::stod(
        run(admin_, "SELECT coalesce(sum(calls), 0) FROM pg_stat_statements WHERE userid = 'dba'::regrole"));
  }

  int tables_;

  demo::Cluster server_{pg_bin(),
                        {"shared_preload_libraries=pg_stat_statements", "pg_stat_statements.max=50000",
                         "max_locks_per_transaction=1024", "autovacuum=off"}};
  pg::Connection admin_{server_.dsn()};
  demo::Scratch folder_;
};

void against_the_worst_calls() {
  Application application(40, 100'000);
  std::vector<double> sendings;
  std::vector<double> audits;
  double calls = 0;
  for (int round = 0; round < 3; ++round) {
    const auto cost = application.audit();
    audits.push_back(cost.seconds);
    calls = cost.calls;
    sendings.push_back(application.send_worst_calls());
  }
  fmt::print(
      "Two passes over 400 statements: {:.1f} s, {:.1f} times the {:.2f} s of their worst calls (target: at most 3), "
      "with {:.0f} SQL calls for each (target: at most 40)\n",
      median(audits), median(audits) / median(sendings), median(sendings), calls / 400);
}

void against_a_tenth() {
  const auto small = Application(30, 3000).audit();
  const auto large = Application(300, 3000).audit();
  fmt::print(
      "3,000 statements on 300 tables: {:.1f} s, {:.1f} times 300 (target: at most 12), in {:.0f} MiB (target: at most "
      "150)\n",
      large.seconds, large.seconds / small.seconds, large.mib);
  const auto few = Application(1, 100'000, 50).audit();
  const auto many = Application(1, 100'000, 500).audit();
  fmt::print("10 statements on 500 partitions: {:.1f} s, {:.1f} times 50 (target: at most 12)\n", many.seconds,
             many.seconds / few.seconds);
}

void past_the_limit() {
  std::string script;
  while (script.size() < 16'000'000) script += "SELECT 1;\n";
  demo::Scratch folder;
  Program program({scanbound_path(), "audit", folder.write("many.sql", script), "--dsn", cluster().dsn()});
  const auto seconds = seconds_of([&] { program.wait(); });
  fmt::print("16 MB of SELECT 1: {:.2f} s and {:.0f} MiB, to say {}", seconds, program.peak_mib(), program.errors());
}

}  // namespace

void bench_cures() {
  for (const bool with_copy : {false, true}) Application(3, 100'000).try_cures(with_copy);
}

void bench_watch() { Application(100, 3000).watch(); }

void bench_application() {
  for (const auto part : {past_the_limit, against_the_worst_calls, against_a_tenth}) {
    part();
    std::fflush(stdout);
  }
}

}  // namespace scanbound::testing
