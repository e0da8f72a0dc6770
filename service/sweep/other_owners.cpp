// The owners with rows whom the census of one index does not cover: steps 8 and 9 of the argument in owner_sweeper.hpp.

#include <fmt/ranges.h>
#include <ranges>
#include <utility>

#include "collect/ranges.hpp"
#include "measure/driven_scans.hpp"
#include "measure/scan_growth.hpp"
#include "rules/wording.hpp"
#include "sql/index_condition.hpp"
#include "sql/quote.hpp"
#include "sweep/owner_sweeper.hpp"
#include "sweep/owner_trials.hpp"
#include "sweep/scan_bound.hpp"
#include "sweep/swept_index.hpp"
#include "sweep/unusual_owners.hpp"

namespace scanbound::sweep {

std::vector<std::string> OwnerSweep::sources_of_parameters() const {
  std::vector<std::string> expressions;
  expressions.reserve(selector_.params.size());
  for (const auto& parameter : selector_.params) expressions.push_back(fmt::format("({}\n)", *parameter.from));
  return expressions;
}

// Whether every parameter is the owner's one key.
bool OwnerSweep::takes_one_key() const {
  return std::ranges::all_of(selector_.params,
                             [&](const Parameter& each) { return each.from == selector_.params.front().from; });
}

void OwnerSweep::by_heap() {
  std::vector<std::int64_t> first_costs;
  for (const auto& params : collect::pick_ranges(app(), selector_, best_)) {
    if (tally_.gave_up() || !sweep_.suspects.empty()) break;
    if (const auto trial = probe(params, false)) first_costs.push_back(trial->buffers);
  }
  // Each probe of such a statement reads much of the table, so one that is over budget says enough.
  if (!sweep_.suspects.empty() || tally_.gave_up()) {
    for (const auto buffers : first_costs) tally_.add_typical(buffers);
    return tally_.not_shown("no index keeps an owner's rows together, so only a few owners were probed");
  }
  const auto& all = heap_values(*table_, sources_of_parameters(), {});
  sweep_.owners = std::ssize(all.values);
  if (!all.complete)
    tally_.not_shown(fmt::format("no index keeps an owner's rows together, and only {} owners were probed",
                                 count_text(max_owners_probed)));
  // Step 9.
  ScanBound bound(uses_, selector_, *scan_, all);
  const auto named = bound.column_to_ask_about().transform([&](auto& column) {
    return statistics_.named_values(*table_, sql::quote_name(column)) | std::ranges::to<std::set>();
  });
  for (const auto& [params, rows] : all.values) {
    const bool is_named = named && (plans_by_value_ || named->contains(params));
    if (tally_.gave_up()) break;
    if (const auto like_it = is_named ? std::nullopt : bound.cost_of(rows)) {
      tally_.add_typical(*like_it);

      if (proof_.bounded++ == 0) proof_.bound = bound.as_bound();
    } else if (const auto trial = probe(params, true)) {
      if (!is_named) bound.allow_for(*trial);
      try_first_page(params, false);
    }
  }
  if (proof_.bounded == 0 || named) try_owners_that_are_gone(all);
}

// These come first, since the sweep gives up where many owners are hurt.
void OwnerSweep::try_largest_from_elsewhere() {
  if (!takes_one_key()) return;
  for (const auto& column : other_columns_) {
    if (column.is_joined || column.finds_one_row) continue;
    const auto& common = statistics_.named_values(*column.table, column.key);
    if (!common.empty()) probe(sql::Values(selector_.arity(), common.front().front()), false);
  }
}

// Takes in a plan that the server has chosen, which may go about it otherwise than the best one.
void OwnerSweep::note_plan(const sql::Plan& plan, PlanMode mode) {
  may_read_ahead_ |= std::ranges::contains(plan.nodes, "Limit", &sql::PlanNode::type) &&
                     std::ranges::any_of(plan.nodes, [](auto& node) { return node.type.starts_with("Gather"); });
  may_skip_joined_rows_ |= joins_by_index_alone(selector_.statement, plan);
  for (const auto& node : plan.nodes) {
    if (node.type != "Seq Scan" || node.loops == 0) continue;
    if (const auto* table = best_.schema.table_of(node))
      largest_scanned_ = std::max(largest_scanned_, table->parts.at(node.schema + "." + node.relation).pages);
  }
  if (!seen_) return;
  seen_->add(plan, mode);
  starts_elsewhere_ |= joins_from_another_table(plan, best_.plan.nodes[*scan_]);
  for (auto& column : other_columns_)
    column.is_joined = column.is_joined && is_driven_by(plan, best_.plan.nodes[*scan_], best_.plan.nodes[column.scan]);
  if (!bound_ || keys_->constants == "true") return;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    const auto* reader = best_.schema.table_of(plan.nodes[i]) == table_ ? index_node_of(plan, i) : nullptr;
    const auto* index = reader != nullptr ? table_->index_named(reader->index) : nullptr;
    reads_uncounted_rows_ |= index != nullptr && !keys_->are_first_in(*index) && (!index->unique || reader->loops <= 1);
  }
}

