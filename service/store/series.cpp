#include "store/series.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>

#include "measure/forecast.hpp"
#include "rules/hiding.hpp"
#include "rules/incidents.hpp"
#include "sql/quote.hpp"
#include "store/records.hpp"

namespace scanbound::store {
namespace {

using namespace std::chrono_literals;

struct Tier {
  Duration step;
  Duration kept;
};
/// From the coarsest on. Their positions are part of the file's format. The last has each check, and keeps so many.
constexpr std::array<Tier, 4> tiers{{{6h, series_kept}, {30min, std::chrono::days(14)}, {5min, 48h}, {1ms, 48h}}};
constexpr std::size_t each_check = tiers.size() - 1;
constexpr std::int64_t checks_kept = 240;
constexpr std::int64_t most_points_charted = 400;
/// Below this share of a limit, no forecast is worth reading the series for.
constexpr double least_share_foreseen = 0.1;

std::int64_t number_in(const sql::Value& value) { return sql::whole_number(value.value_or("")).value_or(0); }

std::vector<Point> read_points(StateFile& state, const std::string& series, std::size_t tier, Instant since,
                               Instant until) {
  const auto step = tiers.at(tier).step.count();
  std::vector<Point> points;
  for (const auto& row :
       state.query("SELECT slot, late, buffers, row_count FROM point WHERE series = ? AND tier = ? AND slot BETWEEN ? "
                   "AND ? ORDER BY slot",
                   {series, std::to_string(tier), std::to_string(since / step), std::to_string(until / step)}))
    points.push_back({number_in(row[0]) * step + number_in(row[1]), number_in(row[2]), number_in(row[3])});
  return points;
}

// Returns the series' id.
std::string add_point(StateFile& state, const std::string& target, const Series& series) {
  const auto& point = series.points.front();
  const auto family = series.selector.empty() ? "" : sql::quote_list({series.contract, series.selector});
  const auto name = series.params ? family + " " + sql::array_text(*series.params) : family;
  const auto known = state.query("SELECT id, seen_at FROM series WHERE target = ? AND name = ?", {target, name});
  const auto seen_at = known.empty() ? 0 : number_in(known[0][1]);
  const auto id = *state.query(
      "INSERT INTO series (target, name, family, seen_at, record) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
      "seen_at = excluded.seen_at, record = excluded.record RETURNING id",
      {target, name, family, std::to_string(point.at), to_record(series)})[0][0];
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
    const auto [step, kept] = tiers.at(tier);
    state.query(
        "INSERT INTO point VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET late = iif(excluded.buffers >= buffers, "
        "excluded.late, late), "
        "buffers = max(buffers, excluded.buffers), row_count = max(row_count, excluded.row_count)",
        {id, std::to_string(tier), std::to_string(point.at / step.count()), std::to_string(point.at % step.count()),
         std::to_string(point.buffers), std::to_string(point.rows)});
    if (seen_at / step.count() == point.at / step.count()) continue;
    state.query(tier == each_check ? "DELETE FROM point WHERE series = ?1 AND tier = ?2 AND slot <= (SELECT slot FROM "
                                     "point WHERE series = ?1 AND tier = ?2 ORDER BY slot DESC LIMIT 1 OFFSET ?3)"
                                   : "DELETE FROM point WHERE series = ? AND tier = ? AND slot < ?",
                {id, std::to_string(tier),
                 std::to_string(tier == each_check ? checks_kept : (point.at - kept.count()) / step.count())});
  }
  if (known.empty())
    state.query(
        "DELETE FROM series WHERE id IN (SELECT id FROM ("
        "  SELECT id, seen_at FROM series WHERE target = ?1 AND family = ?2 AND name <> family"
        "  ORDER BY seen_at DESC LIMIT -1 OFFSET ?3) "
        "ORDER BY (SELECT max(buffers) FROM point WHERE series = id AND tier = 0) DESC, seen_at DESC "
        "LIMIT -1 OFFSET ?3)",
        {target, family, std::to_string(max_series / 2)});
  if (name.empty() && seen_at / tiers.front().step.count() != point.at / tiers.front().step.count())
    state.query("DELETE FROM series WHERE target = ? AND seen_at < ?",
                {target, std::to_string(point.at - series_kept.count())});
  return id;
}

// A page that gains rows, and pays no more for each, costs more only until it is full.
bool is_filling_up(const std::vector<std::vector<Point>>& past, Instant since, const Point& now) {
  auto first = now;
  for (const auto& point : past | std::views::join) {
    if (point.at >= since && point.at < first.at) first = point;
  }
  return first.rows < now.rows && now.buffers * std::max<std::int64_t>(1, first.rows) <= first.buffers * now.rows;
}

void add_forecasts(StateFile& state, const std::string& id, const Series& series, std::vector<Forecast>& forecasts) {
  const auto& point = series.points.front();
  std::vector<std::vector<Point>> past;
  for (const auto& [limit, most, now] : {std::tuple(LimitKind::buffers, series.buffer_budget, point.buffers),
                                         {LimitKind::rows, series.row_limit.value_or(0), point.rows}}) {
    if (now > most || most == 0 || static_cast<double>(now) < least_share_foreseen * static_cast<double>(most))
      continue;
    while (past.size() < tiers.size()) past.push_back(read_points(state, id, past.size(), 0, point.at));
    auto forecast = foresee(past, limit, most);
    if (!forecast || (!series.row_limit && is_filling_up(past, forecast->since, point))) continue;
    std::tie(forecast->owner, forecast->range) =
        std::pair(RangeName{series.contract, series.selector, *series.params}, series.range);
    forecasts.push_back(std::move(*forecast));
  }
}

// Each check, if those that are kept reach back far enough, or are all that there have been.
std::size_t tier_for(StateFile& state, const std::string& own_series, Instant since, Instant until) {
  const auto checks = read_points(state, own_series, each_check, 0, std::numeric_limits<Instant>::max());
  if (std::ssize(checks) < checks_kept || checks.front().at <= since) return each_check;
  auto tier = each_check - 1;
  while (tier > 0 && (since < checks.back().at - tiers.at(tier).kept.count() ||
                      (until - since) / tiers.at(tier).step.count() > most_points_charted))
    --tier;
  return tier;
}

// Each with its id. `rows` have an id, a name and a record.
std::vector<std::pair<std::string, Series>> fullest_of(StateFile& state, std::span<const sql::Values> rows,
                                                       Instant since, Instant until) {
  std::vector<std::pair<std::string, Series>> all;
  std::map<std::string, double> shares;
  for (const auto& row : rows) {
    const auto& [id, series] = all.emplace_back(*row[0], from_record<Series>(row[2]));
    const auto share = [](std::int64_t part, std::int64_t whole) {
      return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
    };
    for (const auto& point :
         std::ssize(rows) > max_series_shown ? read_points(state, id, 0, since, until) : std::vector<Point>{})
      shares[id] = std::max(
          {shares[id], share(point.buffers, series.buffer_budget), share(point.rows, series.row_limit.value_or(0))});
  }
  std::ranges::stable_sort(all, std::greater{}, [&](auto& each) { return shares[each.first]; });
  all.resize(std::min<std::size_t>(all.size(), max_series_shown));
  return all;
}

}  // namespace

