#include "measure/forecast.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "harness/statements.hpp"

namespace scanbound::testing {
namespace {

constexpr std::int64_t limit_foreseen = 2000;
constexpr Instant minute = 60'000;

std::optional<Forecast> foresee_from(int count, const std::function<double(int)>& value) {
  std::vector<Point> points;
  points.reserve(count);
  for (int i = 0; i < count; ++i) points.push_back({i * minute, std::llround(value(i))});
  return foresee(std::vector<std::vector<Point>>{points}, LimitKind::buffers, limit_foreseen);
}

double noise(Dice& dice, int most) { return dice.below(2 * most + 1) - most; }

TEST(Forecasts, OneMadeHalfWayIsWithinATenthOfTheTrueTime) {
  for (const auto seed : seeds(900)) {
    Dice dice(seed);
    const int whole = 100 + dice.below(380);
    const double start = dice.below(800);
    const double slope = (limit_foreseen - start) / whole;
    const int stair = 2 + dice.below(whole / 25);
    const auto forecast = foresee_from(whole / 2, [&](int i) {
      if (seed % 3 == 0) return start + slope * i;
      return seed % 3 == 1 ? start + slope * i + noise(dice, 50) : start + slope * (i - i % stair);
    });
    ASSERT_TRUE(forecast) << seed;
    EXPECT_NEAR(static_cast<double>(forecast->reaches_at) / minute, whole, whole / 10.0) << seed;
  }
}

TEST(Forecasts, ARiseAfterAQuietTimeRestsOnTheRiseAlone) {
  const auto forecast = foresee_from(240, [](int i) { return 300 + std::max(0, i - 160) * 10; });
  ASSERT_TRUE(forecast);
  EXPECT_NEAR(static_cast<double>(forecast->reaches_at) / minute, 330, 10);
  EXPECT_GE(forecast->since, 140 * minute);
}

TEST(Forecasts, OneIsWithdrawnWhenTheRiseStops) {
  const auto rise_until_200 = [](int i) { return 300 + 5 * std::min(i, 200); };
  EXPECT_TRUE(foresee_from(200, rise_until_200));
  EXPECT_FALSE(foresee_from(210, rise_until_200));
}

TEST(Forecasts, FewerThanOneInAHundredHarmlessSeriesGetOne) {
  const auto all = seeds(4000);
  std::size_t foreseen = 0;
  for (const auto seed : all) {
    Dice dice(seed);
    const int count = 60 + dice.below(180);
    const double base = 200 + dice.below(600);
    const double height = 100 + dice.below(1000);
    const int tooth = 4 + dice.below(count / 2 - 4);
    const int place = dice.below(count);
    const int most_noise = dice.below(60);
    const auto shape = [&](int i) {
      if (seed % 4 == 0) return 0.0;
      if (seed % 4 == 1) return i >= place ? height : 0;
      return seed % 4 == 2 ? height * ((i + place) % tooth) / tooth
                           : height / 2 * (1 + std::sin(6.28 * (i + place) / tooth));
    };
    foreseen += foresee_from(count, [&](int i) { return base + shape(i) + noise(dice, most_noise); }) ? 1 : 0;
  }
  EXPECT_LT(100 * foreseen, all.size());
}

}  // namespace
}  // namespace scanbound::testing
