#include "measure/spellings.hpp"

#include "measure/parameter_sources.hpp"
#include "measure/planning_by_value.hpp"

namespace scanbound {
namespace {

bool gives_its_value_back(const std::string& type) {
  static constexpr std::string_view plain[] = {
      "smallint", "integer", "bigint", "numeric", "double precision", "text", "character varying", "bpchar",
      "name",     "citext",  "uuid",   "date"};
  return std::ranges::contains(plain, type) || type.starts_with("timestamp");
}

struct Uses {
  std::set<std::vector<std::string>> spellings;  // Each is the casts, collations and letter cases around a parameter.
  bool has_odd_cast = false;

  void add(const sql::Expression& part, std::size_t number, std::vector<std::string> around = {}, bool is_odd = false) {
    if (part.form == sql::Form::parameter && part.number == number) {
      spellings.insert(std::move(around));
      has_odd_cast |= is_odd;
      return;
    }
    if (part.is("is null") || part.is("is not null")) return;
    const bool is_cast = part.form == sql::Form::cast;
    const bool wraps = is_cast || part.form == sql::Form::collate || part.calls("lower") || part.calls("upper");
    wraps ? around.push_back(part.name) : around.clear();
    for (const auto& operand : part.operands)
      add(operand, number, around, wraps && (is_odd || (is_cast && !gives_its_value_back(part.name))));
  }
};

}  // namespace

std::optional<std::size_t> misspelt_parameter(const sql::Plan& plan, const Selector& selector) {
  // A setting is always text, so it has other casts than a parameter for the same key.
  std::map<std::pair<std::string, bool>, Uses> by_key;
  for (const auto& [number, from] : owner_parameters(selector)) {
    auto& uses = by_key[{from, number > selector.statement.parameter_count}];
    for (const auto& node : plan.nodes) {
      for (const auto& test : tests_in(node)) uses.add(test, number);
    }
    if (uses.has_odd_cast || uses.spellings.size() > 1) return number;
  }
  return std::nullopt;
}

}  // namespace scanbound
