#include "audit/cures.hpp"
#include <fmt/ranges.h>
#include <cmath>
#include "advice/candidates.hpp"
#include "advice/index_set.hpp"
#include "advice/scratch_copy.hpp"
#include "audit/discretion.hpp"
#include "audit/rewrites.hpp"
#include "audit/statements.hpp"
#include "audit/upkeep.hpp"
#include "embedded/queries.hpp"
#include "measure/scans.hpp"
#include "rules/wording.hpp"

namespace scanbound::audit {

namespace {

using advice::Index;
using advice::Tested;

/// More than these would be too much to build at once. Predictions are cheap, so more of those are made.
constexpr std::size_t most_measured_indexes = 8;
constexpr std::size_t most_predicted_indexes = 100;
constexpr std::size_t most_calls_of_a_case = 10;
constexpr Duration for_a_plan_with_counts{250};

// No index cures dead rows, or a wait.
bool is_for_maintenance(const Entry& entry) {
  static constexpr Cause of_the_plan[] = {
      Cause::over_budget, Cause::plan_flip, Cause::filtered_rows,  Cause::whole_owner,       Cause::other_owners,
      Cause::wide_keys,   Cause::deadline,  Cause::several_ranges, Cause::pattern_collation, Cause::budget_too_small};
  return (entry.fix && entry.fix->sql && !entry.fix->sql->starts_with("CREATE INDEX")) ||
         (!entry.heavy &&
          std::ranges::none_of(of_the_plan, [&](Cause cause) { return entry.cause == name_of(cause); }));
}

// Then a run to its end could write temporary files.
bool holds_many_rows(const sql::Plan& plan) {
  constexpr std::int64_t many = 20'000;
  return std::ranges::any_of(plan.nodes, [&](const sql::PlanNode& node) {
    const auto* above = node.parent ? &plan.nodes[*node.parent] : nullptr;
    const bool is_top_of_page = above != nullptr && above->parent && plan.nodes[*above->parent].type == "Limit";
    return above != nullptr && node.estimated_rows > many &&
           ((above->type == "Sort" && !is_top_of_page) || above->type == "Hash" || above->type == "Materialize" ||
            above->type == "WindowAgg" || above->strategy == "Hashed");
  });
}

// As in `body ->> '0'`, where the application names another member.
bool has_a_guess(const std::string& key, const std::vector<std::string>& guesses) {
  return sql::parse_expression(key).has([&](const sql::Expression& part) {
    const auto value = part.literal();
    return value && std::ranges::contains(guesses, *value);
  });
}

// An index on such a key would serve only the probes.
void leave_out_guessed_keys(advice::Need& need, const std::vector<std::string>& guesses) {
  const auto is_guessed = [&](const std::string& key) { return has_a_guess(key, guesses); };
  for (auto* keys : {&need.equal, &need.listed, &need.bounded, &need.joined, &need.joinable})
    need.has_other_filter |= std::erase_if(*keys, is_guessed) > 0;
  need.has_other_filter |= std::erase_if(need.searches, [&](auto& search) { return is_guessed(search.key); }) > 0;
  if (std::ranges::any_of(need.order, is_guessed, &sql::SortKey::key)) need.order.clear();
}

class CureFinder {
 public:
  CureFinder(Audit& audit, Examiner& examiner, const Options& options, pg::Clock::time_point deadline)
      : audit_(audit), examiner_(examiner), options_(options), deadline_(deadline) {}

