#include "harness/browser.hpp"
#include "harness/watched_test.hpp"

namespace scanbound::testing {
namespace {

struct WorkloadPage : WatchedTest {
  Browser browser;
};

TEST_F(WorkloadPage, FourHundredStatementsLeadToOneAndToItsTenantAndFitAPhone) {
  constexpr int tables = 400;
  std::string reads;
  for (int i = 0; i < tables; ++i)
    reads += fmt::format("SELECT id FROM shelf_with_a_name_that_is_as_long_as_one_can_be_{} WHERE id = 1;", i);
  sql(
      fmt::format("DO $$BEGIN FOR i IN 0..{} LOOP EXECUTE format('CREATE TABLE "
                  "shelf_with_a_name_that_is_as_long_as_one_can_be_%s AS SELECT 1 AS id', i); END LOOP; END$$",
                  tables - 1));
  send(reads);
  start();
  const auto has_settled = [&] {
    return daemon.comes_to_say("/api/v1/statements", R"("waiting":0,"never_audited":0},"statements":[{)");
  };
  ASSERT_TRUE(has_settled() || has_settled() || has_settled());
  sql("DROP INDEX by_clinic");
  ASSERT_TRUE(comes_to_have("ORDER BY at", "status", "violated"));

  browser.set_width(1280);
  browser.open(fmt::format("http://127.0.0.1:{}/", daemon.port));
  ASSERT_TRUE(browser.act("#token", "value", {{"text", "secret"}}) && browser.act("#token-submit", "click"));
  EXPECT_TRUE(browser.shows("#verdict", "has begun to hurt for clinic = "));
  EXPECT_TRUE(browser.shows("#statements", "more. Search"));
  EXPECT_LT(browser.evaluate("document.body.scrollHeight"), 4000);
  browser.photograph("workload");
  browser.set_width(390);
  EXPECT_TRUE(browser.fits());
  ASSERT_TRUE(browser.act("#search", "value", {{"text", "be_399"}}));
  EXPECT_EQ(browser.evaluate("document.querySelectorAll('#statements tbody tr').length"), 1);

  ASSERT_TRUE(browser.act("#verdict a", "click"));
  EXPECT_TRUE(browser.shows("#chosen", "CREATE INDEX") && browser.shows("#chosen .fault", "Seq Scan"));
  EXPECT_TRUE(browser.fits());
  ASSERT_TRUE(browser.act("#chosen button[data-copy]", "click"));
  EXPECT_TRUE(browser.evaluate("getSelection().toString()").get<std::string>().starts_with("SELECT note FROM visit"));
  const std::string address = browser.evaluate("location.href");
  ASSERT_TRUE(browser.act("#chosen dd a", "click"));
  EXPECT_TRUE(browser.shows("#chosen", "Statements that hurt clinic = "));

  browser.set_width(1280);
  browser.open("about:blank");
  browser.open(address);
  ASSERT_TRUE(browser.act("#accept-reason", "value", {{"text", "<b>for now</b>"}}));
  browser.photograph("statement");
  ASSERT_TRUE(browser.act("#accept-submit", "click"));
  EXPECT_TRUE(browser.shows("#chosen", "<b>for now</b>") && browser.shows("#status", "ok"));
  ASSERT_TRUE(browser.act("#token-forget", "click"));
  EXPECT_TRUE(
      eventually([&] { return !browser.evaluate("document.body.textContent").get<std::string>().contains("clinic"); }));
}

}  // namespace
}  // namespace scanbound::testing
