// A statement's turn at a proof, and the check that explains its worst call.

#include "audit/examiner.hpp"
#include "audit/harm.hpp"
#include "collect/best_plan.hpp"
#include "collect/execution.hpp"
#include "engine/check.hpp"
#include "measure/scans.hpp"
#include "rules/hiding.hpp"
#include "sql/keys.hpp"
#include "sql/quote.hpp"

namespace scanbound::audit {
namespace {

std::int64_t buffers_spent_on(const Evidence& evidence) {
  std::int64_t buffers = 0;
  for (const auto& contract : evidence.contracts) {
    for (const auto& range :
         contract.selectors.empty() ? std::vector<RangeEvidence>{} : contract.selectors.front().ranges) {
      for (const auto* run : {&range.custom, &range.rescan, &range.generic, &range.without_jit}) {
        std::int64_t counted = 0;
        for (const auto& walk : run->walks) counted += walk.index_buffers + walk.heap_buffers;
        buffers += std::max(counted, run->plan ? run->plan->nodes.front().buffers : 0);
      }
      for (const auto& dead : range.dead_rows) buffers += 2 * dead.buffers;
      if (range.estimate) buffers += range.estimate->counted;
    }
  }
  return buffers;
}

}  // namespace

void Examiner::take_turn(Subject& subject, Turn turn) {
  const auto began = pg::Clock::now();
  const auto& draft = *subject.draft;
  auto& sweep = subject.sweep.emplace(Sweep{.contract = "audit", .selector = draft.selector.name});
  const auto length = [&] {
    const bool may_be_proven = draft.doubts.empty() && sweep.not_shown.empty() && subject.probes.over_budget.empty();
    return may_be_proven ? turn.for_proof : turn.for_search;
  };
  attempt(subject, [&] {
    if (!is_trusted(subject)) return;
    if (!server_.track_counts) throw std::runtime_error("track_counts is off, so no owner's rows can be counted");
    const auto judged = as_judged(draft.selector, draft.best);
    const sweep::Spend spend = [&](std::int64_t buffers) {
      pace_.spend(buffers);
      if (must_stop() || pg::Clock::now() > began + length()) throw TurnIsOver();
    };
    subject.proof = sweep::sweep_owners(application(subject.contract), draft.selector, draft.best,
                                        scopes_[subject.contract].walks, spend, sweep, trial_options(subject, judged));
    try_literal_limit(subject, spend);
    try_as_written(subject, spend);
    try_every_list(subject, spend);
    try_each_member(subject, spend);
    sweep.finished = true;
  });

  // Only dead entries with no owner are the sweep's to tell of. The probes have been noted as they ended.
  std::erase_if(sweep.suspects, [](const Suspect& suspect) { return suspect.owner.has_value(); });
  sweep.flipped.clear();
  if (!sweep.suspects.empty())
    sweep.not_shown.emplace_back("some of the owners who are hurt have only dead rows, so they could not be counted");
  if (!sweep.suspects.empty() && subject.probes.harms.empty())
    subject.probes.harms.push_back(
        {.call = {.buffers = sweep.suspects.front().buffers},
         .status = Status::degraded,
         .cause = Cause::stretch_over_budget,
         .reason = "an owner who has no live row left has so many dead ones that a read of them is over budget",
         .needs_check = true,
         .has_witness = false});
  check_worst(subject);
}

void Examiner::try_every_list(Subject& subject, const sweep::Spend& spend) {
  auto& draft = *subject.draft;
  if (draft.list.empty() || draft.doubts.empty() || draft.doubts.size() > draft.doubts_of_list ||
      !subject.probes.harms.empty())
    return;
  const sweep::TrialOptions options{
      .first_try = first_try,
      .on_trial = [this](auto& /*params*/, PlanMode /*mode*/, const sweep::Trial& trial) { count(trial); }};
  const auto proof = sweep::prove_lists(application(subject.contract), as_judged(draft.selector, draft.best),
                                        draft.best, draft.list, scopes_[subject.contract].walks, spend, options);
  if (!proof) return;
  subject.proof = *proof;
  subject.sweep->owners = proof->bounded;
  draft.doubts.clear();
}

// Where no proof covers every list, an owner may still be hurt whom the given list lacks.
void Examiner::try_each_member(Subject& subject, const sweep::Spend& spend) {
  auto& draft = *subject.draft;
  if (draft.list.empty() || draft.doubts.empty() || !subject.probes.harms.empty()) return;
  auto of_one = draft.selector;
  for (const auto& value : draft.selector.values) {
    if (draft.list.contains(value.number))
      of_one.params.push_back(
          {value.name, draft.list.size() > 1 ? draft.list_key : fmt::format("ARRAY[{}]", draft.list_key)});
  }
  std::erase_if(of_one.values, [&](const FixedValue& each) { return draft.list.contains(each.number); });
  of_one.range = {sql::column_of(draft.list_key).value_or(draft.list_key)};
  const sweep::TrialOptions options{
      .first_try = first_try,
      .plans_generic = false,
      .most_spent_over_budget = 0,
      .on_trial = [this](auto& /*params*/, PlanMode /*mode*/, const sweep::Trial& trial) { count(trial); }};
  Sweep found;
  auto& walks = scopes_[subject.contract].walks;
  auto best = collect::find_best_plan(application(subject.contract), walks.reader, of_one);
  sweep::sweep_owners(application(subject.contract), of_one, best, walks, spend, found, options);
  const auto hurt = std::ranges::find_if(found.suspects, [](const Suspect& each) { return each.owner.has_value(); });
  if (hurt == found.suspects.end()) return;
  of_one.samples = {hurt->owner->params};
  std::erase_if(draft.assumptions, [&](auto& each) { return draft.list.contains(each.number); });
  draft.work = work_of(best, as_judged(of_one, best));
  draft.best = std::move(best);
  draft.selector = std::move(of_one);
  draft.list.clear();
  subject.probes = {};
  subject.sweep->owners = found.owners;
  probe_likely_owners(subject);
}

// The record shows LIMIT 20 as LIMIT $2. The two get different generic plans, and either may be the application's.
void Examiner::try_literal_limit(Subject& subject, const sweep::Spend& spend) {
  auto& draft = *subject.draft;
  const auto& limit = draft.selector.statement.blocks.front().limit;
  const auto guess =
      std::ranges::find(draft.selector.values, limit ? limit->parameter : std::nullopt, &FixedValue::number);
  if (!subject.recorded || !subject.real_calls.empty() || subject.prepared == false || !subject.probes.harms.empty() ||
      guess == draft.selector.values.end() || draft.selector.statement.writes || draft.selector.arity() == 0 ||
      only_looks_up(draft.best, draft.selector))
    return;
  auto literal = draft.selector;
  literal.statement.unlocked = sql::with_some_constants(literal.statement.unlocked, {{guess->number, guess->value}});
  const auto judged = as_judged(literal, draft.best);
  const auto app = application(subject.contract);
  const auto options = trial_options(subject, judged);
  bool differs = false;
  const auto owners = scopes_[subject.contract].owners.of(app, judged, draft.best);
  sweep::OwnerTrials trials(app, judged, draft.best.schema, spend, options);
  for (const auto& params : owners) {
    const auto trial = trials.run(params, PlanMode::custom);
    differs |= trial && trial->finished() && trials.generic_plan() && !same_steps(trial->plan, *trials.generic_plan());
  }
  trials.rest();
  if (!differs) return;
  Sweep other;
  sweep::sweep_owners(app, literal, draft.best, scopes_[subject.contract].walks, spend, other, options);
  std::ranges::move(other.not_shown, std::back_inserter(subject.sweep->not_shown));
  if (!subject.probes.harms.empty()) draft.selector = std::move(literal);
}

// The draft has made `author = 1` a parameter, so that each author is tried. But the application's generic plan knows
// that constant, and may differ.
void Examiner::try_as_written(Subject& subject, const sweep::Spend& spend) {
  const auto& draft = *subject.draft;
  auto& sweep = *subject.sweep;
  if (draft.lifted.empty() || subject.prepared == false || !draft.doubts.empty() || !sweep.not_shown.empty() ||
      sweep.costliest.empty())
    return;
  const auto app = application(subject.contract);
  const auto judged = as_judged(draft.selector, draft.best);
  auto written = judged;
  written.statement.unlocked = sql::with_some_constants(written.statement.unlocked, draft.lifted);
  const auto generic_plan_of = [&, params = sweep.costliest.front().owner.params](const Selector& selector) {
    pg::Transaction transaction(app.link.connection(), std::max(selector.limits.time, pg::catalog_limit),
                                app.identity(selector.resolve(app.contract.settings, params))
                                    .with(collect::plan_mode_setting(PlanMode::generic)));
    return collect::prepare(transaction, selector, params).plan();
  };
  const auto own = generic_plan_of(written);
  const auto tried = generic_plan_of(judged);
  // The server adopts a plan sooner if it seems cheaper.
  if (same_steps(own, tried) && own.estimated_cost >= tried.estimated_cost) return;
  Sweep other{.contract = sweep.contract};
  sweep::sweep_owners(
      app, written, draft.best, scopes_[subject.contract].walks, spend, other,
      {.first_try = first_try,
       .on_trial = [this](auto& /*params*/, PlanMode /*mode*/, const sweep::Trial& trial) { count(trial); }});
  std::ranges::move(other.not_shown, std::back_inserter(sweep.not_shown));
  const auto is_new = [&](const Suspect& suspect) {
    return std::ranges::none_of(sweep.suspects, [&](const Suspect& known) { return same_stretch(known, suspect); });
  };
  if (std::ranges::any_of(other.suspects, is_new))
    sweep.not_shown.emplace_back("with its constants written in, its generic plan is over budget for some owner");
}

void Examiner::check_worst(Subject& subject) {
  for (const auto& harms = subject.probes.harms; !harms.empty() && harms.front().needs_check && !must_stop();) {
    const auto& harm = harms.front();
    auto contract = scopes_[subject.contract].contract;
    contract.settings.push_back(no_workers());
    contract.settings.push_back(collect::plan_mode_setting(harm.call.mode).front());
    auto& selector = contract.selectors.emplace_back(subject.draft->selector);
    engine::Known known;
    if (harm.has_witness) {
      selector.samples = {harm.call.params};
      for (auto& parameter : selector.params) parameter.from.reset();
      // Without its `from`, a parameter is no longer known for a secret.
      contract.hiding.all |= hides_any(options_.hiding, subject.draft->selector);
    } else {
      known.sweeps = {{.contract = contract.name,
                       .index = subject.sweep->index,
                       .table = subject.sweep->table,
                       .budget = subject.sweep->budget,
                       .finished = true,
                       .suspects = subject.sweep->suspects,
                       .selector = selector.name}};
    }
    const auto checked = engine::check({contract}, options_.dsn, {.known = known, .stop = options_.stop});
    pace_.spend(buffers_spent_on(checked.evidence));
    note_check(subject, checked.report);
  }
}

}  // namespace scanbound::audit
