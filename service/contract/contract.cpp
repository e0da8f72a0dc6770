#include "contract/contract.hpp"

#include <algorithm>

namespace scanbound {

std::optional<std::string> Setting::parameter() const {
  if (!value.starts_with('$') || name == "role" || (name == "search_path" && value.starts_with("$user")))
    return std::nullopt;
  return value.substr(1);
}

bool Setting::steers_planner() const {
  return name.starts_with("enable_") || name.ends_with("_cost") || name.ends_with("_collapse_limit") ||
         name.contains("parallel") || name == "effective_cache_size" || name == "work_mem";
}

sql::Values Selector::bind(const sql::Values& range_params) const {
  sql::Values values;
  std::size_t next = 0;
  for (std::size_t number = 1; number <= statement.parameter_count; ++number) {
    values.push_back(statement.limit_parameters.contains(number) ? std::to_string(limits.fetch())
                                                                 : range_params.at(next++));
  }
  return values;
}

Settings Selector::resolve(Settings settings, const sql::Values& range_params) const {
  for (auto& setting : settings) {
    const auto wanted = setting.parameter();
    if (!wanted) continue;
    const auto found = std::ranges::find(params, *wanted, &Parameter::name);
    if (found != params.end()) setting.value = range_params.at(found - params.begin()).value_or("");
  }
  return settings;
}

}  // namespace scanbound
