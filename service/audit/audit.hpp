#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>

#include "advice/index_trial.hpp"
#include "advice/redundant.hpp"
#include "draft/any_draft.hpp"
#include "model/finding.hpp"
#include "sweep/proof.hpp"
#include "workload/log_calls.hpp"
#include "workload/record.hpp"

namespace scanbound::audit {

struct Fix {
  std::string message;
  std::optional<std::string> sql;
  std::optional<std::string> rewrite;  ///< The statement to send instead.
  advice::Tested tested = advice::Tested::untested;
  std::optional<std::int64_t> before;  ///< The buffers of its costliest call. `after` is a prediction unless measured.
  std::optional<std::int64_t> after;
};

/// One call of a statement that was measured.
struct Call {
  sql::Values params;  ///< Those that name its owner, and a place in the owner's rows.
  std::int64_t buffers = 0;
  bool cut_short = false;  ///< It was stopped, so it costs more than `buffers`.
  PlanMode mode = PlanMode::custom;
};

/// One read that shows an alarm to anyone who sends it again.
struct Witness {
  std::string sql;
  sql::Values params;
  PlanMode mode = PlanMode::custom;
  Settings settings;  ///< The role first.
  std::int64_t buffers = 0;
  bool reads_toast = false;  ///< Its cost is in large values, which EXPLAIN alone does not fetch.
};

/// Where the values of a statement's probes came from. `seen` ones are a real call's. `fitted` ones are taken from
/// rows, and agree with the record.
SCANBOUND_ENUM(ValueOrigin, given, seen, fitted, guessed)

/// The main reason why a statement that does not hurt is not proven.
SCANBOUND_ENUM(Unproven, not_reached, not_judged, needs_trust, record_alone, record_disagrees, guessed_values, no_rows,
               out_of_time, other)

/// What one parameter is for, and for which of its values a proof holds.
struct Domain {
  std::size_t parameter = 0;
  std::string role;
  std::string values;
};

struct Proof {
  std::vector<Domain> domains;
  sweep::Proof owners;
  std::optional<std::string> call;  ///< The real one that `domains` speak of, where the entry's text differs.
};

struct HurtOwner {
  std::string name;          ///< As in `org = 5`.
  std::int64_t buffers = 0;  ///< Of its costliest probe, as far as that ran.
};

/// One statement's verdict.
struct Entry {
  std::string id;             ///< Of a statement from the record or a log. It is the same in every audit.
  std::string name;           ///< The file's name for it, or one that says what it reads.
  std::string description;    ///< The name, without the number that tells it from its namesakes.
  std::string contract_name;  ///< What --write calls it.
  std::string group;          ///< The same for the variants of one statement.
  std::string sql;

  // From the record.
  std::optional<std::int64_t> query_id;
  std::optional<std::string> role;
  std::optional<workload::Usage> total;
  std::optional<workload::Usage> recorded;  ///< What it is judged by: the calls during the audit, or else `total`.
  double share = 0;                         ///< Of the buffers of all the application's statements.
  bool heavy = false;
  bool only_in_log = false;  ///< Then no buffers or rows were recorded.

  Growth growth = Growth::unknown;
  Status status = Status::unknown;
  std::optional<std::string> cause;
  std::string reason;
  bool reached = false;  ///< Otherwise the audit ended before it was probed.
  bool proven = false;
  std::optional<Proof> proof;  ///< If it is proven.
  std::optional<Unproven> unproven;
  std::string role_to_trust;
  std::vector<std::string> not_shown;
  std::vector<std::string> notes;
  std::optional<ValueOrigin> values;
  std::vector<std::string> assumed;
  std::optional<std::int64_t> typical_buffers;
  std::optional<Call> worst;
  std::optional<Witness> witness;
  bool is_shown_by_probe = false;  ///< Its alarm is for `worst`, and does not rest on the record alone.
  std::optional<Fix> fix;
  std::int64_t owners = 0;
  std::int64_t hurt_owners = 0;      ///< Among those that were probed.
  std::vector<HurtOwner> hurt_for;   ///< The worst of those.
  bool all_counted = false;          ///< No other owner is hurt.
  bool hurts_everyone = false;       ///< It costs as much whoever it is for.
  std::vector<std::int64_t> spread;  ///< As in Sweep.
  std::vector<PlanLine> plan;

  std::size_t contract = 0;  ///< A position in Audit::contracts.
  std::optional<draft::AnyDraft> draft;
  bool may_be_written = true;  ///< Its text has no value that is hidden.
  bool is_known = false;       ///< It hurt as much in the baseline.

