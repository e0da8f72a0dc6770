// Audits statements, skewed rows and damage that are drawn from a grammar. The oracle then makes every call
// of every owner, those with no rows too. No case is discarded.

#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>
#include "harness/drawn_world.hpp"
#include "harness/program.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

constexpr int page_budget = 80;

// The costliest call of a statement, and its values. A prepared one is also tried once it has been called six times for
// the largest team. One that has no parameter is told its team by a setting. Each call is rolled back. Of a write or
// a lock only the costliest scan counts, since a proof is of finding the rows.
constexpr const char* oracle = R"sql(
CREATE FUNCTION measured(call text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE plan json;
BEGIN
  EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) ' || call INTO plan;
  RAISE 'undo';
EXCEPTION WHEN raise_exception THEN RETURN plan;
END $$;
CREATE FUNCTION costliest(statement text, calls text, prepared boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE plan json; call text; cost int; most int := -1; worst text; usual text; mode text;
  execution text := CASE WHEN statement ~ '\$1' THEN 'EXECUTE called (%s)' ELSE 'EXECUTE called' END;
BEGIN
  SET LOCAL ROLE checker;
  EXECUTE 'PREPARE called AS ' || statement;
  EXECUTE calls || ' ORDER BY 1 LIMIT 1' INTO usual;
  PERFORM set_config('app.team', usual, true);
  FOR i IN 1..6 LOOP PERFORM measured(format(execution, usual)); END LOOP;
  FOREACH mode IN ARRAY CASE WHEN prepared THEN '{auto, force_custom_plan}' ELSE '{force_custom_plan}' END::text[] LOOP
    PERFORM set_config('plan_cache_mode', mode, true);
    FOR call IN EXECUTE calls LOOP
      PERFORM set_config('app.team', call, true);
      IF statement !~ '\$1' AND mode <> 'auto' THEN DISCARD PLANS; END IF;
      plan := measured(format(execution, call));
      cost := (plan->0->'Plan'->>'Shared Hit Blocks')::int + (plan->0->'Plan'->>'Shared Read Blocks')::int;
      IF statement ~ 'DELETE|FOR (UPDATE|SHARE)' THEN
        SELECT coalesce(max((scan->>'Shared Hit Blocks')::int + (scan->>'Shared Read Blocks')::int), 0) INTO cost
        FROM jsonb_path_query(plan::jsonb, 'strict $.** ? (exists (@."Relation Name") && @."Node Type" like_regex "Scan")') scan;
      END IF;
      CONTINUE WHEN cost <= most;
      most := cost;
      worst := format('%s under %s by %s', call, mode, jsonb_path_query_array(plan::jsonb, 'strict $.**."Node Type"'));
    END LOOP;
  END LOOP;
  DEALLOCATE called;
  RETURN most || ' for ' || worst;
END $$)sql";

// A page in a contract that is written by hand, with or without a cursor and the settings that keep its plan.
struct ExactPage {
  explicit ExactPage(unsigned seed) : is_pinned(seed % 7 > 1) {
    const bool descends = seed % 2 == 0;
    std::string cursor;
    if (seed % 5 < 2) {
      cursor = descends ? " AND id < $2" : " AND id > $2";
      params = "params: [{name: team, from: team}, {name: after, from: id}]";
      calls = "SELECT team || ', ' || id FROM post WHERE team IS NOT NULL AND id % 7 = 0 AND abs(id) < 31000";
    } else if (seed % 3 == 0) {
      params = "params: [{name: team}], samples: [[40]]";
    }
    sql = fmt::format("SELECT body FROM post WHERE team = $1{} ORDER BY id {} LIMIT 5", cursor, descends ? "DESC" : "");
    if (seed % 11 == 0)
      sql = fmt::format(
          "SELECT page.* FROM (SELECT generate_series(1, 9) AS n) runs, LATERAL (SELECT n, body FROM {}) page",
          sql.substr(sql.find("post")));
    if (seed % 13 == 0 && cursor.empty()) {
      keys = "(team, state, state text_pattern_ops, id)";
      sql = "SELECT body FROM post WHERE team = $1 AND state ~>=~ 'p' ORDER BY state LIMIT 5";
    }
  }

  bool is_pinned;
  std::string keys = "(team, id)";
  std::string sql;
  std::string params = "params: [{name: team, from: team}]";
  std::string calls = "SELECT id::text FROM team";
};

// False if the sweep is not proven, or finds a suspect.
bool sweeps_clean(DrawnWorld& world, const ExactPage& page) {
  demo::Scratch folder;
  const auto contract =
      folder.write("drawn.yaml", Spec{.sql = page.sql,
                                      .index = "by_team",
                                      .range = "[team]",
                                      .keys = "overflow: page, " + page.params,
                                      .limits = fmt::format("rows: 5, buffers: {}", page_budget),
                                      .top = fmt::format("{}\nrole: checker", page.is_pinned ? pinned : "")}
                                     .yaml());
  const auto ended = run_scanbound({"sweep", contract, "--dsn", world.database.dsn("postgres"), "--format", "json"});
  if (ended.output.empty()) throw std::runtime_error(ended.errors);
  const auto swept = json::parse(ended.output)["sweeps"].at(0);
  return swept["proven"] && swept["suspects"].empty();
}

