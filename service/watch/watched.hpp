#pragma once

#include <deque>
#include <set>
#include "audit/baseline.hpp"

namespace scanbound::watch {

/// When a statement is next audited, from last to first.
SCANBOUND_ENUM(Turn, not_due, in_the_pass, at_once)

/// An operator's word that a statement may hurt.
struct Accepted {
  std::string reason;
  std::optional<Instant> until;
};

/// What the daemon knows of one statement.
struct Watched {
  // These are saved.
  std::string report;  ///< Its part of an audit's JSON. Empty if it has not been audited, or is only counted.
  Status status = Status::unknown;
  bool proven = false;
  std::set<Oid> tables;
  audit::Severity severity;
  std::optional<audit::Severity> known;  ///< How badly it hurt in the first pass, or when it was accepted.
  std::optional<Accepted> accepted;
  bool is_from_the_start = false;  ///< It was there when the watch began, and has not had its first full audit.
  Instant audited_at = 0;
  Instant seen_at = 0;
  std::optional<Instant> hurts_since;
  std::optional<workload::Usage> total;  ///< At the last reading of the record.
  audit::Earlier earlier;

  std::string name;  ///< As in `report`. Several statements may have the same.
  Turn turn = Turn::in_the_pass;
  bool has_new_shape = false;  ///< One of its tables has other columns or indexes than at its last audit.
  bool was_misled_at_last_reading = false;
  bool is_saved = true;
  std::int64_t budget = Limits{}.buffer_budget();

  std::deque<std::pair<Instant, double>> means;  ///< Of the last intervals that had calls.
  std::optional<Contract> contract;              ///< While it is an incident, and a little longer.

  [[nodiscard]] bool hurts() const { return status == Status::violated || status == Status::degraded; }
  [[nodiscard]] bool is_known() const { return hurts() && known && !audit::is_far_worse(*known, severity); }
  [[nodiscard]] bool is_incident() const { return hurts() && !is_known(); }
};

using Statements = std::map<std::string, Watched>;  ///< By their ids.

}  // namespace scanbound::watch
