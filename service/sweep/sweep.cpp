#include "sweep/sweep.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "postgres/rest.hpp"
#include "sweep/part_sweep.hpp"
#include "sweep/plan_flips.hpp"

namespace scanbound::sweep {
namespace {

using postgres::Clock;
using postgres::Error;

std::string definition_of(const Subject& subject) {
  if (!subject.lookup.facts) return {};
  return fmt::format("{} ({}) {} {} {}", subject.index().table_oid, fmt::join(subject.index().keys, ", "),
                     subject.index().predicate, subject.budget, subject.fetch);
}

void require_sweepable(const Subject& subject) {
  if (subject.lookup.failure) throw Error(subject.lookup.failure->cause, subject.lookup.failure->detail);
  if (!subject.lookup.facts || !subject.index().valid || !subject.index().btree)
    throw Error(Cause::index_missing, "it is missing, invalid, or not a B-tree");
  if (!subject.server.track_counts) throw Error(Cause::track_counts_off, "track_counts is off");
}

class Pass {
 public:
  Pass(const std::vector<Contract>& contracts, const postgres::Dsn& dsn, const SweepOptions& options)
      : options_(options), link_(dsn, options.stop) {
    link_.connection().keep_statements_unless_pooled(Clock::now() + postgres::patience);
    subjects_ = read_subjects(link_, contracts);
    for (const auto& subject : subjects_) {
      const auto definition = definition_of(subject);
      const auto known = std::ranges::find_if(options.resume, [&](const Cursor& cursor) {
        return cursor.sweep.index == subject.name && cursor.definition == definition && !cursor.sweep.failure;
      });
      if (known != options.resume.end()) {
        cursors_.push_back(*known);
        continue;
      }
      cursors_.push_back({.sweep = {.contract = subject.members.front().contract->name,
                                    .index = subject.name,
                                    .table = subject.lookup.facts ? subject.index().table_sql_name : "",
                                    .budget = subject.budget,
                                    .pass = instant_now(),
                                    .not_shown = subject.not_shown},
                          .definition = definition});
    }
  }

  std::vector<Sweep> run() {
    std::vector<Sweep> sweeps;
    for (std::size_t i = 0; i < subjects_.size(); ++i) {
      auto& cursor = cursors_[i];
      try {
        if (!cursor.sweep.finished) sweep_index(subjects_[i], cursor);
      } catch (const Error& error) {
        if (error.cause == Cause::connection_failed || error.cause == Cause::connection_lost ||
            error.cause == Cause::server_silent)
          throw;
        cursor.sweep.failure = error.failure();
      }
      sweeps.push_back(cursor.sweep);
      if (options_.on_progress) options_.on_progress(cursors_);
    }
    return sweeps;
  }

 private:
  void sweep_index(const Subject& subject, Cursor& cursor) {
    require_sweepable(subject);
    last_tick_ = Clock::now();
    const auto& parts = subject.index().parts;
    // The part that was cut short goes first, while its position is still in the cursor.
    if (const auto part = std::ranges::find(parts, cursor.part, &IndexPart::sql_name); part != parts.end())
      sweep_part(subject, *part, cursor);
    const std::set done(cursor.parts_done.begin(), cursor.parts_done.end());
    for (const auto& part : parts) {
      if (done.contains(part.sql_name)) continue;
      cursor.part = part.sql_name;
      cursor.position = {};
      sweep_part(subject, part, cursor);
    }
    if (!subject.one_partition && subject.fetch + std::ssize(parts) + cursor.extra_of_parts > subject.budget)
      cursor.sweep.not_shown.emplace_back(
          "a range can span partitions, whose worst stretches together are over budget");
    count_crowded(subject, cursor);
    find_plan_flips(link_, subject, cursor);
    cursor.sweep.finished = true;
    cursor.sweep.coverage = 1;
    cursor.sweep.finished_at = instant_now();
  }

  void sweep_part(const Subject& subject, const IndexPart& part, Cursor& cursor) {
    double rows = 1;
    for (const auto& each : subject.index().parts)
      rows += static_cast<double>(each.entries > 0 ? each.entries : each.live_tuples);
    PartSweep sweep(link_, subject, part, cursor);
    for (bool more = true; more;) {
      const auto before = cursor.sweep.buffers;
      more = sweep.step();
      cursor.sweep.coverage = std::min(0.99, static_cast<double>(cursor.sweep.live_rows) / rows);
      if (more && options_.on_progress && Clock::now() >= next_progress_) {
        auto cursors = cursors_;
        cursors[&cursor - cursors_.data()] = sweep.checkpoint();
        options_.on_progress(cursors);
        next_progress_ = Clock::now() + options_.progress_every;
      }
      pace(cursor.sweep, cursor.sweep.buffers - before);
    }
    cursor.parts_done.push_back(std::exchange(cursor.part, {}));
    cursor.extra_of_parts += std::exchange(cursor.worst_extra, 0);
  }

  void count_crowded(const Subject& subject, Cursor& cursor) {
    for (const auto& candidate : cursor.candidates) {
      const auto member = std::ranges::find_if(subject.members, [&](const Member& each) {
        return each.contract->name == candidate.owner.contract && each.selector->name == candidate.owner.selector;
      });
      if (member == subject.members.end() || candidate.owner.params.size() != member->selector->arity()) continue;
      const auto cost = probe_owner(link_, subject, *member, candidate.owner.params);
      if (!cost) continue;
      const auto& limits = member->selector->limits;
      if (static_cast<double>(cost->rows) >= limits.warn_at * static_cast<double>(limits.rows))
        cursor.sweep.crowded.push_back({candidate.owner, cost->rows, cost->rows > limits.rows});
      cursor.sweep.buffers += cost->buffers;
      pace(cursor.sweep, cost->buffers);
    }
    std::ranges::stable_sort(cursor.sweep.crowded, std::greater{}, &Crowded::rows);
  }

  // No transaction is open here, so a slow sweep holds back no horizon.
  void pace(Sweep& sweep, std::int64_t buffers) {
    if (options_.buffers_per_second) {
      const auto due = last_tick_ + std::chrono::microseconds(buffers * 1'000'000 / *options_.buffers_per_second);
      postgres::rest(std::chrono::ceil<Duration>(due - Clock::now()), options_.stop);
    }
    sweep.seconds += postgres::seconds_since(std::exchange(last_tick_, Clock::now()));
  }

  const SweepOptions& options_;
  postgres::Link link_;
  std::vector<Subject> subjects_;
  std::vector<Cursor> cursors_;
  Clock::time_point last_tick_;
  Clock::time_point next_progress_;
};

}  // namespace

std::vector<Sweep> sweep_all(const std::vector<Contract>& contracts, const postgres::Dsn& dsn,
                             const SweepOptions& options) {
  return Pass(contracts, dsn, options).run();
}

}  // namespace scanbound::sweep
