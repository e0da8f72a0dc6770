#include "report/metrics.hpp"

#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <ranges>
#include "rules/integrity.hpp"

namespace scanbound {
namespace {

using prometheus::Labels;

class Gauges {
 public:
  explicit Gauges(std::string target) : target_(std::move(target)) {}

  /// A figure that was not measured has no series, so that it never reads as zero.
  template <class Number>
  void set(const char* name, const char* help, const Labels& labels, std::optional<Number> value) {
    if (value) set(name, help, labels, *value);
  }

  void set(const char* name, const char* help, Labels labels, auto value) {
    labels["target"] = target_;
    prometheus::BuildGauge().Name(name).Help(help).Register(registry_).Add(labels).Set(static_cast<double>(value));
  }

  template <class Enum>
  void set_one_of(const char* name, const char* help, Labels labels, const char* label, Enum current) {
    for (const auto value : values_of<Enum>()) {
      labels[label] = name_of(value);
      set(name, help, labels, value == current);
    }
  }

  [[nodiscard]] Metrics metrics() const { return metrics_in(registry_); }

 private:
  std::string target_;
  prometheus::Registry registry_;
};

void set_verdicts(Gauges& gauges, const auto& subjects, const char* kind) {
  for (const auto& subject : subjects) {
    for (const auto& [clause, verdict] : subject.verdicts) {
      gauges.set_one_of("scanbound_clause_verdict",
                        "1 for the clause's current verdict, on a selector, read or forget.",
                        {{"contract", subject.contract},
                         {"selector", subject.name},
                         {"kind", kind},
                         {"clause", std::string(name_of(clause))}},
                        "verdict", verdict);
    }
  }
}

void set_figures(Gauges& gauges, const Report& report) {
  for (const auto& selector : report.selectors) {
    const Labels labels{{"contract", selector.contract}, {"selector", selector.name}};
    gauges.set("scanbound_selector_buffers", "Shared buffers visited on the costliest range probed.", labels,
               selector.most_buffers());
    gauges.set("scanbound_selector_buffer_budget", "The D4 budget.", labels, selector.buffer_budget);
  }
  for (const auto& table : report.tables) {
    const Labels labels{{"contract", table.contract}, {"table", table.name}};
    gauges.set("scanbound_table_dead_tuples", "The server's estimate for the whole table; context only.", labels,
               table.dead_tuples);
    gauges.set("scanbound_table_live_tuples", "The server's estimate for the whole table; context only.", labels,
               table.live_tuples);
  }
  for (const auto& index : report.indexes) {
    if (!index.age) continue;
    const auto labels = [&](bool exact) {
      return Labels{{"contract", index.contract}, {"index", index.name}, {"lower_bound", exact ? "false" : "true"}};
    };
    gauges.set("scanbound_index_age_seconds", "Since the index was last built, or at least since it was first seen.",
               labels(index.age->exact), index.age->seconds);
    gauges.set("scanbound_index_deleted_versions", "Row versions deleted from its whole table in that time.",
               labels(index.age->deletes_exact), index.age->deletes);
  }
  for (const auto& sweep : report.sweeps) {
    Labels labels{{"contract", sweep.contract}, {"index", sweep.index}};
    if (!sweep.selector.empty()) labels.emplace("selector", sweep.selector);
    gauges.set("scanbound_sweep_coverage_ratio", "How far the current pass has come.", labels, sweep.coverage);
    gauges.set(
        "scanbound_sweep_suspects", "Stretches that were over budget when last measured.", labels,
        std::ranges::count_if(sweep.suspects, [&](auto& suspect) { return suspect.buffers_now > sweep.budget; }));
    gauges.set("scanbound_sweep_proven", "1 if the last pass covered the index, and can have missed no range.", labels,
               sweep.proven());
    // Before the first pass ends, the age runs from its start, so that one which never ends is overdue too.
    gauges.set("scanbound_sweep_age_seconds", "Since the last pass ended, or the first began.", labels,
               static_cast<double>(instant_now() - sweep.finished_at.value_or(sweep.pass)) / 1000);
  }
  gauges.set("scanbound_state_up", "1 if the last check could be written to the state file.", {}, report.state_works);
  if (report.horizon) {
    gauges.set("scanbound_horizon_xid_age", "Transactions since the oldest holder of the horizon; 0 with no holder.",
               {}, report.horizon->empty() ? 0 : report.horizon->front().xid_age);
  }
  if (!report.server) return;
  for (const auto action : values_of<Action>()) {
    gauges.set("scanbound_recommendations", "Open recommendations.", {{"action", std::string(name_of(action))}},
               std::ranges::count(report.recommendations, action, &Recommendation::action));
  }
}

void set_forecasts(Gauges& gauges, const Report& report) {
  // The soonest is set last, and stays.
  for (const auto& forecast : report.forecasts | std::views::reverse) {
    gauges.set("scanbound_budget_exhaustion_seconds",
               "Until the first watched range that rises steadily reaches this limit.",
               {{"contract", forecast.owner.contract},
                {"selector", forecast.owner.selector},
                {"limit", std::string(name_of(forecast.limit))}},
               static_cast<double>(forecast.reaches_at - report.checked_at.value_or(0)) / 1000);
  }
}

void set_verification(Gauges& gauges, const Verification& verification) {
  gauges.set("scanbound_verify_age_seconds", "Since the last verification ended.", {},
             static_cast<double>(instant_now() - verification.finished_at) / 1000);
  for (const auto& line : coverage_of(verification)) {
    gauges.set("scanbound_verify_result", "1 for what the last verification came to.",
               {{"table", line.table},
                {"aspect", std::string(name_of(line.aspect))},
                {"result", std::string(name_of(line.reach))}},
               1);
  }
}

}  // namespace

Metrics metrics_in(const prometheus::Registry& registry) {
  const prometheus::TextSerializer serializer;
  Metrics metrics;
  for (const auto& family : registry.Collect()) {
    const auto heading = serializer.Serialize({{family.name, family.help, family.type, {}}});
    const auto whole = serializer.Serialize({family});
    metrics.push_back({heading, whole.substr(heading.size())});
  }
  return metrics;
}

std::string join_metrics(std::span<const std::shared_ptr<const Metrics>> targets) {
  std::map<std::string_view, std::vector<std::string_view>> series_by_heading;
  std::size_t size = 0;
  for (const auto& metrics : targets) {
    for (const auto& [heading, series] : *metrics) {
      auto& known = series_by_heading[heading];
      size += series.size() + (known.empty() ? heading.size() : 0);
      known.emplace_back(series);
    }
  }
  std::string text;
  text.reserve(size);
  for (const auto& [heading, series] : series_by_heading) {
    text += heading;
    for (const auto lines : series) text += lines;
  }
  return text;
}

Metrics render_metrics(const WorkloadFigures& figures, const std::string& target) {
  Gauges gauges(target);
  for (const auto& [state, count] : figures.statements)
    gauges.set("scanbound_workload_statements", "The statements of the workload that are in this state.",
               {{"state", state}}, count);
  gauges.set("scanbound_workload_waiting_statements", "Those that wait for an audit.", {}, figures.waiting);
  gauges.set("scanbound_workload_last_progress_timestamp_seconds", "When one was last audited, or none was waiting.",
             {}, figures.last_progress.transform([](Instant at) { return static_cast<double>(at) / 1000; }));
  return gauges.metrics();
}

Metrics render_metrics(const Report& report, const std::string& target) {
  Gauges gauges(target);
  gauges.set("scanbound_up", "1 if the last check reached the server and is recent.", {}, report.server.has_value());
  gauges.set_one_of("scanbound_status", "1 for the target's current status.", {}, "status", report.status);
  for (const auto& [contract, status] : report.contracts) {
    gauges.set_one_of("scanbound_contract_status", "1 for the contract's current status.", {{"contract", contract}},
                      "status", status);
  }
  if (report.checked_at) {
    gauges.set("scanbound_last_check_timestamp_seconds", "When the last finished check began.", {},
               static_cast<double>(*report.checked_at) / 1000);
    gauges.set("scanbound_last_check_duration_seconds", "How long it took.", {}, report.seconds);
  }
  set_verdicts(gauges, report.selectors, "selector");
  set_verdicts(gauges, report.reads, "read");
  set_verdicts(gauges, report.forgets, "forget");
  std::map<Labels, int> findings;
  for (const auto& finding : report.findings) {
    if (finding.status != Status::ok)
      ++findings[{{"contract", finding.contract.value_or("")},
                  {"cause", std::string(name_of(finding.cause))},
                  {"status", std::string(name_of(finding.status))}}];
  }
  for (const auto& [labels, count] : findings)
    gauges.set("scanbound_findings", "Findings that affect the status.", labels, count);
  if (report.verification) set_verification(gauges, *report.verification);
  set_figures(gauges, report);
  set_forecasts(gauges, report);
  return gauges.metrics();
}

}  // namespace scanbound
