#include "measure/cure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "measure/better_index.hpp"
#include "measure/growth.hpp"
#include "measure/scan_growth.hpp"
#include "measure/scans.hpp"
#include "sql/rewrite.hpp"

namespace scanbound {
namespace {

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

std::optional<Cure> cure_of_list(const BestPlan& best, const Selector& selector, std::size_t scan) {
  const auto& table = *best.schema.table_of(best.plan.nodes[scan]);
  const auto order = order_wanted(best, best.plan.nodes[scan]);
  const auto terms = all_terms_of(best.plan, scan);
  const auto names_owner = [&](const sql::Term& term) {
    return term.test == sql::Test::equal && term.varies && may_name_an_owner(table, term.key);
  };
  if (order.empty() || !work_of(best, selector).limited) return std::nullopt;
  for (const auto& term : terms) {
    const auto column = table.columns.find(sql::column_of(term.key).value_or(""));
    if (term.test != sql::Test::any_of || column == table.columns.end() || term.key == order.front().key) continue;
    if (!term.indexed && (std::ranges::any_of(terms, names_owner) || names_a_state(table, term.key))) continue;
    if (const auto rewrite = sql::rewrite_list(selector.statement, column->first, column->second.type))
      return Cure{rewrite->advice, {}, unless_empty(rewrite->statement), Cause::several_ranges, rewrite->condition};
  }
  return std::nullopt;
}

// In a queue's index on (priority, due), the jobs that are not due yet lie before the due ones of the next priority.
std::optional<Cure> cure_of_late_bound(const BestPlan& best, std::size_t scan) {
  const auto order = order_wanted(best, best.plan.nodes[scan]);
  for (const auto& term : all_terms_of(best.plan, scan)) {
    if (!term.is_bound() || !term.indexed || !std::ranges::contains(order, term.key, &sql::SortKey::key) ||
        term.key == order.front().key)
      continue;
    return Cure{
        fmt::format("no index can skip the rows that fail the test of {0}, since the order puts {1} first. Send it "
                    "once for each value of {1}, "
                    "in that order, with {1} = that value: together those return the same rows. Or sort by {0} first, "
                    "in the statement and in "
                    "its index: that takes rows whatever their {1}",
                    term.key, order.front().key)};
  }
  return std::nullopt;
}

// A join does not keep the inner table's order, even where the outer one gives a single row.
std::optional<Cure> cure_of_joined_owner(const BestPlan& best, const Selector& selector, const Work& work,
                                         std::size_t lookup) {
  const auto& plan = best.plan;
  if (!work.main_scan || !work.limited || plan.nodes[work.node].type != "Sort" || lookup == work.main_scan ||
      !is_lookup(best, selector, lookup) || order_wanted(best, plan.nodes[*work.main_scan]).empty())
    return std::nullopt;
  for (const auto& term : all_terms_of(plan, *work.main_scan)) {
    if (term.test == sql::Test::equal && term.indexed && sql::tables_used(term.value, plan.nodes[lookup]).own)
      return Cure{
          fmt::format("compare {0} with a subquery and not through the join, as in {0} = (SELECT {1} FROM {2} WHERE "
                      "...). An index on {0} and the sort keys then "
                      "gives the rows in order. It returns the same rows",
                      term.key, term.value.without_aliases(), plan.nodes[lookup].relation)};
  }
  return std::nullopt;
}

std::string words_for(const IndexAdvice& advice, const BestPlan& best) {
  const char* tried =
      !best.takes_advised_index ? ""
      : *best.takes_advised_index
          ? ". hypopg shows that the planner would use it"
          : ". But hypopg shows that the planner would pass it over for this owner, so try it on a copy first";
  return fmt::format("build this index; the statement's growth is then {}{}", name_of(advice.growth), tried);
}

}  // namespace

std::optional<Cure> find_cure(const BestPlan& best, const Selector& selector, const sql::Values& params) {
  if (!best.schema.reading_functions.empty()) return find_cure(without_calls(best), selector, params);
  const auto work = work_of(best, selector);
  const auto scan = owner_scan(best, selector);
  if (!scan || work.growth == Growth::constant || work.growth == Growth::unknown) return std::nullopt;
  if (auto list = cure_of_list(best, selector, *scan)) return list;
  const auto advice = advise_index(best, selector);
  const auto rewrite = sql::rewrite_conditions(selector.statement, selector.bind(params));
  const auto in_filter = sql::parameters_in(best.plan.nodes[*scan].filter);
  const auto is_filtered = [&](std::size_t number) { return in_filter.contains(number); };
  const bool at_fault = rewrite && (work.growth >= Growth::owner ||
                                    std::ranges::any_of(sql::parameters_in(rewrite->condition), is_filtered));
  // An index for the statement as it stands may not be the one that the rewritten statement needs.
  if (at_fault && (!advice || advice->growth >= Growth::filtered)) return Cure{rewrite->advice, {}, rewrite->statement};
  const auto prefix = unserved_prefix(best, *scan);
  if (!advice && !prefix)
    return cure_of_late_bound(best, *scan).or_else([&] { return cure_of_joined_owner(best, selector, work, *scan); });
  Cure cure{advice ? words_for(*advice, best) : std::string(row_of(Cause::pattern_collation).hint)};
  if (advice) cure.index = advice->sql;
  if (prefix)
    std::tie(cure.cause, cure.condition) =
        std::pair(Cause::pattern_collation, fmt::format("{} LIKE {}", prefix->key, prefix->value.text()));
  return cure;
}

}  // namespace scanbound
