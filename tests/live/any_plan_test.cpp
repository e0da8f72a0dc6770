#include "harness/live_test.hpp"
#include "harness/statements.hpp"
#include "scanbound/client.hpp"

namespace scanbound::testing {
namespace {

struct AnyPlan : LiveTest {
  AnyPlan() {
    sql(helpdesk);
    vacuum();
  }

  Status judge(const std::string& statement) {
    return sweep_and_check({contract = drafted_contract(dsn(), statement)});
  }
  [[nodiscard]] std::optional<Growth> growth() const { return report.selectors.at(0).growth; }

  Contract contract;
};

TEST_F(AnyPlan, CheapStatementsAreTakenAsTheyAreAndProven) {
  const std::pair<const char*, Growth> cases[] = {
      {"-- sample: [7, 50, 100]\nSELECT * FROM ticket WHERE org = ? ORDER BY at DESC LIMIT ? OFFSET ?",
       Growth::constant},
      {"SELECT title FROM ticket WHERE org = 7 AND at <= (SELECT at FROM ticket WHERE id = 900) ORDER BY at DESC LIMIT "
       "20",
       Growth::constant},
      {"-- sample: [1, 2, 3]\nSELECT * FROM agent WHERE id IN ($1, $2, $3)", Growth::constant},
      {"-- sample: [[1, 2, 3]]\nSELECT * FROM ticket WHERE id = ANY ($1::int[])", Growth::constant},
      {"SELECT EXISTS (SELECT FROM ticket WHERE org = :org)", Growth::constant},
      {"SELECT t.id, a.name FROM ticket t JOIN agent a ON a.id = t.agent WHERE org = $1 ORDER BY at LIMIT 20",
       Growth::constant},
      {"SELECT t.id FROM ticket t JOIN agent a ON a.id = t.agent WHERE org = $1 AND NOT away ORDER BY at LIMIT 20",
       Growth::filtered},
      {"SELECT j.id FROM unnest(ARRAY['l1', 'l2']) l, LATERAL (SELECT id FROM job WHERE lane = l AND stage = 'ready' "
       "ORDER BY due LIMIT 1) j",
       Growth::constant},
      {"SELECT id FROM job WHERE lane = $1 AND stage = 'ready' AND due <= $2 ORDER BY due LIMIT 5", Growth::constant},
      {"SELECT count($2), json_build_object($3, max(at)) FROM ticket WHERE org = $1", Growth::owner},
      {"SELECT count(*) FROM ticket WHERE org = $1", Growth::owner}};
  for (const auto& [statement, expected] : cases) {
    EXPECT_EQ(judge(statement), Status::ok) << statement;
    EXPECT_EQ(growth(), expected) << statement;
    EXPECT_TRUE(report.sweeps.at(0).proven()) << statement;
    EXPECT_EQ(verdict(Clause::D3), Verdict::not_claimed);
    EXPECT_TRUE(contract.settings.empty());
  }
}

TEST_F(AnyPlan, TheOneOwnerWhoIsHurtIsNamedWithItsTrueCost) {
  const std::tuple<const char*, Cause, const char*> cases[] = {
      {"SELECT title FROM ticket WHERE org = $1 AND status <> 'spam' ORDER BY at DESC LIMIT 20", Cause::filtered_rows,
       "5"},
      {"SELECT title FROM ticket WHERE org = $1 ORDER BY title LIMIT 300", Cause::whole_owner, "1"},
      {"SELECT title FROM ticket WHERE agent = $1 ORDER BY at LIMIT 5", Cause::other_owners, nullptr}};
  for (const auto& [statement, cause, owner] : cases) {
    ASSERT_EQ(judge(statement), Status::violated) << statement;
    const auto params = finding(cause).params.value();
    EXPECT_TRUE(owner == nullptr || std::ranges::contains(report.sweeps[0].suspects, sql::Values{owner},
                                                          [](auto& each) { return each.owner->params; }));
    EXPECT_LE(std::abs(*report.selectors[0].most_buffers() - true_cost(*this, statement, params)), 3) << statement;
  }
}

TEST_F(AnyPlan, ACursorWithOrIsTriedOnThePagesBetweenItsEnds) {
  const auto* statement =
      "SELECT title FROM ticket WHERE (at < $1 OR (at = $2 AND id < $3)) AND org = $4 ORDER BY at DESC, id DESC LIMIT "
      "20";
  ASSERT_EQ(judge(statement), Status::violated);
  EXPECT_EQ(report.sweeps[0].suspects.at(0).owner->params.back(), "1");
  const auto rewrite = report.recommendations.at(0).rewrite.value();
  EXPECT_EQ(judge(rewrite), Status::ok) << rewrite;
}

TEST_F(AnyPlan, ALimitSparesLargeOwnersTheProbeUnlessTheirDeadRowsCouldMatter) {
  sql("INSERT INTO ticket SELECT 30000 + g, 100 + g % 400, 1, 'open', g FROM generate_series(1, 32000) g; ANALYZE "
      "ticket");
  const auto* page = "SELECT title FROM ticket WHERE org = $1 ORDER BY at DESC LIMIT 20";
  ASSERT_EQ(judge(page), Status::ok);
  EXPECT_TRUE(report.sweeps[0].proven());
  EXPECT_LT(report.sweeps[0].probed, report.sweeps[0].owners / 3);
  hold_snapshot();
  sql("INSERT INTO ticket SELECT 70000 + g, 333, 1, 'open', 50000 + g, repeat('t', 1500) FROM generate_series(1, 900) "
      "g;"
      "DELETE FROM ticket WHERE id > 70000");
  ASSERT_EQ(judge(page), Status::degraded);
  EXPECT_EQ(report.sweeps[0].suspects.at(0).owner.value().params, sql::Values{"333"});
}

TEST_F(AnyPlan, AWriteIsJudgedByItsReadingPartAndNeverRun) {
  const auto* digest = "SELECT md5(string_agg(concat(ctid, xmax, stage), '')) FROM job";
  const auto before = sql(digest);
  for (const auto* statement : {"WITH t AS (SELECT id FROM job WHERE lane = $1 AND stage = 'ready' ORDER BY due LIMIT "
                                "5 FOR UPDATE SKIP LOCKED) UPDATE job SET stage = 'running' FROM t WHERE job.id = t.id",
                                "DELETE FROM job WHERE id IN (SELECT id FROM job ORDER BY id LIMIT 100)",
                                "UPDATE job SET stage = $1 WHERE id = $2"}) {
    contract = drafted_contract(dsn("postgres"), statement);
    EXPECT_EQ(check(contract, dsn("postgres")), Status::ok) << statement;
    EXPECT_EQ(growth(), Growth::constant) << statement;
    EXPECT_TRUE(report.selectors[0].judged_sql.value().contains("SELECT"));
  }
  EXPECT_EQ(sql(digest), before);
}

TEST_F(AnyPlan, AWorsePlanIsANoteWithinBudgetAndAViolationBeyondIt) {
  sql("CREATE INDEX ON ticket (org, id); INSERT INTO ticket SELECT 30000 + g, 99, 1, 'open', g, 't' FROM "
      "generate_series(1, 3) g");
  vacuum();
  const auto* statement = "-- sample: [1]\nSELECT title FROM ticket WHERE org = $1 ORDER BY id LIMIT 20";
  EXPECT_EQ(judge(statement), Status::ok);
  EXPECT_TRUE(finding(Cause::plan_grows).detail.contains("would go over at about"));
  sql("INSERT INTO ticket SELECT 40000 + g, 77, 1, 'open', g, 't' FROM generate_series(1, 15000) g");
  vacuum();
  EXPECT_EQ(judge(statement), Status::violated);
  EXPECT_EQ(finding(Cause::plan_flip).range, "org = 77");
}

TEST_F(AnyPlan, DeadRowsDegradeItAndMaintenanceCuresIt) {
  hold_snapshot();
  for (int i = 0; i < 30; ++i)
    sql("UPDATE ticket SET at = at + 1, title = repeat('x', 900) WHERE org = 7 AND id > 29000");
  EXPECT_EQ(judge("SELECT title FROM ticket WHERE org = $1 ORDER BY at LIMIT 10"), Status::ok)
      << "those lie behind the first page";
  for (int i = 0; i < 60; ++i)
    sql("UPDATE ticket SET at = at + 1, title = repeat('x', 1900) WHERE org = 8 AND id < 900");
  EXPECT_EQ(sweep_and_check({contract}), Status::degraded);
  EXPECT_EQ(maintenance(), "release_horizon vacuum");
  follow();
  EXPECT_EQ(sweep_and_check({contract}), Status::ok);
}

TEST_F(AnyPlan, WhatCannotBeSeenIsUnknownAndWhatCouldHarmIsNotRun) {
  sql("CREATE FUNCTION tally() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN pg_advisory_lock(1); END'");
  EXPECT_EQ(judge("SELECT tally() FROM ticket WHERE id = $1"), Status::unknown);
  EXPECT_TRUE(finding(Cause::not_judged).detail.contains("tally()"));
  sql("CREATE FUNCTION seen() RETURNS bigint STABLE LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM agent); "
      "END'");
  judge("SELECT seen() FROM ticket WHERE id = $1");
  EXPECT_EQ(growth(), Growth::unknown);
  judge("SELECT seen() FROM ticket WHERE title = $1");
  EXPECT_EQ(growth(), Growth::table) << "what cannot be told hides nothing worse";
  EXPECT_TRUE(finding(Cause::growth_unknown).detail.contains("seen()"));
  judge(
      "WITH RECURSIVE up AS (SELECT id FROM ticket WHERE id = 9 UNION SELECT t.id FROM ticket t JOIN up ON t.id = "
      "up.id - 1) TABLE up");
  EXPECT_EQ(growth(), Growth::filtered);
  sql("ALTER TABLE ticket ENABLE ROW LEVEL SECURITY");
  try {
    // An older planner keeps the scan, so there the draft succeeds and the check says it.
    EXPECT_EQ(judge("SELECT id FROM ticket WHERE org = $1 LIMIT 5"), Status::unknown);
    EXPECT_TRUE(found(Cause::no_range));
  } catch (const pg::Error& error) {
    EXPECT_TRUE(std::string(error.what()).contains("row-level security")) << error.what();
  }
}

TEST_F(AnyPlan, AnAcceptedFindingIsReportedAndLeavesTheStatusAloneUntilItsDate) {
  judge("SELECT title FROM ticket WHERE org = $1 AND status <> 'spam' ORDER BY at DESC LIMIT 20");
  for (const auto& [owner, until, status] : {std::tuple("5", "2999-01-01", Status::ok),
                                             {"6", "2999-01-01", Status::violated},
                                             {"5", "2001-01-01", Status::violated}}) {
    contract.accepted = {{"filtered_rows", "main", sql::Values{owner}, "a purge is planned", until}};
    EXPECT_EQ(sweep_and_check({contract}), status);
    EXPECT_EQ(finding(Cause::filtered_rows).accepted.has_value(), status == Status::ok);
  }
}

TEST_F(AnyPlan, ReadServesItWithinItsRows) {
  demo::Scratch folder;
  Client client(folder.write("c.yaml",
                             "format: 1\nname: t\nselectors:\n  all: {sql: SELECT id FROM ticket WHERE org = $1, plan: "
                             "any, params: [{name: org, from: org}]}"),
                dsn());
  EXPECT_EQ(std::to_string(std::get<Answer>(client.read("all", {"7"})).tables[0].size()),
            sql("SELECT count(*) FROM ticket WHERE org = 7"));
  EXPECT_TRUE(std::holds_alternative<Refusal>(client.read("all", {"1"})));
}

}  // namespace
}  // namespace scanbound::testing
