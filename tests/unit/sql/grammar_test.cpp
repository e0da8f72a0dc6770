#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "sql/plan.hpp"
#include "sql/statement.hpp"
#include "sql/terms.hpp"

namespace scanbound::sql {
namespace {

// As in `(and (= a $1) b)`.
std::string tree_text(const Expression& expression) {
  if (expression.form == Form::subquery) return expression.name + "{}";
  if (expression.operands.empty()) return expression.name;
  std::vector<std::string> operands;
  std::ranges::transform(expression.operands, std::back_inserter(operands), tree_text);
  return fmt::format("({}{} {})", expression.name, expression.quantifier == Expression::Quantifier::any ? " any" : "",
                     fmt::join(operands, " "));
}

TEST(Grammar, ReadsExpressionsAsTheServerDoes) {
  const std::pair<const char*, const char*> cases[] = {
      {"a OR b AND NOT c = 1", "(or a (and b (not (= c 1))))"},
      {"a BETWEEN 1 AND 2 AND b IS NOT NULL", "(and (between a 1 2) (is not null b))"},
      {"a=-1e-3 + 2 * b", "(= a (+ -1e-3 (* 2 b)))"},
      {"t.\"At\" AT TIME ZONE 'UTC' < timestamp with time zone '2020'",
       "(< (at time zone At 'UTC') (timestamp with time zone '2020'))"},
      {"CAST(a AS numeric(5, 2)[]) OPERATOR(s.=) ANY ($1::character varying(9)[])",
       "(= any (numeric[] a) (character varying[] $1))"},
      {"a IS DISTINCT FROM b OR a NOT LIKE 'x' ESCAPE '!'", "(or (is distinct a b) (not like a 'x' '!'))"},
      {"count(DISTINCT a ORDER BY b) FILTER (WHERE c) OVER w", "(count a b c)"},
      {"CASE a WHEN 1 THEN (b).c ELSE d[1:2] END", "(case a 1 (.c b) ([] d 1 2))"},
      {"NOT EXISTS (SELECT) AND a IN ((SELECT 1) UNION SELECT 2)", "(and (not exists{}) (in a {}))"},
      {"((t.a = (InitPlan 1).col1) AND (NOT (hashed SubPlan 2)))", "(and (= a (.col1 InitPlan 1)) (not SubPlan 2))"}};
  for (const auto& [text, tree] : cases) EXPECT_EQ(tree_text(parse_expression(text)), tree);
}

TEST(Grammar, KnowsEveryClauseAndFindsEveryTable) {
  const std::pair<const char*, const char*> cases[] = {
      {"WITH RECURSIVE w (n) AS NOT MATERIALIZED (SELECT 1 FROM a UNION ALL SELECT n FROM w) CYCLE n SET seen USING "
       "way "
       "SELECT DISTINCT ON (n) n AS from, 2 value FROM w ORDER BY n USING >, 2 DESC NULLS LAST FETCH FIRST 2 ROWS WITH "
       "TIES",
       "w a w"},
      {"SELECT * FROM ONLY s.a x LEFT JOIN (b NATURAL JOIN c) ON left(x.n, 1) = 'x' JOIN d USING (n), LATERAL (TABLE "
       "e) y (n) "
       "CROSS JOIN unnest(x.list) WITH ORDINALITY GROUP BY ROLLUP (n) HAVING count(*) > 1 WINDOW w AS (ORDER BY n)",
       "a b c d unnest e"},
      {"((SELECT n FROM a LIMIT 1) UNION (SELECT n FROM ((SELECT n FROM b) EXCEPT SELECT 1) s)) ORDER BY 1 OFFSET 2 "
       "ROWS",
       "a b"},
      {"SELECT extract(day FROM at), substring(n FROM 1 FOR 2) FROM a TABLESAMPLE SYSTEM (1) REPEATABLE (2) FOR SHARE "
       "OF a",
       "a"},
      {"UPDATE ONLY a AS x SET (n, m) = (SELECT 1, 2 FROM b), list[1] = DEFAULT FROM c WHERE c.n = x.n RETURNING x.n "
       "AS k",
       "c b"},
      {"INSERT INTO a AS x (n) OVERRIDING SYSTEM VALUE SELECT n FROM b ON CONFLICT ON CONSTRAINT k DO UPDATE SET n = 1 "
       "WHERE x.n > 0 RETURNING *",
       "b"},
      {"MERGE INTO a USING b JOIN c ON true ON a.n = b.n WHEN MATCHED AND b.m > 0 THEN UPDATE SET m = 1 WHEN NOT "
       "MATCHED THEN INSERT VALUES (1)",
       "b c"}};
  for (const auto& [text, tables] : cases) {
    std::vector<std::string> names;
    parse_query(text).for_each_query([&](const Query& query) {
      for (const auto& relation : query.from) {
        if (!relation.name.empty()) names.push_back(relation.name);
      }
    });
    EXPECT_EQ(fmt::format("{}", fmt::join(names, " ")), tables) << text;
    EXPECT_EQ(read_any_statement(text).unread, "") << text;
  }
}

TEST(Grammar, NamesWhatItDoesNotKnowAndStillSeesInsideIt) {
  const auto statement = read_statement("SELECT n FROM a WHERE n = $1 QUALIFY (SELECT 1 FROM b FOR UPDATE) LIMIT 5");
  EXPECT_EQ(statement.unread, "QUALIFY");
  EXPECT_TRUE(statement.locks_rows && statement.sources.size() == 2 && statement.blocks.front().limit->constant == 5);
}

TEST(Grammar, ALongChainIsNoDepthAndPastTheLimitIsRefused) {
  const auto repeated = [](const char* piece, std::size_t times) {
    return fmt::format("{}", fmt::join(std::vector<std::string>(times, piece), ""));
  };
  EXPECT_EQ(parse_expression("a" + repeated(" OR a = 1", 20'000)).operands.size(), 20'001);
  EXPECT_EQ(parse_query("SELECT 1" + repeated(" UNION SELECT 1", 5000)).branches.size(), 5001);
  for (const auto& deep : {repeated("NOT ", 5000) + "a", repeated("(", 5000), "a" + repeated("::int", 5000),
                           "a" + repeated(" - 1", 5000), repeated("f(", 5000)})
    EXPECT_THROW(parse_expression(deep), SyntaxError);
}

TEST(PlanNames, OnlyAScanUnderAnAppendHasItsParentsAlias) {
  const auto under = [](const char* type) {
    return read_plan(
               fmt::format(
                   R"json([{{"Plan": {{"Node Type": "{}", "Plans": [{{"Node Type": "Seq Scan", "Relation Name": "r",
        "Alias": "item_1", "Filter": "(item_1.k = item.k)"}}]}}}}])json",
                   type))
        .nodes.back();
  };
  EXPECT_EQ(terms_of(under("Nested Loop")).size(), 1);
  EXPECT_EQ(under("Append").parent_alias, "item");
}

TEST(PlanNames, ASubquerysResultIsNoParameter) {
  auto plan =
      read_plan(R"json([{"Plan": {"Node Type": "Seq Scan", "Alias": "t", "Filter": "((t.a = $1) AND (t.b = $2))",
      "Plans": [{"Node Type": "Result", "Parent Relationship": "InitPlan", "Subplan Name": "InitPlan 2 (returns $1)"}]}}])json");
  ASSERT_EQ(last_subquery_result(plan), 1);
  shift_parameters_back(plan, 1);
  const auto terms = terms_of(plan.nodes.front());
  EXPECT_TRUE(terms.at(0).varies && !terms.at(0).parameter && terms.at(1).parameter == 1);
}

}  // namespace
}  // namespace scanbound::sql
