#include "sweep/sweep.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "collect/best_plan.hpp"
#include "collect/catalog.hpp"
#include "collect/failure.hpp"
#include "collect/server.hpp"
#include "measure/growth.hpp"
#include "measure/scans.hpp"
#include "pg/rest.hpp"
#include "rules/hiding.hpp"
#include "sweep/members.hpp"
#include "sweep/owner_sweep.hpp"
#include "sweep/part_sweep.hpp"
#include "sweep/plan_flips.hpp"
#include "sweep/validity.hpp"

namespace scanbound::sweep {
namespace {

using pg::Clock;
using pg::Error;

constexpr int most_rebuilds = 5;
/// Plans can change with settings too, so even an unchanged table is swept this often.
constexpr Duration longest_rest = std::chrono::hours(12);

// A pass goes on only under the same.
std::string definition_of(const SweptIndex& swept) {
  if (!swept.lookup.facts) return {};
  auto text = fmt::format("{} ({}) {}", swept.index().table_oid, fmt::join(swept.index().key_texts(), ", "),
                          swept.index().predicate);
  for (const auto& member : swept.members) text += "\n" + sweep::definition_of(*member.contract, *member.selector);
  return text;
}

bool has_hidden_keys(const SweptIndex& swept) {
  return std::ranges::any_of(swept.members, [&](const Member& member) {
    const auto& hiding = member.contract->hiding;
    return hides_any(hiding, *member.selector) ||
           (swept.lookup.facts &&
            std::ranges::any_of(swept.index().keys, [&](auto& key) { return hiding.hides(key.text); }));
  });
}

bool has_text(const RangeCost& cost, const Selector& selector, const Schema& schema) {
  return std::ranges::any_of(std::views::zip(cost.owner.params, key_sources(selector)), [&](const auto& pair) {
    const auto& [value, key] = pair;
    return value && !is_number(*value, schema, key);
  });
}

void require_sweepable(const SweptIndex& swept) {
  if (swept.lookup.failure) throw collect::Unmeasurable(*swept.lookup.failure);
  if (!swept.lookup.facts || !swept.index().valid || !swept.index().btree)
    throw collect::Unmeasurable(Cause::index_missing, "it is missing, invalid, or not a B-tree");
  if (!swept.server.track_counts) throw collect::Unmeasurable(Cause::track_counts_off, "track_counts is off");
}

class Pass {
 public:
  Pass(const std::vector<Contract>& contracts, const pg::Dsn& dsn, const SweepOptions& options)
      : contracts_(contracts), options_(options), link_(dsn, options.stop) {
    link_.connection().keep_statements_unless_pooled(Clock::now() + pg::patience);
    indexes_ = read_swept_indexes(link_, contracts);
    for (const auto& swept : indexes_) {
      const auto definition = definition_of(swept);
      const auto known = std::ranges::find_if(options.resume, [&](const Cursor& cursor) {
        return cursor.sweep.selector.empty() && cursor.sweep.index == swept.name && cursor.definition == definition &&
               !cursor.sweep.failure && !cursor.of_last_pass;
      });
      if (known != options.resume.end()) {
        cursors_.push_back(*known);
        continue;
      }
      cursors_.push_back({.sweep = {.contract = swept.members.front().contract->name,
                                    .index = swept.name,
                                    .table = swept.lookup.facts ? swept.index().table_sql_name : "",
                                    .budget = swept.budget,
                                    .pass = instant_now(),
                                    .not_shown = swept.not_shown,
                                    .has_hidden_keys = has_hidden_keys(swept)},
                          .definition = definition});
    }
    for (const auto& contract : contracts) {
      for (const auto& selector : contract.selectors) {
        if (selector.takes_any_plan()) add_cursor(contract, selector);
      }
    }
    for (auto& cursor : cursors_) cursor.sweep.definition = digest_for(cursor.sweep, contracts);
  }

  std::vector<Sweep> run() {
    for (std::size_t i = 0; i < indexes_.size(); ++i)
      attempt(cursors_[i], [&] { sweep_index(indexes_[i], cursors_[i]); });
    auto next = cursors_.begin() + std::ssize(indexes_);
    for (const auto& contract : contracts_) {
      std::optional<Statements> statements;
      for (const auto& selector : contract.selectors) {
        if (!selector.takes_any_plan()) continue;
        auto& cursor = *next++;
        const bool was_done = cursor.sweep.finished;
        attempt(cursor, [&] { sweep_statement(statements, contract, selector, cursor); });
        // A statement's pass cannot be resumed, so it gives way only between two of them.
        if (!was_done && cursor.sweep.finished && next != cursors_.end() && options_.should_pause &&
            options_.should_pause())
          throw Paused();
      }
    }
    std::vector<Sweep> sweeps;
    sweeps.reserve(cursors_.size());
    for (const auto& cursor : cursors_) sweeps.push_back(cursor.sweep);
    return sweeps;
  }

