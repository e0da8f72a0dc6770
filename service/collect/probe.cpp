#include "collect/probe.hpp"

#include <fmt/format.h>

#include <utility>

#include "collect/diagnosis.hpp"
#include "collect/entry_size.hpp"
#include "collect/execution.hpp"
#include "collect/failure.hpp"
#include "collect/plan_validity.hpp"
#include "collect/range_scan.hpp"
#include "measure/cost.hpp"
#include "rules/buffers.hpp"
#include "rules/deadline.hpp"
#include "rules/plan_clause.hpp"
#include "rules/row_limit.hpp"

namespace scanbound::collect {
namespace {

std::vector<sql::Plan> both_plans(pg::Transaction& transaction, const pg::Prepared& statement) {
  std::vector<sql::Plan> plans;
  for (const auto mode : values_of<PlanMode>()) {
    transaction.set(plan_mode_setting(mode));
    plans.push_back(statement.plan());
  }
  return plans;
}

std::vector<sql::Plan> plans_under(const Application& app, const Selector& selector, const sql::Values& params,
                                   const Settings& settings) {
  pg::Transaction transaction(app.link.connection(), std::max(selector.limits.time, pg::catalog_limit),
                              app.identity(settings));
  return both_plans(transaction, prepare(transaction, selector, params));
}

class Prober {
 public:
  Prober(const Application& app, const Selector& selector, const IndexLookup& index, RangeEvidence& evidence)
      : app_(app),
        selector_(selector),
        index_(index.facts ? &*index.facts : nullptr),
        index_is_fit_(!selector.takes_any_plan() && judge_index(selector, index).verdict == Verdict::holds),
        evidence_(evidence),
        values_(selector.bind(evidence.params)),
        settings_(selector.resolve(app.contract.settings, evidence.params)) {}

  void run(bool in_full) {
    attempt([&] {
      measure(in_full);
      if (!in_full) return;
      compare_settings();
      diagnose();
    });
  }

  void run_any(bool generic_adoptable) {
    attempt([&] {
      measure_any(generic_adoptable);
      diagnose();
    });
  }

 private:
  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const pg::Error& error) {
      if (error.fault == pg::Fault::server_silent && running_ != nullptr &&
          app_.link.end_runaway(backend_, running_->plan && running_->plan->compiled)) {
        std::exchange(running_, nullptr)->ending = Ending::overran;
        // No cancellation reaches a server that is compiling.
        if (!evidence_.without_jit.plan) attempt([&] { compare_without_jit(); });
      } else {
        evidence_.failure = failure_of(error);
      }
    }
  }

  [[nodiscard]] Range range() const { return {selector_, index_, evidence_}; }
  [[nodiscard]] Duration limit() const { return selector_.limits.time; }

  // A scan marks the dead entries that it meets, and so does the making of a custom plan. So nothing is warmed up,
  // and the generic plan, which is made before the counters are read, runs first.
  void measure(bool in_full) {
    pg::Transaction transaction(
        app_.link.connection(), limit(),
        app_.identity(settings_).with(plan_mode_setting(PlanMode::generic)).with({{"client_min_messages", "warning"}}));
    backend_ = transaction.backend();
    const Probed statement(app_.link.connection(), transaction, selector_, evidence_.params);
    evidence_.limit_values = computed_limits(transaction, selector_.statement, values_);
    if (!plan(transaction, statement, evidence_.generic)) return;
    const bool may_run = index_is_fit_ && judge_row_limit(range()).verdict == Verdict::holds;
    if (may_run && range().generic.sound()) {
      execute_counted(transaction, statement, evidence_.generic);
      if (const auto seen = cost(); in_full && seen && seen->unusable > 0) {
        rescan(transaction, statement);
      }
    }
    if (!in_full) return;
    transaction.set(plan_mode_setting(PlanMode::custom));
    if (!plan(transaction, statement, evidence_.custom) || !may_run) return;
    const bool generic_was_slow =
        evidence_.generic.ending == Ending::cancelled || evidence_.generic.ending == Ending::overran;
    if (range().custom.sound() && !generic_was_slow) execute_timed(transaction, statement, evidence_.custom);
    measure_entries(transaction);
  }

