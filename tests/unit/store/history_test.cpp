#include <gtest/gtest.h>

#include "contract/duration.hpp"
#include "engine/change_log.hpp"
#include "store/backlog.hpp"
#include "store/checks.hpp"
#include "store/incidents.hpp"
#include "store/jobs.hpp"
#include "store/series.hpp"

namespace scanbound::store {
namespace {

constexpr Instant one_day = 86'400'000;

// Checks of one selector with a budget of 100, under a clock of the test's.
struct Remembering : ::testing::Test {
  Report report_of(const std::vector<std::int64_t>& costs) {
    Report report{.status = Status::ok, .checked_at = now += pause, .server = ServerFacts{}};
    auto& selector = report.selectors.emplace_back("shop", "orders", "public.orders", 100);
    selector.keys = {"org"};
    selector.owner_keys = {0};
    for (const auto cost : costs)
      selector.probes.push_back({.params = {std::to_string(selector.probes.size())}, .buffers = cost});
    const auto& worst = *std::ranges::max_element(selector.probes, {}, &Probe::buffers);
    if (worst.buffers <= 100) return report;
    auto& found = report.findings.emplace_back(finding(Cause::outside_preconditions, "", "", ""));
    std::tie(found.contract, found.selector, found.params, report.status) =
        std::tuple("shop", "orders", worst.params, Status::degraded);
    return report;
  }

  void checks(int count, const std::vector<std::int64_t>& costs) {
    for (int i = 0; i < count; ++i) forecasts = add_to_history(state, "db", report_of(costs), "{}");
  }

  std::vector<Incident> incidents(Instant since = 0) { return read_incidents(state, "db", since, now); }