 private:
  /// What one contract's selectors with `plan: any` share.
  struct Statements {
    Statements(pg::Link& link, const Contract& contract)
        : server(collect::read_server(link)),
          role(collect::read_role(link, contract.role)),
          walks{collect::SchemaReader(server)} {}
    ServerFacts server;
    RoleFacts role;
    SharedWalks walks;
  };

  void add_cursor(const Contract& contract, const Selector& selector) {
    Cursor cursor{.sweep = {.contract = contract.name,
                            .index = selector.name,
                            .budget = selector.limits.buffer_budget(),
                            .pass = instant_now(),
                            .selector = selector.name,
                            .has_hidden_keys = hides_any(contract.hiding, selector)},
                  .definition = sweep::definition_of(contract, selector)};
    const auto known = std::ranges::find_if(options_.resume, [&](const Cursor& each) {
      return each.sweep.is_of(cursor.sweep) && each.definition == cursor.definition && each.sweep.finished &&
             !each.of_last_pass;
    });
    cursors_.push_back(known != options_.resume.end() ? *known : cursor);
  }

  void attempt(Cursor& cursor, const std::function<void()>& work) {
    try {
      if (!cursor.sweep.finished) work();
    } catch (const Error& error) {
      if (error.fault == pg::Fault::connection_failed || error.fault == pg::Fault::connection_lost ||
          error.fault == pg::Fault::server_silent)
        throw;
      cursor.sweep.failure = collect::failure_of(error);
      cursor.definition.clear();  // It may have stopped anywhere, so it must not be resumed.
    }
    if (options_.on_progress) options_.on_progress(cursors_);
  }

  // True if the last pass still stands, since none of `tables` has changed.
  bool rests(Cursor& cursor, const std::vector<Oid>& tables) {
    if (!cursor.changes.empty() || cursor.sweep.live_rows > 0) return false;
    cursor.changes = read_changes(link_, tables);
    const auto last = std::ranges::find_if(options_.resume, [&](const Cursor& each) {
      return each.of_last_pass && each.sweep.is_of(cursor.sweep) && each.definition == cursor.definition &&
             each.changes == cursor.changes &&
             instant_now() - each.sweep.finished_at.value_or(0) < longest_rest.count();
    });
    if (last == options_.resume.end()) return false;
    cursor.sweep.definition = std::exchange(cursor.sweep, last->sweep).definition;
    cursor.sweep.unchanged_at = instant_now();
    return true;
  }

  Spend spending_of(Sweep& sweep) {
    last_tick_ = Clock::now();
    return [this, &sweep](std::int64_t buffers) {
      sweep.buffers += buffers;
      pace(sweep, buffers);
    };
  }

  static void finish(Sweep& sweep) {
    sweep.finished = true;
    sweep.coverage = 1;
    sweep.finished_at = instant_now();
  }

  void sweep_statement(std::optional<Statements>& statements, const Contract& contract, const Selector& selector,
                       Cursor& cursor) {
    const auto blank = cursor;
    for (int rebuilds = 0; !cursor.sweep.finished; ++rebuilds) try {
        auto& shared = statements ? *statements : statements.emplace(link_, contract);
        if (!shared.server.track_counts) throw collect::Unmeasurable(Cause::track_counts_off, "track_counts is off");
        const collect::Application app{link_, contract, shared.role, shared.server};
        auto best = collect::find_best_plan(app, shared.walks.reader, selector);
        std::vector<Oid> tables;
        for (const auto& table : best.schema.tables) {
          for (const auto& [name, part] : table.parts) tables.push_back(part.oid);
        }
        // What a function reads, or what the time lets through, can change while the tables do not.
        if (work_of(best, selector).growth == Growth::constant && rests(cursor, tables)) return;
        // The text by which one row is looked up may be a session's key. Numbers are safe, once that is what they are.
        const bool was_hidden = cursor.sweep.has_hidden_keys;
        const bool looks_up = only_looks_up(best, as_judged(selector, best));
        cursor.sweep.has_hidden_keys |= looks_up;
        sweep_owners(app, selector, best, shared.walks, spending_of(cursor.sweep), cursor.sweep);
        cursor.sweep.has_hidden_keys =
            was_hidden || (looks_up && std::ranges::any_of(cursor.sweep.costliest, [&](const RangeCost& cost) {
                             return has_text(cost, selector, best.schema);
                           }));
        finish(cursor.sweep);
      } catch (const Rebuilt&) {
        if (rebuilds == most_rebuilds) throw;
        statements.reset();
        cursor = blank;
      }
  }