  void run() {
    for (std::size_t done = 0; auto& entry : audit_.entries) {
      if (options_.on_progress) options_.on_progress("trying rewrites", done++, audit_.entries.size());
      add_cases(entry);
    }
    attempt("no index was tried", [&] {
      const auto schemas = pg::observe(examiner_.link(), embedded::queries::advice_extensions).front();
      hypopg_ = schemas.text("hypopg");
      if (const auto schema = schemas.maybe_text("pg_trgm")) trigram_class_ = *schema + ".gin_trgm_ops";
    });
    candidates_ = advice::candidates_for(cases_, trigram_class_);
    const auto set = choose();
    for (const auto& chosen : set.indexes)
      audit_.indexes.push_back({chosen.index->sql(),
                                chosen.index->migration(),
                                {},
                                chosen.tested,
                                chosen.bytes > 0 ? std::optional(chosen.bytes) : std::nullopt,
                                note_on(audit_, *chosen.index)});
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      if (cases_[i].weight > 0) set.gains.contains(i) ? prescribe(i, set) : withdraw_index(i, set);
    }
    std::erase_if(audit_.indexes, [](const AdvisedIndex& index) { return index.cures.empty(); });
    attempt("redundant indexes were not looked for", [&] { find_redundant(set); });
  }

 private:
  struct Origin {
    Entry* entry = nullptr;
    std::optional<PendingRewrite> pending;  // If the case is that of its rewrite.
  };

  [[nodiscard]] bool must_stop() const { return examiner_.must_stop() || pg::Clock::now() > deadline_; }

  // Returns whether it was done.
  bool attempt(const char* otherwise, const std::function<void()>& work) try {
    if (!must_stop()) work();
    return !must_stop();
  } catch (const pg::Error& error) {
    if (!must_stop()) audit_.warnings.push_back(fmt::format("{}: {}", otherwise, in_one_line(error)));
    return false;
  }

  // A call that was stopped has no counts. It gets one longer run, where that cannot fill the disk.
  std::optional<sql::Plan> plan_with_counts(Entry& entry) {
    auto plan = entry.costly_plan;
    if (plan && (plan->nodes.front().loops > 0 || holds_many_rows(*plan))) return plan;
    attempt("a cure was not tried", [&] {
      const auto& call = entry.samples.front();
      plan = examiner_.rewrite_trial().run(call, *call.sql, for_a_plan_with_counts).or_else([&] { return plan; });
    });
    if (plan && entry.worst->cut_short && plan->nodes.front().buffers > entry.worst->buffers) {
      entry.worst->cut_short = false;
      entry.worst->buffers = plan->nodes.front().buffers;
      if (entry.witness) entry.witness->buffers = entry.worst->buffers;
    }
    return plan;
  }

  void add_cases(Entry& entry) {
    if (!entry.hurts()) note_missing_partition_key(entry);
    if (entry.samples.empty() || !entry.worst) return;
    const auto& best = entry.draft->best;
    advice::Case statement{
        .calls = entry.samples | std::views::take(most_calls_of_a_case) | std::ranges::to<std::vector>(),
        .budget = entry.budget()};
    if (statement.calls.back().was_probed && !entry.samples.back().was_probed)
      statement.calls.push_back(entry.samples.back());
    for (const auto& table : best.schema.tables) statement.tables.insert(table.oid);
    const auto plan =
        (entry.hurts() || entry.heavy) && !is_for_maintenance(entry) ? plan_with_counts(entry) : std::nullopt;
    Remainder remainder{.wants_index = plan.has_value()};
    if (plan) attempt("a rewrite was not tried", [&] { remainder = try_rewrites(entry, *plan, examiner_); });
    if (remainder.wants_index) want_cure(entry, *plan, statement);
    for (auto& need : statement.needs)
      attempt("the statistics were not read", [&] { advice::add_statistics(examiner_.link(), need); });
    origins_.push_back({&entry});
    cases_.push_back(statement);
    if (!remainder.pending) return;
    statement.calls = {remainder.pending->call};
    statement.needs = advice::needs_of(remainder.pending->plan, true, best);
    statement.before = std::max(statement.before, remainder.pending->plan.nodes.front().buffers);
    statement.weight /= 4;
    statement.cost_with_it.reset();
    cases_.push_back(std::move(statement));
    origins_.push_back({&entry, std::move(remainder.pending)});
  }

