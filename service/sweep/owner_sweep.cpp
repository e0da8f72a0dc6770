// The owners that one index keeps together: steps 1 to 3 and 6 of the argument in owner_sweeper.hpp.

#include "sweep/owner_sweep.hpp"

#include <fmt/ranges.h>
#include <ranges>
#include <utility>

#include "collect/ranges.hpp"
#include "embedded/queries.hpp"
#include "measure/scan_growth.hpp"
#include "measure/spellings.hpp"
#include "rules/wording.hpp"
#include "sql/index_condition.hpp"
#include "sql/mentions.hpp"
#include "sweep/owner_sweeper.hpp"
#include "sweep/owner_trials.hpp"

#include "sweep/swept_index.hpp"

namespace scanbound::sweep {
namespace {

constexpr std::ptrdiff_t largest_always_probed = 10;

BestPlan with_unseen_code(const collect::Application& app, collect::SchemaReader& reader, const Selector& selector,
                          BestPlan best) {
  pg::Transaction transaction(app.link.connection(), pg::catalog_limit, app.identity_for_any_range());
  auto views = reader.add_unseen_functions(transaction, selector.statement.text, best.schema);
  // A view's LIMIT could be taken for one in the statement, so no owner is bounded then either.
  best.schema.may_look_up |= std::ranges::any_of(views, [](const std::string& text) {
    return std::ranges::any_of(sql::mentions_in(text).names, [](const sql::Mention& word) {
      return !word.is_quoted && (word.name == "limit" || word.name == "offset" || word.name == "fetch");
    });
  });
  std::ranges::move(doubts_of_spelling(best, as_judged(selector, best), std::move(views)),
                    std::back_inserter(best.unmeasured));
  return best;
}

// For each setting that names a parameter, the number which that has or would have.
std::map<std::string, std::size_t> numbers_of_settings(const Settings& settings, const Selector& selector) {
  std::map<std::string, std::size_t> numbers;
  for (const auto& [number, place] : parameter_places(selector)) {
    for (const auto& setting : settings) {
      if (setting.parameter() == selector.params[place].name) numbers[setting.name] = number;
    }
  }
  return numbers;
}

}  // namespace

OwnerSweep::OwnerSweep(const collect::Application& app, const Selector& written, BestPlan best, SharedWalks& shared,
                       const Spend& spend, Sweep& sweep, const TrialOptions& options)
    : app_(app),
      shared_(shared),
      spend_(spend),
      sweep_(sweep),
      best_(with_unseen_code(app, shared.reader, written, std::move(best))),
      selector_(as_judged(written, best_)),
      uses_{sql::with_plain_parameters(best_.plan, numbers_of_settings(app.contract.settings, selector_)),
            {},
            best_.schema},
      scan_(owner_scan(best_, selector_)),
      table_(scan_ ? best_.schema.table_of(best_.plan.nodes[*scan_]) : nullptr),
      trials_(app, selector_, best_.schema, spend, options),
      tally_(selector_, options.most_spent_over_budget, sweep),
      statistics_([this]() -> pg::Link& { return this->app().link; }, best_, tally_),
      options_(options) {}

Proof OwnerSweep::run() {
  sweep_.budget = selector_.limits.buffer_budget();
  if (table_ != nullptr) sweep_.table = sweep_.index = table_->sql_name;
  if (const auto why = why_not_run(best_)) {
    tally_.not_shown(*why);
    return {};
  }
  for (const auto& why : why_never_proven(best_, selector_)) tally_.not_shown(why);
  if (selector_.arity() == 0 || !selector_.names_owners() || table_ == nullptr) {
    if (selector_.arity() > 0) tally_.not_shown("only its samples were probed, since some parameter has no `from`");
    for (const auto& params : collect::pick_ranges(app(), selector_, nullptr)) probe(params, true);
    sweep_.owners = sweep_.probed;
  } else {
    other_columns_ = other_owner_columns(uses_, selector_, *scan_);
    for (auto& column : other_columns_) column.table = best_.schema.table_of(best_.plan.nodes[column.scan]);
    plans_by_value_ = may_plan_by_value(uses_, selector_);
    paging_.emplace(best_, selector_, *scan_);
    if (const auto key = key_between_two_parameters(best_, selector_, *scan_))
      tally_.not_shown(fmt::format(
          "two parameters bound {} from both sides, and only calls that take both from one row were tried", *key));
    seen_.emplace(best_, selector_, *scan_, other_columns_, plans_by_value_);
    try_largest_from_elsewhere();
    if (!by_unique_key() && !by_index()) by_heap();
    try_owners_without_rows();
    try_owners_from_elsewhere();
    try_owners_outside_the_index();
  }
  hold_generic_plan_to_the_same();
  if (seen_) doubt_absent_owners();
  try_made_up_calls_in_generic_plan();
  doubt_what_probes_leave_out();
  doubt_stand_in();
  if (const auto* census = bound_ && !keys_->keys.empty() ? census_of(*keys_) : nullptr) challenge(*census);
  trials_.rest();
  tally_.finish();

  proof_.probed = std::max<std::int64_t>(0, sweep_.owners - proof_.bounded);
  return proof_;
}

Work OwnerSweep::work_in(const sql::Plan& plan, const sql::Values& params) const {
  return work_of(plan, best_.schema, selector_, selector_.bind(params));
}

// Null if the planner will not walk the index.
const Census* OwnerSweep::census_of(const OwnerKeys& keys) {
  auto& progress = shared_.censuses[fmt::format("{} {} {}", keys.index.sql_name, keys.keys.size(), keys.constants)];
  if (progress.state == CensusProgress::State::under_way) {
    take_census(app(), keys, std::max(selector_.limits.time, pg::catalog_limit), spend_, progress);
  }
  return progress.state == CensusProgress::State::finished ? &progress.census : nullptr;
}

const HeapValues& OwnerSweep::heap_values(const TableOutline& table, const std::vector<std::string>& expressions,
                                          const std::vector<std::string>& toasted) {
  auto& found = shared_.heaps[fmt::format("{} {} {}", table.sql_name, expressions, toasted)];
  walk_heap(app(), table, expressions, toasted, std::max(selector_.limits.time, pg::catalog_limit), spend_, found);
  return found;
}

// False where no index keeps an owner's rows together.
bool OwnerSweep::by_index() {
  keys_ = OwnerKeys::of(app(), best_, *scan_);
  if (!keys_) return false;

  const auto owner_keys = keys_->index.key_texts() | std::views::drop(keys_->first) |
                          std::views::take(keys_->keys.size()) | std::ranges::to<std::vector>();
  for (const auto& [number, place] : parameter_places(selector_)) {
    const auto& from = *selector_.params[place].from;
    sources_.push_back(sql::find_key(owner_keys, from));
    if (!sources_.back() && !paging_->take_if_cursor(number, from)) other_parameters_.push_back(place);
  }
  if (keys_->keys.empty() && !other_parameters_.empty()) return false;
  // Where the planner will not walk this index, it is mostly because it prefers another with the same first keys.
  for (const auto& index : table_->indexes) {
    if (keys_->keys.empty() || census_of(*keys_) != nullptr) break;
    if (auto other = keys_->on(app(), index); other && census_of(*other) != nullptr) keys_ = std::move(other);
  }
  if (!keys_->keys.empty() && census_of(*keys_) == nullptr) return false;
  sweep_.index = keys_->index.sql_name;
  bound_.emplace(best_, selector_, *keys_, app_.server.block_size);

  paging_->find_rival_orders(*keys_);
  cursor_may_stray_ = paging_->has_rival_in_a_part() ||
                      (!paging_->is_plain() && (paging_->bounds().empty() || !paging_->rival_orders().empty()));
  if (plans_by_value_ || cursor_may_stray_ || (paging_->has_cursor() && !other_parameters_.empty())) bound_->give_up();
  for (const auto& [from, bound] : paging_->bounds()) {
    for (auto& value : statistics_.from_end_to_end(*table_, bound.key))
      sampled_cursors_.emplace_back(from, std::move(value));
  }
  some_cursor_sorts_ = keys_->keys.empty();
  if (keys_->keys.empty()) {
    sweep_.owners = 1;
    try_owner({{}, unbounded}, true);
    if (paging_->has_cursor()) try_toasted_owners();
    return true;
  }
  const auto* census = census_of(*keys_);
  std::tie(sweep_.owners, sweep_.live_rows) = std::tie(census->owners, census->live_rows);
  while (named_by_key_.size() < keys_->keys.size())
    named_by_key_.push_back(statistics_.named_values(*keys_, named_by_key_.size()));
  try_cursors_across_the_table(*census);
  try_named_owners(*census);
  try_an_owner_of_each_part();
  for (const auto& owner : census->spread) try_owner(owner, true);
  if (!census->largest.empty()) try_owner(census->largest.back(), false);
  try_toasted_owners();
  try_extremes_of_other_parameters(*census);

  try_large_owners(*keys_);
  for (std::size_t i = 0; i < bound_->indexes().size(); ++i) {  // NOLINT(modernize-loop-convert): probes add to it.
    const auto& index = *bound_->indexes()[i];
    if (index.sql_name == keys_->index.sql_name) continue;
    const auto other = keys_->on(app(), index);
    const bool counted = other && census_of(*other) != nullptr;
    if (!counted) bound_->give_up();
    try_large_owners(counted ? *other : *keys_);
  }
  try_large_owners(*keys_);

  doubt_walks();
  try_outermost_pages();
  if (lacks_other_values_ && !try_every_other_value()) try_commonest_values();
  return true;
}

// Step 3.
void OwnerSweep::try_toasted_owners() {
  // What the best plan leaves to its index, another may fetch.
  auto read = tested_columns(best_, *table_);
  // The best plan lacks what a fixed value rules out, and the generic one does not.
  for (const auto* plan :
       {&std::as_const(best_.plan), trials_.generic_plan() ? &*trials_.generic_plan() : &best_.plan}) {
    for (const auto& scan : plan->nodes) {
      if (best_.schema.table_of(scan) != table_) continue;
      sql::parse_expression(fmt::format("ROW({}, {})", fmt::join(scan.output, ", "), scan.filter))
          .for_each([&](const sql::Expression& part) {
            if (part.form == sql::Form::column) read.insert(part.name);
          });
    }
  }
  // A scan does not show which of its columns a subquery takes.
  if (std::ranges::contains(best_.plan.nodes, "SubPlan", &sql::PlanNode::relationship)) read.insert("*");
  std::vector<std::string> columns;
  for (const auto& [name, column] : table_->columns) {
    if (column.toastable && read.contains(name)) columns.push_back(sql::quote_name(name));
  }
  // A whole row has the values of its dropped columns too. Only inside a call does `item.*` stay one value.
  if (read.contains("*")) columns = {fmt::format("coalesce({}.*)", sql::quote_name(table_->name))};
  if (columns.empty() || (bound_->bounds_none() && !paging_->has_cursor() && other_parameters_.empty())) return;
  std::vector<std::string> expressions;
  for (const auto& key : keys_->keys) expressions.push_back(key.expression);
  if (expressions.empty()) expressions.emplace_back("true");
  const auto& toasted = heap_values(*table_, expressions, columns);
  if (!toasted.complete)
    tally_.not_shown(fmt::format("more than {} owners have values in TOAST", count_text(max_owners_probed)));
  if (!toasted.values.empty() && paging_->has_cursor())
    tally_.not_shown("some pages have values in TOAST, and not every page was read");
  if (!toasted.values.empty() && !other_parameters_.empty())
    tally_.not_shown("some rows have values in TOAST, and not every call that finds one was made");
  if (keys_->keys.empty()) return;
  for (const auto& key : std::views::keys(toasted.values)) {
    if (!std::ranges::contains(key, sql::Value())) try_owner({key, 0}, false);
  }
}

void OwnerSweep::try_large_owners(const OwnerKeys& keys) {
  const auto& census = *census_of(keys);
  const auto note_those_left_out = [&] {
    if (!bound_->bounds(census.largest_left_out))
      tally_.not_shown(fmt::format("{}, and only the largest {} were probed",
                                   bound_->bounds_none() ? "no owner's size bounds its plan"
                                                         : "many owners are too large to be bounded by their size",
                                   count_text(max_owners_probed)));
  };
  // Whoever shares out the time should know early that no proof can come of this.
  if (bound_->bounds_none()) note_those_left_out();
  // One probe can show that the plan does not stop after all, so those that were passed over are looked at again.
  const auto reach = [&] { return std::pair(bound_->most_read(), bound_->most_rows()); };
  for (std::pair<std::int64_t, std::int64_t> assumed{-1, -1}; std::exchange(assumed, reach()) != reach();) {
    for (const auto& [place, owner] : std::views::enumerate(census.largest)) {
      if (!bound_->bounds(owner.rows) || (place < largest_always_probed && owner.rows > bound_->most_rows()))
        try_owner(owner, false);
    }
  }
  bound_->require_a_plan();
  note_those_left_out();
  note_gaps(keys, census, *scan_);
}

// The parameters for the owner's first row and for its last; or the one set that its key gives.
std::vector<sql::Values> OwnerSweep::ranges_of(const sql::Values& key) {
  if (std::ranges::all_of(sources_, [](auto& source) { return source.has_value(); })) {
    sql::Values params;
    for (const auto& source : sources_) params.push_back(key[*source]);
    return {params};
  }
  return ranges_at(key, 0);
}

// The parameters for the rows that lie so deep in the owner's, from either end.
std::vector<sql::Values> OwnerSweep::ranges_at(const sql::Values& key, std::int64_t depth) {
  auto ranges = keys_->ranges_at(app(), selector_, key, depth);
  spend_(2 * depth);
  return ranges;
}

// Where a probe costs more than the bound says, something is at work that the bound does not know of. An owner with
// `rows` of 0 is one that has values in TOAST.
void OwnerSweep::hold_bound_to(const Trial& trial, const sql::Values& params, const CountedOwner& owner) {
  if (trial.finished()) bound_->allow_for(trial.plan, work_in(trial.plan, params));
  if (owner.rows == 0 || owner.rows == unbounded) return;
  if (trial.finished() ? trial.buffers > bound_->cost_at(owner.rows) : bound_->bounds(owner.rows)) bound_->give_up();
}

void OwnerSweep::try_ends_of(const CountedOwner& owner, Tried& tried) {
  const bool stands_for_others = !named_.contains(owner.key);
  tried.ranges = ranges_of(owner.key);
  for (const auto& [end, params] : std::views::enumerate(tried.ranges)) {
    const auto trial = probe(params, false);
    if (!trial) continue;
    if (!tried.buffers && trial->end != Trial::End::timed_out) tried.buffers = trial->buffers;
    if (stands_for_others) hold_bound_to(*trial, params, owner);
    if (!is_within_budget(*trial)) return void(costly_.insert(owner.key));
    if (!paging_->has_cursor() && other_parameters_.empty()) continue;
    const bool stays = bound_->stays_on_stretch(trial->plan);
    // Its other calls are bounded by its size too, so that index has to be counted.
    if (stays && !stands_for_others) bound_->allow_for(trial->plan, work_in(trial->plan, params));
    tried.leaves_stretch |= !stays;
    if (!is_as_walked(trial->plan, params)) tried.unwalked_ends.push_back(end);
  }
  for (const auto& end : tried.ranges) try_first_page(end, stands_for_others);
}

void OwnerSweep::try_owner(const CountedOwner& owner, bool is_typical) {
  if (tally_.gave_up()) return;
  const auto [known, fresh] = tried_.try_emplace(owner.key);
  auto& tried = known->second;
  if (fresh) try_ends_of(owner, tried);
  if (is_typical && tried.buffers) tally_.add_typical(*tried.buffers);
  const bool may_stray = tried.leaves_stretch || (named_.contains(owner.key) && !paging_->rival_orders().empty());
  if ((owner.rows > bound_->most_rows() || may_stray) && !costly_.contains(owner.key) && !tried.ranges.empty() &&
      tried.paged_as < owner.rows) {
    tried.paged_as = owner.rows;
    try_every_page(owner, tried);
  }
}

std::optional<Trial> OwnerSweep::probe(const sql::Values& params, bool is_typical) {
  if (tally_.gave_up()) return std::nullopt;
  auto trial = trials_.run(params, PlanMode::custom);
  if (!trial) {
    tally_.add_refusal(trials_.refusal());
    return trial;
  }
  tally_.add(params, *trial);
  if (trial->finished()) note_plan(trial->plan, PlanMode::custom);
  if (is_typical && trial->end != Trial::End::timed_out) tally_.add_typical(trial->buffers);
  if (trial->adopts_generic && !std::exchange(adoption_is_sure_, true)) adopter_ = params;
  if (trial->finished()) keep_if_dearest(params, trial->plan);
  if (!trial->finished() || !is_off_generic(trial->plan)) return trial;
  off_generic_.push_back(params);
  generic_plan_differs_ = generic_plan_differs_ || !same_steps(trial->plan, *trials_.generic_plan());
  return trial;
}

// The application may never send it, so it can withdraw the proof, and raises no alarm. No value if it is refused, or
// over budget.
std::optional<sql::Plan> OwnerSweep::plan_of_made_up(const sql::Values& params, const char* what) {
  auto trial = trials_.run_unreported(params, PlanMode::custom);
  if (!trial) withdrawal_ = fmt::format("the statement failed for {}: {}", what, trials_.refusal());
  if (!trial || !is_within_budget(*trial)) return std::nullopt;
  note_plan(trial->plan, PlanMode::custom);
  keep_if_dearest(params, trial->plan);
  return std::move(trial->plan);
}

// The proof is of the other owners.
bool OwnerSweep::is_known_to_be_hurt(const sql::Values& params) const {
  const auto places = parameter_places(selector_);
  const auto owners = owner_parameters(selector_);
  return std::ranges::any_of(sweep_.suspects, [&](const Suspect& suspect) {
    return suspect.owner && std::ranges::all_of(std::views::keys(owners), [&](std::size_t number) {
             return suspect.owner->params[places.at(number)] == params[places.at(number)];
           });
  });
}

// The same for a call that the proof is to cover, under the generic plan too.
std::optional<sql::Plan> OwnerSweep::require_within_budget(const sql::Values& params, const char* what) {
  if (!may_be_proven() || is_known_to_be_hurt(params)) return std::nullopt;
  auto plan = plan_of_made_up(params, what);
  if (!plan && may_be_proven()) withdrawal_ = fmt::format("{} would be over budget in the custom plan", what);
  if (plan && is_off_generic(*plan)) made_up_.emplace(params, what);
  return plan;
}

void OwnerSweep::doubt_what_probes_leave_out() {
  if (withdrawal_) tally_.not_shown(*withdrawal_);
  if (trials_.has_left_out_toast())
    tally_.not_shown("a probe that fetches its values from TOAST gets another plan, so those were not counted");
  if (largest_scanned_ > sweep_.budget && may_be_proven() &&
      pg::observe(app().link, embedded::queries::scans_start_anywhere, {std::to_string(largest_scanned_)})
          .front()
          .flag("anywhere"))
    tally_.not_shown(
        "a scan of a large table starts where the last one ended, so the next call may have further to go");
  if (may_read_ahead_) tally_.not_shown("its plan has parallel workers, which may read far ahead of a LIMIT");
}

void SharedWalks::trim() {
  constexpr std::size_t most_keys = 200'000;
  std::size_t keys = 0;
  for (const auto& [name, progress] : censuses) keys += progress.census.largest.size();
  for (const auto& [name, found] : heaps) keys += found.values.size();
  if (keys <= most_keys) return;
  censuses.clear();
  heaps.clear();
}

Proof sweep_owners(const collect::Application& app, const Selector& selector, BestPlan best, SharedWalks& shared,
                   const Spend& spend, Sweep& sweep, const TrialOptions& options) {
  shared.trim();
  return OwnerSweep(app, selector, std::move(best), shared, spend, sweep, options).run();
}

}  // namespace scanbound::sweep