std::vector<Forecast> note_series(StateFile& state, const std::string& target, const Report& report) {
  add_point(state, target, {.points = {{report.checked_at.value_or(0), static_cast<std::int64_t>(report.status)}}});
  std::vector<Forecast> forecasts;
  for (const auto& series : points_of(report)) {
    const auto id = add_point(state, target, series);
    if (series.params) add_forecasts(state, id, series, forecasts);
  }
  std::ranges::stable_sort(forecasts, {}, &Forecast::reaches_at);
  return forecasts;
}

Timeline read_timeline(StateFile& state, const std::string& target, Instant since, Instant until,
                       const Hiding& hiding) {
  Timeline timeline{since, until};
  const auto all =
      state.query("SELECT id, name, record FROM series WHERE target = ? AND (seen_at >= ? OR name = '') ORDER BY name",
                  {target, std::to_string(since)});
  if (all.empty() || all[0][1] != "") return timeline;
  const auto tier = tier_for(state, *all[0][0], since, until);
  if (tier != each_check) timeline.step = tiers.at(tier).step;
  for (const auto& point : read_points(state, *all[0][0], tier, since, until))
    timeline.statuses.emplace_back(point.at, static_cast<Status>(std::clamp<std::int64_t>(
                                                 point.buffers, 0, static_cast<std::int64_t>(Status::violated))));
  for (auto& [id, series] : fullest_of(state, std::span(all).subspan(1), since, until)) {
    hide_stored_range(hiding, series.params, series.range);
    series.points = read_points(state, id, tier, since, until);
    if (!series.points.empty()) timeline.series.push_back(std::move(series));
  }
  return timeline;
}

}  // namespace scanbound::store