// Whether an owner with no rows is within budget even if each lookup finds its row.
bool OwnerSweep::lookups_are_within_budget() {
  std::int64_t buffers = 0;

  for (std::size_t i = 0; i < best_.plan.nodes.size(); ++i) {
    const auto* table = best_.schema.table_of(best_.plan.nodes[i]);
    if (table == nullptr || i == scan_ || !is_lookup(best_, selector_, i)) continue;
    if (has_toasted_values(*table)) return false;
    const auto dead = step_facts().dead_rows(*table);
    if (!dead) return false;
    buffers += lookup_buffers + *dead;
  }
  const auto fits = [&](const sql::Plan& plan) { return plan.nodes.front().buffers + buffers <= sweep_.budget; };
  if (buffers > sweep_.budget || !std::ranges::all_of(std::views::values(absent_plans_), fits)) return false;
  lookups_of_absent_owners_ = buffers;
  return true;
}

// Step 8.
void OwnerSweep::try_owners_from_elsewhere() {
  if (may_adopt_generic()) note_plan(*trials_.generic_plan(), PlanMode::generic);
  const bool scans_alone = proof_.bound && proof_.bound->by == BoundKind::whole_scan;
  if (const auto number = scans_alone ? std::nullopt : uncovered_parameter(uses_, selector_, *scan_))
    tally_.not_shown(fmt::format(
        "{} is not only compared with a column, so a value that no row has may cost more",
        *number > selector_.statement.parameter_count ? "the owner's setting" : fmt::format("${}", *number)));
  auto seen = tried_ | std::views::keys | std::ranges::to<std::set>();
  for (const auto& [table, key, from, scan, is_indexed, is_joined, finds_one_row] : other_columns_) {
    if (is_joined || scans_alone || (finds_one_row && lookups_are_within_budget())) continue;
    if (!takes_one_key())
      return tally_.not_shown(fmt::format("an owner who is only in {} of {} was not tried", key, table->sql_name));
    const auto keys = is_indexed ? OwnerKeys::of(app(), best_, scan) : std::nullopt;
    if (const auto* census = keys && !keys->keys.empty() ? census_of(*keys) : nullptr) {
      note_gaps(*keys, *census, scan);
    } else if (is_indexed) {
      tally_.not_shown(fmt::format("an owner who has only dead rows in {} would not be found", table->sql_name));
    }
    const auto& all = heap_values(*table, {fmt::format("({}\n)", key)}, {});
    if (!all.complete)
      tally_.not_shown(fmt::format("only {} values of {} were probed", count_text(max_owners_probed), key));
    // The statistics may still name an owner whose rows have gone.
    auto owners = statistics_.named_values(*table, key);

    std::ranges::copy(std::views::keys(all.values), std::back_inserter(owners));
    for (const auto& owner : owners) {
      if (!tally_.gave_up() && seen.insert(owner).second) probe(sql::Values(selector_.arity(), owner.front()), false);
    }
  }
}

void OwnerSweep::try_owners_outside_the_index() {
  if (!reads_uncounted_rows_ || keys_->keys.empty() || tally_.gave_up()) return;
  const auto why =
      fmt::format("a plan reads rows that {} lacks, and not all of their owners were probed", keys_->index.sql_name);
  if (std::ranges::contains(sources_, std::optional<std::size_t>())) return tally_.not_shown(why);
  const auto& all =
      heap_values(*table_, keys_->keys | std::views::transform(&Key::expression) | std::ranges::to<std::vector>(), {});
  if (!all.complete) tally_.not_shown(why);
  for (const auto& key : std::views::keys(all.values)) {
    if (!tried_.contains(key)) probe(ranges_of(key).front(), false);
  }
}

}  // namespace scanbound::sweep