  // The custom plan is what the application gets first, whatever its shape. The generic one is run only where it
  // differs, and the server could adopt it.
  void measure_any(bool generic_adoptable) {
    pg::Transaction transaction(app_.link.connection(), limit(),
                                app_.identity(settings_).with({{"client_min_messages", "warning"}}));
    backend_ = transaction.backend();
    const PlanChoice choice(transaction);
    transaction.set(plan_mode_setting(PlanMode::custom));
    const Probed statement(app_.link.connection(), transaction, selector_, evidence_.params);
    auto& custom = evidence_.custom;
    if (!plan(transaction, statement, custom)) return;
    // A parallel worker moves its own counters, not ours.
    const auto has = [&](const char* type) {
      return std::ranges::any_of(custom.plan->nodes, [&](auto& node) { return node.type.starts_with(type); });
    };
    range().custom.sound() && !has("Gather") ? execute_counted(transaction, statement, custom)
                                             : execute_timed(transaction, statement, custom);
    if (custom.ending != Ending::finished) return;
    // A backend's first execution reads a few catalog pages too. A bitmap marks no entry, so its second scan would say
    // nothing: DeadRowSurvey makes up for that.
    const auto seen = cost();
    const auto excess = custom.plan->nodes.front().buffers - selector_.limits.buffer_budget();
    if (seen && seen->unusable > 0 ? !has("Bitmap") : excess > 0 && excess <= first_use_catalog_buffers)
      rescan(transaction, statement);

    if (selector_.prepared) {
      transaction.set(plan_mode_setting(PlanMode::generic));
      if (!plan(transaction, statement, evidence_.generic)) return;
      evidence_.generic_adoptable = choice.adopts(*evidence_.generic.plan, *custom.plan);
      if ((generic_adoptable || evidence_.generic_adoptable) && !same_way(*evidence_.generic.plan, *custom.plan))
        execute_timed(transaction, statement, evidence_.generic);
    }
    if (is_costly(selector_.limits, custom.plan->nodes.front().buffers)) measure_entries(transaction);
  }

  void rescan(pg::Transaction& transaction, const Probed& statement) {
    const auto& first = range().first_run();
    evidence_.rescan = {.plan = first.plan, .unwrapped = first.unwrapped};
    first.walks.empty() ? execute_timed(transaction, statement, evidence_.rescan)
                        : execute_counted(transaction, statement, evidence_.rescan);
  }

  [[nodiscard]] std::optional<Cost> cost() const { return measure_cost(range(), app_.server.block_size); }

  // False if the server cancelled the planning, which ends the transaction's use.
  bool plan(pg::Transaction& transaction, const Probed& statement, Run& run) {
    running_ = &run;
    run_timed(limit(), run.ending, run.seconds, [&] { statement.plan(run); });
    running_ = nullptr;
    if (run.ending == Ending::cancelled) return false;
    run.ending = Ending::not_run;
    run.seconds.reset();
    auto plan = std::exchange(run.plan, std::nullopt);  // No rule may read one that is not valid.
    require_valid(transaction, *plan, index_);
    run.plan = std::move(plan);
    return true;
  }

  // Under a savepoint, so that the counters can still be read after a cancellation.
  void execute_timed(pg::Transaction& transaction, const Probed& statement, Run& run) {
    const auto planning_buffers = run.plan->planning_buffers;
    transaction.script("SAVEPOINT probe");
    running_ = &run;
    run_timed(limit(), run.ending, run.seconds, [&] { run.plan = statement.for_run(run).analyze(); });
    running_ = nullptr;
    run.plan->planning_buffers = planning_buffers;
    if (run.ending == Ending::cancelled) {
      transaction.script("ROLLBACK TO probe");
      return;
    }
    // The server's own clock, since a slow network is no evidence against D2.
    run.seconds = run.plan->server_seconds;
    if (std::chrono::duration<double>(*run.seconds) > limit() + cancel_tolerance) run.ending = Ending::overran;
  }

