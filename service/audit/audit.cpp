// An audit makes three passes. Every statement is judged by its record; then each is probed where it is likeliest to
// hurt; then proofs share the time that is left. Verdicts are made at the end, from whatever has been learned by then.

#include "audit/audit.hpp"

#include <fmt/format.h>

#include <boost/crc.hpp>
#include <ranges>
#include <utility>
#include "advice/scratch_copy.hpp"
#include "audit/cures.hpp"
#include "audit/discretion.hpp"
#include "audit/examiner.hpp"
#include "audit/naming.hpp"
#include "audit/ranking.hpp"
#include "audit/real_calls.hpp"
#include "audit/record_check.hpp"
#include "audit/statements.hpp"
#include "audit/verdict.hpp"
#include "contract/text_file.hpp"
#include "measure/scans.hpp"
#include "sql/keys.hpp"
#include "sql/placeholders.hpp"
#include "sql/quote.hpp"
#include "workload/activity.hpp"
#include "workload/cursors.hpp"

namespace scanbound::audit {
namespace {

constexpr const char* no_statements =
    "there are no statements to audit: pg_stat_statements is not installed in this database, and no file was given\n"
    "HINT: add it to shared_preload_libraries, restart, and run CREATE EXTENSION pg_stat_statements. Or save the SQL "
    "that the "
    "application logs in a file, each statement ending in a semicolon, and run: scanbound audit FILE.sql";

/// The first turns at a proof take about this long together, and so does the further search for hurt owners where no
/// proof can be had. With a long time limit they take a twentieth of that.
constexpr Duration least_for_a_round{30'000};
constexpr Duration shortest_turn{20};

// Placeholders are the mark of a driver that can prepare. A statement with literals never gets a generic plan.
bool has_placeholders(const std::string& statement) try {
  return !sql::parameters_in(sql::number_placeholders(statement).text).empty();
} catch (const sql::SyntaxError&) {
  return false;
}

Subject subject_for(workload::Recorded recorded, const Options& options) {
  Subject subject{.source = {.text = sql::as_sql(recorded.text)},
                  .opens_a_cursor = sql::opens_a_cursor(recorded.text),
                  .prepared = options.prepared};
  if (options.hiding.all) subject.source.text = sql::without_comments(subject.source.text);
  if (!recorded.text.empty()) subject.kind = sql::kind_of(subject.source.text);
  if (subject.kind == sql::StatementKind::reads && !recorded.obstacle.empty())
    subject.obstacle = {recorded.obstacle, recorded.id.has_value()};
  if (subject.kind != sql::StatementKind::reads) subject.obstacle = {"no plan shows what it reads", true};
  subject.reached = subject.obstacle.has_value();

  subject.recorded = std::move(recorded);
  return subject;
}

bool wants_a_turn(const Subject& subject) {
  const auto& harms = subject.probes.harms;
  return subject.draft && !subject.obstacle && !(subject.sweep && subject.sweep->finished) && !is_misled(subject) &&
         (harms.empty() || (!harms.front().hurts_everyone && subject.draft->selector.arity() > 0));
}

bool may_be_proven(const Subject& subject) {
  return subject.draft->doubts.empty() && subject.probes.over_budget.empty() && subject.other_schemas.empty() &&
         subject.draft->work.unseen.empty() &&
         (!subject.sweep ||
          (subject.sweep->not_shown.empty() && !(subject.recorded && shows_harm(subject, *subject.usage()))));
}

class Auditor {
 public:
  explicit Auditor(const Options& options) : options_(options), began_(pg::Clock::now()) {}

  Audit run() {
    read_files();
    const auto own_log = workload::read_calls(options_.logs);
    const auto& log = options_.log != nullptr ? *options_.log : own_log;
    examiner_.emplace(options_);
    // A wrong copy is refused before the audit, and not after it.
    if (options_.scratch_dsn)
      advice::ScratchCopy(examiner_->link(), *options_.scratch_dsn, "none", options_.stop).mark();
    if (options_.files.empty()) read_record();
    if (has_log()) {
      std::ranges::move(workload::warnings_about(log), std::back_inserter(audit_.warnings));
      add_real_calls(subjects_, log, examiner_->server().database, options_.prepared);
    }
    choose_subjects();
    probe_each();
    try_sampled_calls();
    read_record_again();
    if (options_.depth != Depth::likeliest_owners) prove();
    wait_for_new_calls();
    return conclude();
  }

 private:
  void progress(const char* stage, std::size_t done, std::size_t total) const {
    if (options_.on_progress) options_.on_progress(stage, done, total);
  }

  // For probes and proofs. The rest is kept for the trials of cures.
  [[nodiscard]] Duration time_left() const {
    const auto for_cures = !options_.seeks_cures  ? Duration(0)
                           : options_.scratch_dsn ? 2 * options_.time_limit / 3
                                                  : options_.time_limit / 5;
    return std::max(Duration(0),
                    options_.time_limit - for_cures - std::chrono::ceil<Duration>(pg::Clock::now() - began_));
  }

  [[nodiscard]] bool has_log() const { return !options_.logs.empty() || options_.log != nullptr; }

  void choose_subjects() {
    for (auto& subject : subjects_) {
      if (subject.recorded) subject.id = id_of(*subject.recorded);
    }
    for (auto& subject : options_.choose ? std::exchange(subjects_, {}) : std::deque<Subject>()) {
      const auto earlier = options_.choose(subject.id);
      if (!earlier) continue;
      std::tie(subject.earlier, subject.recent) = std::pair(*earlier, earlier->recent);
      subjects_.push_back(std::move(subject));
    }
  }

  void read_files() {
    for (const auto& file : options_.files) {
      for (auto& statement : read_statements(file)) {
        auto& subject = subjects_.emplace_back(std::move(statement.entry));
        subject.opens_a_cursor = sql::opens_a_cursor(subject.source.text);
        subject.source.text = sql::query_inside(subject.source.text);
        subject.kind = sql::kind_of(subject.source.text);
        subject.prepared = options_.prepared.value_or(has_placeholders(subject.source.text));
        subject.reached = subject.kind != sql::StatementKind::reads;
      }
      if (subjects_.size() > sql::max_script_statements)
        throw FileError(file, 0,
                        fmt::format("the files have more than the limit of {} statements", sql::max_script_statements),
                        "audit them a few at a time");
    }
  }

  // The first pass. From here on every statement has a verdict, by its record.
  void read_record() {
    auto record = workload::read_record(examiner_->link());
    if (!record && !has_log()) throw std::invalid_argument(no_statements);
    if (!record) record.emplace();
    record_read_at_ = record->read_at;
    workload::join_cursors(record->statements);
    audit_.beyond_top = record->left_out;
    if (!record->hint.empty()) audit_.warnings.push_back(record->hint);
    const auto login =
        pg::observe(examiner_->link(), "SELECT rolname, rolsuper FROM pg_roles WHERE rolname = session_user").front();
    if (login.flag("rolsuper"))
      audit_.warnings.push_back(
          fmt::format("{} is a superuser, and an audit runs statements that other roles wrote. Connect as a role that "
                      "has only pg_monitor "
                      "and pg_read_all_data",
                      login.text("rolname")));
    for (auto& recorded : record->statements) subjects_.push_back(subject_for(std::move(recorded), options_));
  }

  // The second pass. The record has the heaviest first.
  void probe_each() {
    std::size_t listed = 0;

    for (std::size_t i = 0; i < subjects_.size(); ++i) {
      auto& subject = subjects_[i];
      progress("probing", i, subjects_.size());
      if (options_.files.empty() && !examiner_->must_stop()) activity_.sample(examiner_->link());
      if (subject.kind != sql::StatementKind::reads) continue;
      subject.is_beyond_top = listed >= options_.top.value_or(workload::max_recorded);
      if (!subject.is_beyond_top && !subject.reached && !examiner_->must_stop()) examiner_->probe_likeliest(subject);
      listed += subject.only_counted ? 0 : 1;
    }
  }

  void try_sampled_calls() {
    const auto calls = activity_.calls();
    if (calls.statements.empty()) return;
    std::deque<Subject> sampled;
    for (const auto& subject : subjects_)
      sampled.push_back({.source = subject.source,
                         .kind = subject.kind,
                         .recorded = subject.recorded,
                         .recent = subject.recent,
                         .id = subject.id,
                         .earlier = subject.earlier});
    add_real_calls(sampled, calls, examiner_->server().database, options_.prepared);
    for (auto&& [subject, with_calls] : std::views::zip(subjects_, sampled)) {
      if (subject.real_calls.empty() && !with_calls.real_calls.empty() && !subject.is_beyond_top &&
          !examiner_->must_stop())
        examiner_->try_sampled_calls(subject, std::move(with_calls));
    }
  }

  void fit_values() {
    const auto end = pg::Clock::now() + time_left() / 4;
    for (std::size_t i = 0; i < subjects_.size() && pg::Clock::now() < end && !examiner_->must_stop(); ++i) {
      progress("fitting", i, subjects_.size());
      examiner_->fit_values(subjects_[i]);
    }
  }

  void read_record_again() try {
    if (!options_.files.empty() || !examiner_->lost().empty()) return;
    const auto record = workload::read_record(examiner_->link(), workload::Texts::not_needed);
    std::map<std::pair<Oid, std::int64_t>, workload::Usage> now;
    for (const auto& each : record ? record->statements : std::vector<workload::Recorded>{}) {
      if (each.id) now[{each.role_oid, *each.id}] = each.usage;
    }
    for (auto& subject : subjects_) {
      if (!subject.recorded || !workload::cursor_words(*subject.recorded).empty()) continue;
      const auto& first = *subject.recorded;
      if (const auto found = first.id ? now.find({first.role_oid, *first.id}) : now.end(); found != now.end())
        subject.recent = workload::usage_between(first.usage, record_read_at_, found->second).or_else([&] {
          return subject.earlier.recent;
        });
    }
  } catch (const pg::Error&) {
    // The last reading stands.
  }

  // An alarm from the record alone may be for a fault that has been cured. Only new calls can show that.
  void wait_for_new_calls() {
    constexpr Duration between_readings{500};
    const auto may_be_cured = [](const Subject& subject) {
      return subject.recorded && !subject.recent && subject.probes.harms.empty() &&
             shows_harm(subject, subject.recorded->usage);
    };
    if (options_.depth != Depth::likeliest_owners) read_record_again();
    while (pg::Clock::now() < began_ + options_.watch && std::ranges::any_of(subjects_, may_be_cured) &&
           pg::rest(between_readings, options_.stop))
      read_record_again();
  }

  // Those that read the same table come together, since they share its walks. The heaviest's table is first.
  std::vector<Subject*> queue_of(const std::function<bool(const Subject&)>& wanted) {
    std::map<Oid, std::size_t> first_of_table;
    std::multimap<std::size_t, Subject*> in_order;
    for (auto& subject : subjects_) {
      if (!wants_a_turn(subject) || !wanted(subject)) continue;
      const auto& best = subject.draft->best;
      const auto main = subject.draft->work.main_scan;
      const auto* table = main ? best.schema.table_of(best.plan.nodes[*main]) : nullptr;
      in_order.emplace(first_of_table.try_emplace(table != nullptr ? table->oid : 0, in_order.size()).first->second,
                       &subject);
    }
    return in_order | std::views::values | std::ranges::to<std::vector>();
  }

  // Gives each statement an equal share of what is left of `time`. A turn starts its probes anew, so one that is not
  // much longer than the last would get no further. Returns whether any had a turn.
  bool give_turns(const char* stage, const std::vector<Subject*>& queue, Duration time, bool may_search) {
    const auto end = pg::Clock::now() + std::min(time, time_left());
    bool any = false;
    for (std::size_t i = 0; i < queue.size() && !examiner_->must_stop(); ++i) {
      progress(stage, i, queue.size());
      const auto left = std::chrono::floor<Duration>(end - pg::Clock::now());
      const auto share = std::max(shortest_turn, left / static_cast<std::int64_t>(queue.size() - i));
      if (share < 2 * queue[i]->longest_turn) continue;
      examiner_->take_turn(*queue[i], {share, may_search ? share : queue[i]->longest_turn});
      queue[i]->longest_turn = share;
      any = true;
    }
    return any;
  }

  // The third pass.
  void prove() {
    const auto round = std::max(least_for_a_round, options_.time_limit / 20);
    fit_values();
    give_turns("measuring", queue_of([](auto& /*subject*/) { return true; }), round, true);
    if (options_.depth == Depth::first_turns) return;
    give_turns("searching", queue_of(std::not_fn(may_be_proven)), round, true);
    while (give_turns("proving", queue_of(may_be_proven), time_left(), false)) {
    }
  }

  // False for a statement that is only counted. Even that is listed if its record shows harm.
  bool count_unless_listed(const Subject& subject) {
    const bool is_judged = subject.kind == sql::StatementKind::reads && !subject.only_counted;
    if (subject.is_beyond_top) {
      ++audit_.beyond_top;
    } else if (is_judged || (subject.recorded && shows_harm(subject, *subject.usage()))) {
      return true;
    } else {
      ++(subject.kind == sql::StatementKind::inserts ? audit_.inserts : audit_.others);
      if (subject.kind == sql::StatementKind::inserts)
        audit_.counted_inserts.push_back({subject.recorded ? subject.recorded->id : std::nullopt, subject.source.text,
                                          examiner_->settings_of(subject)});
    }
    return false;
  }

  Audit conclude() {
    audit_.database = examiner_->server().database;
    audit_.server_version = examiner_->server().version;
    audit_.audited_at = instant_now();
    audit_.contracts = examiner_->contracts();
    audit_.role = examiner_->session().front().value;
    if (!examiner_->lost().empty())
      audit_.warnings.push_back("the server could no longer be reached: " + examiner_->lost());
    Surroundings around{options_, audit_.contracts, examiner_->session()};
    for (const auto& subject : subjects_) {
      if (!subject.recorded || subject.kind == sql::StatementKind::maintenance) continue;
      const auto& usage = subject.recorded->usage;
      around.all_buffers += usage.buffers;
      if (usage.since) audit_.recorded_since = std::min(audit_.recorded_since.value_or(*usage.since), *usage.since);
    }
    for (; !subjects_.empty(); subjects_.pop_front()) {
      if (!count_unless_listed(subjects_.front())) continue;
      auto name = subjects_.front().source.name.value_or("");
      auto samples = examiner_->samples_of(subjects_.front());
      auto& entry = audit_.entries.emplace_back(verdict_on(std::move(subjects_.front()), around));
      entry.samples = std::move(samples);
      entry.name = std::move(name);
      audit_.status = std::max(audit_.status, entry.status);
    }
    name_entries(audit_.entries);
    rank_by_harm(audit_.entries);

    if (options_.seeks_cures)
      find_cures(audit_, *examiner_, options_, began_ + options_.time_limit - options_.time_limit / 25);
    for (auto& entry : audit_.entries) hide_values(entry, options_.hiding);
    audit_.load = examiner_->load();
    audit_.load.seconds = pg::seconds_since(began_);
    return std::move(audit_);
  }

  const Options& options_;
  pg::Clock::time_point began_;
  std::optional<Examiner> examiner_;
  std::deque<Subject> subjects_;
  workload::ActivitySampler activity_;
  Instant record_read_at_ = 0;
  Audit audit_;
};

}  // namespace

std::string id_of(const workload::Recorded& recorded) {
  const auto cursor = workload::cursor_words(recorded);
  if (recorded.id && cursor.empty())
    return fmt::format("{:016x}-{}", static_cast<std::uint64_t>(*recorded.id), recorded.role_oid);
  const auto text = recorded.role + "\n" + (cursor.empty() ? recorded.text : cursor);
  boost::crc_32_type digest;
  digest.process_bytes(text.data(), text.size());
  return fmt::format("{:08x}", digest.checksum());
}

Audit run_audit(const Options& options) { return Auditor(options).run(); }

}  // namespace scanbound::audit
