#include <fmt/format.h>

#include <ranges>

#include "report/finding_text.hpp"
#include "report/history.hpp"
#include "report/page.hpp"
#include "report/render.hpp"
#include "report/tables.hpp"
#include "rules/wording.hpp"

namespace scanbound {
namespace {

std::string size_text(std::int64_t bytes) {
  return bytes < 10 << 20 ? count_text(bytes >> 10) + " kB" : count_text(bytes >> 20) + " MB";
}

std::string counted(std::size_t count, const char* noun) {
  return fmt::format("{} {}{}", count_text(static_cast<std::int64_t>(count)), noun, count == 1 ? "" : "s");
}

// Who is hurt, or else how far from it the worst range is.
std::string verdict_of(const Report& report) {
  const auto alarms = static_cast<std::size_t>(
      std::ranges::count_if(report.findings, [](auto& each) { return each.status != Status::ok; }));
  if (alarms > 0) {
    auto worst = std::ranges::find_if(
        report.findings, [&](auto& each) { return each.status == report.status && each.clause == Clause::D4; });
    if (worst == report.findings.end()) worst = std::ranges::max_element(report.findings, {}, &Finding::status);
    const auto subject = finding_subject(*worst) + (worst->range.empty() ? "" : " for " + worst->range);
    return fmt::format("{}{}.{}", worst->contract ? "in " + subject + ", " : "", worst->message,
                       alarms > 1 ? " Below: " + counted(alarms, "finding") + "." : "");
  }
  const auto share = [](const SelectorReport& each) {
    return static_cast<double>(each.most_buffers().value_or(-1)) /
           static_cast<double>(std::max<std::int64_t>(1, each.buffer_budget));
  };
  const auto worst = std::ranges::max_element(report.selectors, {}, share);
  if (worst == report.selectors.end() || !worst->most_buffers()) return "nothing is wrong, but no range was measured.";
  const auto& probe = *std::ranges::find(worst->probes, worst->most_buffers(), &Probe::buffers);
  return fmt::format("the costliest read, of {}.{}{}{}, visited {} of its {} buffers.", worst->contract, worst->name,
                     probe.params.empty() ? "" : " for ", range_text(worst->keys, probe.params),
                     count_text(*probe.buffers), count_text(worst->buffer_budget));
}

// Returns how many notes it left out.
std::size_t write_findings(const Report& report, bool verbose, Page& page) {
  // A note on a range that is hurt says why, or what will come of it.
  const auto matters = [&](const Finding& finding) {
    return verbose || finding.status != Status::ok || finding.accepted ||
           (finding.params && std::ranges::any_of(report.findings, [&](const Finding& other) {
              return other.status != Status::ok && other.selector == finding.selector && other.params == finding.params;
            }));
  };
  const auto shown = static_cast<std::size_t>(std::ranges::count_if(report.findings, matters));
  if (shown > 0) page.heading("FINDINGS");
  for (const auto& finding : report.findings | std::views::filter(matters)) {
    const auto label = finding.accepted ? "accepted"
                       : finding.status == Status::ok
                           ? "note"
                           : page.paint(name_of(finding.status), colours[static_cast<int>(finding.status)]);
    auto text = fmt::format("{}: {}\n{}", label, finding_headline(finding), finding_body(finding));
    text.pop_back();
    page.line(text);
  }
  return report.findings.size() - shown;
}

void write_recommendations(const Report& report, bool verbose, Page& page) {
  int number = 0;
  for (const auto& step : report.recommendations) {
    const bool only_for_notes =
        std::ranges::all_of(step.evidence, [](auto& finding) { return finding.status == Status::ok; });
    if (!verbose && step.action >= Action::fix_statement && only_for_notes) continue;
    if (number == 0) page.heading("RECOMMENDATIONS, IN ORDER");
    const auto object = step.action == Action::release_horizon ? "" : " " + step.object;  // Its reason names it.
    page.line(printable(fmt::format("{}. {}{}: {}", ++number, name_of(step.action), object, step.reason)));
    const auto text = step.sql.value_or(step.rewrite.value_or(""));
    for (const auto statement : std::views::split(text, '\n'))
      page.line("     " + printable(std::string_view(statement)));
    if (!step.cost && step.table.empty()) continue;
    auto facts = "     id " + step.id + (step.cost ? "; index " + size_text(step.cost->index_bytes) : "");
    if (step.cost && step.cost->disk_bytes > 0)
      facts += fmt::format("; needs up to {} of disk", size_text(step.cost->disk_bytes));
    if (step.predicted_buffers)
      facts += fmt::format("; from {} buffers to about {}{}", figure(step.buffers), figure(step.predicted_buffers),
                           step.range.empty() ? "" : " for " + printable(step.range));
    for (const auto& blocker : step.blocked_by) {
      facts += fmt::format(
          "; blocked by step {}",
          1 + std::ranges::find(report.recommendations, blocker, &Recommendation::id) - report.recommendations.begin());
    }
    page.line(facts);
  }
}

void write_jobs(const Report& report, Page& page) {
  Grid jobs{{{"JOB"}, {"STATE"}, {"BUFFERS BEFORE"}, {"PREDICTED"}, {"AFTER"}, {"FOR"}}};
  for (const auto& job : report.jobs) {
    jobs.push_back({{printable(fmt::format("{} {}", name_of(job.action), job.object))},
                    {job.fell_short ? "fell short" : std::string(name_of(job.state))},
                    {figure(job.buffers_before)},
                    {figure(job.predicted_buffers)},
                    {figure(job.buffers_after)},
                    {job.range.empty() ? "-" : printable(job.range)}});
  }
  page.table(jobs);
  for (const auto& job : report.jobs) {
    if (!job.message.empty())
      page.line(printable(fmt::format("{} {}: {}", name_of(job.action), job.object, job.message)));
  }
}

}  // namespace

std::string render_text(const Report& report, bool colour, bool verbose) {
  constexpr std::size_t gaps_shown = 2;
  Page page(colour);
  const auto status = page.paint(name_of(report.status), colours[static_cast<int>(report.status)]);
  page.line(fmt::format("{}: {}", status, printable(verdict_of(report))));
  if (report.server) {
    page.line(printable(fmt::format("Checked {} in database {}, on PostgreSQL {}{}, in {:.0f} ms.",
                                    counted(report.selectors.size(), "statement"), report.server->database,
                                    report.server->version, report.server->standby ? " (standby)" : "",
                                    report.seconds * 1000)));
  }
  const bool in_full = verbose || (report.status != Status::ok && report.server);
  if (in_full || std::ranges::any_of(report.selectors, [](auto& each) { return each.judged_sql.has_value(); }))
    write_verdicts(report, page);
  write_proofs(report, page);
  if (in_full) write_context(report, page);
  const auto notes = write_findings(report, verbose, page);
  if (!report.forecasts.empty()) page.heading("FORECASTS");
  for (const auto& forecast : report.forecasts) page.line(printable(forecast_text(forecast)));
  write_recommendations(report, verbose, page);
  write_jobs(report, page);

  const auto gaps = report.status == Status::ok ? report.unproven : std::vector<std::string>{};
  if (!gaps.empty()) page.heading("NOT SHOWN");
  for (const auto& gap : gaps | std::views::take(verbose ? gaps.size() : gaps_shown)) page.line(printable(gap));
  page.line("");
  if (notes > 0) page.line(counted(notes, "note") + ": --verbose lists them.");
  page.line(fmt::format("Status: {}{}", status,
                        gaps.empty() ? "" : ", with " + counted(gaps.size(), "thing") + " not shown"));
  return page.take();
}

}  // namespace scanbound
