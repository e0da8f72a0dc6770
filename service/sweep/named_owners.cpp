// The owners whom the planner tells apart: step 4 of the argument in owner_sweeper.hpp.

#include <fmt/format.h>
#include <ranges>

#include "measure/scan_growth.hpp"
#include "rules/wording.hpp"
#include "sql/index_condition.hpp"

#include "sweep/owner_sweeper.hpp"
#include "sweep/unusual_owners.hpp"

namespace scanbound::sweep {

// Where the parameter reaches another table too, that table's statistics count as well. Those of a unique column name
// no value.
bool OwnerSweep::only_its_table_tells_owners_apart() const {
  return std::ranges::all_of(uses_.plan.nodes, [&](const sql::PlanNode& node) {
    const auto* table = best_.schema.table_of(node);
    const auto* index = table != nullptr ? table->index_named(node.index) : nullptr;
    const bool is_unique = index != nullptr && index->unique && index->keys.size() == 1 && index->predicate.empty();
    const auto* scan = &node;
    while (scan->type.starts_with("Bitmap") && scan->relation.empty()) scan = &uses_.plan.nodes[*scan->parent];
    return scan->alias == best_.plan.nodes[*scan_].alias ||
           sql::parameters_in((is_unique ? "" : node.index_condition) + " " + node.filter + " " + node.join_filter)
               .empty();
  });
}

void OwnerSweep::try_named_owners(const Census& census) {
  if (keys_->keys.size() > 1) return try_each_class(census);

  // All others then get one plan, unless a cursor or a partition's own statistics tell them apart.
  if (!plans_by_value_ && !paging_->has_cursor() && other_parameters_.empty() && table_->parts.size() == 1 &&
      !keys_->keys.front().column.empty()) {
    bound_->expect_one_plan();
    if (bound_->bounds_none() && only_its_table_tells_owners_apart())
      bound_->expect_one_join(best_.plan.nodes[*scan_].alias, step_facts());
  }
  named_ = named_by_key_.front() | std::ranges::to<std::set>();
  auto left = named_;
  for (const auto& owner : census.largest) {
    if (left.erase(owner.key) > 0) try_owner(owner, false);
  }
  for (const auto& key : left) try_owner({key, census.largest_left_out}, false);
}

void OwnerSweep::try_each_class(const Census& census) {
  constexpr std::size_t most_classes = 2000;
  std::vector<std::set<sql::Values>> named;
  named.reserve(named_by_key_.size());
  for (const auto& values : named_by_key_) named.emplace_back(values.begin(), values.end());
  const bool all_stay = try_extremes_of_the_keys(census);
  if (all_stay && only_looks_up(best_, selector_)) return;
  // Some classes may have no owner among those that the census has kept.
  if (!all_stay && census.owners > std::ssize(census.largest)) bound_->give_up();
  const auto owners = one_of_each_class(census, named);
  for (const auto& owner : owners | std::views::take(most_classes)) try_owner(owner, false);
  if (owners.size() > most_classes)
    tally_.not_shown(fmt::format("the planner tells more than {} kinds of owner apart", count_text(most_classes)));
}

// One whom the statistics do not name, if it has any such.
std::optional<sql::Values> OwnerSweep::ordinary_owner_in(const TablePart& part) {
  auto key = keys_->next_in(app(), part, {});
  for (auto next = key; next && named_.contains(*key); key = next.value_or(*key)) {
    spend_(lookup_buffers);
    next = keys_->next_in(app(), part, *key);
  }
  spend_(lookup_buffers);
  return key;
}

// Each partition is planned by its own statistics, so an owner from one says nothing of those in another.
void OwnerSweep::try_an_owner_of_each_part() {
  if (table_->parts.size() == 1) return;
  // Each would need an owner of every class.
  if (keys_->keys.size() > 1 && keys_->may_choose_partition() && !only_looks_up(best_, selector_)) bound_->give_up();
  std::set<sql::Values> seen;
  for (const auto& [name, part] : table_->parts) {
    if (part.pages == 0 || !sweep_.not_shown.empty()) continue;
    std::optional<sql::Values> key;
    try {
      key = ordinary_owner_in(part);
    } catch (const pg::Error& error) {
      if (error.fault != pg::Fault::missing_privilege) throw;
      return tally_.not_shown(fmt::format("the role may not read {}, so none of its owners was tried", part.sql_name));
    }
    if (!key || !seen.insert(*key).second) continue;
    for (const auto& params : ranges_of(*key) | std::views::take(1)) {
      const auto trial = probe(params, false);
      if (trial && trial->finished()) bound_->allow_for(trial->plan, work_in(trial->plan, params));
      try_first_page(params, true);
    }
  }
}

}  // namespace scanbound::sweep
