#include "sql/keys.hpp"

#include <gtest/gtest.h>

#include "sql/set_apart.hpp"

namespace scanbound::sql {
namespace {

TEST(Keys, BecomeParametersWhateverTheyHold) {
  for (const std::string key : {"plain", "", "it's", "$1", "$scanbound_key$", "caf\xC3\xA9"}) {
    Values params{"first"};
    EXPECT_EQ(bind_keys("SELECT $1, " + key_literal(key) + ", " + key_literal(std::nullopt), params),
              "SELECT $1, $2, NULL");
    EXPECT_EQ(params, (Values{"first", key}));
  }
}

TEST(Keys, AreTakenOutOfAPlansConditionAndATypesLengthIsNot) {
  const auto* condition = "((name = 'o''k'::character varying(20)) AND (n > 42) AND (SubPlan 1))";
  Values params;
  EXPECT_EQ(bind_keys(with_key_literals(condition), params),
            "((name = $1::character varying(20)) AND (n > $2::pg_catalog.int4) AND (SubPlan 1))");
  EXPECT_EQ(params, (Values{"o'k", "42"}));
  EXPECT_EQ(without_constants(condition),
            "((name = '(hidden)'::character varying(20)) AND (n > '(hidden)') AND (SubPlan 1))");
}

TEST(Keys, AreHiddenInTextThatIsCutOffAndInErrors) {
  EXPECT_EQ(without_strings("CALL go('a', $x$b$x$, 3, 'cut of"), "CALL go('(hidden)', '(hidden)', 3, '(hidden)'");
  EXPECT_EQ(without_quoted_value(R"(invalid input syntax for type integer: "a"b")"),
            "invalid input syntax for type integer: (hidden)");
}

TEST(SetApart, JoinsAWithAndLeavesMinAndMaxWithoutOne) {
  EXPECT_EQ(set_apart("SELECT 1"), "WITH scanbound_row AS (SELECT)\nSELECT 1");
  EXPECT_EQ(set_apart("WITH RECURSIVE a AS (SELECT) TABLE a"),
            "WITH RECURSIVE scanbound_row AS (SELECT), a AS (SELECT) TABLE a");
  EXPECT_EQ(set_apart("SELECT max(n) FROM t"), "SELECT * FROM (\nSELECT max(n) FROM t\n) AS scanbound_row");
  EXPECT_TRUE(set_apart("SELECT (SELECT max(n) FROM t)").starts_with("WITH"));
}

}  // namespace
}  // namespace scanbound::sql
