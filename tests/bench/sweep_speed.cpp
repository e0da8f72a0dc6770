// Times `scanbound sweep` against psql making one ordered walk of the index, as whole processes. The owners are skewed,
// and the rows lie in random order.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "bench/bench.hpp"
#include "harness/database.hpp"
#include "harness/program.hpp"

namespace scanbound::testing {
namespace {

constexpr const char* walk_settings =
    "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off; SET "
    "max_parallel_workers_per_gather = 0;";
constexpr const char* index_only_walk =
    "SELECT count(*) FROM (SELECT owner, seq FROM item ORDER BY owner, seq OFFSET 0) AS walk";

void load_items(Database& database, int rows, const std::string& owner, const char* seq = "g") {
  database.sql(
      fmt::format("DROP TABLE IF EXISTS item; CREATE TABLE item (owner int NOT NULL, seq int NOT NULL, shown bool NOT "
                  "NULL, body text) WITH (autovacuum_enabled = off);"
                  "SELECT setseed(0.5); INSERT INTO item SELECT {}, {}, g % 20 > 0, repeat('n', 100) FROM "
                  "generate_series(1, {}) g; CREATE INDEX item_range ON item (owner, seq)",
                  owner, seq, rows));
  database.vacuum();
  database.sql("CHECKPOINT");
}

std::string skewed(int owners) { return fmt::format("floor({} * random() ^ 2)", owners); }

// Returns the sweep's seconds.
double compare(Database& database, const std::string& title, int rows, int runs, const char* more = "",
               const char* walk = index_only_walk) {
  demo::Scratch folder;
  const auto contract = folder.write(
      "contract.yaml",
      Spec{.sql = fmt::format("SELECT seq, body FROM item WHERE owner = $1 {} ORDER BY seq LIMIT {}", more, rows),
           .keys = "params: [{name: owner, from: owner}], overflow: page",
           .limits = fmt::format("rows: {}", rows)}
          .yaml());
  std::vector<double> sweeps;
  std::vector<double> walks;
  nlohmann::json swept;
  double peak_mib = 0;
  for (int round = 0; round < runs; ++round) {
    walks.push_back(seconds_of([&] {
      Program psql({pg_bin() / "psql", "-X", database.dsn(), "-c", std::string(walk_settings) + walk});
      if (psql.wait() != 0) throw std::runtime_error(psql.errors());
    }));
    sweeps.push_back(seconds_of([&] {
      Program sweep({scanbound_path(), "sweep", contract, "--dsn", database.dsn(), "--format", "json"});
      if (sweep.wait() != 0) throw std::runtime_error(sweep.output());
      swept = nlohmann::json::parse(sweep.output())["sweeps"][0];
      peak_mib = std::max(peak_mib, sweep.peak_mib());
    }));
  }
  const double pages = std::stod(database.sql("SELECT relpages FROM pg_class WHERE relname = 'item_range'"));
  fmt::print(
      "{}, rows {}: {:.3f} s, {:.2f} times one walk of {:.3f} s; {} buffers, {:.2f} times the index; {:.0f} MiB; "
      "proven: {}\n",
      title, rows, median(sweeps), median(sweeps) / median(walks), median(walks), swept["buffers"].dump(),
      swept["buffers"].get<double>() / pages, peak_mib, swept["proven"].dump());
  std::fflush(stdout);
  return median(sweeps);
}

}  // namespace

void bench_sweep() {
  Database database;
  load_items(database, 1'000'000, skewed(50'000));
  fmt::print("Targets for the first two: 3 times one walk, and 3 times the index\n");
  compare(database, "1M rows", 50, 9);
  const double million = compare(database, "1M rows", 1024, 9);
  compare(database, "1M rows, filtered", 50, 3, "AND shown",
          "SELECT count(*) FROM (SELECT FROM item WHERE shown ORDER BY owner, seq OFFSET 0) AS walk");
  database.sql("DELETE FROM item WHERE (ctid::text::point)[0]::int % 20 = 0 AND (ctid::text::point)[1] = 1");
  compare(database, "1M rows, 5% of the pages not all-visible", 1024, 5);
  for (const int rows : {300'000, 1'200'000}) {
    load_items(database, rows, "7", "0");
    compare(database, fmt::format("{} equal keys", rows), 1024, 5);
  }
  load_items(database, 10'000'000, skewed(500'000));
  fmt::print("{:.1f} times the sweep of 1M (target: at most 12)\n", compare(database, "10M rows", 1024, 3) / million);
}

}  // namespace scanbound::testing