  void execute_counted(pg::Transaction& transaction, const Probed& statement, Run& run) {
    if (!app_.server.track_counts) return execute_timed(transaction, statement, run);
    const auto idle = read_counters(transaction, *index_);
    // EXECUTE makes a custom plan anew, and that may walk the index too. So one more is made, and its work is taken
    // off.
    const bool replans = selector_.takes_any_plan();
    if (replans) std::ignore = statement.for_run(run).plan();
    const auto before = replans ? read_counters(transaction, *index_) : idle;
    execute_timed(transaction, statement, run);
    run.walks = read_counters(transaction, *index_);
    for (std::size_t i = 0; i < before.size(); ++i) run.walks[i] = run.walks[i] - before[i] - (before[i] - idle[i]);
  }

  void measure_entries(pg::Transaction& transaction) {
    const auto seen = cost();
    const auto scan = scan_with_values(range());
    if (!seen || !scan) return;
    // Whether the keys are deduplicated also decides what entries that survive a second scan prove.
    const bool breaks_p1 =
        seen->live > 0 && seen->surviving > 0 &&
        static_cast<double>(*seen->unusable) > selector_.limits.unusable_per_row * static_cast<double>(*seen->live);
    if (!seen->needs_entry_size && (!breaks_p1 || range().first_run().ending != Ending::finished)) return;
    evidence_.entry_size = measure_entry_size(transaction, *index_, *scan, *seen->live);
  }

  void diagnose() {
    const auto identity = app_.identity(settings_);
    evidence_.estimate = compare_estimate(app_.link, identity, range());
    evidence_.row_lock = find_row_lock(app_.link, identity, range());
    compare_without_jit();
  }

  // Even making a plan loads the compiler, which on a new connection can take a short deadline by itself. Such a run
  // has no plan to say so, so one is made without the deadline.
  void plan_what_was_compiled() {
    const auto mode = range().first_mode();
    auto& run = mode == PlanMode::custom ? evidence_.custom : evidence_.generic;
    if (run.ending != Ending::cancelled || run.plan) return;
    pg::Transaction transaction(app_.link.connection(), limit() + pg::catalog_limit,
                                app_.identity(settings_).with(plan_mode_setting(mode)));
    auto planned = run;
    try {
      Probed(app_.link.connection(), transaction, selector_, evidence_.params).plan(planned);
    } catch (const pg::Error& error) {
      if (!error.cancelled()) throw;
    }
    if (!planned.plan || !planned.plan->compiled) return;
    require_valid(transaction, *planned.plan, index_);
    run = std::move(planned);
  }

  void compare_without_jit() {
    plan_what_was_compiled();
    const auto* slow = evidence_.slow_compiled_run();
    const auto seen = range();
    const bool may_run = selector_.takes_any_plan() ||
                         (index_is_fit_ && judge_row_limit(seen).verdict == Verdict::holds && seen.generic.sound());
    if (slow == nullptr || !may_run) return;
    pg::Transaction transaction(
        app_.link.connection(), limit(),
        app_.identity(settings_)
            .with({{"jit", "off"}})
            .with(plan_mode_setting(slow == &evidence_.custom ? PlanMode::custom : PlanMode::generic)));
    backend_ = transaction.backend();
    evidence_.without_jit = {.plan = slow->plan, .unwrapped = slow->unwrapped};
    execute_timed(transaction, {app_.link.connection(), transaction, selector_, evidence_.params},
                  evidence_.without_jit);
  }

  void compare_settings() {
    const auto seen = range();
    if (!index_is_fit_ || !evidence_.custom.plan) return;
    auto changed = settings_;
    if (!seen.generic.faults.empty() || !seen.custom.faults.empty()) {
      std::ranges::copy(pinning_settings(), std::back_inserter(changed));
      evidence_.plans_when_pinned = plans_under(app_, selector_, evidence_.params, changed);
    } else if (std::erase_if(changed, [](const Setting& setting) { return setting.steers_planner(); }) > 0) {
      evidence_.plans_as_stored = plans_under(app_, selector_, evidence_.params, changed);
      run_as_stored(changed);
    }
  }

