#pragma once

#include <chrono>
#include <map>

#include "judge/evidence.hpp"

namespace scanbound {

using Verdicts = std::map<Clause, Verdict>;

struct PlanLine {
  std::size_t depth = 0;
  std::string text;
  std::string fault;  ///< Empty unless this node is the cause.
};

struct Finding {
  std::optional<Clause> clause;
  Cause cause = Cause::statement_failed;
  Status status = Status::ok;  ///< The report's status is the worst of these, so it always has a stated reason.
  std::string message;
  std::string detail;
  std::string hint;
  std::optional<std::string> contract;
  std::optional<std::string> selector;
  std::optional<std::string> read;
  std::optional<std::string> forget;
  std::optional<sql::Values> params;
  std::vector<PlanLine> plan;
};

struct Recommendation {
  Action action = Action::tune;
  std::string object;
  std::optional<std::string> sql;
  std::string reason;
  std::string id;
};

/// A figure that was not measured has no value.
struct Probe {
  sql::Values params;
  PlanMode mode = PlanMode::generic;
  Outcome outcome = Outcome::not_run;
  std::optional<std::int64_t> rows;
  std::optional<double> seconds;
  std::optional<std::int64_t> buffers;
  std::optional<std::int64_t> index_buffers;
  std::optional<std::int64_t> heap_buffers;
  std::optional<std::int64_t> toast_buffers;
  std::optional<std::int64_t> planning_buffers;
  std::optional<std::int64_t> unusable_entries;
  std::optional<double> churn_per_row;
};

struct SelectorReport {
  std::string contract;
  std::string name;
  std::int64_t buffer_budget = 0;
  Verdicts verdicts;
  std::vector<Probe> probes;

  [[nodiscard]] std::optional<std::int64_t> most_buffers() const {
    std::optional<std::int64_t> most;
    for (const auto& probe : probes) most = std::max(most, probe.buffers);
    return most;
  }
};

struct ReadReport {
  std::string contract;
  std::string name;
  Outcome outcome = Outcome::not_run;
  std::optional<double> seconds;
  Verdicts verdicts;
};

struct ForgetReport {
  std::string contract;
  std::string name;
  Verdicts verdicts;
  std::optional<double> own_lock_seconds;
};

struct IndexReport {
  std::string contract;
  std::string name;
  bool valid = false;
  std::int64_t bytes = 0;
};

struct TableReport {
  std::string contract;
  std::string name;
  std::optional<std::int64_t> live_tuples;
  std::optional<std::int64_t> dead_tuples;
};

struct Report {
  Status status = Status::unknown;
  std::optional<std::chrono::system_clock::time_point> checked_at;
  double seconds = 0;
  std::optional<ServerFacts> server;
  std::map<std::string, Status> contracts;
  std::vector<SelectorReport> selectors;
  std::vector<ReadReport> reads;
  std::vector<ForgetReport> forgets;
  std::optional<std::vector<Holder>> horizon;
  std::vector<IndexReport> indexes;
  std::vector<TableReport> tables;
  std::vector<Finding> findings;
  std::vector<Recommendation> recommendations;
};

/// What one rule concluded. Rules leave a finding's subject empty, and their caller fills it in.
struct Ruling {
  Verdict verdict = Verdict::unknown;
  std::vector<Finding> findings;
  std::vector<Recommendation> steps;

  void violate(Finding finding, Status status = Status::violated) {
    verdict = Verdict::violated;
    finding.status = status;
    findings.push_back(std::move(finding));
  }

  void absorb(const Ruling& other) {
    findings.insert(findings.end(), other.findings.begin(), other.findings.end());
    steps.insert(steps.end(), other.steps.begin(), other.steps.end());
  }
};

}  // namespace scanbound
