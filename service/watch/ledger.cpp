#include "watch/ledger.hpp"
#include <ranges>
#include "sql/statement_kind.hpp"

namespace scanbound::watch {

namespace {

constexpr std::size_t means_kept = 60;
constexpr double least_jump = 50;  // In buffers a call.
constexpr Duration forgotten_after = std::chrono::days(7);
constexpr Duration incident_forgotten_after = std::chrono::hours(1);
/// A cured statement's contract stays for this many intervals, so that checks see its incident end.
constexpr int intervals_to_linger = 10;

void move_up(Watched& statement, Turn turn) { statement.turn = std::max(statement.turn, turn); }

// The owner who is hurt is among its samples already.
std::optional<Contract> contract_for(const audit::Entry& entry, const audit::Audit& audit) {
  if (!entry.witness || !entry.may_be_written) return std::nullopt;
  auto contract = audit.contracts.at(entry.contract);
  contract.name = entry.contract_name;
  contract.selectors = {entry.draft->selector};
  contract.selectors.front().prepared = entry.witness->mode == PlanMode::generic;
  return contract;
}

}  // namespace

Ledger::Ledger(Statements saved, Duration interval)
    : statements_(std::move(saved)), interval_(interval), is_starting_(statements_.empty()) {
  for (auto& [id, statement] : statements_) {
    if (statement.is_incident()) statement.turn = Turn::at_once;
  }
}

Watched* Ledger::find_or_add(const std::string& id, Instant now) {
  if (!statements_.contains(id)) {
    if (statements_.size() >= most_statements) return nullptr;
    statements_[id] = {
        .is_from_the_start = is_starting_, .turn = is_starting_ ? Turn::in_the_pass : Turn::at_once, .is_saved = false};
  }
  auto& statement = statements_[id];
  statement.seen_at = now;
  return &statement;
}

void Ledger::note_met(const std::string& id, Instant now) { find_or_add(id, now); }

// It is judged by its calls since its mean last leapt or fell, so that neither is lost in a long record.
void Ledger::note_calls(Watched& statement, const workload::Usage& usage, Instant now) {
  auto& recent = statement.earlier.recent;
  const auto usual = (recent ? *recent : *statement.total).buffers_per_call();
  const auto mean = usage.buffers_per_call();
  const bool leapt = mean > 2 * usual + least_jump;
  const bool fell = statement.hurts() && usual > 2 * mean + least_jump;
  if (leapt && mean > static_cast<double>(statement.budget)) statement.is_from_the_start = false;
  if (leapt || fell) move_up(statement, Turn::at_once);
  if (leapt || fell || !recent || statement.earlier.record_is_outdated) {
    recent = usage;
  } else {
    *recent += usage;
  }
  if (std::exchange(statement.earlier.record_is_outdated, false) && mean > static_cast<double>(statement.budget) &&
      !statement.hurts())
    move_up(statement, Turn::at_once);
  statement.means.emplace_back(now, mean);
  if (statement.means.size() > means_kept) statement.means.pop_front();
}

void Ledger::note_reading(const std::vector<workload::Recorded>& record, std::map<Oid, TableState> tables,
                          Instant now) {
  std::map<Oid, Turn> changed;
  for (const auto& [oid, before] : tables_) {
    const auto found = tables.find(oid);
    if (found == tables.end() || found->second.shape != before.shape) {
      changed[oid] = Turn::at_once;
    } else if (found->second.content != before.content) {
      changed[oid] = Turn::in_the_pass;
    }
  }
  tables_ = std::move(tables);
  for (const auto& recorded : record) {
    auto* statement = recorded.id ? find_or_add(audit::id_of(recorded), now) : nullptr;
    if (statement == nullptr) continue;
    if (statement->has_new_shape) move_up(*statement, Turn::at_once);
    const auto last_read = read_at_ > 0 ? read_at_ : statement->audited_at;
    if (const auto usage =
            statement->total ? workload::usage_between(*statement->total, last_read, recorded.usage) : std::nullopt)
      note_calls(*statement, *usage, now);
    statement->total = recorded.usage;
  }
  // This comes last, since the calls above may have been made before the change.
  for (auto& [id, statement] : statements_) {
    for (const auto table : statement.tables) {
      if (!changed.contains(table)) continue;
      move_up(statement, changed[table]);
      if (changed[table] != Turn::at_once) continue;
      statement.has_new_shape = statement.earlier.record_is_outdated = true;
      // An audit since the last reading may have met the new schema already, and blamed its cost on the guesses.
      statement.earlier.was_misled &= statement.was_misled_at_last_reading;
    }
    statement.was_misled_at_last_reading = statement.earlier.was_misled;
  }
  read_at_ = now;
  note_time(now);
}

void Ledger::note_time(Instant now) {
  std::erase_if(statements_, [&](const auto& each) {
    const auto& statement = each.second;
    const bool is_only_counted = statement.report.empty() && !statement.hurts() && statement.turn == Turn::not_due;
    const bool goes = Duration(now - statement.seen_at) > (statement.is_incident() ? incident_forgotten_after
                                                           : is_only_counted && statement.total ? Duration(0)
                                                                                                : forgotten_after);
    if (goes) gone_.push_back(each.first);
    return goes;
  });
  for (auto& [id, statement] : statements_) {
    const Duration since_audit(now - statement.audited_at);
    if (statement.accepted && statement.accepted->until.value_or(now) < now) {
      statement.accepted.reset();
      statement.known.reset();
      statement.is_saved = false;
    }
    // The end of an old snapshot changes no table.
    if (statement.is_incident() && since_audit > 2 * interval_) move_up(statement, Turn::at_once);
    if (!statement.is_incident() && (statement.is_known() || since_audit > intervals_to_linger * interval_))
      statement.contract.reset();
  }
}

// Those that are urgent go without the others. The rest go oldest first, and at first the heaviest.
Batch Ledger::next_batch() const {
  std::vector<const Statements::value_type*> due;
  for (const auto& each : statements_) {
    if (each.second.turn != Turn::not_due) due.push_back(&each);
  }
  std::ranges::sort(due, {}, [](const auto* each) {
    const auto& statement = each->second;
    return std::tuple(statement.turn != Turn::at_once, statement.audited_at,
                      statement.total ? -statement.total->buffers : 0);
  });
  Batch batch{.is_urgent = !due.empty() && due.front()->second.turn == Turn::at_once};
  for (const auto* each : due | std::views::take(batch_size)) {
    if (each->second.turn == due.front()->second.turn) batch.statements[each->first] = each->second.earlier;
  }
  return batch;
}

void Ledger::take_verdict(Watched& statement, const audit::Entry& entry, const audit::Audit& audit, Instant now) {
  std::tie(statement.status, statement.proven, statement.budget) =
      std::tuple(entry.status, entry.proven, entry.budget());
  statement.name = entry.name;
  statement.earlier.was_misled = entry.is_misled;
  statement.severity = audit::severity_of(entry);
  if (entry.draft)
    statement.tables =
        entry.draft->best.schema.tables | std::views::transform(&TableOutline::oid) | std::ranges::to<std::set>();
  if (entry.is_shown_by_probe && !entry.samples.empty()) statement.earlier.hurt_owner = entry.samples.front().params;
  statement.hurts_since = entry.hurts() ? statement.hurts_since.value_or(now) : std::optional<Instant>();
  // A DO block that ran once is a migration, and is over.
  const bool ran_once = entry.total && entry.total->calls == 1 && sql::first_word_of(entry.sql) == "do";
  if (entry.hurts() && (statement.is_from_the_start || ran_once || entry.is_by_hand))
    statement.known = statement.severity;
  // One that merely had cheap calls for a while is not cured, and must not page when its costly owner calls again.
  if (entry.status == Status::ok && (entry.proven || statement.has_new_shape)) {
    statement.known.reset();
    statement.accepted.reset();
  }
  // Its contract has the guessed values, and so would stay violated.
  if (entry.is_misled && !entry.hurts()) statement.contract.reset();
  if (statement.is_incident() || entry.status == Status::unknown) statement.contract = contract_for(entry, audit);
}

void Ledger::note_audit(const Batch& batch, const std::set<std::string>& met, const audit::Audit& audit,
                        const std::vector<std::string>& reports, Instant now) {
  is_starting_ = false;
  for (const auto& id : std::views::keys(batch.statements)) {
    if (!statements_.contains(id)) continue;
    auto& statement = statements_[id];
    const auto entry = std::ranges::find(audit.entries, id, &audit::Entry::id);
    if (entry != audit.entries.end() && !entry->reached) continue;
    if (entry != audit.entries.end()) {
      statement.report = reports.at(static_cast<std::size_t>(entry - audit.entries.begin()));
      take_verdict(statement, *entry, audit, now);
    } else if (met.contains(id)) {
      statement.report.clear();
      statement.status = Status::ok;
    } else if (statement.has_new_shape && !statement.is_known()) {
      // It has left the record, so it cannot be audited, and its verdict is of another schema. Its next call is new.
      gone_.push_back(id);
      statements_.erase(id);
      continue;
    } else if (!statement.report.empty()) {
      statement.turn = Turn::not_due;
      continue;
    }
    // An urgent audit is brief, so a full one follows.
    statement.turn = batch.is_urgent && met.contains(id) && !statement.hurts() && !statement.proven ? Turn::in_the_pass
                                                                                                    : Turn::not_due;
    statement.is_from_the_start &= statement.turn != Turn::not_due;
    statement.audited_at = now;
    statement.has_new_shape = statement.is_saved = false;
  }
}

bool Ledger::accept(const std::string& id, Accepted accepted) {
  const auto found = statements_.find(id);
  if (found == statements_.end() || !found->second.hurts()) return false;
  auto& statement = found->second;
  statement.accepted = std::move(accepted);
  statement.known = statement.severity;
  statement.contract.reset();
  statement.is_saved = false;
  return true;
}

std::vector<std::string> Ledger::take_unsaved() {
  auto ids = std::exchange(gone_, {});
  for (auto& [id, statement] : statements_) {
    if (!std::exchange(statement.is_saved, true)) ids.push_back(id);
  }
  return ids;
}

void Ledger::note_not_saved(const std::vector<std::string>& ids) {
  for (const auto& id : ids) statements_.contains(id) ? void(statements_[id].is_saved = false) : gone_.push_back(id);
}

}  // namespace scanbound::watch
