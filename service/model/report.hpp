#pragma once

#include <map>

#include "model/finding.hpp"
#include "model/job.hpp"

namespace scanbound {

using Verdicts = std::map<Clause, Verdict>;

struct MaintenanceCost {
  std::int64_t index_bytes = 0;
  std::int64_t table_bytes = 0;
  std::int64_t disk_bytes = 0;  ///< Needed while it runs, at most; the WAL is extra.
};

struct Recommendation {
  Action action = Action::tune;
  std::string object;
  std::optional<std::string> sql;
  std::string reason;
  std::string id;
  std::vector<Finding> evidence;
  std::vector<Holder> retainers;  ///< While these last, it would remove nothing.
  std::vector<std::string> blocked_by;
  // The rest is set only where it can be applied. Buffers are those of `owner`, or else of the costliest range that
  // was probed on the table.
  std::string table;
  std::vector<RangeName> ranges;
  std::optional<MaintenanceCost> cost;
  std::optional<std::int64_t> buffers;
  std::optional<std::int64_t> predicted_buffers;
  std::optional<std::string> rewrite;  ///< The statement that the application should send instead.
  std::optional<RangeName> owner;      ///< The costliest of `ranges`.
  std::string range;                   ///< `owner`, in words.

  [[nodiscard]] bool can_be_applied() const { return action >= Action::drop_leftover && action <= Action::analyze; }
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
  std::string table;
  std::int64_t buffer_budget = 0;
  Verdicts verdicts;
  std::vector<Probe> probes;
  PlanRule plan = PlanRule::exact;
  // Under `plan: any`.
  std::optional<Growth> growth;
  std::string growth_reason;
  std::optional<std::string> judged_sql;    ///< A write's reading part.
  std::optional<std::string> better_index;  ///< A CREATE INDEX that would lessen its growth.
  std::vector<std::string> keys;            ///< What to call each of a range's values: mostly its column.
  std::optional<std::int64_t> row_limit;    ///< None where a full answer is normal.
  std::vector<std::size_t> owner_keys;      ///< Which of `keys` name the owner, and not a place in its rows.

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
  std::optional<IndexAge> age;
};

struct TableReport {
  std::string contract;
  std::string name;
  std::optional<std::int64_t> live_tuples;
  std::optional<std::int64_t> dead_tuples;
};

struct Report {
  Status status = Status::unknown;
  std::optional<Instant> checked_at;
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
  std::vector<Sweep> sweeps;
  std::optional<Verification> verification;
  std::vector<Job> jobs;  ///< Those that `apply` ran.
  std::string cluster;
  std::int64_t timeline = 0;
  std::optional<bool> state_works;
  std::vector<std::string> unproven;  ///< What the status does not speak for.
  std::vector<Forecast> forecasts;    ///< The soonest first.
  /// Where `sweeps` has values hidden: the same with the real ones, for the next check. It is never shown.
  std::optional<std::vector<Sweep>> unhidden_sweeps;

  [[nodiscard]] const std::vector<Sweep>& sweeps_to_watch() const {
    return unhidden_sweeps ? *unhidden_sweeps : sweeps;
  }
  /// Null if the report has none of that name.
  [[nodiscard]] const SelectorReport* selector_named(const std::string& contract, const std::string& name) const;
};

/// The most buffers that a probe of `range` visited, or a sweep that watches it. No value if it was not probed.
std::optional<std::int64_t> buffers_for(const Report& report, const RangeName& range);

/// The most buffers that any probe of `table`, or any stretch that a sweep watches there, visited.
std::optional<std::int64_t> most_buffers_on(const Report& report, const std::string& table);

}  // namespace scanbound
