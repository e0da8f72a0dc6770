#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "contract/contract.hpp"
#include "model/history.hpp"
#include "model/schema.hpp"
#include "model/sweep_evidence.hpp"
#include "model/verification.hpp"
#include "sql/plan.hpp"

// What one check saw, as plain values. Names called `sql_name` are qualified and quoted, ready for a statement.
namespace scanbound {

inline Instant instant_now() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
}

struct ServerFacts {
  std::string version;
  std::string database;  ///< Quoted where needed.
  std::int64_t block_size = 8192;
  bool standby = false;
  bool sends_feedback = false;
  bool track_counts = true;
  bool sees_all_backends = true;
  bool autovacuum = true;
  bool pathcheck = false;  ///< pg_pathcheck is loaded.
  bool aurora = false;
  bool shows_system = true;         ///< The role may call pg_control_system.
  bool shows_checkpoint = true;     ///< And pg_control_checkpoint.
  std::int64_t old_statistics = 0;  ///< The dead rows of pg_statistic, where they far outnumber its live ones.
  std::string catalog_slot;         ///< Then: the logical slot that keeps the oldest of them.
};

/// The role whose statements the contract describes, and what is stored for it.
struct RoleFacts {
  std::string sql_name;
  Settings settings;       ///< What a login as this role would change about planning and name lookup.
  bool stands_in = false;  ///< The contract names no role, so this is the checking role.
  bool lacks_statement_timeout = false;
  bool lacks_idle_timeout = false;
};

/// One physical index and its table: the index itself, one of its partitions, or its twin on a child table.
struct IndexPart {
  Oid oid = 0;
  Oid table_oid = 0;
  Oid toast_oid = 0;
  Oid toast_index_oid = 0;
  std::string schema;
  std::string name;
  std::string table;
  std::string sql_name;
  std::string table_sql_name;
  std::int64_t pages = 0;
  std::int64_t table_pages = 0;
  std::int64_t fillfactor = 90;
  std::int64_t live_tuples = 0;
  std::int64_t dead_tuples = 0;
  std::int64_t entries = 0;  ///< As of the last VACUUM or ANALYZE.
  bool has_toasted_values = false;
  bool has_invalid_index = false;  ///< Any on its table.
  bool excludes = false;           ///< It backs an exclusion constraint.
  bool autovacuum = true;
  std::int64_t autovacuum_trigger = 0;  ///< Dead tuples at which autovacuum starts.
  bool counted = false;                 ///< The server keeps the counters below, as a standby does not.
  std::int64_t deletes = 0;
  std::int64_t updates = 0;
  std::int64_t hot_updates = 0;
  std::int64_t changed_since_analyze = 0;
  std::optional<double> seconds_since_vacuum;
  bool ever_analyzed = true;  ///< As far as the counters remember.
};

/// An index that exists, with its size and its state. Of its keys, saved evidence has only the texts.
struct IndexFacts : IndexOutline {
  Oid oid = 0;
  Oid table_oid = 0;
  std::string table;
  std::string table_sql_name;
  bool valid = true;
  bool partitioned = false;
  std::optional<bool> being_built = false;  ///< Not known of an invalid index on a standby.
  bool row_security = false;
  std::vector<std::size_t> oid_keys;  ///< The positions of the keys that compare as an oid, such as a regclass.
  bool fixed_width = true;            ///< No column varies in length.
  double least_key_bytes = 0;         ///< What the columns' types say that any entry takes.
  std::vector<IndexPart> parts;
  bool backward_twice = false;  ///< A backward scan visits each leaf twice, as before PostgreSQL 18.

  /// Other tables inherit from its table, and their twins of it are among its parts.
  [[nodiscard]] bool has_children() const { return !partitioned && parts.size() > 1; }
  /// Whether `object` names it, its table, or one of their parts.
  [[nodiscard]] bool includes(const std::string& object) const {
    return object == sql_name || object == table_sql_name || std::ranges::any_of(parts, [&](auto& part) {
             return object == part.sql_name || object == part.table_sql_name;
           });
  }
};

/// What one statement added to this transaction's counters, for one IndexPart.
struct Walk {
  std::int64_t descents = 0;
  std::int64_t index_buffers = 0;
  std::int64_t entries = 0;  ///< Index entries returned, usable or not.
  std::int64_t fetched = 0;  ///< Those that led to a visible heap row. An Index Only Scan mostly skips the fetch.
  std::int64_t heap_buffers = 0;
  std::int64_t toast_buffers = 0;
};

