// Times `scanbound gate` against one EXPLAIN of each statement through psql, and `scanbound audit` against one EXPLAIN
// ANALYZE for each owner of each.

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "bench/bench.hpp"
#include "harness/database.hpp"
#include "harness/program.hpp"

namespace scanbound::testing {
namespace {

constexpr int tables = 50;
constexpr const char* shapes[] = {
    "SELECT body FROM {0} WHERE owner = $1 ORDER BY at DESC LIMIT {1}",
    "SELECT id FROM {0} WHERE owner = $1 ORDER BY at LIMIT {1} OFFSET 0",
    "SELECT body FROM {0} WHERE owner = $1 AND shown ORDER BY at DESC LIMIT {1}",
    "SELECT body, {1} FROM {0} WHERE id = $1",
    "SELECT count(*), {1} FROM {0} WHERE owner = $1",
    "SELECT body FROM {0} WHERE owner = $1 ORDER BY body LIMIT {1}",
    "SELECT EXISTS (SELECT FROM {0} WHERE owner = $1), {1}",
    "SELECT t.id, o.name FROM {0} t LEFT JOIN owner o ON o.id = t.owner WHERE t.owner = $1 ORDER BY at LIMIT {1}",
    "DELETE FROM {0} WHERE id IN (SELECT id FROM {0} WHERE owner = $1 ORDER BY at LIMIT {1})",
    "SELECT max(at), {1} FROM {0} WHERE owner = $1"};

std::vector<std::string> statements_on(int table_count, int count) {
  std::vector<std::string> all;
  all.reserve(count);
  for (int i = 0; i < count; ++i)
    all.push_back(fmt::format(fmt::runtime(shapes[i % std::size(shapes)]),
                              fmt::format("t{}", i / std::size(shapes) % table_count), 20 + i / std::size(shapes)));
  return all;
}

std::string script_of(const std::vector<std::string>& statements, const char* before = "",
                      const sql::Values& values = {}) {
  std::string script;
  for (const auto& each : statements)
    script += before + (values.empty() ? each : sql::with_constants(each, values)) + ";\n";
  return script;
}

double run_for(const std::vector<std::string>& command) {
  return seconds_of([&] {
    Program program(command);
    if (program.wait() > 2) throw std::runtime_error(program.errors() + program.output());
  });
}

void make_tables(Database& database, int count) {
  database.sql(
      "CREATE TABLE owner AS SELECT g AS id, 'n' AS name FROM generate_series(0, 49999) g;"
      "ALTER TABLE owner ADD PRIMARY KEY (id)");
  for (int i = 0; i < count; ++i)
    database.sql(
        fmt::format("CREATE TABLE t{0} (id int PRIMARY KEY, owner int NOT NULL, at int NOT NULL, shown bool NOT NULL, "
                    "body text); CREATE INDEX ON t{0} (owner, at)",
                    i));
}

double time_psql(const Database& database, const std::string& script) {
  demo::Scratch folder;
  return run_for({pg_bin() / "psql", "-X", "-o", "/dev/null", database.dsn("postgres"), "-f",
                  folder.write("explain.sql", script)});
}

}  // namespace

void bench_gate() {
  Database database;
  demo::Scratch folder;
  make_tables(database, tables);
  const auto gate = [&](int count) {
    return run_for({scanbound_path(), "gate", folder.write("app.sql", script_of(statements_on(tables, count))), "--dsn",
                    database.dsn()});
  };
  std::vector<double> explains;
  std::vector<double> gates;
  for (int round = 0; round < 3; ++round) {
    explains.push_back(time_psql(database, script_of(statements_on(tables, 500), "EXPLAIN ", {"7"})));
    gates.push_back(gate(500));
  }
  fmt::print("500 statements classed in {:.2f} s, {:.1f} times their EXPLAINs' {:.3f} s (target: at most 10)\n",
             median(gates), median(gates) / median(explains), median(explains));
  fmt::print("5,000 take {:.1f} times as long (target: at most 12)\n", gate(5000) / median(gates));
}

void bench_audit() {
  Database database;
  demo::Scratch folder;
  make_tables(database, 1);
  database.sql(
      "SELECT setseed(0.5); INSERT INTO t0 SELECT g, floor(50000 * random() ^ 2), g, g % 20 > 0, repeat('n', 100) FROM "
      "generate_series(1, 1000000) g");
  database.vacuum();
  const auto mixed = statements_on(1, 20);
  Program program({scanbound_path(), "audit", folder.write("app.sql", script_of(mixed)), "--dsn", database.dsn(),
                   "--format", "json", "--buffers-per-second", "1000000000"});
  const double audit = seconds_of([&] { program.wait(); });
  std::map<std::string, int> verdicts;
  const auto report = nlohmann::json::parse(program.output());
  for (const auto& each : report["statements"])
    ++verdicts[each["proven"] == true ? "proven" : each["status"].get<std::string>() + ", not proven"];
  // One owner in 50 stands for all. A DELETE is rolled back.
  std::string script;
  for (int owner = 25; owner < 50'000; owner += 50)
    script += script_of(mixed, "EXPLAIN (ANALYZE, BUFFERS) ", {std::to_string(owner)});
  const double every_owner = 50 * time_psql(database, "BEGIN;" + script + "ROLLBACK;");
  fmt::print(
      "An audit of 20 statements on 1M rows: {:.1f} s, {:.3f} of the {:.0f} s for each owner's EXPLAIN ANALYZE "
      "(target: at most 0.03). {}\n",
      audit, audit / every_owner, every_owner, verdicts);
}

}  // namespace scanbound::testing
