#include "sweep/owner_trials.hpp"

#include <utility>

#include "embedded/queries.hpp"
#include "rules/buffers.hpp"
#include "sql/keys.hpp"

namespace scanbound::sweep {
namespace {

// A transaction keeps its locks, and a migration waits for them.
constexpr Duration longest_transaction{100};
constexpr std::int64_t most_unspent = 2000;
constexpr std::int64_t far_over_budget = 2;  // Times the budget.

}  // namespace

OwnerTrials::OwnerTrials(const collect::Application& app, const Selector& selector, const Schema& schema,
                         const Spend& spend, const TrialOptions& options)
    : app_(app), selector_(selector), spend_(spend), options_(options) {
  std::vector<Oid> oids;
  for (const auto& table : schema.tables) {
    for (const auto& [name, part] : table.parts) {
      oids.push_back(part.oid);
      if (part.has_toasted_values) oids.push_back(part.toast_oid);
      may_read_toast_ |= part.has_toasted_values;
    }
  }
  tables_ = pg::oid_array(oids);
}

void OwnerTrials::rest() {
  statement_.reset();
  transaction_.reset();
  spend_(std::exchange(unspent_, 0));
}

std::int64_t OwnerTrials::read_counters() {
  return transaction_->query(embedded::queries::buffers_so_far, {tables_}).front().integer("buffers");
}

void OwnerTrials::begin(const sql::Values& params, PlanMode mode) {
  auto& connection = app_.link.connection();
  auto identity = app_.identity(selector_.resolve(app_.contract.settings, params));
  const bool must_plan = options_.plans_generic && selector_.prepared && !custom_.plan;
  if (!must_plan) identity = identity.with(collect::plan_mode_setting(mode));
  auto& transaction = transaction_.emplace(connection, selector_.limits.time, identity);
  if (must_plan) choice_.emplace(transaction);
  statement_.emplace(connection, transaction, selector_, params);
  if (must_plan) {
    for (auto [run, of_mode] : {std::pair(&generic_, PlanMode::generic), {&custom_, PlanMode::custom}}) {
      transaction.set(collect::plan_mode_setting(of_mode));
      statement_->plan(*run);
    }
    if (mode != PlanMode::custom) transaction.set(collect::plan_mode_setting(mode));
  }
  counted_ = read_counters();
  // The counters can still be read after a cancellation, once the transaction has gone back to here.
  transaction.script("SAVEPOINT probe");
  mode_ = mode;
  in_first_tries_ = false;
  began_ = pg::Clock::now();
}

void OwnerTrials::end_first_tries() {
  if (std::exchange(in_first_tries_, false))
    transaction_->set({{"statement_timeout", std::to_string(selector_.limits.time.count())}});
}

Trial OwnerTrials::run_once(const pg::Prepared& statement) try {
  Trial trial{.plan = statement.analyze()};
  trial.buffers = trial.plan.nodes.front().buffers;
  counted_ += trial.buffers + trial.plan.planning_buffers;
  unspent_ += trial.buffers + trial.plan.planning_buffers;
  return trial;
} catch (const pg::Error& error) {
  if (!error.cancelled()) throw;
  transaction_->script("ROLLBACK TO probe");
  in_first_tries_ = false;
  const auto before = std::exchange(counted_, read_counters());
  const auto visited = std::max<std::int64_t>(0, counted_ - before);
  unspent_ += visited;
  return {.end = Trial::End::timed_out, .buffers = visited};
}

Trial OwnerTrials::run_briefly(const pg::Prepared& statement) {
  if (!options_.first_try || options_.first_try >= selector_.limits.time) return run_once(statement);
  if (!std::exchange(in_first_tries_, true))
    transaction_->set({{"statement_timeout", std::to_string(options_.first_try->count())}});
  auto trial = run_once(statement);
  if (trial.finished()) return trial;
  if (trial.buffers > far_over_budget * selector_.limits.buffer_budget()) {
    trial.end = Trial::End::far_over;
    return trial;
  }
  // Going back to the savepoint has also undone the settings that name this owner.
  transaction_->set(owner_settings_);
  return run_once(statement);
}

Trial OwnerTrials::measure(const sql::Values& params) {
  const auto budget = selector_.limits.buffer_budget();

  const auto run_it = [&](const Run& run) {
    const auto statement = statement_->for_run(run, params);
    auto trial = run_briefly(statement);
    if (trial.finished() && trial.buffers > budget && trial.buffers <= budget + first_use_catalog_buffers)
      trial = run_briefly(statement);
    if (trial.finished()) return trial;
    transaction_->set(owner_settings_);
    trial.plan = statement.plan();
    return trial;
  };
  // The wrapper only fetches values from TOAST, and where two plans cost about the same it may tip the choice.
  const Run unwrapped{.unwrapped = true};
  if (!may_read_toast_) return run_it(unwrapped);
  if ((mode_ == PlanMode::generic ? generic_ : custom_).unwrapped) {
    has_left_out_toast_ = true;
    return run_it(unwrapped);
  }
  auto wrapped = run_it({});
  end_first_tries();
  if (same_way(statement_->for_run(unwrapped, params).plan(), wrapped.plan)) return wrapped;
  auto own = run_it(unwrapped);
  has_left_out_toast_ |= own.buffers <= budget && (!wrapped.finished() || own.buffers + wrapped.buffers > budget);
  return own;
}

std::optional<Trial> OwnerTrials::run(const sql::Values& params, PlanMode mode) {
  if (const auto known = options_.recall ? options_.recall(params, mode) : std::nullopt)
    return Trial{.end = Trial::End::far_over, .buffers = *known};
  auto trial = run_unreported(params, mode);
  if (trial && options_.on_trial) options_.on_trial(params, mode, *trial);
  return trial;
}

std::optional<Trial> OwnerTrials::run_unreported(const sql::Values& params, PlanMode mode) {
  if (transaction_ && (mode != mode_ || unspent_ > most_unspent || pg::Clock::now() > began_ + longest_transaction))
    rest();
  Trial trial;
  try {
    owner_settings_ = selector_.resolve(app_.contract.settings, params);
    if (owner_settings_ == app_.contract.settings) owner_settings_.clear();
    transaction_ ? transaction_->set(owner_settings_) : begin(params, mode);
    trial = measure(params);
  } catch (const pg::Error& error) {
    if (!error.cancelled() && !error.sqlstate.starts_with("22")) throw;
    statement_.reset();
    transaction_.reset();
    if (!error.cancelled()) {
      refusal_ = sql::without_quoted_value(error.what());
      return std::nullopt;
    }
    trial.end = Trial::End::timed_out;
  }
  trial.adopts_generic =
      mode == PlanMode::custom && trial.finished() && generic_.plan && choice_->adopts(*generic_.plan, trial.plan);
  return trial;
}

}  // namespace scanbound::sweep
