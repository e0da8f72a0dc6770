// The plan that a prepared statement keeps for all owners, where it must keep the statement from being proven.

#include "harness/shops_test.hpp"

namespace scanbound::testing {
namespace {

using GenericPlanProofs = ShopsTest;

TEST_F(GenericPlanProofs, AConstantBesideAParameterGivesAGenericPlanOfItsOwn) {
  set_up_and_wait(
      "UPDATE item SET shop = CASE WHEN id % 7 = 0 THEN 777 ELSE id % 700 END, lane = CASE WHEN id % 7 = 1 THEN id "
      "ELSE 3 END; "
      "CREATE INDEX ON item (shop, lane, id); CREATE INDEX in_order ON item (id); CLUSTER item USING in_order; DROP "
      "INDEX in_order");
  const auto found =
      audit_of("SELECT pad FROM item WHERE shop = $1 AND lane = 3 ORDER BY id DESC LIMIT 60", {"--prepared", "yes"});
  EXPECT_TRUE(found["not_shown"].dump().contains("with its constants written in")) << found.dump(1);
}

TEST_F(GenericPlanProofs, APlanThatIsKeptForAnotherSettingIsNotProven) {
  set_up_and_wait(
      "UPDATE item SET shop = CASE WHEN id % 2 = 0 THEN 777 ELSE shop END; CREATE INDEX ON item (shop, id); CREATE "
      "UNIQUE INDEX ON item (id); CLUSTER item USING item_id_idx");
  const auto* statement = "SELECT pad FROM item WHERE shop = current_setting('app.shop')::int ORDER BY id DESC LIMIT 5";
  EXPECT_EQ(audit_of(statement, {"--set", "app.shop=1", "--prepared", "no"})["proven"], true);
  const auto found = audit_of(statement, {"--set", "app.shop=1", "--prepared", "yes"});
  EXPECT_TRUE(found["not_shown"].dump().contains("keeps one owner's")) << found.dump(1);
}

TEST_F(GenericPlanProofs, AnOwnerOfEmptyPartitionsMayMakeTheServerAdoptTheGenericPlan) {
  set_up_and_wait(
      "CREATE TABLE sale (LIKE item INCLUDING DEFAULTS) PARTITION BY RANGE (shop); CREATE TABLE low PARTITION OF sale "
      "FOR VALUES FROM (0) TO (1000); CREATE TABLE next PARTITION OF sale FOR VALUES FROM (1000) TO (2000) PARTITION "
      "BY HASH (id); CREATE TABLE high PARTITION OF sale FOR VALUES FROM (2000) TO (3000); CREATE TABLE top PARTITION "
      "OF sale FOR VALUES FROM (3000) TO (MAXVALUE); DO $$BEGIN FOR i IN 0..47 LOOP EXECUTE format('CREATE TABLE "
      "next_%s PARTITION OF next FOR VALUES WITH (MODULUS 48, REMAINDER %s)', i, i); END LOOP; END$$; INSERT INTO sale "
      "SELECT g, CASE g WHEN 12001 THEN 7 ELSE g % 2 END FROM generate_series(1, 12001) g; INSERT INTO sale SELECT id, "
      "first + shop FROM item, unnest('{2000, 3000}'::int[]) first WHERE id <= 2000; CREATE INDEX ON sale (shop); "
      "CREATE INDEX ON low (id)");
  const auto found = audit_of("SELECT pad FROM sale WHERE shop = $1 ORDER BY id LIMIT 5");
  EXPECT_TRUE(found["not_shown"].dump().contains("generic plan")) << found.dump(1);
}

TEST_F(GenericPlanProofs, AGenericPlanMayFetchFromToastWhatACustomPlanLeavesOut) {
  set_up_and_wait(
      "TRUNCATE item; ALTER TABLE item ALTER pad SET STORAGE EXTERNAL; INSERT INTO item (shop, pad) SELECT g % 300, "
      "CASE g % 300 WHEN 7 THEN repeat('x', 300000) ELSE 'a' END FROM generate_series(1, 3000) g; CREATE INDEX ON item "
      "(shop, id)");
  const auto found = audit_of(
      "-- sample: [1, null]\nSELECT id, lane FROM item WHERE shop = $1 ORDER BY strpos(lower(pad), $2), lane LIMIT 5");
  EXPECT_EQ(found["proof"], nullptr) << found.dump(1);
}

TEST_F(GenericPlanProofs, AGenericPlanThatSwapsTheSidesOfASelfJoinIsAnotherPlan) {
  set_up_and_wait(
      "CREATE TABLE edge AS SELECT 1000 + g AS source, g AS target FROM generate_series(1, 15000) g UNION ALL SELECT "
      "777, g FROM generate_series(1, 9000) g UNION ALL SELECT 7, 60 * g FROM generate_series(1, 150) g; CREATE INDEX "
      "ON edge (source, target)");
  const auto found =
      audit_of("SELECT a.target FROM edge a JOIN edge b USING (target) WHERE a.source = $1 AND b.source = 7",
               {"--set", "random_page_cost=1.1", "--prepared", "yes"});
  EXPECT_EQ(found["witness"]["plan_mode"], "generic") << found.dump(1);
}

TEST_F(GenericPlanProofs, AGenericPlanIsJudgedInEachPartition) {
  set_up_and_wait(
      "CREATE TABLE sale (id int, shop int, pad text DEFAULT repeat('x', 300)) PARTITION BY RANGE (shop);"
      "CREATE TABLE low PARTITION OF sale FOR VALUES FROM (MINVALUE) TO (5000); CREATE TABLE middle PARTITION OF sale "
      "FOR VALUES FROM (5000) TO (6000); CREATE TABLE high PARTITION OF sale FOR VALUES FROM (6000) TO (MAXVALUE);"
      "CREATE INDEX ON sale (shop, id); CREATE INDEX ON sale (id); ALTER TABLE middle ALTER shop SET STATISTICS 4;"
      "INSERT INTO sale SELECT g, first + g % 2000 FROM generate_series(1, 10000) g, unnest('{0, 6000}'::int[]) first "
      "ORDER BY first, g;"
      "INSERT INTO sale SELECT g, 5999 FROM generate_series(1, 25) g; INSERT INTO sale SELECT 100 + g, 5000 + g % 4 "
      "FROM generate_series(1, 12000) g; INSERT INTO sale SELECT g, 1 FROM generate_series(1, 5000) g");
  const auto found = audit_of("SELECT * FROM sale WHERE shop = $1 ORDER BY id LIMIT 20");
  EXPECT_EQ(found["proof"], nullptr) << found.dump(1);
}

}  // namespace
}  // namespace scanbound::testing
