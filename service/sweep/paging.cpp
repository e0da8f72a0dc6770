#include "sweep/paging.hpp"

#include <fmt/format.h>
#include <ranges>

#include "measure/key_use.hpp"
#include "measure/parameter_sources.hpp"
#include "measure/scan_growth.hpp"

namespace scanbound::sweep {

Paging::Paging(const BestPlan& best, const Selector& selector, std::size_t scan)
    : best_(best),
      scan_(scan),
      table_(*best.schema.table_of(best.plan.nodes[scan])),
      is_limited_(work_of(best, selector).limited) {
  const auto sources = range_parameters(selector);
  const auto owners = owner_parameters(selector);
  for (const auto& term : all_terms_of(best.plan, scan)) {
    const auto source = sources.find(term.parameter.value_or(0));
    if (term.is_bound() && source != sources.end() && !owners.contains(source->first))
      bounds_.emplace(source->second, term);
  }
  may_be_null_ = sql::parse_expression(best.plan.nodes[scan].filter).has([](const sql::Expression& part) {
    return (part.is("is null") || part.is("is not null")) && part.operands.front().bare().form == sql::Form::parameter;
  });
}

bool Paging::take_if_cursor(std::size_t number, const std::string& from) {
  const auto terms = all_terms_of(best_.plan, scan_);
  const auto bounds = [&](const sql::Term& term) {
    return term.is_bound() && (term.parameter == number || (term.key == from && term.varies));
  };
  if (std::ranges::none_of(terms, bounds)) return false;
  numbers_.insert(number);
  is_plain_ &=
      std::ranges::any_of(terms, [&](const sql::Term& term) { return term.parameter == number && term.key == from; });
  for (const auto& term : terms) {
    if (term.value.parameters().contains(number)) tests_.insert(term.test);
  }
  return true;
}

void Paging::find_rival_orders(const OwnerKeys& owner) {
  const auto terms = all_terms_of(best_.plan, scan_);
  const auto is_cursor = [&](const std::string& key) {
    return std::ranges::any_of(terms, [&](auto& term) {
      return term.key == key &&
             std::ranges::any_of(term.value.parameters(), [&](auto number) { return numbers_.contains(number); });
    });
  };
  const auto& scan = best_.plan.nodes[scan_];
  const auto conditions_on = [&](const std::string& key, sql::Comparison comparison) {
    std::string conditions;
    for (const auto& text : {index_node_of(best_.plan, scan_)->index_condition, scan.filter, owner.index.predicate}) {
      for (const auto& test : sql::conjuncts(text)) {
        const auto compared = sql::as_key_condition(test);
        if (compared && compared->comparison == comparison && sql::find_key({key}, compared->keys.front()) &&
            !sql::varies(compared->value, scan) && !compared->value.has(sql::Form::column))
          conditions += fmt::format(" AND {} {}", key, compared->rest);
      }
    }
    return conditions;
  };
  for (const auto& index : table_.indexes) {
    auto rows = index.predicate.empty() ? "true" : index.predicate;
    for (const auto& key : index.btree ? index.key_texts() : std::vector<std::string>()) {
      has_rival_in_a_part_ |= is_cursor(key) && !index.whole_table;
      if (is_cursor(key)) rival_orders_.emplace(key, rows + conditions_on(key, sql::Comparison::inequality));
      const auto equalities = conditions_on(key, sql::Comparison::equal);
      if (equalities.empty()) break;
      rows += equalities;
    }
  }
}

bool Paging::starts_scan() const {
  const auto& scan = best_.plan.nodes[scan_];
  if (!scan.is_index_scan()) return false;
  const KeyUses uses(*table_.index_named(scan.index), scan);
  const auto in_filter = sql::parameters_in(scan.filter);
  return !uses.filters_inside() && !uses.overruns_its_end(best_.schema.server_version) &&
         std::ranges::none_of(numbers_, [&](auto number) { return in_filter.contains(number); });
}

bool Paging::walks_a_rival(const sql::Plan& plan) const {
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    if (plan.nodes[i].relation.empty()) continue;
    const auto* reader = index_node_of(plan, i);
    const auto* index = reader != nullptr ? table_.index_named(reader->index) : nullptr;
    if (index == nullptr || table_.parts.size() > 1 || !index->btree) return false;
    const KeyUses uses(*index, *reader);
    if (uses.pinned == uses.keys.size() || std::ranges::any_of(uses.keys, &KeyUse::listed) ||
        std::ranges::none_of(rival_orders_, [&](auto& order) { return order.first == index->keys[uses.pinned].text; }))
      return false;
  }
  return true;
}

std::optional<std::string> key_between_two_parameters(const BestPlan& best, const Selector& selector,
                                                      std::size_t scan) {
  const auto sources = range_parameters(selector);
  const auto terms = all_terms_of(best.plan, scan);
  const auto varied_in = [&](const sql::Term& term) {
    auto numbers = term.value.parameters();
    std::erase_if(numbers, [&](std::size_t number) { return !sources.contains(number); });
    return numbers;
  };
  for (const auto& [lower, upper] : std::views::cartesian_product(terms, terms)) {
    if (lower.test != sql::Test::lower_bound || upper.test != sql::Test::upper_bound || lower.key != upper.key)
      continue;
    const auto from = varied_in(lower);
    const auto until = varied_in(upper);
    if (!from.empty() && !until.empty() && from != until) return lower.key;
  }
  return std::nullopt;
}

}  // namespace scanbound::sweep