  // For trials. These have values that may be hidden, so no report shows them.
  std::vector<advice::Sample> samples;   ///< Some of its calls, the costliest first.
  std::optional<sql::Plan> costly_plan;  ///< Of the first, if that is over budget.
  bool has_stock_fix = false;            ///< Its `fix` follows from its cause alone.
  bool is_misled = false;                ///< Its guessed values are over budget, and its record speaks against them.
  bool has_unlikely_values = false;      ///< Its guessed values do not account for its record.
  bool is_by_hand = false;               ///< An operator sent it, so it is no news.

  [[nodiscard]] bool hurts() const { return status == Status::violated || status == Status::degraded; }
  [[nodiscard]] std::int64_t budget() const { return (draft ? draft->selector.limits : Limits{}).buffer_budget(); }
};

/// One of the set of indexes that the audit advises.
struct AdvisedIndex {
  std::string sql;
  std::string migration;           ///< The same, as statements that block no writer for long.
  std::vector<std::string> cures;  ///< The names of statements.
  advice::Tested tested = advice::Tested::untested;
  std::optional<std::int64_t> bytes;
  std::string note;
};

/// An INSERT that reads nothing.
struct Insert {
  std::optional<std::int64_t> query_id;
  std::string sql;
  Settings settings;
};

/// What an audit has cost the server.
struct Load {
  double seconds = 0;
  std::int64_t buffers = 0;
  std::int64_t probes = 0;
  std::int64_t probes_cut_short = 0;
  std::int64_t temp_bytes = 0;  ///< Written by the probes that ran to their end.
};

struct Audit {
  Status status = Status::ok;
  std::string database;
  std::string server_version;
  Instant audited_at = 0;
  std::optional<Instant> recorded_since;
  std::vector<std::string> warnings;
  std::vector<Entry> entries;         ///< The most harmful first.
  std::vector<Contract> contracts;    ///< One for each set of settings. They have no selectors.
  std::vector<AdvisedIndex> indexes;  ///< The most useful first.
  std::vector<advice::RedundantIndex> redundant_indexes;
  std::vector<Insert> counted_inserts;
  std::string role;          ///< The one that the probes ran as.
  std::int64_t inserts = 0;  ///< These are only counted, unless the record shows that they hurt.
  std::int64_t others = 0;   ///< Utility statements, and those that read no table of the application's.
  std::int64_t beyond_top = 0;
  Load load;
};

/// What an earlier look at a statement has shown.
struct Earlier {
  std::optional<workload::Usage> recent;  ///< Its calls since it last changed.
  bool record_is_outdated = false;        ///< The schema has changed since its last call.
  std::optional<sql::Values> hurt_owner;
  bool was_misled = false;  ///< Its guessed values were over budget then, and its record spoke against them.
};

/// Names a statement of the record, for as long as the database lasts.
std::string id_of(const workload::Recorded& recorded);

/// How much an audit looks at each statement.
enum class Depth : std::uint8_t { likeliest_owners, first_turns, proofs };

struct Options {
  std::vector<std::filesystem::path> files;  ///< Without any, the statements are those of pg_stat_statements.
  std::vector<std::filesystem::path> logs;   ///< The server's, for real calls.
  pg::Dsn dsn;
  std::optional<pg::Dsn> scratch_dsn;  ///< A copy, on which indexes are built and measured.
  std::optional<std::string> role;
  Settings settings;
  std::vector<std::string> trusted;
  Hiding hiding;
  std::optional<bool> prepared;  ///< Whether the application prepares its statements, if the user has said.
  std::optional<std::size_t> top;
  std::optional<std::int64_t> buffers_per_second;
  Duration time_limit = std::chrono::minutes(10);  ///< It is shared out. Whoever gives `stop` enforces it.
  Duration watch = std::chrono::seconds(2);        ///< How long an alarm from the record alone waits for new calls.
  Depth depth = Depth::proofs;
  bool seeks_cures = true;
  const workload::Log* log = nullptr;  ///< One that has been read already, in place of `logs`.
  /// If it is set, only the statements of the record or the log for whose id it gives a value are audited.
  std::function<std::optional<Earlier>(const std::string& id)> choose;
  std::stop_token stop;  ///< After a request, what has been found is still reported.
  std::function<void(const char* stage, std::size_t done, std::size_t total)> on_progress;
};

/// Throws Error if the server cannot be reached, FileError, and std::invalid_argument if there are no statements to be
/// had.
Audit run_audit(const Options& options);

}  // namespace scanbound::audit