  // It is the plan that the application runs on every call unless it has the settings, so one more run harms nothing.
  void run_as_stored(const Settings& settings) {
    const auto& plans = evidence_.plans_as_stored;
    const auto faulty = std::ranges::find_if(plans, [&](auto& plan) {
      const auto shape = read_shape(plan, index_, selector_.range);
      return !shape.faults.empty() && !shape.opaque();
    });
    if (faulty == plans.end() || evidence_.custom.ending != Ending::finished) return;
    pg::Transaction transaction(
        app_.link.connection(), limit(),
        app_.identity(settings).with(plan_mode_setting(static_cast<PlanMode>(faulty - plans.begin()))));
    backend_ = transaction.backend();
    evidence_.as_stored.plan = *faulty;
    execute_timed(transaction, {app_.link.connection(), transaction, selector_, evidence_.params}, evidence_.as_stored);
  }

  const Application& app_;
  const Selector& selector_;
  const IndexFacts* index_;
  bool index_is_fit_;
  RangeEvidence& evidence_;
  sql::Values values_;
  Settings settings_;
  pg::Backend backend_;
  Run* running_ = nullptr;
};

}  // namespace

RangeEvidence probe_range(const Application& app, const Selector& selector, const IndexLookup& index,
                          const sql::Values& params) {
  RangeEvidence evidence{.params = params};
  Prober(app, selector, index, evidence).run(true);
  return evidence;
}

RangeEvidence probe_once(const Application& app, const Selector& selector, const IndexLookup& index,
                         const sql::Values& params) {
  RangeEvidence evidence{.params = params};
  Prober(app, selector, index, evidence).run(false);
  return evidence;
}

RangeEvidence probe_any_plan(const Application& app, const Selector& selector, const IndexLookup& index,
                             const sql::Values& params, bool generic_adoptable) {
  RangeEvidence evidence{.params = params};
  Prober(app, selector, index, evidence).run_any(generic_adoptable);
  return evidence;
}

std::optional<sql::Plan> prepare_without_range(const Application& app, const Selector& selector,
                                               const IndexLookup& index) {
  pg::Transaction transaction(app.link.connection(), std::max(selector.limits.time, pg::catalog_limit),
                              app.identity_for_any_range().with(plan_mode_setting(PlanMode::generic)));
  const auto statement = prepare(transaction, selector, sql::Values(selector.arity()));
  try {
    return index.facts ? std::nullopt : std::optional(statement.plan());
  } catch (const pg::Error& error) {
    if (error.sqlstate.empty()) throw;
    return std::nullopt;
  }
}

std::optional<sql::Values> first_unsound(const Application& app, const Selector& selector, const IndexFacts& index,
                                         std::span<const sql::Values> ranges, const Settings& more) {
  constexpr Duration longest_transaction{50};  // It holds a lock that a migration would wait for.
  const auto settings_for = [&](const sql::Values& params) { return selector.resolve(app.contract.settings, params); };
  const auto is_faulty = [&](const sql::Plan& plan) {
    return !read_shape(plan, &index, selector.range).faults.empty();
  };
  for (auto range = ranges.begin(); range != ranges.end();) {
    const auto settings = settings_for(*range);
    const auto until = pg::Clock::now() + longest_transaction;
    pg::Transaction transaction(app.link.connection(), std::max(selector.limits.time, pg::catalog_limit),
                                app.identity(settings).with(more));
    const auto statement = prepare(transaction, selector, *range);
    do {
      if (std::ranges::any_of(both_plans(transaction, statement.with(selector.bind(*range))), is_faulty)) return *range;
      ++range;
    } while (range != ranges.end() && pg::Clock::now() < until && settings_for(*range) == settings);
  }
  return std::nullopt;
}

}  // namespace scanbound::collect
