#pragma once

// What is remembered of past checks, and what is foreseen from it.

#include <tuple>

#include "contract/duration.hpp"
#include "model/sweep_evidence.hpp"
#include "model/terms.hpp"

namespace scanbound {

/// Milliseconds since 1970.
using Instant = std::int64_t;

/// After so many checks without it, a fault that comes back is another incident. One that has come back before is given
/// three times as many.
inline constexpr int relapse_checks = 6;

/// Who kept dead rows from being removed.
struct Culprit {
  std::optional<std::int64_t> pid;
  std::optional<std::string> application;
  std::string text;  ///< In words, for any kind of holder.
};

/// The time for which one cause kept a selector outside `ok`, however many owners it hurt. One of the server or of a
/// whole contract has no selector.
struct Incident {
  std::int64_t id = 0;
  Instant began_at = 0;
  std::optional<Instant> ended_at;
  Status status = Status::ok;  ///< The worst.
  std::optional<std::string> contract;
  std::optional<std::string> selector;  ///< Or a read, or a forget.
  std::optional<sql::Values> params;    ///< The range that was hurt most.
  std::string range;                    ///< `params`, in words.
  std::string object;                   ///< As in Finding.
  std::string table;
  std::vector<std::string> causes;
  std::optional<std::int64_t> worst_buffers;
  std::optional<Culprit> holder;
  std::vector<std::int64_t> jobs;
  int relapses = 0;
  int quiet_checks = 0;             ///< Since it ended.
  std::int64_t owners = 0;          ///< The most that were hurt at once.
  std::vector<sql::Values> ranges;  ///< The costliest that were hurt when it was last seen.
  Instant last_seen_at = 0;         ///< 0 in one that an earlier release wrote.
  bool end_observed = true;         ///< Otherwise it ended at some time after `last_seen_at`, or is no longer watched.

  [[nodiscard]] bool may_go_on() const { return quiet_checks < relapse_checks * (relapses > 0 ? 3 : 1); }
};

/// The peaks of some stretch of time, and when that of the buffers was.
struct Point {
  Instant at = 0;
  std::int64_t buffers = 0;
  std::int64_t rows = 0;
};

/// What one range has cost over time; or, without `params`, the costliest of a selector's.
struct Series {
  std::string contract;
  std::string selector;
  std::optional<sql::Values> params;
  std::string range;
  std::int64_t buffer_budget = 0;
  std::optional<std::int64_t> row_limit;  ///< None where a full answer is normal.
  std::vector<Point> points;
};

struct Timeline {
  Instant since = 0;
  Instant until = 0;
  Duration step{};  ///< That each point stands for; zero where each is one check.
  std::vector<std::pair<Instant, Status>> statuses;
  std::vector<Series> series;
};

SCANBOUND_ENUM(LimitKind, buffers, rows)

/// A range that rises steadily toward one of its limits.
struct Forecast {
  RangeName owner;
  std::string range;
  LimitKind limit = LimitKind::buffers;
  std::int64_t most = 0;  ///< The limit's figure.
  std::int64_t now = 0;
  double per_hour = 0;
  Instant reaches_at = 0;
  std::int64_t points = 0;  ///< It rests on so many, from `since` on.
  Instant since = 0;
};

}  // namespace scanbound
