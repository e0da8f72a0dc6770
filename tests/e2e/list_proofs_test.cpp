// What a proof says of a statement that takes a list of owners.

#include "harness/shops_test.hpp"

namespace scanbound::testing {
namespace {

using ListProofs = ShopsTest;

TEST_F(ListProofs, TheBoundOfAListOfConstantsHasADescentForEach) {
  set_up_and_wait("UPDATE item SET lane = id; CREATE INDEX ON item (shop, lane)");
  const auto bound = [&](const char* test) {
    return audit_of(fmt::format("SELECT pad FROM item WHERE shop = $1 AND lane {}", test))["proof"]["bound"]["buffers"];
  };
  EXPECT_GE(bound("IN (0, 1, 2, 3, 4, 5)").get<int>(), bound(">= 0").get<int>() + 5 * 4);
}

TEST_F(ListProofs, AListOfOneLiteralNamesAnOwner) {
  set_up_and_wait("CREATE INDEX ON item (shop, id)");
  const auto found = audit_of("SELECT pad FROM item WHERE shop IN (7) ORDER BY id LIMIT 5");
  EXPECT_EQ(nlohmann::json({found["proven"], found["owners"]}), nlohmann::json({true, 200})) << found.dump(1);
}

TEST_F(ListProofs, AListIsNotProvenOnceItsMembersMaySeemToBeAllOfTheTable) {
  set_up_and_wait("UPDATE item SET shop = CASE WHEN id % 10 < 3 THEN 1 ELSE id END; CREATE INDEX ON item (shop)");
  sql("UPDATE item SET shop = id WHERE shop = 1");
  sql("VACUUM FULL item");
  EXPECT_EQ(audit_of("SELECT max(pad) FROM item WHERE shop IN ($1, $2, $3)")["proven"], true);
  EXPECT_EQ(audit_of("SELECT max(pad) FROM item WHERE shop IN ($1, $2, $3, $4)")["proven"], false);
}

TEST_F(ListProofs, AGivenListOfUniqueKeysDoesNotSpeakForOtherLists) {
  set_up_and_wait(
      "CREATE TABLE shop AS SELECT generate_series(0, 999) AS number; ALTER TABLE shop ADD PRIMARY KEY (number); "
      "CREATE INDEX ON item (shop)");
  const auto* statement =
      "-- sample: [[7]]\nSELECT pad FROM shop JOIN item ON shop = number WHERE number = ANY ($1) ORDER BY pad LIMIT 20";
  EXPECT_TRUE(audit_of(statement)["not_shown"].dump().contains("not every list of number"))
      << audit_of(statement).dump(1);
  sql("INSERT INTO item (shop) SELECT 777 FROM generate_series(1, 4000)");
  EXPECT_EQ(audit_of(statement)["worst"]["params"][0], "{777}") << audit_of(statement).dump(1);
}

TEST_F(ListProofs, AGivenListThatOnlyFiltersDoesNotSpeakForOtherLists) {
  set_up_and_wait("CREATE INDEX ON item (id)");
  const auto found = audit_of("-- sample: [[1]]\nSELECT pad FROM item WHERE shop = ANY ($1) ORDER BY id LIMIT 1");
  EXPECT_EQ(nlohmann::json({found["status"], found["proven"]}), nlohmann::json({"ok", false})) << found.dump(1);
}

TEST_F(ListProofs, AListThatIsGuessedHasARealMember) {
  set_up_and_wait("CREATE INDEX ON item (shop, id)");
  for (const auto* test : {"state <> ALL ($2)", "(state = ANY ($2) OR state IS NULL)"}) {
    const auto found = audit_of(fmt::format("SELECT pad FROM item WHERE shop = $1 AND {} ORDER BY id LIMIT 20", test));
    EXPECT_TRUE(found["assumed"].dump().contains("open")) << found.dump(1);
  }
}

}  // namespace
}  // namespace scanbound::testing
