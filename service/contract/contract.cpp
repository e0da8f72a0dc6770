#include "contract/contract.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <utility>

namespace scanbound {

std::string setting_name(const std::string& written) { return boost::to_lower_copy(written, std::locale::classic()); }

std::optional<std::string_view> why_reserved(std::string_view name) {
  if (name == "statement_timeout" || name == "lock_timeout" || name == "transaction_timeout" ||
      name == "idle_in_transaction_session_timeout") {
    return "timeouts follow from `limits: {time: ...}`";
  }
  if (name == "role" || name == "session_authorization") return "use the contract's `role`";
  if (name == "plan_cache_mode") return "remove it: the custom and the generic plan are both checked";
  if (name.starts_with("transaction_") || name == "client_encoding" || name == "standard_conforming_strings" ||
      name == "track_counts") {
    return "remove it: Scanbound depends on this setting";
  }
  return std::nullopt;
}

sql::Values Selector::bind(const sql::Values& range_params) const {
  sql::Values bound(statement.parameter_count, std::to_string(limits.fetch()));
  for (const auto& fixed : values) bound.at(fixed.number - 1) = fixed.value;
  for (std::size_t number = 1, next = 0; number <= bound.size(); ++number) {
    if (is_range_parameter(number)) bound[number - 1] = range_params.at(next++);
  }
  return bound;
}

Selector Selector::under_any_plan() const {
  auto any = *this;
  if (std::exchange(any.plan, PlanRule::any) == PlanRule::any) return any;
  for (const auto number : statement.limit_parameters)
    any.values.push_back({number, "limit", std::to_string(limits.fetch())});
  return any;
}

Settings Selector::resolve(Settings settings, const sql::Values& range_params) const {
  for (auto& setting : settings) {
    const auto wanted = setting.parameter();
    if (!wanted) continue;
    const auto found = std::ranges::find(params, *wanted, &Parameter::name);
    if (found != params.end()) setting.value = range_params.at(found - params.begin()).value_or("");
  }
  if (must_visit_rows()) settings.push_back({"enable_indexonlyscan", "off"});
  return settings;
}

}  // namespace scanbound
