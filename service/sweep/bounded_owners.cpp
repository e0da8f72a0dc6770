// The owners whom only a bound covers: steps 3, 10 and 11 of the argument in owner_sweeper.hpp.

#include <fmt/format.h>

#include <random>
#include <ranges>

#include "collect/dead_rows.hpp"
#include "collect/ranges.hpp"
#include "measure/key_use.hpp"
#include "measure/scan_growth.hpp"
#include "rules/wording.hpp"
#include "sweep/owner_sweeper.hpp"

namespace scanbound::sweep {

StepFacts OwnerSweep::step_facts() {
  const auto dead_rows = [this](const TableOutline& table) {
    if (!dead_rows_.contains(table.oid))
      dead_rows_[table.oid] = collect::most_buffers_of_dead_rows(app().link, {&table, 1});
    return dead_rows_[table.oid];
  };
  const auto count = [this](const sql::Plan& plan, std::size_t scan) -> std::optional<std::int64_t> {
    if (std::ranges::contains(all_terms_of(plan, scan), sql::Test::any_of, &sql::Term::test)) return std::nullopt;
    const BestPlan planned{plan, {}, best_.schema};  // The keys point into it.
    const auto keys = OwnerKeys::of(app(), planned, scan);
    const auto* census = keys && !keys->keys.empty() &&
                                 !KeyUses(keys->index, *index_node_of(plan, scan)).skips(best_.schema.server_version)
                             ? census_of(*keys)
                             : nullptr;
    if (census == nullptr || !census->gaps.empty()) return std::nullopt;
    return census->largest.empty() ? 0 : census->largest.front().rows;
  };
  return {dead_rows,
          [this, count](const sql::Plan& plan, std::size_t scan) -> std::optional<std::int64_t> {
            const auto* reader = index_node_of(plan, scan);
            if (reader == nullptr) return std::nullopt;
            const auto name = reader->index + reader->index_condition;
            if (!fan_outs_.contains(name)) fan_outs_[name] = count(plan, scan);
            return fan_outs_[name];
          },
          app_.server.block_size};
}

// Step 10. The planner expects one row for any value of a unique column, so all of them get the same plan.
bool OwnerSweep::by_unique_key() {
  if (plans_by_value_ || selector_.arity() != 1 || !only_looks_up(best_, selector_)) return false;
  std::size_t uses = 0;
  for (const auto& node : best_.plan.nodes)
    uses += sql::parameters_in(node.index_condition).size() + sql::parameters_in(node.filter + node.join_filter).size();
  const auto* index = table_->index_named(best_.plan.nodes[*scan_].index);
  if (uses != 1 || index == nullptr || !index->unique || index->keys.size() != 1 || !index->predicate.empty() ||
      !table_->columns.contains(sql::column_of(index->keys.front().text).value_or("")))
    return false;
  auto facts = step_facts();
  facts.fan_out = [](auto&&...) { return std::nullopt; };
  Bound bound{BoundKind::unique_key};
  const auto fits = [&](const sql::Plan& plan) {
    const auto cost = cost_of_plan(plan, best_.schema, selector_, "", {}, facts);
    if (cost) bound.buffers = std::max(bound.buffers, cost->buffers.fixed);
    return cost && bound.buffers <= sweep_.budget;
  };
  if (!fits(best_.plan)) return false;
  const auto ranges = collect::pick_ranges(app(), selector_, best_);
  // A probe that does not fit is left to the census, which then makes it again.
  for (const auto& params : ranges) {
    const auto trial = probe(params, true);
    if (!trial || !trial->finished() || !fits(trial->plan) || trial->buffers > bound.buffers) return false;
  }
  if (ranges.empty() || (trials_.generic_plan() && !fits(*trials_.generic_plan()))) return false;
  bound.premises = {fmt::format("{} is unique, so every value gets the same plan", index->sql_name),
                    "each table is read by a unique key or scanned whole, and has no value in TOAST",
                    "the server counts few dead rows in them, and no transaction keeps those alive",
                    "the owners were not counted: their number is the planner's estimate"};
  sweep_.live_rows = pg::observe(app().link, "SELECT reltuples::bigint AS rows FROM pg_class WHERE oid = $1",
                                 {std::to_string(table_->oid)})
                         .front()
                         .integer("rows");
  sweep_.owners = std::max(sweep_.live_rows, std::ssize(ranges));
  proof_ = {.bounded = sweep_.owners - std::ssize(ranges), .bound = bound, .challenges = std::ssize(ranges)};
  return true;
}

// Step 11.
void OwnerSweep::challenge(const Census& census) {
  constexpr std::size_t smallest = 2;
  constexpr std::size_t drawn = 4;
  std::vector<CountedOwner> covered;
  std::ranges::copy_if(census.largest, std::back_inserter(covered),
                       [&](const CountedOwner& owner) { return !tried_.contains(owner.key); });
  if (covered.empty() || !sweep_.not_shown.empty()) return;
  // A plan that came up late may have changed the bound, after the owners who are too large for it were tried.
  const auto is_still_covered = [&, largest = covered.front().rows] {
    return bound_->bounds(largest) &&
           std::ranges::all_of(bound_->indexes(), [&](auto* index) { return counted_.contains(index->sql_name); });
  };
  if (!is_still_covered()) return tally_.not_shown("some call got a plan that no owner's size bounds");
  proof_.bound = bound_->up_to(covered.front().rows);
  proof_.bounded = std::ssize(covered) + census.owners - std::ssize(census.largest);
  std::vector<CountedOwner> chosen(covered.rbegin(),
                                   covered.rbegin() + std::ssize(covered | std::views::take(smallest)));
  covered.resize(covered.size() - chosen.size());
  std::ranges::sample(covered, std::back_inserter(chosen), drawn, std::mt19937(static_cast<unsigned>(census.owners)));
  for (const auto& owner : chosen) {
    for (const auto& params : ranges_of(owner.key)) {
      const auto trial = probe(params, false);
      ++proof_.challenges;
      if (!trial) continue;
      proof_.refuted = !trial->finished() || trial->buffers > bound_->cost_at(owner.rows);
      if (proof_.refuted)
        return tally_.not_shown(fmt::format("proof_refuted: an owner who should cost at most {} buffers cost {}",
                                            count_text(bound_->cost_at(owner.rows)), count_text(trial->buffers)));
      bound_->allow_for(trial->plan, work_in(trial->plan, params));
      if (!is_still_covered()) return tally_.not_shown("some call got a plan that no owner's size bounds");
    }
  }
}

}  // namespace scanbound::sweep
