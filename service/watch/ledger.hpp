#pragma once

#include "watch/watched.hpp"

namespace scanbound::watch {

struct TableState {
  std::string shape;
  std::string content;
};

/// The statements to audit together.
struct Batch {
  std::map<std::string, audit::Earlier> statements;
  bool is_urgent = false;
};

/// Decides which statements of one database are audited next, and which of them are known or are incidents. It does no
/// I/O, and reads no clock.
class Ledger {
 public:
  static constexpr std::size_t batch_size = 25;
  static constexpr std::size_t most_statements = 2 * workload::max_recorded;

  Ledger(Statements saved, Duration interval);

  /// One reading of the record, and of the tables.
  void note_reading(const std::vector<workload::Recorded>& record, std::map<Oid, TableState> tables, Instant now);

  /// An audit has met a statement, which may be one that only the log has.
  void note_met(const std::string& id, Instant now);

  [[nodiscard]] Batch next_batch() const;

  /// `reports` has each entry's JSON. `met` are those of the batch that the record or the log still had.
  void note_audit(const Batch& batch, const std::set<std::string>& met, const audit::Audit& audit,
                  const std::vector<std::string>& reports, Instant now);

  /// False unless there is such a statement, and it hurts.
  bool accept(const std::string& id, Accepted accepted);

  [[nodiscard]] const Statements& statements() const { return statements_; }
  /// The ids of those that have changed or gone since the last call.
  std::vector<std::string> take_unsaved();
  void note_not_saved(const std::vector<std::string>& ids);

 private:
  Watched* find_or_add(const std::string& id, Instant now);
  static void note_calls(Watched& statement, const workload::Usage& usage, Instant now);
  void note_time(Instant now);
  static void take_verdict(Watched& statement, const audit::Entry& entry, const audit::Audit& audit, Instant now);

  Statements statements_;
  Duration interval_;
  std::map<Oid, TableState> tables_;
  std::vector<std::string> gone_;
  Instant read_at_ = 0;
  bool is_starting_;  // Nothing was saved, and no audit has ended.
};

}  // namespace scanbound::watch