  void sweep_index(SweptIndex& swept, Cursor& cursor) {
    require_sweepable(swept);
    const bool all_bounded =
        std::ranges::all_of(swept.members, [](const Member& member) { return member.unbounded.empty(); });
    if (all_bounded && rests(cursor, collect::tables_of(swept.index()))) return;
    for (int rebuilds = 0; !cursor.sweep.finished; ++rebuilds) try {
        walk_and_probe(swept, cursor);
      } catch (const Rebuilt&) {
        auto now = read_swept_indexes(link_, contracts_);
        const auto same = std::ranges::find(now, swept.name, &SweptIndex::name);
        if (same == now.end() || definition_of(*same) != cursor.definition)
          throw collect::Unmeasurable(Cause::index_missing, "it was dropped during the sweep");
        if (rebuilds >= most_rebuilds + std::ssize(swept.index().parts)) throw;
        swept = std::move(*same);
      }
  }

  void walk_and_probe(const SweptIndex& swept, Cursor& cursor) {
    const auto spend = spending_of(cursor.sweep);
    const auto& parts = swept.index().parts;
    // The part that was cut short goes first, while its position is still in the cursor.
    if (const auto part = std::ranges::find(parts, cursor.part, &IndexPart::sql_name); part != parts.end())
      sweep_part(swept, *part, cursor);
    const std::set done(cursor.parts_done.begin(), cursor.parts_done.end());
    for (const auto& part : parts) {
      if (done.contains(part.sql_name)) continue;
      cursor.part = part.sql_name;
      cursor.position = {};
      sweep_part(swept, part, cursor);
    }
    const auto walked = cursor;
    try {
      if (!swept.one_partition && swept.fetch + std::ssize(parts) + cursor.extra_of_parts > swept.budget)
        cursor.sweep.not_shown.emplace_back(
            "a range can span partitions, whose worst stretches together are over budget");
      count_crowded(link_, swept, spend, cursor);
      survey(link_, swept, spend, cursor);
      find_plan_flips(link_, swept, cursor);
      probe_unbounded(link_, swept, spend, cursor);
    } catch (const Rebuilt&) {
      cursor = walked;
      throw;
    }
    finish(cursor.sweep);
  }

  void sweep_part(const SweptIndex& swept, const IndexPart& part, Cursor& cursor) {
    double rows = 1;
    for (const auto& each : swept.index().parts)
      rows += static_cast<double>(each.entries > 0 ? each.entries : each.live_tuples);
    const auto rows_before = cursor.sweep.live_rows;
    PartSweep sweep(link_, swept, part, cursor);
    for (bool more = true; more;) {
      const auto before = cursor.sweep.buffers;
      const auto safe = sweep.resume_at();
      try {
        more = sweep.step();
      } catch (const Rebuilt&) {
        std::tie(cursor.position, cursor.sweep.live_rows) = safe;
        throw;
      }
      cursor.sweep.coverage = std::min(0.99, static_cast<double>(cursor.sweep.live_rows) / rows);
      if (more && options_.on_progress && Clock::now() >= next_progress_) report(cursor, sweep.checkpoint());
      pace(cursor.sweep, cursor.sweep.buffers - before);
      if (!more || !options_.should_pause || !options_.should_pause()) continue;
      // A pass that resumes walks its last windows again, so it must first have got beyond them.
      if (auto place = sweep.checkpoint(); place.sweep.live_rows > rows_before) {
        report(cursor, std::move(place));
        throw Paused();
      }
    }
    cursor.parts_done.push_back(std::exchange(cursor.part, {}));
    cursor.extra_of_parts += std::exchange(cursor.worst_extra, 0);
  }

  void report(const Cursor& current, Cursor checkpoint) {
    auto cursors = cursors_;
    cursors[&current - cursors_.data()] = std::move(checkpoint);
    options_.on_progress(cursors);
    next_progress_ = Clock::now() + options_.progress_every;
  }

  // No transaction is open here, so a slow sweep holds back no horizon.
  void pace(Sweep& sweep, std::int64_t buffers) {
    if (options_.buffers_per_second) {
      const auto due = last_tick_ + std::chrono::microseconds(buffers * 1'000'000 / *options_.buffers_per_second);
      pg::rest(std::chrono::ceil<Duration>(due - Clock::now()), options_.stop);
    }
    sweep.seconds += pg::seconds_since(std::exchange(last_tick_, Clock::now()));
  }

  const std::vector<Contract>& contracts_;
  const SweepOptions& options_;
  pg::Link link_;
  std::vector<SweptIndex> indexes_;
  std::vector<Cursor> cursors_;
  Clock::time_point last_tick_;
  Clock::time_point next_progress_;
};

}  // namespace

std::vector<Sweep> sweep_all(const std::vector<Contract>& contracts, const pg::Dsn& dsn, const SweepOptions& options) {
  return contracts.empty() ? std::vector<Sweep>() : Pass(contracts, dsn, options).run();
}

}  // namespace scanbound::sweep
