#include "sql/plan.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <nlohmann/json.hpp>

#include "measure/shape.hpp"
#include "sql/index_condition.hpp"
#include "sql/quote.hpp"

namespace scanbound::sql {
namespace {

using nlohmann::json;

// Builds EXPLAIN's JSON for a random tree, and beside it the nodes that the reader should give.
json random_tree(std::vector<PlanNode>& expected, std::optional<std::size_t> parent, std::size_t depth) {
  const auto type =
      *rc::gen::element<std::string>("Limit", "Append", "Merge Append", "Sort", "Index Scan", "Seq Scan", "Result");
  const auto rows = *rc::gen::inRange(0, 5000);
  const auto hit = *rc::gen::inRange(0, 5000);
  const auto position = expected.size();
  expected.push_back({.parent = parent, .depth = depth, .type = type, .rows = 2LL * rows, .buffers = hit + 3});
  json node{{"Node Type", type},
            {"Actual Rows", *rc::gen::arbitrary<bool>() ? json(rows) : json(static_cast<double>(rows))},
            {"Actual Loops", 2},
            {"Shared Hit Blocks", hit},
            {"Shared Read Blocks", 3},
            {"Sort Key", {"a"}}};
  for (int i = type.ends_with("Scan") || depth > 4 ? 0 : *rc::gen::inRange(0, 4); i > 0; --i) {
    node["Plans"].push_back(random_tree(expected, position, depth + 1));
  }
  return node;
}

std::string explain_output(const json& tree) { return json::array({{{"Plan", tree}}}).dump(); }

TEST(PlanReader, KeepsEveryNodeAndItsPlace) {
  EXPECT_TRUE(rc::check([] {
    std::vector<PlanNode> expected;
    const auto plan = read_plan(explain_output(random_tree(expected, std::nullopt, 0)));
    RC_ASSERT(plan.nodes.size() == expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const auto facts = [](const PlanNode& node) {
        return std::tie(node.parent, node.depth, node.type, node.rows, node.buffers);
      };
      RC_ASSERT(facts(plan.nodes[i]) == facts(expected[i]));
      RC_ASSERT(plan.consumers(i).size() == expected[i].depth);
      for (const auto above : plan.consumers(i)) RC_ASSERT(above < i && i < plan.subtree_end(above));
    }
  }));
}

TEST(PlanReader, DamagedOutputGivesAPlanOrAPlanError) {
  EXPECT_TRUE(rc::check([] {
    std::vector<PlanNode> expected;
    auto text = explain_output(random_tree(expected, std::nullopt, 0));
    text.replace(*rc::gen::inRange<std::size_t>(0, text.size()), *rc::gen::inRange<std::size_t>(0, 20),
                 *rc::gen::element<std::string>("", "null", "\"", "[]", "7", "}"));
    try {
      RC_ASSERT(!read_shape(read_plan(text), nullptr, {"owner"}).sound());
    } catch (const PlanError& error) {
      RC_ASSERT(std::string(error.what()).starts_with("the server's plan cannot be read"));
    }
  }));
}

TEST(PlanReader, RefusesAPlanPastItsDepthLimit) {
  json node{{"Node Type", "Result"}};
  for (std::size_t i = 0; i < max_plan_depth; ++i)
    node = {{"Node Type", "Result"}, {"Plans", json::array({std::move(node)})}};
  EXPECT_EQ(read_plan(explain_output(node)).nodes.size(), max_plan_depth + 1);
  EXPECT_THROW(read_plan(explain_output({{"Node Type", "Result"}, {"Plans", json::array({node})}})), PlanError);
}

TEST(IndexCondition, FindsEachKeyWhateverTheNamesAndConstantsHold) {
  EXPECT_TRUE(rc::check([] {
    const auto text = [] {
      return *rc::gen::element<std::string>("a", "x AND y", "(", ") = (", "'", "\"", "t.", "ROW(a, b)");
    };
    const std::vector keys{quote_name("1" + text()), quote_name("2" + text()), quote_name("3" + text())};
    const auto conditions = read_index_condition("(((t." + keys[0] + ")::character varying = " + quote_literal(text()) +
                                                 "::text) AND (ROW(t." + keys[1] + ", t." + keys[2] + ") >= ROW($1, " +
                                                 quote_literal(text()) + ")))");
    RC_ASSERT(conditions.size() == 2U);
    RC_ASSERT(conditions[0].comparison == Comparison::equal && conditions[1].comparison == Comparison::row);
    RC_ASSERT(find_key(keys, conditions[0].keys.at(0)).value() == 0U);
    RC_ASSERT(find_key(keys, conditions[1].keys.at(1)).value() == 2U);
  }));
}

TEST(IndexCondition, TellsComparisonsApart) {
  const std::pair<const char*, Comparison> cases[] = {{"(a IS NULL)", Comparison::equal},
                                                      {"(a OPERATOR(ext.=) $1)", Comparison::equal},
                                                      {"(a = ANY ($1))", Comparison::any_of},
                                                      {"(a ~>=~ 'x'::text)", Comparison::inequality},
                                                      {"(a IS NOT NULL)", Comparison::not_null}};
  for (const auto& [text, comparison] : cases)
    EXPECT_EQ(read_index_condition(text).at(0).comparison, comparison) << text;
  EXPECT_EQ(find_key({"((at)::date)", "at"}, "t.at"), 1);
}

}  // namespace
}  // namespace scanbound::sql
