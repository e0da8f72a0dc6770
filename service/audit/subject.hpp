#pragma once

#include <set>

#include "audit/audit.hpp"
#include "sql/script.hpp"
#include "sql/statement_kind.hpp"
#include "workload/log_calls.hpp"

namespace scanbound::audit {

/// A call that was over budget or timed out, with its explanation.
struct Harm {
  Call call;
  Status status = Status::violated;
  Cause cause = Cause::over_budget;
  std::string reason;
  std::vector<PlanLine> plan;
  std::string hint = "look for a slow expression, or a loaded server";  ///< For want of a cure.
  std::optional<Fix> fix;       ///< What a check advised, in place of the statement's own cure.
  bool hurts_everyone = false;  ///< It scans a whole table that is over budget, and no index could serve.
  bool needs_check = false;     ///< Its plan alone does not explain it.
  bool has_witness = true;      ///< A stretch of dead entries that has no owner has none.
  std::optional<sql::Plan> raw_plan;
};

/// What the probes of one statement have shown so far.
struct Probes {
  std::optional<Call> costliest;  ///< Of those within budget.
  std::optional<std::int64_t> least_buffers;
  std::optional<std::int64_t> first_buffers;
  std::int64_t most_rows = 0;
  std::vector<Harm> harms;                                               ///< The worst few, the worst first.
  std::map<std::pair<sql::Values, PlanMode>, std::int64_t> over_budget;  ///< Every such call, with its buffers.
  std::optional<Call> in_generic_plan;  ///< Over budget, but the application may never get that plan.
  bool healed = false;                  ///< A call was over budget once, and not when it was measured again.
  std::string refusal;                  ///< The server's error for some owner's values.
  std::vector<Call> spread;             ///< A few calls within budget, from all over the probes.
  std::size_t calls_made = 0;
  std::optional<sql::Values> largest_owner;  ///< Its call, which is not made once another is over budget.
};

/// Why a statement is not probed.
struct Obstacle {
  std::string why;
  /// Scanbound does not run such a statement, and its record is enough for a status. Otherwise something failed.
  bool by_design = false;
  std::string role_to_trust;
};

/// All that is known of one statement while the audit runs.
struct Subject {
  sql::ScriptEntry source;
  sql::StatementKind kind = sql::StatementKind::reads;
  bool opens_a_cursor = false;  ///< `source` is the query inside a DECLARE.
  std::optional<workload::Recorded> recorded;
  std::optional<workload::Usage> recent;       ///< The calls since the audit began, if there were any.
  std::optional<bool> prepared;                ///< No value if that is not known.
  std::vector<workload::RealCall> real_calls;  ///< The slowest first. If there are any, `source` is one of them.
  std::size_t values_that_vary = 0;            ///< From one real call to another.
  std::size_t values_seen_once = 0;            ///< Those of the only real call, if there is just one.
  std::string recorded_text;                   ///< What is shown in place of a real call's text.
  Settings own_settings;                       ///< That call's, or the search_path of the tenant that is probed.
  std::vector<std::string> other_schemas;      ///< Those that have a table of the same name as its own.

  bool reached = false;
  std::string id;
  Earlier earlier;
  bool only_counted = false;  ///< It reads no table of the application's.
  bool is_beyond_top = false;
  std::optional<Obstacle> obstacle;
  std::size_t contract = 0;
  std::optional<draft::AnyDraft> draft;
  std::optional<Fix> cure;  ///< What would lessen its growth.
  Probes probes;
  std::optional<Sweep> sweep;  ///< Its latest turn at a proof, finished or not.
  sweep::Proof proof;
  std::vector<advice::Sample> real_samples;  ///< The real calls that were measured.
  Duration longest_turn{};

  [[nodiscard]] std::optional<workload::Usage> usage() const {
    return recent ? recent : recorded.transform([](const workload::Recorded& each) { return each.usage; });
  }
};

}  // namespace scanbound::audit