/// `cancelled` is by the server, at the deadline. `overran` is a server that was seen to be alive and executing well
/// past it.
SCANBOUND_ENUM(Ending, not_run, finished, cancelled, overran, failed)

/// One statement on one range in one plan mode.
struct Run {
  Ending ending = Ending::not_run;
  std::optional<sql::Plan> plan;  ///< With actual counts if `finished`.
  std::optional<double> seconds;
  std::vector<Walk> walks;  ///< By IndexPart; empty where the counters say nothing.
  std::vector<std::string> planner_warnings;
  bool unwrapped = false;  ///< The wrapper would have changed the plan, so values in TOAST were not fetched.
};

/// The mean size of a range's live index entries.
struct EntrySize {
  double bytes = 0;
  bool deduplicated = false;  ///< Rows with equal keys share an index tuple.
};

/// Where a range's live rows lie, in one IndexPart.
struct Layout {
  std::int64_t live = 0;
  std::int64_t leaves = 0;      ///< Those that hold any of them.
  std::int64_t heap_pages = 0;  ///< As a scan of only these rows would count them.
};

/// How many rows have one value of an index's first key.
struct Estimate {
  std::string condition;      ///< `org_id = 7`
  std::int64_t expected = 0;  ///< By the planner.
  std::int64_t counted = 0;
  bool counted_all = false;

  /// The least count that is far off from `rows`.
  static constexpr std::int64_t far_above(std::int64_t rows) { return 10 * rows + 50; }
};

/// A transaction that has locked, or changed, a row that the statement would lock.
struct RowLock {
  std::string holder;  ///< In words.
  double seconds = 0;  ///< Since it began.
};

/// The dead rows that a costly read met in one table, or in one partition.
struct DeadRows {
  std::string table;
  std::string parent;  ///< The partitioned table; or else `table` again.
  std::int64_t dead = 0;
  std::int64_t live = 0;
  bool whole_table = false;  ///< The read scanned it all, so the counts are the table's, by the server's counters.
  std::int64_t buffers = 0;  ///< What the read spent on it.
  std::optional<std::int64_t> met;        ///< The dead entries that an index scan met, which marks those that can go.
  std::optional<std::int64_t> surviving;  ///< Those that a second one met again.
  bool may_share_entries = false;         ///< Its index may keep a dead entry in one tuple with a live one.
  std::optional<double> seconds_since_vacuum;
};

struct RangeEvidence {
  sql::Values params;
  Run generic;
  Run rescan;  ///< The generic plan again, where the first scan met unusable entries.
  Run custom;
  std::optional<EntrySize> entry_size;         ///< Measured only where churn depends on it.
  std::optional<std::vector<Layout>> layout;   ///< By IndexPart; measured only where maintenance is due.
  std::optional<EntrySize> layout_entry_size;  ///< Measured with the layout, where `entry_size` was not.
  std::map<std::string, std::optional<std::int64_t>> limit_values;  ///< Computed LIMITs, by their text.
  std::vector<sql::Plan> plans_when_pinned;  ///< Where D3 broke: with `pinning_settings()` added.
  std::vector<sql::Plan> plans_as_stored;    ///< Where D3 held: without the contract's planner settings.
  std::optional<Failure> failure;
  Run as_stored;                     ///< The first of `plans_as_stored` that breaks D3.
  bool generic_adoptable = false;    ///< Under `plan: any`: calls on this range would make the server adopt that plan.
  std::optional<Estimate> estimate;  ///< Measured only where the custom plan is a bad one.
  std::optional<RowLock> row_lock;
  Run without_jit;                  ///< Where the server compiled the statement, and it was slow.
  std::vector<DeadRows> dead_rows;  ///< Under `plan: any`, where the counters of the main index do not tell enough.

  /// The first that the server compiled, and that took long enough for that to matter.
  [[nodiscard]] const Run* slow_compiled_run() const {
    constexpr double noticeable_seconds = 0.005;
    for (const auto* run : {&custom, &generic}) {
      if (run->plan && run->plan->compiled && run->seconds > noticeable_seconds) return run;
    }
    return nullptr;
  }
};

/// The result of looking an index up. With neither facts nor a failure, there is no such index.
struct IndexLookup {
  std::optional<IndexFacts> facts;
  std::optional<Failure> failure;
  std::string namesake;  ///< Where missing: an index of that name in a schema that was not searched.
};

struct SelectorEvidence {
  IndexLookup index;
  std::vector<RangeEvidence> ranges;
  std::optional<Failure> failure;               ///< While picking ranges.
  std::optional<sql::Plan> plan_without_index;  ///< The generic plan, where there is neither an index nor a range.
  std::optional<BestPlan> best;                 ///< Under `plan: any`. `index` is then that of its main scan.
  std::optional<BestPlan> remedial;  ///< Under `plan: exact`, where something is wrong: to find the cure from.
};

