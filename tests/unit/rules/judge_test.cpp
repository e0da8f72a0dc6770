#include "rules/judge.hpp"

#include <gtest/gtest.h>

#include "harness/database.hpp"

// Incidents that depend on timing, which a live test could not stage reliably.
namespace scanbound::testing {
namespace {

// Ten live rows behind 500 dead versions that survive a second scan.
struct Incident : ::testing::Test {
  Incident() {
    const sql::Plan plan{.nodes = {{.type = "Limit", .loops = 1, .rows = 10, .buffers = 512},
                                   {.parent = 0,
                                    .depth = 1,
                                    .type = "Index Scan",
                                    .relation = "item",
                                    .alias = "item",
                                    .index = "item_range",
                                    .index_condition = "(item.owner = $1)",
                                    .loops = 1,
                                    .rows = 10,
                                    .buffers = 512}}};
    const scanbound::Run run{Ending::finished,
                             plan,
                             0.01,
                             {{.descents = 1, .index_buffers = 2, .entries = 510, .fetched = 10, .heap_buffers = 510}}};
    range = {.params = {"7"}, .generic = run, .rescan = run, .custom = run};
  }

  [[nodiscard]] Report judged() const {
    IndexFacts index{{.keys = {{"owner"}}}};
    index.table = "item";
    index.parts = {{.name = "item_range", .table = "item", .pages = 100}};
    return report_on({contract_from(Spec().yaml())},
                     {.server = server,
                      .horizon = std::vector{holder},
                      .contracts = {{.role = RoleFacts{}, .selectors = {{.index = {index}, .ranges = {range}}}}}});
  }

  [[nodiscard]] bool blames_the_holder() const {
    return std::ranges::contains(judged().recommendations, Action::release_horizon, &Recommendation::action);
  }

  ServerFacts server;
  Holder holder{.pid = 42, .lasting = true};
  RangeEvidence range;
};

TEST_F(Incident, AQueryThatCameOrWentDuringTheProbeIsNotBlamed) {
  EXPECT_TRUE(blames_the_holder());
  holder.lasting = false;
  EXPECT_FALSE(blames_the_holder());
}

TEST_F(Incident, OnAStandbyASecondScanBlamesNobody) {
  server.standby = true;
  for (const bool feedback : {false, true}) {
    server.sends_feedback = feedback;
    EXPECT_FALSE(blames_the_holder());
  }
}

TEST_F(Incident, ASecondScanThatOverrunsViolatesD2) {
  range.rescan.ending = Ending::overran;
  range.custom = {};
  EXPECT_EQ(judged().selectors.at(0).verdicts.at(Clause::D2), Verdict::violated);
  EXPECT_EQ(judged().status, Status::violated);
}

TEST(Judge, KnownDamageStandsWhileTheServerIsOutOfReach) {
  const Verification damaged{
      .examined = {{"test", "public.item", "public.item_range", Aspect::index_order, Reach::failed}}};
  Evidence evidence{.failure = Failure{Cause::connection_failed, "refused"}};
  evidence.verification = damaged;
  const auto report = report_on({Contract{.name = "test"}}, evidence);
  EXPECT_EQ(report.status, Status::violated);
  EXPECT_EQ(report.recommendations.at(0).action, Action::reindex);
  EXPECT_FALSE(report.recommendations.at(0).predicted_buffers);
}

}  // namespace
}  // namespace scanbound::testing
