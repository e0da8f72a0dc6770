#include "contract/load.hpp"
#include "harness/live_test.hpp"
#include "harness/program.hpp"

namespace scanbound::testing {
namespace {

struct Example : LiveTest {
  void load(const std::string& name) {
    sql(read_file(source("queries/examples/" + name + ".sql")));
    contract = load_contract(source("contracts/" + name + ".yaml"));
    ASSERT_EQ(status(), Status::ok);
    EXPECT_EQ(verdicts(), all_hold);
  }

  Status status() { return check(contract, dsn()); }

  Contract contract;
};

TEST_F(Example, PaginationHoldsUntilItsIndexGoes) {
  load("pagination");
  EXPECT_EQ(probe().rows, 50);
  sql("ALTER TABLE orders DROP CONSTRAINT orders_pkey");
  EXPECT_EQ(status(), Status::violated);
}

TEST_F(Example, TheJobQueueSuffersFromAnOldSnapshotAndIsNotLockedByAProbe) {
  load("job_queue");
  EXPECT_EQ(sql("SELECT count(*) FROM jobs WHERE xmax <> '0'"), "0");
  const auto holder = hold_snapshot();
  sql("UPDATE jobs SET state = 'done' WHERE queue = 'mail' AND id < 18000");
  EXPECT_EQ(status(), Status::degraded);
  EXPECT_TRUE(found(Cause::horizon_held));
  sql(fmt::format("SELECT pg_terminate_backend({}, 5000)", holder));
  vacuum();
  EXPECT_EQ(status(), Status::ok);
}

TEST_F(Example, TheTimeSeriesCrossesPartitionsAndNeedsItsSettings) {
  load("time_series");
  EXPECT_EQ(std::ranges::max(report.selectors.at(0).probes, {}, &Probe::rows).rows, 2 * 144);
  contract.settings.clear();
  EXPECT_EQ(status(), Status::violated);
  EXPECT_EQ(verdict(Clause::D3), Verdict::violated);
}

}  // namespace
}  // namespace scanbound::testing