/// All phases of a read on one range.
struct ReadRun {
  sql::Values params;
  Ending ending = Ending::not_run;
  bool overflowed = false;
  std::optional<double> seconds;
  std::optional<Failure> failure;
};

struct LockHold {
  std::string table;
  std::string holder;  ///< In words.
  double seconds = 0;  ///< A lower bound.
};

/// Something that a DELETE on a forget's table sets off.
struct DeleteEffect {
  std::string kind;  ///< cascade, trigger or rule.
  std::string name;
  std::string table;
  std::string reaches;  ///< A cascade's other table.
};

struct ForgetEvidence {
  std::vector<DeleteEffect> effects;
  std::optional<double> own_longest_hold;  ///< A lower bound, in seconds, over our own forgets since the last check.
  bool watched = false;
  std::vector<LockHold> holds;
  std::optional<Failure> failure;
};

struct Leftover {
  std::string sql_name;
  bool rebuild_succeeded = false;
  std::string table_sql_name;
  std::int64_t bytes = 0;
};

struct ContractEvidence {
  std::optional<Failure> failure;
  std::optional<RoleFacts> role;
  std::vector<SelectorEvidence> selectors;
  std::vector<std::vector<ReadRun>> reads;
  std::vector<ForgetEvidence> forgets;
  std::map<std::string, IndexLookup> other_indexes;  ///< also_maintain and chunk indexes, by name as written.
  std::vector<Leftover> leftovers;

  /// Those that exist; some more than once.
  [[nodiscard]] std::vector<const IndexFacts*> indexes() const {
    std::vector<const IndexFacts*> found;
    for (const auto& selector : selectors) {
      if (selector.index.facts) found.push_back(&*selector.index.facts);
    }
    for (const auto& [name, index] : other_indexes) {
      if (index.facts) found.push_back(&*index.facts);
    }
    return found;
  }
};

/// What the state file knows of an index.
struct IndexAge {
  Instant first_seen_at = 0;
  std::optional<Instant> rebuilt_at;
  double seconds = 0;  ///< A lower bound, unless `exact`.
  bool exact = false;
  std::optional<std::int64_t> deletes;  ///< From its whole table, in that time.
  bool deletes_exact = false;
  bool erased = false;  ///< A chunked forget ran since it was built.
  bool vacuumed_since_erased = false;
};

/// Something that keeps dead row versions from being removed.
struct Holder {
  HolderKind kind = HolderKind::backend;
  std::optional<std::int64_t> pid;
  std::optional<std::string> name;  ///< A slot's or an Aurora reader's, or a prepared transaction's identifier.
  std::optional<std::string> user;
  std::optional<std::string> application;
  std::optional<std::string> database;
  std::optional<std::string> state;
  std::optional<std::string> since;  ///< When its transaction began, in ISO 8601.
  std::int64_t xid_age = 0;
  std::optional<double> seconds;
  bool has_snapshot_here = false;  ///< A concurrent rebuild waits for these.
  bool follows_publisher = false;  ///< A subscription's worker, inside a transaction that is open on the publisher.
  bool lasting = false;            ///< There both before and after the probes.
  bool elsewhere = false;          ///< In another database, from where it holds only through the snapshots taken here.
};

/// A job that ran to its end, and left its range nearly as costly as before.
struct Shortfall {
  std::int64_t job = 0;
  std::string recommendation;
  std::int64_t buffers = 0;  ///< After it.
};

struct Evidence {
  std::optional<Instant> checked_at;
  double seconds = 0;
  std::optional<ServerFacts> server;
  std::optional<Failure> failure;              ///< Of the check as a whole.
  std::optional<std::vector<Holder>> horizon;  ///< Oldest first.
  std::vector<ContractEvidence> contracts;
  std::string cluster;  ///< Empty unless state is kept.
  std::int64_t timeline = 0;
  std::map<std::string, IndexAge> ages;
  std::vector<Sweep> sweeps;
  std::optional<Verification> verification;
  bool keeps_state = false;
  std::optional<std::string> state_failure;
  std::vector<std::string> unvacuumed;  ///< Tables in which an earlier check met dead rows, with no VACUUM since.
  std::vector<Forecast> forecasts;
  std::vector<Shortfall> shortfalls;  ///< Of the last day, unless a holder was to blame.
};

}  // namespace scanbound
