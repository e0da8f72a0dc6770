// A list of owners, as in `org IN ($1, $2, $3)`: step 12 of the argument in owner_sweeper.hpp.

#include <fmt/format.h>
#include <ranges>
#include "collect/best_plan.hpp"
#include "embedded/queries.hpp"
#include "measure/key_use.hpp"
#include "measure/scan_growth.hpp"
#include "rules/wording.hpp"
#include "sql/quote.hpp"
#include "sweep/owner_sweeper.hpp"

namespace scanbound::sweep {
namespace {

// The first different keys. Where there are too few, the last is repeated.
sql::Values list_of(const std::vector<sql::Values>& keys, std::int64_t length, bool is_array) {
  sql::Values list;
  for (const auto& key : keys) {
    if (std::ssize(list) < length && !std::ranges::contains(list, key.front())) list.push_back(key.front());
  }
  list.resize(length, sql::Value(list.back()));
  return is_array ? sql::Values{sql::array_text(list)} : list;
}

}  // namespace

std::optional<Proof> OwnerSweep::run_for_lists(std::int64_t length, bool is_array) {
  const auto& parts = table_->parts;
  keys_ = OwnerKeys::of(app(), best_, *scan_);
  if (!keys_ || may_plan_by_value(best_, selector_) || keys_->keys.size() != 1 || keys_->keys.front().column.empty() ||
      parts.size() != 1 || parts.begin()->second.has_toasted_values)
    return std::nullopt;
  const KeyUses uses(keys_->index, *index_node_of(best_.plan, *scan_));
  if (!uses.keys[keys_->first].listed || std::ranges::count(uses.keys, true, &KeyUse::listed) > 1 ||
      uses.filters_inside() || !statistics_.named_jointly(*table_, keys_->index.key_texts()[keys_->first]).empty())
    return std::nullopt;
  const auto* census = census_of(*keys_);
  if (census == nullptr || census->largest.empty() || !census->gaps.empty() ||
      census->largest.front().rows == unbounded)
    return std::nullopt;
  auto& bound = bound_.emplace(best_, selector_, *keys_, app_.server.block_size);
  bound.expect_lists();
  std::int64_t most = 0;
  // Between two members, the scan may look at one more leaf before it descends anew.
  for (std::int64_t i = 0; i < length; ++i)
    most += 1 + bound.cost_at(i < std::ssize(census->largest) ? census->largest[i].rows : 0);
  if (most > selector_.limits.buffer_budget()) return std::nullopt;

  // Once the members' shares add up to more than all, the planner reckons otherwise, and a mixed list may seem the
  // largest.
  const auto share = pg::observe(app().link, embedded::queries::commonest_share,
                                 {std::to_string(parts.begin()->second.oid), keys_->keys.front().column})
                         .front()
                         .maybe_number("share");
  if (share.value_or(0) * static_cast<double>(length) > 1) return std::nullopt;
  const auto largest = census->largest | std::views::transform(&CountedOwner::key) | std::ranges::to<std::vector>();
  auto commonest = statistics_.named_values(*keys_, 0);
  if (!sweep_.not_shown.empty()) return std::nullopt;
  const auto named = commonest.size();
  commonest.insert(commonest.end(), largest.begin(), largest.end());
  Proof proof{.bounded = census->owners};
  const auto smallest = largest | std::views::reverse | std::ranges::to<std::vector>();
  const auto& absent = absent_values(sql::quote_name(keys_->keys.front().column)).keys;
  if (absent.empty()) return std::nullopt;
  const std::vector<sql::Values> unknown(1, {absent.front()});
  // The planner adds up its estimates for the members, even where they are all the same.
  std::set lists{list_of(commonest, length, is_array), list_of(largest, length, is_array),
                 list_of(smallest, length, is_array), list_of(unknown, length, is_array),
                 list_of(unknown, is_array ? 1 : length, is_array)};
  // Under a LIMIT, it may leave the index only for the estimates in between.
  for (const auto rank : some_ranks(std::max<std::size_t>(1, named))) {
    lists.insert(list_of({commonest[rank]}, length, is_array));
    lists.insert(list_of({commonest[rank], unknown.front()}, is_array ? 1 : length, is_array));
  }
  const auto modes = selector_.prepared ? values_of<PlanMode>() : std::vector{PlanMode::custom};
  for (const auto& params : lists) {
    for (const auto mode : modes) {
      const auto trial = trials_.run(params, mode);
      if (!trial || !trial->finished()) return std::nullopt;
      bound.allow_for(trial->plan, work_in(trial->plan, params));
      most = std::max(most, bound.cost_at(0));  // That is more where the plan scans a small table.
      const auto is_counted = [&](const IndexOutline* index) { return index->sql_name == keys_->index.sql_name; };
      if (bound.bounds_none() || trial->buffers > most || !std::ranges::all_of(bound.indexes(), is_counted))
        return std::nullopt;
      ++proof.challenges;
    }
  }
  // The planner takes an empty list to meet the predicate of any index.
  for (const auto mode : is_array ? modes : std::vector<PlanMode>()) {
    for (const auto* nobody : {"{}", "{NULL}"}) {
      const auto trial = trials_.run({nobody}, mode);
      if (!trial || !is_within_budget(*trial)) return std::nullopt;
      most = std::max(most, trial->buffers);
    }
  }
  proof.bound = {
      BoundKind::list,
      most,
      {fmt::format("a walk of {} counted every owner's rows, and found few dead entries or empty leaves among them",
                   keys_->index.sql_name),
       fmt::format("a list has at most {} members, and none has more than {} rows", count_text(length),
                   count_text(census->largest.front().rows)),
       "lists of common, large, small and unknown owners read only that index, or a small table"}};
  return proof;
}

std::optional<Proof> prove_lists(const collect::Application& app, const Selector& selector, const BestPlan& best,
                                 const std::set<std::size_t>& list, SharedWalks& shared, const Spend& spend,
                                 const TrialOptions& options) {
  const auto scan = owner_scan(best, selector);
  if (!scan || !reads_one_table_once(best.plan, best.schema, *best.schema.table_of(best.plan.nodes[*scan])))
    return std::nullopt;
  const bool is_array = list.size() == 1;
  const auto length =
      is_array ? scan_growth(best.plan, *scan, best.schema, {selector.bind({}), selector.range}, false).descents
               : std::ssize(list);
  auto general = as_judged(selector, best);
  std::erase_if(general.values, [&](const FixedValue& each) { return list.contains(each.number); });
  general.params.resize(list.size());
  Sweep unreported;
  return OwnerSweep(app, general, collect::find_best_plan(app, shared.reader, general), shared, spend, unreported,
                    options)
      .run_for_lists(length, is_array);
}

}  // namespace scanbound::sweep
