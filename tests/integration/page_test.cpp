#include <gtest/gtest.h>

#include <csignal>

#include "harness/browser.hpp"
#include "harness/daemon.hpp"
#include "harness/damage.hpp"
#include "harness/statements.hpp"
#include "store/series.hpp"

namespace scanbound::testing {
namespace {

using nlohmann::json;

TEST(Page, AsksForTheTokenShowsHostileNamesAsTextAndAppliesAFix) {
  const std::string hostile = "<img src=x onerror=\"window.hacked=1\">&#/?";
  Database database;
  database.seed_items();
  thin_range(database, 45, 1500);
  database.sql("ALTER INDEX item_range RENAME TO " + sql::quote_name(hostile));
  database.vacuum();
  Daemon daemon({.index = sql::quote_name(hostile), .limits = "rows: 50, buffers: 85"});
  daemon.folder.write("sorts.yaml", Spec{.sql = "SELECT * FROM item WHERE owner = $1 ORDER BY body LIMIT 51",
                                         .index = sql::quote_name(hostile)}
                                        .yaml());
  daemon.start(Daemon::target(hostile, database.dsn(),
                              "interval: 2s, maintenance_dsn: " + json(database.dsn("postgres")).dump()) +
               fmt::format("  sorts: {{contracts: [sorts.yaml], dsn: {}}}\n", json(database.dsn()).dump()));
  ASSERT_TRUE(daemon.becomes("sorts", "violated") && daemon.becomes(hostile, "degraded"));

  Browser browser;
  browser.open(fmt::format("http://127.0.0.1:{}/", daemon.port));
  ASSERT_TRUE(browser.act("#token", "value", {{"text", "secret"}}) && browser.act("#token-submit", "click"));
  EXPECT_TRUE(browser.shows("#findings .fault", "sorts the whole range"));
  EXPECT_TRUE(browser.shows("#targets", hostile));
  ASSERT_TRUE(browser.act("#targets button[data-target^='<']", "click"));
  EXPECT_TRUE(browser.shows("#clauses", "not claimed"));
  EXPECT_TRUE(browser.shows("#buffers", "85"));
  EXPECT_TRUE(browser.shows("#recommendations", "<img src=x"));

  ASSERT_TRUE(browser.act("button[data-apply=reindex]", "click"));
  EXPECT_TRUE(browser.shows("dialog[open]", "REINDEX INDEX CONCURRENTLY"));
  EXPECT_EQ(daemon.send("GET", "/api/v1/jobs/1").status, 404);
  ASSERT_TRUE(browser.act("#confirm", "click"));
  EXPECT_TRUE(browser.shows("#jobs .badge", "succeeded"));
  EXPECT_TRUE(browser.shows("#status", "ok"));
  EXPECT_EQ(browser.evaluate("window.hacked ?? document.images.length"), 0);
  EXPECT_EQ(
      browser.evaluate("performance.getEntriesByType('resource').every(each => each.name.startsWith(location.origin))"),
      true);

  daemon.program->stop(SIGKILL);
  EXPECT_TRUE(browser.shows("#status", "unknown"));
}

struct OnCall : ::testing::TestWithParam<int>, protected Database {
  OnCall() {
    daemon.folder.write("reader", "reader");
    browser.set_width(GetParam());
  }

  void start(bool may_maintain = true) {
    daemon.start(Daemon::target("shop", dsn(),
                                "interval: 400ms, sweep: false" +
                                    (may_maintain ? ", maintenance_dsn: " + json(dsn("postgres")).dump() : "")),
                 "read_token_file: reader\n");
  }

  void sign_in(const char* token) {
    browser.open(fmt::format("http://127.0.0.1:{}/", daemon.port));
    ASSERT_TRUE(browser.act("#token", "value", {{"text", token}}) && browser.act("#token-submit", "click"));
  }

  void apply(const char* action) {
    ASSERT_TRUE(browser.act(fmt::format("button[data-apply={}][aria-disabled=false]", action), "click") &&
                browser.act("#confirm", "click"));
  }

  json disabled(const char* selector) {
    return browser.evaluate(fmt::format("document.querySelector('{}').ariaDisabled", selector));
  }

