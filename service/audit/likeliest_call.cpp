// Which calls of a statement are tried beside its likeliest owners': its costliest real one, that of a new owner, and
// that for the largest of several schemas.

#include "audit/examiner.hpp"
#include "audit/real_calls.hpp"
#include "audit/record_check.hpp"
#include "collect/best_plan.hpp"
#include "embedded/queries.hpp"
#include "measure/parameter_sources.hpp"
#include "measure/scans.hpp"
#include "sweep/unusual_owners.hpp"

namespace scanbound::audit {

void Examiner::probe_likeliest(Subject& subject) {
  probe_as_drafted(subject);
  if (subject.recorded && subject.probes.harms.empty() && !subject.only_counted && !must_stop() &&
      (!subject.obstacle || subject.obstacle->why.contains("does not exist")))
    attempt(subject, [&] { try_other_schemas(subject); });
  check_worst(subject);
}

// A sample has only a few calls, so a statement that can be proven without it stays as it is.
void Examiner::try_sampled_calls(Subject& subject, Subject with_calls) {
  const bool was_guessed = !subject.draft || !subject.draft->doubts.empty() || !disagreement(subject).empty();
  if (subject.only_counted || (!subject.probes.harms.empty() && !was_guessed)) return;
  with_calls.values_that_vary = sql::max_parameters;
  probe_likeliest(with_calls);
  if (!with_calls.draft || with_calls.obstacle) return;
  if (!with_calls.probes.harms.empty() || (was_guessed && (subject.probes.harms.empty() || is_misled(subject)))) {
    subject = std::move(with_calls);
  } else if (subject.draft && with_calls.prepared == false) {
    subject.draft->selector.prepared = *(subject.prepared = false);
  }
}

// Keeps the call for trials, and returns its buffers if it `is_run`. 0 if it fails.
std::int64_t Examiner::cost_of(const workload::RealCall& call, Subject& subject, bool is_run) try {
  Subject one{.recorded = subject.recorded};
  draft_from(call, one);
  one.contract = scope_for(settings_of(one));
  if (!is_trusted(one)) return 0;
  Selector selector{.statement = sql::read_any_statement(one.source.text),
                    .limits = subject.draft->selector.limits,
                    .plan = PlanRule::any};
  if (selector.statement.parameter_count != call.values.size()) return 0;
  for (const auto& value : call.values)
    selector.values.push_back({.number = selector.values.size() + 1, .value = value});
  const auto app = application(one.contract);
  if (selector.statement.writes)
    selector = as_judged(selector, collect::find_best_plan(app, scopes_[one.contract].walks.reader, selector));
  subject.real_samples.push_back(sample_of(one.contract, selector, {}));
  if (!is_run) return 0;
  auto options = trial_options(one, selector);
  options.plans_generic = false;
  options.on_trial = [&](auto& /*params*/, PlanMode /*mode*/, const sweep::Trial& trial) { count(trial); };
  const sweep::Spend spend = [this](std::int64_t buffers) { pace_.spend(buffers); };
  sweep::OwnerTrials trials(app, selector, subject.draft->best.schema, spend, options);
  const auto trial = trials.run({}, PlanMode::custom);
  trials.rest();

  return !trial              ? 0
         : trial->finished() ? trial->buffers
                             : std::max(trial->buffers, selector.limits.buffer_budget() + 1);
} catch (const pg::Error& error) {
  if (error.sqlstate.empty() && error.fault != pg::Fault::unusable) throw;
  return 0;
}

// The slowest call may only have waited for a lock, or for the disk. So the buffers decide.
void Examiner::take_costliest_call(Subject& subject) {
  const auto& calls = subject.real_calls;
  if (calls.size() < 2 || only_looks_up(subject.draft->best, as_judged(subject.draft->selector, subject.draft->best)))
    return;
  const auto enough = std::max(subject.draft->selector.limits.buffer_budget(), Limits{}.buffer_budget());
  std::pair<std::int64_t, std::size_t> costliest{0, 0};
  for (std::size_t i = 0; i < calls.size() && !must_stop(); ++i) {
    if (const auto buffers = cost_of(calls[i], subject, costliest.first <= enough); buffers > costliest.first)
      costliest = {buffers, i};
  }
  if (costliest.second == 0) return;
  draft_from(calls[costliest.second], subject);
  subject.draft.reset();
  subject.cure.reset();
  draft(subject);
}

// The same call for an owner with no rows. An index that only gives the order cures the others at its expense.
std::optional<sql::Values> Examiner::for_a_new_owner(const Subject& subject, const Selector& judged,
                                                     sql::Values params) try {
  const auto& best = subject.draft->best;
  const auto scan = judged.range.empty() || !judged.names_owners() ? std::nullopt : owner_scan(best, judged);
  if (!scan || must_stop()) return std::nullopt;
  const auto key = first_owner_key(judged);
  if (!key) return std::nullopt;
  const auto absent =
      sweep::owners_without_rows(application(subject.contract), *best.schema.table_of(best.plan.nodes[*scan]), *key,
                                 [this](std::int64_t buffers) { pace_.spend(buffers); })
          .keys;
  if (absent.empty()) return std::nullopt;
  return with_key(judged, std::move(params), *key, absent.front());
} catch (const pg::Error&) {
  return std::nullopt;
}

// With one schema for each tenant, the record does not say which of them a call was for.
void Examiner::try_other_schemas(Subject& subject) {
  constexpr std::size_t most_tried = 3;
  if (std::ranges::contains(options_.settings, "search_path", &Setting::name) || subject.recorded->search_path) return;
  const auto sources = sql::read_any_statement(subject.source.text).sources;
  const auto table = std::ranges::find_if(
      sources, [](const sql::Source& each) { return sql::parse_expression(each.sql_name).qualifier.empty(); });
  if (table == sources.end()) return;
  const auto [known, fresh] = schemas_.try_emplace(table->name);
  for (const auto& row : fresh ? pg::observe(*link_, embedded::queries::schemas_with_table, {table->name}).all()
                               : std::vector<pg::Rows::Row>{})
    known->second.push_back(row.text("name"));
  if (known->second.size() < (subject.draft ? 2 : 1)) return;
  if (known->second.size() > 1) subject.other_schemas = known->second;
  for (const auto& schema : known->second | std::views::take(most_tried)) {
    Subject other{.source = subject.source,
                  .recorded = subject.recorded,
                  .prepared = subject.prepared,
                  .real_calls = subject.real_calls,
                  .values_that_vary = subject.values_that_vary,
                  .values_seen_once = subject.values_seen_once,
                  .recorded_text = subject.recorded_text,
                  .own_settings = subject.own_settings,
                  .other_schemas = subject.other_schemas,
                  .id = subject.id,
                  .earlier = subject.earlier};
    other.real_calls.resize(std::min<std::size_t>(1, other.real_calls.size()));
    std::erase_if(other.own_settings, [](const Setting& each) { return each.name == "search_path"; });
    other.own_settings.push_back({"search_path", schema + ", public"});
    probe_as_drafted(other);
    if (other.draft && !other.obstacle && (!other.probes.harms.empty() || !subject.draft)) subject = std::move(other);
    if (!subject.probes.harms.empty() || must_stop()) return;
  }
}

}  // namespace scanbound::audit