TEST(ProofGenerator, NoOwnerOfAnExactSelectorThatSweepsCleanIsOverItsBudget) {
  std::map<std::string, int> counts;
  for (const auto seed : seeds(10)) {
    DrawnWorld world(seed);
    world.database.sql(oracle);
    const auto drawn = world.database.sql("SELECT concat(pg_get_indexdef(to_regclass('post_team_id_idx')))");
    const ExactPage page(seed);
    world.database.sql(drawn.ends_with(page.keys) ? "ALTER INDEX post_team_id_idx RENAME TO by_team"
                                                  : "CREATE INDEX by_team ON post " + page.keys);
    const bool is_clean = sweeps_clean(world, page);
    if (page.is_pinned)
      world.database.sql("SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off");
    const auto worst = world.database.sql(
        fmt::format("SELECT costliest({}, {}, true)", sql::quote_literal(page.sql), sql::quote_literal(page.calls)));
    const bool is_healthy = std::stoi(worst) <= page_budget;
    ++counts[fmt::format("{} and {}", is_healthy ? "healthy" : "hurt", is_clean ? "clean" : "not clean")];
    EXPECT_TRUE(is_healthy || !is_clean) << "seed " << seed << ": " << page.sql << " costs " << worst << " after "
                                         << world.story;
  }
  fmt::print("Exact selectors: {}\n", counts);
  EXPECT_GT(counts["healthy and clean"], 0);
}

TEST(ProofGenerator, NoOwnerOfAStatementThatIsProvenIsOverItsBudget) {
  std::map<std::string, int> counts;
  std::map<std::string, int> of_everyday;
  std::map<json, std::vector<std::string>> doubts;  // Why healthy statements were not proven.
  demo::Scratch folder;
  for (const auto seed : seeds(20)) {
    DrawnWorld world(seed);
    world.database.sql(oracle);
    const bool prepared = seed % 2 == 0;
    const auto& drawn = world.statements;
    std::string file;
    for (int i = 0; const auto& [sql, calls, sample, is_everyday] : drawn)
      file += fmt::format("-- name: s{}\n{}{};\n", i++, sample.empty() ? "" : "-- sample: " + sample + "\n", sql);
    const auto ended = run_scanbound({"audit", folder.write("drawn.sql", file), "--dsn", world.database.dsn("postgres"),
                                      "--role", "checker", "--format", "json", "--prepared", prepared ? "yes" : "no",
                                      "--set", "app.team=1", "--buffers-per-second", "1000000000"});
    ASSERT_FALSE(ended.output.empty()) << "seed " << seed << " ended with " << ended.code << ": " << ended.errors;
    const auto audit = json::parse(ended.output);
    for (const auto& entry : audit["statements"]) {
      const auto& [sql, calls, sample, is_everyday] = drawn.at(std::stoi(entry["name"].get<std::string>().substr(1)));
      const auto costliest = [&] {
        return world.database.sql(
            fmt::format("SELECT costliest({}, {}, {})", sql::quote_literal(sql), sql::quote_literal(calls), prepared));
      };
      const int budget = entry["buffer_budget"];
      const bool is_proven = entry["status"] == "ok" && entry["proven"];
      auto worst = costliest();
      // The first read of a dead row marks it, and no later one pays for it.
      if (is_proven && std::stoi(worst) > budget) worst = costliest();
      const bool is_healthy = std::stoi(worst) <= budget;
      const auto outcome = fmt::format("{} and {}", is_healthy ? "healthy" : "hurt",
                                       is_proven                                                 ? "proven"
                                       : entry["status"] == "ok" || entry["status"] == "unknown" ? "unproven"
                                                                                                 : "flagged");
      ++counts[outcome];
      if (is_everyday) ++of_everyday[outcome];
      if (is_healthy && !is_proven)
        doubts[entry["not_shown"].empty() ? entry["status"] : entry["not_shown"][0]].push_back(
            fmt::format("seed {}: {}", seed, sql));
      EXPECT_TRUE(is_healthy || !is_proven)
          << "seed " << seed << ": " << sql << " costs " << worst << " after " << world.story << " " << entry.dump(1);
    }
  }
  fmt::print("{}\nOf those, everyday statements: {}\n", counts, of_everyday);
  for (const auto& [why, statements] : doubts)
    fmt::print("{:6} {}, as for {}\n", statements.size(), why.dump(), statements.front());
  EXPECT_GT(counts["healthy and proven"], counts["healthy and unproven"]);
  EXPECT_GT(counts["hurt and flagged"], counts["hurt and unproven"]);
}

}  // namespace
}  // namespace scanbound::testing
