#include "demo/story.hpp"
#include "embedded/reference.hpp"
#include "harness/live_test.hpp"

namespace scanbound::testing {
namespace {

struct Layout {
  int retained_per_row = 0;
  int churn_per_row = 0;
  bool snapshot_after_deletes = false;
};

// The worst layout for the reference contract: 1,024 live rows in each table, each with an owner of its own, one heap
// page per version, and index entries of 100 bytes.
struct ReferenceBound : LiveTest {
  void seed(const Layout& layout) {
    sql(embedded::reference::schema);
    for (const auto& table : tables) {
      sql(fmt::format(
          "ALTER TABLE {0} ADD kind int, ADD filler char(900), SET (fillfactor = 10);"
          "INSERT INTO {0} (tenant_id, scope_id, path, kind, filler, {1})"
          "  SELECT 'a', 'main', '/' || lpad(g::text, 6, '0') || repeat('x', {3}) || '/', 0, NULL, {2} FROM "
          "generate_series(1, 8000) g;"
          "INSERT INTO {0} (tenant_id, scope_id, path, kind, filler, {1})"
          "  SELECT 'b', 'main', '/' || lpad((owner * 100 + v)::text, 6, '0') || repeat('x', {3}) || '/',"
          "         CASE WHEN v = 0 THEN 0 WHEN v <= {4} THEN 1 ELSE 2 END, '', {2}"
          "  FROM generate_series(1, 1024) owner, generate_series(0, {4} + {5}) v ORDER BY owner, v",
          table.name, table.columns, table.values, table.padding, layout.retained_per_row, layout.churn_per_row));
    }
    erase(2);
    vacuum();
    if (!layout.snapshot_after_deletes) hold_snapshot();
    erase(1);
    if (layout.snapshot_after_deletes) {
      hold_snapshot();
      vacuum();
    }
    check(demo::reference_contract({{"b", "main", "/"}}), dsn());
  }

  void erase(int kind) {
    for (const auto& table : tables) sql(fmt::format("DELETE FROM {} WHERE kind = {}", table.name, kind));
  }

  void expect_everywhere(const std::string& expected, std::int64_t least, std::int64_t most) {
    ASSERT_EQ(report.selectors.size(), 5);
    for (std::size_t i = 0; i < report.selectors.size(); ++i) {
      SCOPED_TRACE(report.selectors[i].name);
      fmt::print("{} {}: {} buffers\n", ::testing::UnitTest::GetInstance()->current_test_info()->name(),
                 report.selectors[i].name, report.selectors[i].most_buffers().value_or(0));
      EXPECT_EQ(verdicts(i), expected);
      ASSERT_EQ(report.selectors[i].probes.size(), 2);
      EXPECT_EQ(report.selectors[i].probes[0].buffers, report.selectors[i].probes[1].buffers);
      for (const auto& each : report.selectors[i].probes) {
        EXPECT_EQ(each.rows, 1024);
        EXPECT_GE(each.buffers, least) << name_of(each.mode);
        EXPECT_LE(each.buffers, most) << name_of(each.mode);
      }
    }
  }

  struct Table {
    const char* name;
    const char* columns;
    const char* values;
    int padding;
  };
  static constexpr Table tables[] = {{"memory_nodes", "content", "'note'", 72},
                                     {"memory_edges", "source_id, target_id, relation", "1, 2, 'follows'", 72},
                                     {"memory_workset_progress", "workset_id", "1", 64}};
};

TEST_F(ReferenceBound, Clean) {
  seed({});
  expect_everywhere(all_hold, 1024, 1050);
  EXPECT_EQ(probe().buffers, *probe().index_buffers + *probe().heap_buffers + *probe().toast_buffers);
  EXPECT_EQ(report.reads.at(0).verdicts.at(Clause::D2), Verdict::holds);
}

TEST_F(ReferenceBound, P1AtItsLimit) {
  seed({.retained_per_row = 1});
  expect_everywhere(all_hold, 2048, 2114);
  EXPECT_EQ(probe().unusable_entries, 1024);
}

TEST_F(ReferenceBound, P2AtItsLimit) {
  seed({.churn_per_row = 2});
  expect_everywhere(all_hold, 1060, 1090);
  EXPECT_NEAR(probe().churn_per_row.value(), 2, 0.25);
}

TEST_F(ReferenceBound, BothAtTheirLimits) {
  seed({.retained_per_row = 1, .churn_per_row = 2});
  expect_everywhere(all_hold, 2100, 2114);
  EXPECT_EQ(report.status, Status::ok);
  EXPECT_EQ(maintenance(), "");
}

TEST_F(ReferenceBound, OneStepPastP2) {
  seed({.retained_per_row = 1, .churn_per_row = 3});
  expect_everywhere("D1 holds, D2 holds, D3 holds, D4 not_claimed, P1 holds, P2 violated", 2115, 2140);
  EXPECT_EQ(maintenance(), "release_horizon vacuum vacuum vacuum reindex reindex reindex");
}

TEST_F(ReferenceBound, TenRetainedVersionsPerRow) {
  seed({.retained_per_row = 10});
  expect_everywhere("D1 holds, D2 holds, D3 holds, D4 not_claimed, P1 violated, P2 holds", 11'350, 11'450);
}

// What is left is the leaves that the deletes thinned: no heap page, and nothing for the snapshot to answer for.
TEST_F(ReferenceBound, ASnapshotOpenedAfterTheDeletesCostsNothing) {
  seed({.retained_per_row = 2, .snapshot_after_deletes = true});
  expect_everywhere(all_hold, 1060, 1090);
  EXPECT_EQ(probe().heap_buffers, 1024);
  EXPECT_EQ(report.horizon->size(), 1);
  EXPECT_EQ(maintenance(), "");
}

TEST_F(ReferenceBound, ASubtreeHoldsNoSiblingTenantOrV0Scope) {
  sql(embedded::reference::schema);
  sql("INSERT INTO memory_nodes (tenant_id, scope_id, scope_version, path, content) VALUES "
      "('t', 's', 1, '/a/', ''), ('t', 's', 1, '/a/b/', ''), ('t', 's', 1, '/a-x/', ''), ('t', 's', 1, '/ab/', ''),"
      "('t', 's', 1, '/a0/', ''), ('u', 's', 1, '/a/', ''), ('t', 'old', 0, '/a/', '')");
  check(demo::reference_contract({{"t", "s", "/a/"}, {"t", "old", "/a/"}}), dsn());
  EXPECT_EQ(probe(0).rows, 2);
  EXPECT_EQ(probe(2).rows, 0);
}

}  // namespace
}  // namespace scanbound::testing