  StateFile state;
  Instant now = 1000 * one_day;
  Instant pause = 30'000;
  std::vector<Forecast> forecasts;
};

TEST_F(Remembering, ABriefRelapseIsOneIncidentAndALateOneAnother) {
  for (int round = 0; round < 20; ++round) {
    checks(3, {500 + round});
    checks(round == 0 ? 4 : 9, {10});
  }
  ASSERT_EQ(incidents().size(), 1);
  EXPECT_EQ(std::tuple(incidents()[0].worst_buffers, incidents()[0].relapses, incidents()[0].ended_at),
            std::tuple(519, 19, now - 8 * pause));
  checks(20, {10});
  checks(1, {500});
  EXPECT_EQ(incidents().size(), 2);
  EXPECT_EQ(incidents(now - pause).size(), 1);
}

TEST_F(Remembering, OneCauseIsOneIncidentWithItsOwnersAndTheJobsThatRanMeanwhile) {
  std::vector<std::int64_t> costs(60, 300);
  costs[2] = 900;
  checks(1, costs);
  Job job{.target = "db", .table = "public.orders", .queued_at = now + 1};
  add_job(state, job);
  checks(1, {300, 10, 10});
  const auto all = incidents();
  ASSERT_EQ(all.size(), 1);
  EXPECT_EQ(std::tuple(all[0].params, all[0].owners, all[0].worst_buffers, all[0].ended_at, all[0].jobs),
            std::tuple(sql::Values{"2"}, 60, 900, std::nullopt, std::vector{job.id}));
}

TEST_F(Remembering, OneOwnersCursorValuesAreOneOwner) {
  auto report = report_of({500, 400, 300});
  report.selectors[0].keys = {"org", "after"};
  for (auto& probe : report.selectors[0].probes) probe.params.insert(probe.params.begin(), "7");
  report.findings[0].params = report.selectors[0].probes[0].params;
  add_to_history(state, "db", report, "{}");
  ASSERT_EQ(incidents().size(), 1);
  EXPECT_EQ(incidents()[0].owners, 1);
}

TEST_F(Remembering, AnEndThatNobodyObservedIsMarked) {
  const auto after_a_fault = [&](const std::function<void()>& end) {
    checks(40, {10});
    checks(1, {500});
    end();
    return std::pair(incidents().back().ended_at.has_value(), incidents().back().end_observed);
  };
  EXPECT_EQ(after_a_fault([&] { checks(1, {10}); }), std::pair(true, true));
  const auto restart = [&] {
    const auto report = report_of({10});
    add_to_history(state, "db", report, "{}", now);
  };
  EXPECT_EQ(after_a_fault(restart), std::pair(true, false));
  const auto remove_contract = [&] {
    add_to_history(state, "db", {.status = Status::ok, .checked_at = now += pause, .server = ServerFacts{}}, "{}");
  };
  EXPECT_EQ(after_a_fault(remove_contract), std::pair(true, false));
  EXPECT_EQ(after_a_fault([&] { abandon_incidents(state, {"another"}, now); }), std::pair(true, false));
}

TEST_F(Remembering, AFaultThatCameAndWentWhileTheFileWasFullIsWrittenLater) {
  Backlog backlog;
  state.query("PRAGMA query_only = on");
  const auto began = now + 2 * pause;
  for (const auto cost : {10, 500, 500, 500, 10, 10, 10})
    EXPECT_THROW(backlog.add(state, "db", report_of({cost}), "{}"), StateError);
  state.query("PRAGMA query_only = off");
  backlog.flush(state);
  ASSERT_EQ(incidents().size(), 1);
  EXPECT_EQ(std::pair(incidents()[0].began_at, incidents()[0].ended_at),
            std::pair(began, std::optional(began + 3 * pause)));
}

TEST_F(Remembering, AnOutageEndsNoIncidentAndOldOnesGoAfterAYear) {
  checks(1, {300});
  for (int i = 0; i < 20; ++i)
    add_to_history(state, "db",
                   {.checked_at = now += pause, .findings = {failure_finding({Cause::connection_failed, "refused"})}},
                   "{}");
  EXPECT_EQ(std::ranges::count_if(incidents(), [](auto& each) { return !each.ended_at; }), 2);
  checks(7, {10});
  for (const auto& [days, kept] : {std::pair(360, 3), {10, 2}}) {
    now += days * one_day;
    checks(1, {300});
    checks(7, {10});
    EXPECT_EQ(incidents().size(), kept);
  }
}

TEST_F(Remembering, OnePeakSurvivesNinetyDaysOfThinningAndNoLonger) {
  const auto peak_and_points = [&] {
    const auto points = read_timeline(state, "db", now - 100 * one_day, now).series.at(1).points;
    return std::pair(std::ranges::max(points, {}, &Point::buffers), points.size());
  };
  checks(1, {777});
  const auto then = now;
  pause = one_day / 8;
  checks(8 * 89, {5});
  EXPECT_EQ(std::pair(peak_and_points().first.at, peak_and_points().first.buffers),
            (std::pair<Instant, std::int64_t>(then, 777)));
  EXPECT_LE(peak_and_points().second, 361);
  checks(8 * 2, {5});
  EXPECT_EQ(peak_and_points().first.buffers, 5);
}

TEST_F(Remembering, ASlowRiseIsForeseenFromTheThinnedSeries) {
  pause = one_day / 48;
  for (int day = 0; day < 20; ++day) checks(48, {20 + 2 * day, 30});
  ASSERT_EQ(forecasts.size(), 1);
  EXPECT_EQ(forecasts[0].range, "org = 0");
  EXPECT_NEAR(static_cast<double>(forecasts[0].reaches_at - now) / one_day, 20.5, 2);
}

TEST_F(Remembering, AnIncidentEndsOnlyWhenItsOwnRangeIsSeenHealthy) {
  checks(1, {10, 500});
  checks(10, {10});
  EXPECT_EQ(incidents().at(0).ended_at, std::nullopt);
  EXPECT_EQ(ranges_still_hurt(state, "db").at(0).params, sql::Values{"1"});
  checks(1, {10, 10});
  EXPECT_EQ(incidents().at(0).ended_at, now);
  EXPECT_TRUE(ranges_still_hurt(state, "db").empty());
}

TEST_F(Remembering, SampledRangesDoNotPushOutTheSeriesOfOneThatWasHurt) {
  checks(1, {500});
  for (int range = 1; range <= 3 * max_series; ++range) {
    auto report = report_of({10});
    report.selectors[0].probes[0].params = {std::to_string(range)};
    add_to_history(state, "db", report, "{}");
  }
  const auto series = read_timeline(state, "db", 0, now).series;
  EXPECT_TRUE(std::ranges::contains(series, std::optional(sql::Values{"0"}), &Series::params));
  EXPECT_EQ(series.size(), 1 + max_series);
}

TEST_F(Remembering, APageThatIsFillingUpIsNotForeseenToBreakItsBudget) {
  for (const bool fills : {true, false}) {
    for (int cost = 10; cost < 50; ++cost) {
      auto report = report_of({cost});
      report.selectors[0].probes[0].rows = fills ? cost : 50;
      forecasts = add_to_history(state, fills ? "new" : "old", report, "{}");
    }
    EXPECT_EQ(forecasts.size(), fills ? 0 : 1);
  }
}

TEST_F(Remembering, TheLogDoesNotFlap) {
  engine::ChangeLog log(engine::Log{"db"});
  ::testing::internal::CaptureStderr();
  for (int i = 0; i < 200; ++i) log.record(report_of({i < 160 && i % 7 >= 4 ? 500 : 10}), Duration(pause));
  const auto text = ::testing::internal::GetCapturedStderr();
  EXPECT_EQ(std::ranges::count(text, '\n'), 6) << text;
  EXPECT_TRUE(text.ends_with("status is ok\n")) << text;
}

TEST(When, IsReadAsPeopleWriteIt) {
  for (const auto* text : {"1970-01-03", "1970-01-03 00:00", "1970-01-03t01:00:00+01:00", "1970-01-03T00:00:00.000Z",
                           "1970-01-03 00:00:00 UTC", "7d", " 7 Days ago", "168h"})
    EXPECT_EQ(parse_when(text, 9 * one_day), 2 * one_day) << text;
  for (const auto* text : {"", "tuesday", "7", "1970-13-01", "1970-01-03T25:00"})
    EXPECT_THROW(parse_when(text, 0), std::invalid_argument) << text;
}

}  // namespace
}  // namespace scanbound::store