  void want_cure(const Entry& entry, const sql::Plan& plan, advice::Case& statement) const {
    const auto& best = entry.draft->best;
    const auto calls = static_cast<double>(entry.total ? entry.total->calls : 0);
    statement.weight = (entry.hurts() ? 1 : 0.3) * (1 + 0.1 * std::log10(1 + calls));
    statement.before = std::max(entry.worst->buffers, plan.nodes.front().buffers);
    statement.needs = advice::needs_of(plan, plan.nodes.front().loops > 0, best);
    const auto guesses = entry.draft->guesses();
    for (auto& need : statement.needs) leave_out_guessed_keys(need, guesses);
    auto shown = entry;
    hide_values(shown, options_.hiding);
    statement.may_show_strings = shown.witness.has_value();
    const auto& advice = shown.draft->advice;
    if (!advice || std::ranges::any_of(advice->outline.keys, [&](auto& key) { return has_a_guess(key.text, guesses); }))
      return;
    statement.called_for.emplace(*std::ranges::find(best.schema.tables, advice->table, &TableOutline::oid),
                                 advice->outline);
    // With it, no row is passed over. So a call costs what its budget was reckoned for: a page for each row.
    if (advice->growth == Growth::constant)
      statement.cost_with_it =
          std::min(entry.budget(),
                   entry.draft->work.lookups * lookup_buffers + lookup_buffers +
                       (entry.draft->work.limited ? entry.draft->selector.limits.rows : plan.nodes.front().rows));
  }

  advice::IndexSet choose() {
    advice::ChoiceOptions choice{.most_indexes = most_measured_indexes,
                                 .upkeep = [this](const Index& index) { return upkeep_of(audit_, index); },
                                 .must_stop = [this] { return must_stop(); },
                                 .on_trial =
                                     [this](std::size_t tried) {
                                       if (options_.on_progress)
                                         options_.on_progress("trying indexes", std::min(tried, candidates_.size()),
                                                              candidates_.size() + 1);
                                     }};
    std::optional<advice::IndexSet> set;
    if (options_.scratch_dsn && !candidates_.empty())
      attempt("no index was measured on the scratch copy", [&] {
        advice::ScratchCopy copy(examiner_.link(), *options_.scratch_dsn, audit_.role, options_.stop);
        set = advice::choose_indexes(cases_, candidates_, *advice::measured_trial(copy), choice);
      });
    was_measured_ = set && (set->is_complete || !set->indexes.empty());
    if (was_measured_) return *set;
    choice.most_indexes = most_predicted_indexes;
    if (!hypopg_.empty() && attempt("HypoPG could not be asked", [&] {
          set = advice::choose_indexes(cases_, candidates_,
                                       *advice::hypothetical_trial(examiner_.link(), hypopg_, options_.role), choice);
        }))
      return *set;
    // A generic plan that expects its LIMIT to stop it early may well pass a new index over too.
    for (auto [statement, origin] : std::views::zip(cases_, origins_)) {
      if (origin.entry->worst->mode != PlanMode::generic ||
          std::ranges::none_of(statement.needs, &advice::Need::was_stopped))
        continue;
      statement.needs.clear();
      statement.cost_with_it.reset();
    }
    advice::IndexTrial prediction;
    choice.must_stop = [] { return false; };
    return advice::choose_indexes(cases_, candidates_, prediction, choice);
  }

