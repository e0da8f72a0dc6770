#include "harness/live_test.hpp"

namespace scanbound::testing {
namespace {

struct RowLimit : LiveTest {
  RowLimit() { seed_items(); }
  Status check_tail(const std::string& tail, const std::string& keys = "samples: [[7]]") {
    return check({.sql = "SELECT seq, body FROM item WHERE owner = $1 ORDER BY seq " + tail, .keys = keys});
  }
  Status check_outer(const std::string& outer) {
    return check(
        {.sql = "WITH c AS MATERIALIZED (SELECT * FROM item WHERE owner = $1 ORDER BY seq LIMIT 51) " + outer});
  }
};

TEST_F(RowLimit, HoldsHoweverRowsPlusOneIsSpelt) {
  for (const auto* tail :
       {"LIMIT 51", "limit (51);", "LIMIT $2", "LIMIT $2::int", "LIMIT 50 + 1", "FETCH FIRST 51 ROWS ONLY",
        "FETCH NEXT $2 ROWS ONLY", "LIMIT 51 -- LIMIT 5", "FOR UPDATE SKIP LOCKED LIMIT 51"}) {
    EXPECT_EQ(check_tail(tail), Status::ok) << tail;
    EXPECT_EQ(verdicts(), all_hold) << tail;
    EXPECT_EQ(probe().rows, 40) << tail;
  }
}

TEST_F(RowLimit, AnyOtherLimitIsViolatedAndNotExecuted) {
  const std::pair<const char*, Cause> cases[] = {{"/* LIMIT 51 */", Cause::no_limit},
                                                 {"LIMIT ALL", Cause::no_limit},
                                                 {"LIMIT nullif(1, 1)", Cause::no_limit},
                                                 {"LIMIT 50", Cause::wrong_limit},
                                                 {"LIMIT 52", Cause::wrong_limit},
                                                 {"LIMIT 51 * 2", Cause::wrong_limit},
                                                 {"FETCH FIRST 51 ROWS WITH TIES", Cause::wrong_limit},
                                                 {"LIMIT 51 OFFSET 3", Cause::offset},
                                                 {"OFFSET 3", Cause::offset}};
  for (const auto& [tail, cause] : cases) {
    EXPECT_EQ(check_tail(tail), Status::violated) << tail;
    EXPECT_EQ(verdict(Clause::D1), Verdict::violated) << tail;
    EXPECT_TRUE(found(cause)) << tail;
    EXPECT_EQ(probe().outcome, Outcome::not_run) << tail;
  }
}

TEST_F(RowLimit, APageMayBeSmallerButNotLarger) {
  EXPECT_EQ(check_tail("LIMIT 10", "samples: [[7]], overflow: page"), Status::ok);
  EXPECT_EQ(probe().outcome, Outcome::answered);
  EXPECT_EQ(check_tail("LIMIT 52", "samples: [[7]], overflow: page"), Status::violated);
}

TEST_F(RowLimit, OneRowPastTheLimitIsRefusedWhileD1Holds) {
  sql("INSERT INTO item SELECT 7, g FROM generate_series(40, 49) g");
  EXPECT_EQ(check(), Status::ok);
  sql("INSERT INTO item VALUES (7, 50)");
  EXPECT_EQ(check({.top = pinned + std::string("reads: {all: [main]}")}), Status::degraded);
  EXPECT_EQ(verdicts(), all_hold);
  EXPECT_EQ(probe().outcome, Outcome::refused_rows);
  EXPECT_EQ(report.reads.at(0).outcome, Outcome::refused_rows);
  EXPECT_TRUE(found(Cause::range_overflow));
  EXPECT_EQ(check({.keys = "samples: [[7]], overflow: page"}), Status::ok);
}

TEST_F(RowLimit, DroppingRowsAboveTheLimitHidesAnOverflow) {
  for (const auto* outer : {"SELECT * FROM c WHERE seq % 2 = 0", "SELECT DISTINCT body FROM c",
                            "SELECT * FROM c LIMIT 5", "SELECT c.* FROM c JOIN generate_series(1, 9) g ON g = seq"}) {
    EXPECT_EQ(check_outer(outer), Status::ok) << outer;
    EXPECT_EQ(verdicts(), all_hold) << outer;
    EXPECT_TRUE(found(Cause::overflow_hidden)) << outer;
  }
  check_outer("SELECT *, seq % 2 = 0 AS even FROM c ORDER BY body");
  EXPECT_EQ(verdicts(), all_hold);
  EXPECT_FALSE(found(Cause::overflow_hidden));
}

TEST_F(RowLimit, OnlyTheLimitOverTheRangeScanCounts) {
  check_outer("SELECT (SELECT o.body FROM item o WHERE o.owner = c.seq ORDER BY o.seq LIMIT 1) FROM c");
  EXPECT_EQ(verdict(Clause::D1), Verdict::holds);
  check({.sql = "SELECT * FROM (SELECT * FROM item WHERE owner = $1 ORDER BY seq LIMIT 10) s LIMIT 51"});
  EXPECT_EQ(verdict(Clause::D1), Verdict::violated);
}

TEST_F(RowLimit, ALimitInsideAViewIsNotTakenOnTrust) {
  sql("CREATE VIEW few AS SELECT * FROM item WHERE owner = 7 ORDER BY seq LIMIT 10; CREATE VIEW plain AS TABLE item");
  EXPECT_EQ(check({.sql = "SELECT * FROM few LIMIT 51", .keys = "overflow: refuse"}), Status::unknown);
  EXPECT_TRUE(found(Cause::limit_unreadable));
  check({.sql = "SELECT * FROM plain WHERE owner = $1 ORDER BY seq LIMIT 51"});
  EXPECT_EQ(verdicts(), all_hold);
}

TEST_F(RowLimit, AViewIsMatchedOnlyWithTheLimitsAroundIt) {
  sql("CREATE VIEW few AS SELECT * FROM item WHERE owner = 7 ORDER BY seq LIMIT 10; CREATE VIEW plain AS TABLE item; "
      "CREATE TABLE other (n int)");
  check({.sql = "SELECT *, ARRAY(SELECT n FROM other LIMIT 51) FROM few", .keys = "overflow: refuse"});
  EXPECT_EQ(verdict(Clause::D1), Verdict::unknown);
  check({.sql = "SELECT * FROM (SELECT * FROM plain WHERE owner = $1 ORDER BY seq LIMIT 51) s LIMIT 50 + 50"});
  EXPECT_EQ(verdicts(), all_hold);
  EXPECT_FALSE(found(Cause::overflow_hidden));
}

TEST_F(RowLimit, ALimitInALoopBoundsNothing) {
  check({.sql = "SELECT s.* FROM generate_series(1, $1::int) g, LATERAL (SELECT * FROM item WHERE owner = g ORDER BY "
                "seq LIMIT 51) s",
         .keys = "samples: [[7]], overflow: page"});
  EXPECT_EQ(verdict(Clause::D1), Verdict::violated);
}

}  // namespace
}  // namespace scanbound::testing
