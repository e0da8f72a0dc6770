#include "audit/examiner.hpp"

#include <fmt/format.h>
#include <ranges>

#include "audit/harm.hpp"
#include "audit/statements.hpp"

#include "audit/record_check.hpp"
#include "collect/server.hpp"
#include "embedded/queries.hpp"

#include "measure/cure.hpp"
#include "measure/planning_by_value.hpp"
#include "measure/scans.hpp"

#include "sql/keys.hpp"
#include "sql/quote.hpp"

namespace scanbound::audit {
namespace {

/// Once the calls that are over budget have cost this much, no more of a statement's owners are tried.
constexpr std::int64_t most_spent_over_budget = 150'000;
constexpr int most_connections_lost = 3;
constexpr Duration between_looks_at_code{100};

bool reads_only_the_catalog(const BestPlan& best) {
  return best.schema.reading_functions.empty() && best.schema.volatile_functions.empty() &&
         std::ranges::all_of(best.plan.nodes, [](const sql::PlanNode& node) {
           return !node.is_opaque() &&
                  (node.relation.empty() || node.schema == "pg_catalog" || node.schema == "information_schema");
         });
}

bool has_other_policies(pg::Link& link, const BestPlan& best, const std::string& role) {
  return std::ranges::any_of(best.schema.tables, [&](const TableOutline& table) {
    return table.row_security &&
           !pg::observe(link, embedded::queries::bound_by_policy, {std::to_string(table.oid), role}).empty();
  });
}

draft::AnyOptions draft_options_for(const Subject& subject) {
  constexpr std::int64_t least_calls_to_tell = 3;
  draft::AnyOptions options{.may_vary_settings = true};
  if (!subject.real_calls.empty()) options.most_buffers_for_a_row = most_buffers_for_a_row;
  if (const auto usage = subject.usage()) {
    options.recorded_rows = std::clamp<std::int64_t>((usage->rows + usage->calls - 1) / usage->calls, 1, max_rows);
    options.rows_show_limit =
        usage->calls >= least_calls_to_tell && usage->rows == usage->calls * *options.recorded_rows;
  }
  return options;
}

Obstacle obstacle_in(const Subject& subject, const pg::Error& error) {
  auto why = error.sqlstate.starts_with("22") ? sql::without_quoted_value(error.what()) : in_one_line(error);
  if (why.contains("configuration parameter")) why += "; give any one value for it: --set NAME=VALUE";
  if (subject.recorded && why.contains("row-level security policy"))
    why += "; audit it with --role " + subject.recorded->role;
  // The record outlives temporary tables, and the migrations that drop others.
  const bool is_gone =
      subject.recorded && (error.sqlstate == "42P01" || error.sqlstate == "42703" || error.sqlstate == "3F000");
  if (is_gone) why += ". It is temporary, has been dropped, or needs --set search_path=SCHEMA";
  // An ORM writes an empty list as `1 != 1`, which the record has as `$1 != $2`.
  return {why, is_gone || (subject.recorded && why.starts_with("the statement scans no table"))};
}

}  // namespace

Examiner::Examiner(const Options& options)
    : options_(options),
      link_(std::in_place, options.dsn, std::stop_token()),
      server_(collect::read_server(*link_)),
      role_(collect::read_role(*link_, options.role)),
      trust_(options.trusted),
      pace_(options.buffers_per_second, options.stop) {
  const auto login = pg::observe(*link_, "SELECT current_user AS name").front().text("name");
  session_ = pg::Identity{options.role.value_or(login), role_.settings}.as_settings();
  role_.settings.push_back(no_workers());
}

Load Examiner::load() const {
  auto load = load_;
  load.buffers = pace_.spent();
  return load;
}

std::vector<Contract> Examiner::contracts() const {
  return scopes_ | std::views::transform(&Scope::contract) | std::ranges::to<std::vector>();
}

std::size_t Examiner::scope_for(const Settings& settings) {
  const auto known =
      std::ranges::find_if(scopes_, [&](const Scope& scope) { return scope.contract.settings == settings; });
  if (known != scopes_.end()) return static_cast<std::size_t>(known - scopes_.begin());
  scopes_.push_back({{.name = "audit", .role = options_.role, .settings = settings, .hiding = options_.hiding},
                     {collect::SchemaReader(server_)}});
  return scopes_.size() - 1;
}

void Examiner::attempt(Subject& subject, const std::function<void()>& work) {
  try {
    work();
    connections_lost_ = 0;
  } catch (const TurnIsOver&) {
    // What the turn found is in the subject already.
  } catch (const pg::Error& error) {
    subject.obstacle = obstacle_in(subject, error);
    subject.only_counted = reads_nothing(subject.source.text, error);
    if (error.fault != pg::Fault::connection_failed && error.fault != pg::Fault::connection_lost &&
        error.fault != pg::Fault::server_silent)
      return;
    link_.emplace(options_.dsn, std::stop_token());
    if (++connections_lost_ == most_connections_lost) lost_ = error.what();
  } catch (const sql::SyntaxError& error) {
    subject.obstacle = {in_one_line(error), subject.recorded.has_value()};
  } catch (const std::exception& error) {
    subject.obstacle = {in_one_line(error)};
  }
}

bool Examiner::is_trusted(Subject& subject) {
  if (!subject.recorded) return true;  // A file is the user's own.
  if (pg::Clock::now() > trust_read_at_ + between_looks_at_code) {
    trust_.notice_changes(*link_);
    trust_read_at_ = pg::Clock::now();
  }
  const auto reach =
      trust_.reach_of(*link_, application(subject.contract).identity_for_any_range(), subject.source.text);
  if (reach.obstacle.empty()) return true;
  subject.obstacle = {reach.obstacle, true, reach.stranger};
  subject.only_counted = !reach.has_tables && !reach.has_functions;
  return false;
}

// The user's flags come first, then what the call's session had set, then what is stored for its role.
Settings Examiner::settings_of(const Subject& subject) const {
  auto settings = options_.settings;
  const auto add = [&](const Setting& setting) {
    if (!std::ranges::contains(settings, setting.name, &Setting::name)) settings.push_back(setting);
  };
  std::ranges::for_each(subject.own_settings, add);
  if (subject.recorded && subject.recorded->search_path && !options_.role)
    add({"search_path", *subject.recorded->search_path});
  return settings;
}

void Examiner::draft(Subject& subject) {
  const auto settings = settings_of(subject);
  subject.contract = scope_for(settings);
  if (!is_trusted(subject)) return;

  auto draft = draft::draft_any(application(subject.contract), scopes_[subject.contract].walks.reader, subject.source,
                                draft_options_for(subject));
  if (subject.recorded && reads_only_the_catalog(draft.best)) {
    subject.only_counted = true;
    return;
  }
  if (subject.recorded && !options_.role && !subject.recorded->role.empty() &&
      has_other_policies(*link_, draft.best, subject.recorded->role)) {
    subject.obstacle = {"row-level security applies to the role that sends it; audit it with --role " +
                        subject.recorded->role};
    return;
  }
  subject.contract = scope_for(draft::settings_for(draft, settings));
  draft.selector.name = "statement";
  draft.selector.prepared = subject.prepared != false;
  if (const auto& owner = subject.earlier.hurt_owner;
      owner && !owner->empty() && owner->size() == draft.selector.arity())
    draft.selector.samples.insert(draft.selector.samples.begin(), *owner);
  const auto judged = as_judged(draft.selector, draft.best);
  if (const auto cure =
          find_cure(draft.best, judged, judged.samples.empty() ? sql::Values(judged.arity()) : judged.samples.front()))
    subject.cure = {cure->advice, cure->index, cure->rewrite};
  if (const auto why = why_not_run(draft.best)) subject.obstacle = {*why, subject.recorded.has_value()};
  if (subject.values_that_vary > draft.selector.arity() && !only_looks_up(draft.best, judged))
    draft.doubts.emplace_back(
        "its calls differ in more than their owner, and owners were tried with the values of only one");
  // A LIMIT takes the place of cursor_tuple_fraction.
  if (subject.opens_a_cursor && !judged.statement.blocks.front().limit && !only_looks_up(draft.best, judged))
    draft.doubts.emplace_back(
        "a cursor is planned for its first rows, and its query was probed with the plan for all of them");
  auto accounted = draft.selector.arity();
  for (const auto& block : draft.selector.statement.blocks)
    accounted += (block.limit ? 1 : 0) + (block.has_offset ? 1 : 0);
  if (subject.values_seen_once > accounted && draft.work.growth != Growth::constant &&
      !only_scans_a_tiny_table(draft.best, judged))
    draft.doubts.emplace_back("only one real call was seen, so it is not known which of its values vary");
  subject.draft = std::move(draft);
}

void Examiner::count(const sweep::Trial& trial) {
  ++load_.probes;
  load_.probes_cut_short += trial.finished() ? 0 : 1;
  load_.temp_bytes += trial.plan.temp_blocks * server_.block_size;
}

sweep::TrialOptions Examiner::trial_options(Subject& subject, const Selector& judged) {
  return {.first_try = first_try,
          .names_vanished_owners = true,
          .most_spent_over_budget = most_spent_over_budget,
          .recall =
              [&subject](const sql::Values& params, PlanMode mode) {
                const auto known = subject.probes.over_budget.find({params, mode});
                return known != subject.probes.over_budget.end() ? std::optional(known->second) : std::nullopt;
              },
          .on_trial =
              [this, &subject, &judged](const sql::Values& params, PlanMode mode, const sweep::Trial& trial) {
                count(trial);
                note_trial(subject, judged, options_.hiding, {params, trial.buffers, !trial.finished(), mode}, trial);
              }};
}

void Examiner::probe_as_drafted(Subject& subject) {
  attempt(subject, [&] {
    draft(subject);
    if (subject.draft && !subject.obstacle) take_costliest_call(subject);
    if (subject.draft && !subject.obstacle) probe_likely_owners(subject);
  });
  subject.reached = true;
}

void Examiner::probe_likely_owners(Subject& subject) {
  const auto app = application(subject.contract);
  const auto& best = subject.draft->best;
  const auto judged = as_judged(subject.draft->selector, best);
  auto options = trial_options(subject, judged);
  options.plans_generic = false;
  const sweep::Spend spend = [this](std::int64_t buffers) { pace_.spend(buffers); };
  const auto owners = scopes_[subject.contract].owners.of(app, judged, best);
  if (!owners.empty()) subject.probes.largest_owner = owners.back();
  sweep::OwnerTrials trials(app, judged, best.schema, spend, options);
  for (const auto& params : owners) {
    // Where the record shows far less, another owner tells whether the guessed values are to blame.
    if ((!subject.probes.harms.empty() && !is_misled(subject)) || (must_stop() && subject.probes.first_buffers)) break;
    if (!trials.run(params, PlanMode::custom)) subject.probes.refusal = trials.refusal();
  }
  trials.rest();
  if (!subject.probes.first_buffers && !subject.probes.refusal.empty())
    subject.obstacle = {"it failed with the values that were tried: " + subject.probes.refusal};
}

advice::Sample Examiner::sample_of(std::size_t scope, const Selector& judged, const Call& call) {
  const auto identity = application(scope).identity(judged.resolve(scopes_[scope].contract.settings, call.params));
  return {std::make_shared<const std::string>(judged.statement.unlocked), judged.bind(call.params), call.params,
          identity.with(collect::plan_mode_setting(call.mode)).settings};
}

std::vector<advice::Sample> Examiner::samples_of(const Subject& subject) {
  std::vector<advice::Sample> samples;
  if (!subject.draft || subject.obstacle) return samples;
  const auto judged = as_judged(subject.draft->selector, subject.draft->best);
  const auto add = [&](const Call& call) {
    auto sample = sample_of(subject.contract, judged, call);
    if (std::ranges::contains(samples, sample.values, &advice::Sample::values)) return;
    if (!samples.empty()) sample.sql = samples.front().sql;
    samples.push_back(std::move(sample));
  };
  for (const auto& harm : subject.probes.harms) {
    if (harm.has_witness) add(harm.call);
  }
  if (const auto params = options_.scratch_dsn && !samples.empty()
                              ? for_a_new_owner(subject, judged, samples.front().params)
                              : std::nullopt)
    add({*params});
  if (subject.probes.costliest) add(*subject.probes.costliest);
  samples.insert(samples.end(), subject.real_samples.begin(), subject.real_samples.end());
  std::ranges::for_each(subject.probes.spread, add);
  if (const auto probed = samples.size(); probed > 0 && subject.probes.largest_owner && !subject.probes.harms.empty()) {
    add({*subject.probes.largest_owner});
    samples.back().was_probed = samples.size() == probed;
  }
  return samples;
}

bool Examiner::may_run(std::size_t contract, const std::string& statement) {
  trust_.notice_changes(*link_);
  return trust_.reach_of(*link_, application(contract).identity_for_any_range(), statement).obstacle.empty();
}

}  // namespace scanbound::audit