  void prescribe(std::size_t i, const advice::IndexSet& set) {
    auto& [entry, pending] = origins_[i];
    const auto& gain = set.gains.at(i);
    // The statement as it stands comes first, and a rewrite that was measured yields only to as good a cure.
    if (pending && set.gains.contains(i - 1)) return;
    const auto rewritten = entry->fix && entry->fix->rewrite ? entry->fix->after : std::nullopt;
    if (rewritten && *rewritten <= gain.after && (!was_measured_ || gain.after > entry->budget())) return;
    Fix fix{.tested = Tested::measured,
            .before = gain.before != advice::too_slow ? std::optional(gain.before) : std::nullopt,
            .after = gain.after};
    std::vector<std::string> statements;
    for (std::size_t place = 0; place < set.indexes.size(); ++place) {
      if (!gain.indexes.contains(set.indexes[place].index)) continue;
      statements.push_back(audit_.indexes[place].sql);
      audit_.indexes[place].cures.push_back(entry->name);
      fix.tested = std::min(fix.tested, set.indexes[place].tested);
    }
    fix.message = statements.size() > 1 ? "build these indexes" : "build this index";
    fix.sql = fmt::format("{}{}", pending ? "-- For the rewritten statement:\n" : "", fmt::join(statements, "\n"));
    if (pending)
      std::tie(fix.message, fix.rewrite) = std::pair(pending->advice + "; and " + fix.message, pending->rewrite);
    if (entry->hurts() && gain.after > entry->budget()) fix.message += "; a call is still over budget then";
    if (gain.for_largest_owner > std::max(gain.after, entry->budget()))
      fix.message += *gain.for_largest_owner == advice::too_slow
                         ? "; the largest owner's call is still too slow to be measured then"
                         : fmt::format("; the largest owner's call still visits {} buffers then",
                                       count_text(*gain.for_largest_owner));
    if (entry->has_unlikely_values)
      fix.message +=
          "; it was tried with guessed values that do not fit the record, so try it with the real ones, from --log";
    entry->fix = std::move(fix);
  }

  // No index is advised that its trial did not bear out.
  void withdraw_index(std::size_t i, const advice::IndexSet& set) {
    auto& entry = *origins_[i].entry;
    if (origins_[i].pending || (entry.fix && !entry.has_stock_fix && !entry.fix->sql)) return;
    entry.has_stock_fix = true;
    attempt("a plan flip was not tried", [&] { name_passed_over_index(entry, examiner_); });
    if (!entry.has_stock_fix) return;
    const auto costliest = std::ranges::max_element(cases_[i].needs, {}, &advice::Need::buffers);
    std::string what;
    if (costliest != cases_[i].needs.end() && !entry.worst->cut_short && entry.is_shown_by_probe)
      what = fmt::format(" It reads {} rows of {}, and {}", count_text(costliest->visited), costliest->table->sql_name,
                         2 * costliest->rows_in_order.value_or(costliest->rows) < costliest->rows
                             ? "sorts them to keep a few: an index in the order of its ORDER BY may let it stop early, "
                               "at some cost to other statements"
                         : 2 * costliest->rows > costliest->visited
                             ? "needs most of them: ask for fewer, or keep a running total"
                             : fmt::format("keeps {}: move what rules the others out into a column of that table",
                                           count_text(costliest->rows)));
    if (!entry.is_shown_by_probe && !entry.heavy && entry.fix && !entry.fix->sql) return;
    entry.fix = {!set.is_complete ? "the indexes that are advised do not cure it. Build them, and audit again"
                 : was_measured_
                     ? "no index that was measured cures it, and harms nothing else." + what
                     : "no index is predicted to cure it, though a trial with --scratch-dsn may find one." + what};
  }

  void find_redundant(const advice::IndexSet& set) {
    std::map<Oid, const TableOutline*> tables;
    for (const auto& entry : audit_.entries) {
      for (const auto& table :
           entry.draft ? std::span(entry.draft->best.schema.tables) : std::span<const TableOutline>())
        tables[table.oid] = &table;
    }
    std::vector<const Index*> advised;
    for (const auto& chosen : set.indexes) {
      if (std::ranges::contains(audit_.indexes, chosen.index->sql(), &AdvisedIndex::sql))
        advised.push_back(chosen.index);
    }
    audit_.redundant_indexes = advice::redundant_indexes(examiner_.link(), tables, advised);
  }

  Audit& audit_;
  Examiner& examiner_;
  const Options& options_;
  pg::Clock::time_point deadline_;
  std::vector<advice::Case> cases_;
  std::vector<Origin> origins_;  // One for each case.
  std::vector<Index> candidates_;
  std::string hypopg_;
  std::string trigram_class_;
  bool was_measured_ = false;
};

}  // namespace

void find_cures(Audit& audit, Examiner& examiner, const Options& options, pg::Clock::time_point deadline) {
  CureFinder(audit, examiner, options, deadline).run();
}

}  // namespace scanbound::audit
