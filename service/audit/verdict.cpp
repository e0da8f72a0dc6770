#include "audit/verdict.hpp"

#include <fmt/format.h>

#include <ranges>
#include "audit/record_check.hpp"
#include "audit/witness.hpp"
#include "measure/scans.hpp"
#include "rules/wording.hpp"
#include "sql/keys.hpp"
#include "sql/statement_kind.hpp"

namespace scanbound::audit {
namespace {

constexpr double least_heavy_share = 0.05;
constexpr std::int64_t least_heavy_buffers = 10'000;

void doubt(Entry& entry, Unproven kind, std::string why) {
  entry.unproven = std::min(entry.unproven.value_or(kind), kind);
  if (!std::ranges::contains(entry.not_shown, why)) entry.not_shown.push_back(std::move(why));
}

void describe_draft(const Subject& subject, Entry& entry) {
  const auto& draft = *subject.draft;
  entry.growth = draft.work.growth;
  entry.reason = draft.work.reason(draft.best.plan);
  if (entry.growth != Growth::constant) entry.plan = plan_lines(draft.best.plan, draft.work.node, draft.work.why);
  entry.fix = subject.cure;
  entry.worst = subject.probes.costliest;
  entry.typical_buffers = subject.probes.first_buffers;
  if (const auto& sweep = subject.sweep) {
    std::tie(entry.owners, entry.spread) = std::tie(sweep->owners, sweep->spread);
    if (sweep->typical_buffers) entry.typical_buffers = sweep->typical_buffers;
    if (!sweep->crowded.empty())
      entry.notes.push_back(fmt::format("one call {} {} rows; consider pages, with a LIMIT",
                                        draft.selector.statement.writes ? "changes" : "returns",
                                        count_text(sweep->crowded.front().rows)));
  }
  const bool takes_values = draft.selector.statement.parameter_count > 0;
  const bool is_fitted =
      subject.recorded && subject.probes.first_buffers && disagreement(subject).empty() && !is_misled(subject);
  entry.values = !subject.real_calls.empty()        ? ValueOrigin::seen
                 : subject.recorded && takes_values ? (is_fitted ? ValueOrigin::fitted : ValueOrigin::guessed)
                 : draft.assumptions.empty()        ? ValueOrigin::given
                                                    : ValueOrigin::guessed;
}

void list_doubts(const Subject& subject, const Surroundings& around, Entry& entry) {
  const auto& probes = subject.probes;
  if (const auto why = disagreement(subject); !why.empty()) doubt(entry, Unproven::record_disagrees, why);
  for (const auto& why : subject.draft->doubts) doubt(entry, Unproven::guessed_values, why);
  if (is_misled(subject))
    doubt(entry, Unproven::guessed_values,
          fmt::format("with the guessed values a call visits {}{} buffers, but the record shows far fewer; give the "
                      "statement in a file, with real values",
                      probes.harms.front().call.cut_short ? "more than " : "",
                      count_text(probes.harms.front().call.buffers)));
  if (probes.in_generic_plan)
    doubt(
        entry, Unproven::other,
        fmt::format("if the application prepares it, its generic plan visits {} buffers for some owner; say which with "
                    "--prepared yes or no",
                    count_text(probes.in_generic_plan->buffers)));
  if (!subject.other_schemas.empty())
    doubt(entry, Unproven::other,
          fmt::format(
              "{} schemas have its table, and only the largest were tried; audit one with --set search_path=SCHEMA",
              subject.other_schemas.size()));
  if (probes.healed)
    doubt(entry, Unproven::other,
          "an owner was over budget once, and not when it was measured again, as when a scan marks dead rows");
  if (const auto& unseen = subject.draft->work.unseen; !unseen.empty())
    doubt(entry, Unproven::other,
          "how its cost grows cannot be told: " + (entry.growth == Growth::unknown ? entry.reason : "it " + unseen));
  for (const auto& why : why_never_proven(subject.draft->best, subject.draft->selector))
    doubt(entry, Unproven::other, why);
  if (subject.obstacle) return;
  if (!probes.first_buffers && probes.harms.empty())
    doubt(entry, Unproven::no_rows, "its table has no row, so nothing was measured");
  for (const auto& why : subject.sweep ? subject.sweep->not_shown : std::vector<std::string>{})
    doubt(entry, Unproven::other, why);
  if (subject.sweep && subject.sweep->finished) return;
  if (!entry.not_shown.empty() || !probes.harms.empty()) return;
  doubt(entry, Unproven::out_of_time,
        around.options.depth != Depth::likeliest_owners
            ? "the time ran out before every owner was tried; raise --timeout or --buffers-per-second"
            : "only its likeliest owners were tried, because of --quick");
}

// It names no value, since some are hidden.
std::vector<Domain> domains_of(const draft::AnyDraft& draft, const sweep::Proof& proof) {
  const auto& selector = draft.selector;
  const bool covers_lists = proof.bound && proof.bound->by == sweep::BoundKind::list;
  std::vector<Domain> domains;
  std::map<std::string, std::size_t> first_with;  // The number of the first parameter with each `from`.
  std::optional<std::size_t> first_position;
  const auto owners = owner_keys(selector);
  for (std::size_t number = 1, place = 0; number <= selector.params.size() + selector.values.size(); ++number) {
    if (!selector.is_range_parameter(number)) {
      domains.push_back(
          covers_lists && draft.list.contains(number)
              ? Domain{number, "list",
                       draft.list.size() > 1 ? "any owner" : "any list that is no longer than the one that was tried"}
              : Domain{number, "fixed", "the one that was tried"});
      continue;
    }
    const auto from = selector.params.at(place).from.value_or("");
    const bool is_owner = std::ranges::contains(owners, place++);
    const auto first = first_with.try_emplace(from, number).first->second;
    if (!is_owner && !first_position) first_position = number;
    domains.push_back({number, is_owner ? "owner" : "position",
                       first != number ? fmt::format("the same value as ${}", first)
                       : is_owner      ? fmt::format("every value of {}", from)
                       : number == first_position
                           ? fmt::format("every value of {} in the owner's rows", from)
                           : fmt::format("the value of {} in the same row as ${}", from, *first_position)});
  }
  return domains;
}

void list_hurt_owners(const Subject& subject, Entry& entry) {
  constexpr std::size_t most_listed = 20;
  const auto keys = owner_keys(subject.draft->selector);
  std::map<sql::Values, std::int64_t> owners;
  for (const auto& [call, buffers] : subject.probes.over_budget) {
    if (call.second != PlanMode::custom && !subject.prepared) continue;
    auto& most = owners[values_at(keys, call.first)];
    most = std::max(most, buffers);
  }
  entry.hurt_owners = std::ssize(owners);
  const auto all_names = key_names(subject.draft->selector);
  const auto names = keys | std::views::transform([&](std::size_t place) { return all_names.at(place); }) |
                     std::ranges::to<std::vector>();
  for (const auto& [key, buffers] : owners) entry.hurt_for.push_back({range_text(names, key), buffers});
  std::ranges::stable_sort(entry.hurt_for, std::greater{}, &HurtOwner::buffers);
  entry.hurt_for.resize(std::min(entry.hurt_for.size(), most_listed));
}

void take_harm(const Subject& subject, const Surroundings& around, Entry& entry) {
  const auto& harm = subject.probes.harms.front();
  const auto& selector = subject.draft->selector;
  entry.status = harm.status;
  entry.cause = name_of(harm.cause);
  entry.reason = harm.reason;
  if (!harm.plan.empty()) entry.plan = harm.plan;
  if (harm.fix) entry.fix = harm.fix;
  if (!entry.fix) entry.fix = {harm.hint};
  entry.has_stock_fix = !entry.fix->sql && !entry.fix->rewrite && entry.fix->message == harm.hint;
  entry.costly_plan = harm.raw_plan;
  if (!harm.has_witness) return;
  entry.worst = harm.call;
  entry.is_shown_by_probe = true;
  entry.witness = witness_of(as_judged(selector, subject.draft->best), harm.call, around.session,
                             around.contracts[subject.contract].settings);
  entry.witness->reads_toast = harm.cause == Cause::toasted_values;
  if (!selector.range.empty()) list_hurt_owners(subject, entry);
  entry.all_counted = subject.sweep && subject.sweep->proven() && subject.draft->doubts.empty();
  entry.hurts_everyone = harm.hurts_everyone && !selector.range.empty();
}

// As when an operator pastes a witness. The application's own calls may come to share the entry of a PREPARE.
bool is_sent_by_hand(const workload::Recorded& recorded) {
  constexpr std::int64_t most_calls = 20;
  return sql::first_word_of(recorded.text) == "explain" ||
         (recorded.text.starts_with("PREPARE witness AS") && recorded.usage.calls <= most_calls);
}

void take_record(const Subject& subject, const Surroundings& around, Entry& entry) {
  const auto usage = *subject.usage();
  const auto& total = subject.recorded->usage;
  if (shows_harm(subject, usage) && !entry.hurts()) {
    entry.status = Status::violated;
    entry.cause = name_of(Cause::over_budget);
    entry.reason = fmt::format("the server's record shows {}; the budget is {}", usage_text(usage),
                               count_text((subject.draft ? subject.draft->selector.limits : Limits{}).buffer_budget()));
    if (subject.draft && entry.growth > Growth::constant)
      entry.reason += ". At best, " + subject.draft->work.reason(subject.draft->best.plan);
    if (!entry.fix)
      entry.fix = {
          fmt::format("{} Give the audit the server's log, with --log, for a slow call's real values. "
                      "If you have cured it already, audit again while it is being called",
                      subject.probes.first_buffers ? "no probe cost as much." : "it was not probed.")};
  } else if (shows_harm(subject, usage)) {
    if (entry.cause == name_of(Cause::over_budget)) entry.status = Status::violated;
    entry.notes.push_back(
        (guesses_cost_far_more(subject)
             ? "the guessed values may not show the real cause, since the record is over budget by far less: "
             : "the record agrees: ") +
        usage_text(usage));
  } else if (shows_harm(subject, total)) {
    entry.notes.push_back(fmt::format("the record as a whole shows {}; but the calls during the audit took {}",
                                      usage_text(total), usage_text(usage)));
  }
  entry.share = static_cast<double>(total.buffers) / static_cast<double>(std::max<std::int64_t>(1, around.all_buffers));
  // A statement that is merely popular, and reads no more than it returns, has nothing to be cured.
  const bool wastes = usage.buffers_per_call() > 20 * std::max(1.0, usage.rows_per_call()) ||
                      (entry.growth == Growth::table &&
                       usage.buffers_per_call() > lookup_buffers * std::max(1.0, usage.rows_per_call()));
  entry.heavy = entry.status == Status::ok && entry.share >= least_heavy_share &&
                total.buffers >= least_heavy_buffers && wastes && !shows_harm(subject, total);
  if (!entry.heavy) return;
  entry.cause = "heavy";
  entry.notes.push_back(
      fmt::format("it is within budget, but takes {:.0f}% of all buffers: {}", 100 * entry.share, usage_text(total)));
}

}  // namespace

Entry verdict_on(Subject subject, const Surroundings& around) {
  Entry entry{.id = subject.id,
              .sql = subject.real_calls.empty() ? subject.source.text : subject.recorded_text,
              .reason = "it was not planned",
              .reached = subject.reached,
              .contract = subject.contract};
  if (const auto& recorded = subject.recorded)
    std::tie(entry.query_id, entry.role, entry.total, entry.recorded) =
        std::tuple(recorded->id, recorded->role, recorded->usage, subject.usage());
  entry.only_in_log = subject.recorded && subject.recorded->only_in_log;
  if (entry.only_in_log) entry.recorded.reset();
  if (!subject.reached) doubt(entry, Unproven::not_reached, "the audit ended before it was measured");
  if (subject.draft) describe_draft(subject, entry);
  if (const auto& obstacle = subject.obstacle) {
    if (!subject.draft) entry.reason = obstacle->why;
    entry.role_to_trust = obstacle->role_to_trust;
    if (obstacle->by_design && !entry.only_in_log) {
      doubt(entry, entry.role_to_trust.empty() ? Unproven::record_alone : Unproven::needs_trust,
            "it was judged by its record alone: " + obstacle->why);
    } else {
      doubt(entry, Unproven::not_judged, obstacle->why);
    }
  }
  if (subject.draft) list_doubts(subject, around, entry);

  const bool is_opaque = subject.draft && entry.growth == Growth::unknown && !subject.recorded;
  entry.status =
      entry.unproven.value_or(Unproven::other) <= Unproven::not_judged || is_opaque ? Status::unknown : Status::ok;
  entry.is_misled = is_misled(subject);
  entry.has_unlikely_values =
      subject.draft && subject.draft->has_guess &&
      (!disagreement(subject).empty() || (!subject.earlier.record_is_outdated && guesses_cost_far_more(subject)));
  entry.is_by_hand = subject.recorded && is_sent_by_hand(*subject.recorded);
  if (!subject.probes.harms.empty() && !entry.is_misled) take_harm(subject, around, entry);
  if (subject.recorded) take_record(subject, around, entry);
  if (std::ranges::any_of(subject.real_calls, &workload::RealCall::timed_out))
    entry.hurts() ? entry.notes.push_back("the log has calls of it that timed out")
                  : doubt(entry, Unproven::record_disagrees,
                          "the log has calls of it that timed out, as when they wait for a lock");
  if (const auto path = std::ranges::find(subject.own_settings, "search_path", &Setting::name);
      entry.hurts() && path != subject.own_settings.end())
    entry.reason += ". That is with the search_path " + path->value;
  // For a statement that hurts, the proof is of the owners who were not found to be hurt.
  entry.proven =
      entry.not_shown.empty() && subject.sweep && subject.sweep->proven() && (entry.witness || !entry.hurts());
  if (entry.proven && !entry.hurts()) entry.proof = {domains_of(*subject.draft, subject.proof), subject.proof};
  if (entry.proof && !subject.real_calls.empty() && subject.draft->selector.statement.text != entry.sql)
    entry.proof->call = sql::form_of_call(subject.draft->selector.statement.text);
  if (entry.proof && subject.draft->selector.statement.writes)
    entry.notes.emplace_back(as_judged(subject.draft->selector, subject.draft->best).statement.whole.empty()
                                 ? "what is proven is its search for rows; the buffers of changing them are not counted"
                                 : "what is proven is the SELECT that picks its rows; the buffers of fetching each "
                                   "again and changing it are not counted");
  if (subject.proof.refuted && !entry.cause) entry.cause = "proof_refuted";
  if (entry.hurts()) entry.unproven.reset();
  entry.draft = std::move(subject.draft);
  return entry;
}

}  // namespace scanbound::audit
