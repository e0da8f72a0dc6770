// The owners whom the planner tells apart: step 4 of the argument in owner_sweeper.hpp.

#include <fmt/format.h>
#include <ranges>

#include "embedded/queries.hpp"
#include "measure/scan_growth.hpp"
#include "rules/wording.hpp"
#include "sql/index_condition.hpp"
#include "sql/quote.hpp"
#include "sweep/owner_sweeper.hpp"
#include "sweep/unusual_owners.hpp"

namespace scanbound::sweep {

std::vector<sql::Values> OwnerSweep::commonest_first(Oid relation, const std::string& column) {
  for (const auto& hidden :
       pg::observe(app().link, embedded::queries::hidden_statistics, {std::to_string(relation), column}).all())
    tally_.not_shown(
        fmt::format("the role may not read the statistics of {}, which tell whom the planner treats unlike the others; "
                    "that takes pg_read_all_data, and BYPASSRLS under row security",
                    hidden.text("sql_name")));
  std::vector<sql::Values> values;
  for (const auto& row :
       pg::observe(app().link, embedded::queries::common_values, {std::to_string(relation), column}).all())
    values.push_back({row.maybe_text("value")});
  return values;
}

// By extended statistics, each under the combination that it is part of.
std::multimap<std::string, sql::Value> OwnerSweep::named_jointly(const TableOutline& table, const std::string& key) {
  const auto column = sql::column_of(key).value_or("");
  sql::Values tested;
  for (const auto& name : tested_columns(best_, table)) tested.emplace_back(name);
  if (!column.empty() && tested.size() < 2) return {};
  std::multimap<std::string, sql::Value> values;
  for (const auto& row : pg::observe(app().link, embedded::queries::joint_values,
                                     {std::to_string(table.oid), column, sql::array_text(tested)})
                             .all()) {
    if (const auto value = row.maybe_text("value")) values.emplace(row.text("item"), value);
    if (const auto unread = row.maybe_text("unread"))
      tally_.not_shown(
          fmt::format("the extended statistics {} may name owners whom the planner treats unlike the others; they are "
                      "read only for "
                      "a role that owns the table, and only for columns",
                      *unread));
  }
  return values;
}

// Where pg_stats has a column or an expression. The statistics of an expression are its indexes'.
std::vector<std::pair<Oid, std::string>> OwnerSweep::statistics_of(const TableOutline& table, const std::string& key) {
  if (const auto column = sql::column_of(key)) return {{table.oid, *column}};
  std::vector<std::pair<Oid, std::string>> places;
  for (const auto& index : table.indexes) {
    const auto place = sql::find_key(index.key_texts(), key);
    if (!place) continue;
    for (const auto& row :
         pg::observe(app().link, embedded::queries::expression_statistics, {index.sql_name, std::to_string(*place + 1)})
             .all()) {
      const std::pair found(static_cast<Oid>(row.integer("index")), row.text("name"));
      if (!std::ranges::contains(places, found)) places.push_back(found);
    }
  }
  return places;
}

// The commonest first.
std::vector<sql::Values> OwnerSweep::named_values(const TableOutline& table, const std::string& key) {
  std::vector<sql::Values> values;
  std::set<sql::Values> seen;
  const auto add = [&](const std::vector<sql::Values>& more) {
    std::ranges::copy_if(more, std::back_inserter(values), [&](auto& value) { return seen.insert(value).second; });
  };
  for (const auto& [relation, column] : statistics_of(table, key)) add(commonest_first(relation, column));
  for (const auto& [item, value] : named_jointly(table, key)) add({{value}});
  return values;
}

std::vector<sql::Values> OwnerSweep::named_values(const OwnerKeys& keys, std::size_t key) {
  const auto& column = keys.keys[key].column;
  return named_values(*keys.table, column.empty() ? keys.index.key_texts()[keys.first + key] : sql::quote_name(column));
}

// Where the parameter reaches another table too, that table's statistics count as well. Those of a unique column name
// no value.
bool OwnerSweep::only_its_table_tells_owners_apart() const {
  return std::ranges::all_of(uses_.plan.nodes, [&](const sql::PlanNode& node) {
    const auto* table = best_.schema.table_of(node);
    const auto* index = table != nullptr ? table->index_named(node.index) : nullptr;
    const bool is_unique = index != nullptr && index->unique && index->keys.size() == 1 && index->predicate.empty();
    return node.alias == best_.plan.nodes[*scan_].alias || node.type == "Bitmap Index Scan" ||
           sql::parameters_in((is_unique ? "" : node.index_condition) + " " + node.filter + " " + node.join_filter)
               .empty();
  });
}

void OwnerSweep::try_named_owners(const Census& census) {
  if (keys_->keys.size() > 1) return try_each_class(census);

  // All others then get one plan, unless a cursor or a partition's own statistics tell them apart.
  if (!plans_by_value_ && cursors_.empty() && other_parameters_.empty() && table_->parts.size() == 1 &&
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

// Each partition is planned by its own statistics, so an owner from one says nothing of those in another.
void OwnerSweep::try_an_owner_of_each_part() {
  if (table_->parts.size() == 1) return;
  std::set<sql::Values> seen;
  for (const auto& [name, part] : table_->parts) {
    if (part.pages == 0 || !sweep_.not_shown.empty()) continue;
    std::vector<sql::Values> keys;
    try {
      keys = keys_->first_and_last_in(app(), part);
    } catch (const pg::Error& error) {
      if (error.fault != pg::Fault::missing_privilege) throw;
      return tally_.not_shown(fmt::format("the role may not read {}, so none of its owners was tried", part.sql_name));
    }
    spend_(2 * lookup_buffers);
    std::ranges::stable_partition(keys, [&](auto& key) { return !named_.contains(key); });
    if (keys.empty() || !seen.insert(keys.front()).second) continue;
    for (const auto& params : ranges_of(keys.front()) | std::views::take(1)) {
      const auto trial = probe(params, false);
      if (trial && trial->finished()) bound_->allow_for(trial->plan, work_in(trial->plan, params));
      try_first_page(params, true);
    }
  }
}

}  // namespace scanbound::sweep