  Daemon daemon{{.limits = "rows: 50, buffers: 85"}};
  Browser browser;
};

TEST_P(OnCall, CuresTwoIncidentsAndFindsBothInTheTimelineAfterARestart) {
  seed_items();
  start();
  sign_in("secret");
  const auto holder = hold_snapshot();
  rewrite_range(*this, 300);
  ASSERT_TRUE(browser.shows("#findings", "old snapshot") && browser.shows("#verdict", "owner = 7"));
  EXPECT_TRUE(browser.fits());
  browser.photograph(fmt::format("broken-{}", GetParam()));
  apply("vacuum");
  EXPECT_TRUE(browser.shows("#jobs", fmt::format("backend {}", holder)) && browser.shows("#jobs", "so far"));
  ASSERT_TRUE(browser.act("button[data-cancel]", "click") && browser.shows("#jobs .badge", "cancelled"));
  EXPECT_EQ(browser.evaluate("document.activeElement.id"), "jobs-title");
  sql(fmt::format("SELECT pg_terminate_backend({}, 5000)", holder));
  apply("vacuum");
  ASSERT_TRUE(browser.shows("#jobs .badge", "succeeded") && browser.shows("#status", "ok"));
  for (int i = 0; i < 3 * relapse_checks; ++i) std::ignore = daemon.send("POST", "/api/v1/checks");

  sql("BEGIN");
  thin_range(*this, 45, 1500);
  sql("COMMIT");
  vacuum();
  apply("reindex");
  ASSERT_TRUE(daemon.comes_to_say("/api/v1/jobs/3", "succeeded") && browser.shows("#status", "ok"));

  daemon.program->stop(SIGTERM);
  start();
  sign_in("reader");
  EXPECT_TRUE(browser.shows(".incident:last-child", "horizon held") &&
              browser.shows(".incident:last-child", "2 (vacuum, succeeded)"));
  EXPECT_TRUE(browser.shows(".incident:first-child", "thin leaves") &&
              browser.shows(".incident:first-child", "3 (reindex, succeeded)"));
  EXPECT_TRUE(browser.shows(".charts", "the limit, 85"));
  EXPECT_TRUE(browser.fits());
  browser.photograph(fmt::format("cured-{}", GetParam()));
}

TEST_P(OnCall, IsOfferedOnlyWhatCanWork) {
  seed_items();
  thin_range(*this, 45, 1500);
  vacuum();
  start();
  sign_in("wrong");
  EXPECT_TRUE(browser.shows("#token-problem", "did not accept"));
  EXPECT_EQ(browser.evaluate("sessionStorage.length"), 0);
  sign_in("reader");
  EXPECT_TRUE(browser.shows("#recommendations", "this token may only read") &&
              browser.shows("#token-forget", "Sign out"));
  EXPECT_EQ(json({disabled("#check"), disabled("button[data-apply]")}), json({"true", "true"}));
  browser.open(fmt::format("http://127.0.0.1:{}/#target=nowhere", daemon.port));
  EXPECT_TRUE(browser.shows("#trouble", "no target of that name") && browser.shows("#name", "nowhere"));

  const Program open(
      {scanbound_path(), "serve", daemon.folder.path() / "contract.yaml", "--dsn", dsn(), "--listen", "127.0.0.1:0"});
  browser.open(fmt::format("http://127.0.0.1:{}/", open.port()));
  EXPECT_TRUE(browser.shows("#check-obstacle", "--token-file") && browser.shows("#recommendations", "--token-file"));

  daemon.program->stop(SIGTERM);
  start(false);
  sign_in("secret");
  EXPECT_TRUE(browser.shows("#recommendations", "no maintenance connection"));
  EXPECT_EQ(json({disabled("#check"), disabled("button[data-apply]")}), json({"false", "true"}));
}

TEST_P(OnCall, IsToldWhyARecommendationWentAndSeesKeysAsTheyAre) {
  seed_items();
  sql("ALTER TABLE item ALTER owner TYPE text; DELETE FROM item WHERE owner = '7'; INSERT INTO item SELECT '7', g FROM "
      "generate_series(1, 70000) g;"
      "DELETE FROM item WHERE owner = '7' AND seq % 1500 > 0");
  vacuum();
  daemon.folder.write(
      "contract.yaml",
      Spec{.keys = "samples: [['7'], ['acme  corp'], [\"\\u05d0\\u202e\"]]", .limits = "rows: 50, buffers: 85"}.yaml());
  start();
  sign_in("secret");
  ASSERT_TRUE(browser.act("button[data-apply=reindex]", "click"));
  sql("REINDEX INDEX item_range");
  EXPECT_TRUE(browser.shows("#dialog-problem", "no longer recommended"));
  EXPECT_EQ(disabled("#confirm"), "true");
  const auto seen = browser.evaluate("document.querySelector('#ranges').innerText").get<std::string>();
  EXPECT_TRUE(seen.contains("owner = 'acme  corp'") && seen.contains("\u05d0\\u{202e}")) << seen;
}

TEST_P(OnCall, SeesWeeksOfHistoryOnOneAxis) {
  constexpr Instant hour = 3'600'000;
  seed_items();
  {
    store::StateFile state(daemon.folder.path() / "state.db");
    Report report{.status = Status::ok};
    report.selectors.emplace_back("test", "main", "public.item_range", 85)
        .probes.push_back({.params = {"7"}, .rows = 40});
    for (Instant hours = Instant{21} * 24; hours > 0; --hours) {
      report.checked_at = instant_now() - hours * hour;
      report.selectors[0].probes[0].buffers = 40 + hours % 30;
      state.transaction([&] { store::note_series(state, "shop", report); });
    }
  }
  start();
  sign_in("reader");
  ASSERT_TRUE(browser.act("button[data-span='90d']", "click"));
  const auto days = [&] {
    return browser.evaluate(
        "Math.round((Date.now() - Date.parse(document.querySelector('.charts .axis span')?.textContent.split(',')[0])) "
        "/ 864e5)");
  };
  EXPECT_TRUE(eventually([&] { return days() == 21 || days() == 22; })) << days();
  EXPECT_GT(browser.evaluate("document.querySelector('.charts path').getTotalLength()"), 1000);
  EXPECT_TRUE(browser.evaluate("location.hash").get<std::string>().contains("span=90d"));
}

INSTANTIATE_TEST_SUITE_P(Widths, OnCall, ::testing::Values(1280, 390));

TEST(AuditPage, IsOneFileThatShowsTheRankingTheSpreadAndTheFault) {
  Database database;
  database.sql(helpdesk);
  database.vacuum();
  demo::Scratch folder;
  const auto statements = folder.write(
      "app.sql",
      "-- name: inbox\nSELECT title,\t'</script><img src=x>' FROM ticket WHERE org = $1 AND status <> 'spam' ORDER "
      "BY at DESC LIMIT 20;\nSELECT name FROM agent WHERE id = $1");
  const auto page = folder.write(
      "audit.html", run_scanbound({"audit", statements, "--dsn", database.dsn(), "--format", "html"}).output);
  Browser browser;
  browser.open("file://" + page.string());
  EXPECT_TRUE(browser.shows("#statements", "org = 5") && browser.shows("#overview", "CREATE INDEX"));
  ASSERT_TRUE(browser.act("#statements a", "click"));
  EXPECT_TRUE(browser.shows("#chosen mark", "has a Filter") && browser.shows("#chosen", "Probes, by their buffers"));
  EXPECT_TRUE(browser.shows("#chosen pre", "title,\t'</script><img src=x>'"));
  ASSERT_TRUE(browser.act("#chosen dd a", "click"));
  EXPECT_TRUE(browser.shows("#chosen", "Statements that hurt org = 5") && browser.shows("#chosen table", "inbox"));
  EXPECT_EQ(browser.evaluate("document.images.length + performance.getEntriesByType('resource').length"), 0);
  browser.set_width(390);
  EXPECT_TRUE(browser.fits());
  ASSERT_TRUE(browser.act("#back", "click"));
  browser.set_width(1280);
  browser.photograph("audit");
}

}  // namespace
}  // namespace scanbound::testing
