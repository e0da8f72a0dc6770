// Random schemas, data and statements. Whatever is called constant stays within its derived budget, at ten times the
// size too.

#include "harness/live_test.hpp"
#include "harness/statements.hpp"

namespace scanbound::testing {
namespace {

struct GrowthProperty : LiveTest {
  void make_tables(Dice& dice) {
    const auto* second = dice.pick({"org, at", "org, at DESC, id", "org, kind, at", "org", "at", "org, at, id"});
    sql(
        fmt::format("DROP TABLE IF EXISTS post, author; CREATE TABLE author (id int PRIMARY KEY, away bool NOT NULL);"
                    "CREATE TABLE post (id int PRIMARY KEY, org int NOT NULL, author int {}, kind int NOT NULL, at int "
                    "NOT NULL, body text); CREATE INDEX ON post ({})",
                    dice.pick({"NOT NULL REFERENCES author", "REFERENCES author", "NOT NULL"}), second));
    if (dice.one_in(2)) sql("CREATE INDEX ON post (org, at, id)");
  }

  // Owner 0 has a third of the rows, in random order. Few rows pass any filter, so a plan that passes over rows shows
  // it.
  void add_rows(int from, int to) {
    sql(
        fmt::format("INSERT INTO author SELECT g, g > 20 FROM generate_series({0} / 10, {1} / 10 - 1) g;"
                    "INSERT INTO post SELECT g, CASE WHEN g % 3 = 0 THEN 0 ELSE g % 17 END, abs(hashint4(g)) % ({1} / "
                    "10), (g < 60)::int, g, repeat('b', 100) "
                    "FROM generate_series({0}, {1} - 1) g ORDER BY hashint4(g + 1)",
                    from, to));
    sql("VACUUM ANALYZE post, author");
  }

  static std::string random_statement(Dice& dice) {
    if (dice.one_in(6))
      return dice.pick({"SELECT body FROM post WHERE id IN (3, 500, 900)", "SELECT count(*) FROM post WHERE org = $1",
                        "SELECT EXISTS (SELECT FROM post WHERE org = $1)",
                        // NOLINTNEXTLINE(bugprone-suspicious-missing-comma)
                        "SELECT p.id FROM (VALUES (0), (1), (2)) v (o), LATERAL (SELECT id FROM post WHERE org = o "
                        "ORDER BY at LIMIT 3) p",
                        "DELETE FROM post WHERE id IN (SELECT id FROM post WHERE org = $1 ORDER BY at LIMIT 7)",
                        "SELECT max(at) FROM post WHERE org = $1"});
    const auto* join =
        dice.pick({"", "", "", "JOIN author a ON a.id = p.author", "LEFT JOIN author a ON a.id = p.author",
                   "JOIN author a ON a.id = p.author AND NOT a.away"});
    const auto* condition = dice.pick({"", "", "", "", "AND kind = 1", "AND at < 700", "AND (at, p.id) > (300, 0)",
                                       "AND (at > 1500 OR at = 1500 AND p.id > 0)",
                                       "AND NOT EXISTS (SELECT FROM author WHERE id = p.author AND away)",
                                       "AND at <= (SELECT at FROM post WHERE id = 800)"});
    const auto* order = dice.pick({"at", "at DESC", "at, p.id", "at", "body, at", "kind, at"});
    const int limit = 1 + dice.below(60);
    return fmt::format("SELECT p.body{} FROM post p {} WHERE org = $1 {} ORDER BY {} LIMIT {} OFFSET {}",
                       *join != '\0' ? ", a.away" : "", join, condition, order, limit, dice.pick({0, 0, 25}));
  }

  // No value where the planner, pinned as it is, takes a plan that grows.
  std::optional<std::int64_t> cost_of(Contract contract) {
    if (auto& selector = contract.selectors[0]; selector.arity() == 1) selector.samples = {{"0"}};
    check(contract, dsn());
    const auto grew = [](const Finding& each) {
      return each.cause == Cause::plan_grows || each.cause == Cause::plan_flip;
    };
    return std::ranges::any_of(report.findings, grew) ? std::nullopt : report.selectors[0].most_buffers();
  }
};

TEST_F(GrowthProperty, AConstantStatementKeepsItsBudgetAndDoesNotGrow) {
  const Settings pins{{"enable_seqscan", "off"},   {"enable_bitmapscan", "off"}, {"enable_hashjoin", "off"},
                      {"enable_mergejoin", "off"}, {"enable_sort", "off"},       {"jit", "off"}};
  int compared = 0;
  for (const auto seed : seeds(10)) {
    Dice dice(seed);
    make_tables(dice);
    std::vector<std::pair<Contract, std::optional<std::int64_t>>> constant;
    add_rows(0, 4000);
    for (int i = 0; i < 12; ++i) {
      auto contract = drafted_contract(dsn(), random_statement(dice), pins);
      if (contract.selectors[0].growth == Growth::constant) constant.emplace_back(contract, cost_of(contract));
    }
    add_rows(4000, 40'000);
    for (const auto& [contract, small] : constant) {
      const auto& selector = contract.selectors[0];
      SCOPED_TRACE(fmt::format("seed {}: {}", seed, selector.statement.text));
      const auto large = cost_of(contract);
      EXPECT_EQ(report.selectors[0].growth, Growth::constant);
      EXPECT_LE(std::max(small, large), selector.limits.buffer_budget());
      if (!small || !large) continue;
      EXPECT_LE(*large, *small * 3 / 2 + 12) << "each index may have one more level";
      ++compared;
    }
  }
  EXPECT_GT(compared, 15);
}

}  // namespace
}  // namespace scanbound::testing
