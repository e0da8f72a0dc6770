#include "draft/parameters.hpp"

#include <fmt/format.h>

#include "measure/other_index.hpp"

namespace scanbound::draft {
namespace {

using sql::Term;
using sql::Test;

std::optional<std::string> far_bound(const std::string& type, Test test) {
  return sql::far_value(type, test).transform([&](const std::string& value) {
    return type.contains("int") ? value : sql::quote_literal(value);
  });
}

Parameter parameter_of(const BestPlan& best, std::size_t scan, const Term& term, const std::vector<Term>& terms) {
  const auto name = sql::column_of(term.key).value_or(fmt::format("parameter_{}", *term.parameter));
  const bool bounds_both_ways = std::ranges::any_of(terms, [&](const Term& other) {
    return other.key == term.key && other.parameter == term.parameter && other.test != term.test;
  });
  if (term.test == Test::equal || bounds_both_ways) return {name, term.key};
  if (term.test == Test::any_of) return {name, fmt::format("ARRAY[{}]", term.key)};
  const auto start = scans_downward(best, scan, term.key).value_or(false) ? Test::upper_bound : Test::lower_bound;
  const auto& columns = best.schema.table_of(best.plan.nodes[scan])->columns;
  const auto type = columns.contains(name) ? columns.at(name).type : "";
  // Two bounds from one row would enclose nothing, so the one at which the scan ends is as far out as its type goes.
  const bool ends_scan = term.test != start && std::ranges::any_of(terms, [&](const Term& other) {
                           return other.key == term.key && other.test == start;
                         });
  return {(term.test == Test::lower_bound ? "after_" : "before_") + name,
          ends_scan ? far_bound(type, term.test) : term.key};
}

}  // namespace

std::vector<Parameter> derive_parameters(const Planned& planned, std::size_t scan) {
  const auto& statement = planned.selector.statement;
  const auto terms = terms_of(planned.best.plan.nodes[scan]);
  std::vector<Parameter> parameters;
  for (std::size_t number = 1; number <= statement.parameter_count; ++number) {
    if (statement.limit_parameters.contains(number)) continue;
    const auto term = std::ranges::find_if(
        terms, [&](const Term& each) { return each.parameter == number && each.test != Test::other; });
    auto parameter = term == terms.end() ? Parameter{fmt::format("parameter_{}", number)}
                                         : parameter_of(planned.best, scan, *term, terms);
    if (std::ranges::contains(parameters, parameter.name, &Parameter::name))
      parameter.name += fmt::format("_{}", number);
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

}  // namespace scanbound::draft
