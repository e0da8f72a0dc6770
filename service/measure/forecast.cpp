// A rise is steady if a straight line fits it closely, and each fifth of it rises about as much as the line does. So
// one step is not. And it must have passed the peaks before it, or it is only one more tooth of a saw that autovacuum
// cuts.

#include "measure/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace scanbound {
namespace {

constexpr std::size_t least_points = 15;
constexpr std::size_t fifths = 5;
constexpr double least_rise = 0.05;      // Of the limit.
constexpr double most_doubt = 0.035;     // The slope's standard error, as a share of it.
constexpr double most_unevenness = 0.4;  // Of a fifth's slope.
constexpr double farthest = 20;          // Times the span that it rests on.
constexpr double looks_back = 8;         // The same, for earlier peaks.
constexpr double hour = 3'600'000;

struct Sample {
  double at = 0;
  double value = 0;
};

Sample mean_of(std::span<const Sample> samples) {
  Sample sum;
  for (const auto& each : samples) sum = {sum.at + each.at, sum.value + each.value};
  return {sum.at / static_cast<double>(samples.size()), sum.value / static_cast<double>(samples.size())};
}

// Whether the last peak is older than noise, or the stairs that the rise took so far, can explain.
bool has_stopped(std::span<const Sample> samples, double slope, double scatter) {
  constexpr double noise_range = 3.6;  // In standard deviations.
  const auto* peak = &samples.front();
  double longest_pause = 0;
  for (const auto& each : samples) {
    if (each.value <= peak->value) continue;
    longest_pause = std::max(longest_pause, each.at - peak->at);
    peak = &each;
  }
  const double pause = samples.back().at - peak->at;
  return pause > 2 * longest_pause && slope * (pause - longest_pause) > noise_range * scatter;
}

std::optional<double> steady_slope(std::span<const Sample> samples) {
  const auto mean = mean_of(samples);
  double across = 0;
  double together = 0;
  for (const auto& each : samples) {
    across += (each.at - mean.at) * (each.at - mean.at);
    together += (each.at - mean.at) * (each.value - mean.value);
  }
  if (across <= 0 || together <= 0) return std::nullopt;
  const double slope = together / across;
  double misses = 0;
  for (const auto& each : samples) misses += std::pow(each.value - mean.value - slope * (each.at - mean.at), 2);
  const double scatter = std::sqrt(misses / static_cast<double>(samples.size() - 2));
  if (scatter / std::sqrt(across) > most_doubt * slope || has_stopped(samples, slope, scatter)) return std::nullopt;
  const auto fifth = [&](std::size_t n) {
    const auto begin = samples.size() * n / fifths;
    return mean_of(samples.subspan(begin, samples.size() * (n + 1) / fifths - begin));
  };
  for (std::size_t n = 1; n < fifths; ++n) {
    const double expected = slope * (fifth(n).at - fifth(n - 1).at);
    if (std::abs(fifth(n).value - fifth(n - 1).value - expected) > most_unevenness * expected) return std::nullopt;
  }
  return slope;
}

}  // namespace

std::optional<Forecast> foresee(std::span<const std::vector<Point>> tiers, LimitKind limit, std::int64_t most) {
  if (tiers.empty() || tiers.back().empty()) return std::nullopt;
  const auto value_of = [&](const Point& point) { return limit == LimitKind::buffers ? point.buffers : point.rows; };
  const auto latest = tiers.back().back();
  if (value_of(latest) > most) return std::nullopt;
  for (const auto& tier : tiers) {
    std::vector<Sample> all;
    all.reserve(tier.size());
    for (const auto& point : tier)
      all.push_back({static_cast<double>(point.at - latest.at), static_cast<double>(value_of(point))});
    for (auto count = all.size(); count >= least_points; count = count * 3 / 4) {
      const auto samples = std::span(all).last(count);
      const auto slope = steady_slope(samples);
      const double span = -samples.front().at;
      if (!slope || *slope * span < least_rise * static_cast<double>(most)) continue;
      const auto mean = mean_of(samples);
      const double now = mean.value - *slope * mean.at;
      const double left = std::max(0.0, static_cast<double>(most) - now) / *slope;
      // A peak beyond the limit shows only that the range does get there.
      const auto was_higher = [&](const Point& point) {
        const auto age = static_cast<double>(latest.at - point.at);
        return age > span && age < looks_back * span && value_of(point) <= most &&
               static_cast<double>(value_of(point)) > now - *slope * span / 2;
      };
      const bool has_fallen = static_cast<double>(value_of(latest)) < now - *slope * span / 2;
      if (has_fallen || left > farthest * span || std::ranges::any_of(tiers | std::views::join, was_higher)) continue;
      return Forecast{.limit = limit,
                      .most = most,
                      .now = value_of(latest),
                      .per_hour = *slope * hour,
                      .reaches_at = latest.at + std::llround(left),
                      .points = std::ssize(samples),
                      .since = latest.at - std::llround(span)};
    }
  }
  return std::nullopt;
}

}  // namespace scanbound
