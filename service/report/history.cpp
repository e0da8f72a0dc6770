#include "report/history.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include <cmath>
#include "report/finding_text.hpp"
#include "report/json_string.hpp"
#include "report/page.hpp"

namespace scanbound {
namespace {

using Tree = nlohmann::ordered_json;

Tree incidents_json(const std::vector<Incident>& incidents) {
  auto list = Tree::array();
  for (const auto& each : incidents) {
    const auto& holder = each.holder;
    list.push_back(
        {{"id", each.id},
         {"began_at", iso_time(each.began_at)},
         {"ended_at", each.ended_at.transform(iso_time)},
         {"status", name_of(each.status)},
         {"contract", each.contract},
         {"selector", each.selector},
         {"params", each.params},
         {"range", each.range.empty() ? Tree() : Tree(each.range)},
         {"object", each.object.empty() ? Tree() : Tree(each.object)},
         {"causes", each.causes},
         {"worst_buffers", each.worst_buffers},
         {"holder",
          holder ? Tree{{"pid", holder->pid}, {"application", holder->application}, {"text", holder->text}} : Tree()},
         {"jobs", each.jobs},
         {"relapses", each.relapses},
         {"owners", std::max<std::int64_t>(each.owners, each.params ? 1 : 0)},
         {"last_seen_at", each.last_seen_at > 0 ? Tree(iso_time(each.last_seen_at)) : Tree()},
         {"end_observed", each.ended_at ? Tree(each.end_observed) : Tree()}});
  }
  return list;
}

std::string span_text(Instant milliseconds) {
  const auto seconds = milliseconds / 1000;
  if (seconds < 120) return fmt::format("{} s", seconds);
  if (seconds < 7200) return fmt::format("{} min", seconds / 60);
  return seconds < 172'800 ? fmt::format("{} h", seconds / 3600) : fmt::format("{} days", seconds / 86'400);
}

std::string length_text(const Incident& incident) {
  if (!incident.ended_at) return "it has not ended";
  if (incident.end_observed) return span_text(*incident.ended_at - incident.began_at);
  return fmt::format("at least {}; nobody observed its end",
                     span_text(std::max<Instant>(0, incident.last_seen_at - incident.began_at)));
}

}  // namespace

std::string render_incidents(const std::vector<Incident>& incidents) {
  return Tree{{"incidents", incidents_json(incidents)}}.dump(2, ' ', false, Tree::error_handler_t::replace) + "\n";
}

// Times are numbers here, since a chart has thousands of them.
std::string render_timeline(const Timeline& timeline, const std::vector<Incident>& incidents) {
  Tree tree{{"since", timeline.since},   {"until", timeline.until}, {"step", timeline.step.count()},
            {"statuses", Tree::array()}, {"series", Tree::array()}, {"incidents", incidents_json(incidents)}};
  for (const auto& [at, status] : timeline.statuses) tree["statuses"].push_back({at, name_of(status)});
  for (const auto& series : timeline.series) {
    auto points = Tree::array();
    for (const auto& point : series.points) points.push_back({point.at, point.buffers, point.rows});
    tree["series"].push_back({{"contract", series.contract},
                              {"selector", series.selector},
                              {"params", series.params},
                              {"buffer_budget", series.buffer_budget},
                              {"row_limit", series.row_limit},
                              {"points", std::move(points)}});
  }
  return tree.dump(-1, ' ', false, Tree::error_handler_t::replace) + "\n";
}

std::string incidents_text(const std::vector<Incident>& incidents, bool colour) {
  Page page(colour);
  const auto open = std::ranges::count_if(incidents, [](auto& each) { return !each.ended_at; });
  page.line(incidents.empty() ? "There was no incident in that time."
                              : fmt::format("{} incident{}; {} still going on.", count_text(std::ssize(incidents)),
                                            incidents.size() == 1 ? "" : "s", open > 0 ? count_text(open) : "none is"));
  for (const auto& each : incidents) {
    const auto subject = each.contract.value_or("the server") + (each.selector ? "." + *each.selector : "");
    page.line(fmt::format("\n{}  {}  {}", time_text(each.began_at),
                          page.paint(name_of(each.status), colours[static_cast<int>(each.status)]),
                          printable(subject)));
    const auto line = [&](const char* label, const std::string& text) {
      if (!text.empty()) page.line(fmt::format("  {:<8}{}", label, printable(text)));
    };
    line("WHO:", each.range.empty() ? each.object
                 : each.owners > 1  ? fmt::format("{} owners; the worst is {}", count_text(each.owners), each.range)
                                    : each.range);
    line("LASTED:", length_text(each) + (each.relapses > 0 ? fmt::format(", with {} relapse{}", each.relapses,
                                                                         each.relapses == 1 ? "" : "s")
                                                           : ""));
    line("WORST:", each.worst_buffers ? count_text(*each.worst_buffers) + " buffers" : "");
    line("CAUSES:", fmt::format("{}", fmt::join(each.causes, ", ")));
    line("HOLDER:", each.holder ? each.holder->text : "");
    line("JOBS:", fmt::format("{}", fmt::join(each.jobs, ", ")));
  }
  return page.take();
}

std::string forecast_text(const Forecast& forecast) {
  return fmt::format(
      "{}.{}{} will reach its {} {} at about {}. It is at {}, and has risen by {} an hour over {} points since {}",
      forecast.owner.contract, forecast.owner.selector, forecast.range.empty() ? "" : " for " + forecast.range,
      count_text(forecast.most), name_of(forecast.limit), time_text(forecast.reaches_at), count_text(forecast.now),
      forecast.per_hour < 10 ? fmt::format("{:.2g}", forecast.per_hour) : count_text(std::llround(forecast.per_hour)),
      forecast.points, time_text(forecast.since));
}

}  // namespace scanbound
