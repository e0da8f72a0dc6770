#include "measure/parameter_sources.hpp"

#include <ranges>

#include "sql/terms.hpp"

namespace scanbound {

std::map<std::size_t, std::size_t> parameter_places(const Selector& selector) {
  std::map<std::size_t, std::size_t> places;
  for (std::size_t number = 1; places.size() < selector.params.size(); ++number) {
    if (selector.is_range_parameter(number)) places.emplace(number, places.size());
  }
  return places;
}

std::map<std::size_t, std::string> range_parameters(const Selector& selector) {
  std::map<std::size_t, std::string> sources;
  for (const auto& [number, place] : parameter_places(selector))
    sources[number] = selector.params[place].from.value_or("");
  return sources;
}

std::map<std::size_t, std::string> owner_parameters(const Selector& selector) {
  auto sources = range_parameters(selector);
  std::erase_if(sources, [&](auto& each) {
    return !std::ranges::contains(selector.range, sql::column_of(each.second).value_or(each.second));
  });
  return sources;
}

std::optional<std::string> first_owner_key(const Selector& selector) {
  for (const auto& [number, from] : owner_parameters(selector)) {
    if (sql::column_of(from).value_or(from) == selector.range.front()) return from;
  }
  return std::nullopt;
}

sql::Values with_key(const Selector& selector, sql::Values call, const std::string& key, const sql::Value& value) {
  for (auto [each, parameter] : std::views::zip(call, selector.params)) each = parameter.from == key ? value : each;
  return call;
}

}  // namespace scanbound
