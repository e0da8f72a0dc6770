#include "sql/terms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <map>
#include <utility>

#include "sql/query.hpp"

namespace scanbound::sql {
namespace {

Test test_of(const KeyCondition& condition, bool reversed) {
  const auto& symbol = condition.symbol;
  if (condition.comparison == Comparison::any_of) return Test::any_of;
  if (symbol == "=") return Test::equal;
  if (symbol == ">" || symbol == ">=") return reversed ? Test::upper_bound : Test::lower_bound;
  if (symbol == "<" || symbol == "<=") return reversed ? Test::lower_bound : Test::upper_bound;
  return Test::other;
}

bool is_column_as_text(const Expression& key) {
  return key.form == Form::cast && key.name == "text" && key.operands.front().form == Form::column;
}

std::string key_text(const Expression& key) {
  if (is_column_as_text(key)) return key.operands.front().without_aliases();
  return key.form == Form::operation ? "(" + key.without_aliases() + ")" : key.without_aliases();
}

void add_terms(KeyCondition condition, const PlanNode& scan, bool indexed, std::vector<Term>& terms) {
  if (condition.value.empty()) return;
  const bool is_row = condition.comparison == Comparison::row;
  const bool reversed = !is_row && !tables_used(condition.keys.front(), scan).own;
  if (reversed) std::swap(condition.keys.front(), condition.value);
  if (tables_used(condition.value, scan).own || (reversed && condition.comparison == Comparison::any_of)) return;
  for (std::size_t i = 0; i < condition.keys.size(); ++i) {
    const auto& key = condition.keys[i];
    const auto& value = is_row && i < condition.value.operands.size() ? condition.value.operands[i] : condition.value;
    if (const auto used = tables_used(key, scan); !used.own || used.other) continue;
    terms.push_back({key_text(key), test_of(condition, reversed), sole_parameter(value), indexed, value,
                     varies(condition.value, scan), condition.symbol, is_column_as_text(key),
                     key.has(Form::collate) || value.has(Form::collate)});
  }
}

}  // namespace

// A key that is compared with lower($1) is in lower case already, so it can stand for $1.
std::optional<std::size_t> sole_parameter(const Expression& value) {
  const auto* inner = &value.bare();
  if ((inner->calls("lower") || inner->calls("upper")) && inner->operands.size() == 1)
    inner = &inner->operands.front().bare();
  // Before PostgreSQL 17, the result of a plan's first subquery is $0.
  return inner->form == Form::parameter && inner->number > 0 ? std::optional(inner->number) : std::nullopt;
}

std::optional<std::string> sole_setting(const Expression& value) {
  const auto& inner = value.bare();
  if (inner.calls("nullif") && inner.operands.size() == 2 && inner.operands.back().bare().literal() == "")
    return sole_setting(inner.operands.front());
  if (!inner.calls("current_setting") || inner.operands.empty()) return std::nullopt;
  return inner.operands.front().bare().literal().transform(
      [](const auto& name) { return boost::to_lower_copy(name, std::locale::classic()); });
}

// EXPLAIN VERBOSE qualifies every column.
TablesUsed tables_used(const Expression& expression, const PlanNode& scan) {
  TablesUsed used;
  expression.for_each([&](const Expression& part) {
    if (part.form == Form::column && !part.qualifier.empty())
      (part.qualifier == scan.alias || part.qualifier == scan.parent_alias ? used.own : used.other) = true;
  });
  return used;
}

bool varies(const Expression& expression, const PlanNode& scan) {
  return tables_used(expression, scan).other || expression.has([](const Expression& part) {
    return part.form == Form::parameter || (part.form == Form::subplan && part.name.starts_with("InitPlan")) ||
           part.calls("current_setting") || part.calls("current_user");
  });
}

std::vector<Term> terms_in(const Expression& condition, const PlanNode& scan) {
  std::vector<Term> terms;
  if (auto compared = as_key_condition(condition); compared && !compared->keys.empty())
    add_terms(std::move(*compared), scan, false, terms);
  return terms;
}

std::vector<Term> loose_terms_of(const PlanNode& scan) {
  std::vector<Term> terms;
  parse_expression(scan.filter).for_each([&](const Expression& part) {
    if (part.operands.size() != 2 || (part.quantifier != Expression::Quantifier::none && !part.is("=")) ||
        part.operands.front().bare().form != Form::column || part.operands.back().bare().form != Form::parameter)
      return;
    auto plain = part;
    plain.operands.front() = part.operands.front().bare();
    for (auto& term : terms_in(plain, scan)) {
      if (term.parameter) terms.push_back(std::move(term));
    }
  });
  return terms;
}

std::vector<Term> terms_of(const PlanNode& scan) {
  std::vector<Term> terms;
  for (auto& condition : read_index_condition(scan.index_condition)) add_terms(std::move(condition), scan, true, terms);
  for (auto& condition : read_index_condition(scan.filter)) add_terms(std::move(condition), scan, false, terms);
  return terms;
}

bool filters_by_or(const PlanNode& scan, const std::string& key) {
  const auto wanted = parse_expression(key);
  return parse_expression(scan.filter).has([&](const Expression& part) {
    return part.is("or") && part.has([&](const Expression& inner) { return same(inner, wanted); });
  });
}

std::optional<std::string> far_value(const std::string& type, Test test) {
  const bool upper = test == Test::upper_bound;
  if (type.starts_with("timestamp") || type == "date" || type == "numeric" || type == "real" ||
      type == "double precision")
    return upper ? "infinity" : "-infinity";
  static const std::map<std::string, std::pair<const char*, const char*>> ends{
      {"smallint", {"-32768", "32767"}},
      {"integer", {"-2147483648", "2147483647"}},
      {"bigint", {"-9223372036854775808", "9223372036854775807"}},
      {"uuid", {"00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"}}};
  const auto found = ends.find(type);
  if (found == ends.end()) return std::nullopt;
  return upper ? found->second.second : found->second.first;
}

std::optional<SortKey> read_sort_key(const std::string& text, const PlanNode& scan) {
  const auto sorted = "SELECT ORDER BY " + text;
  const auto order = parse_query(sorted).order;
  if (order.empty()) return std::nullopt;
  const auto& [value, direction, descending] = order.front();
  if (const auto used = tables_used(value, scan); !used.own || used.other) return std::nullopt;
  const auto nulls = direction.of(sorted);
  return SortKey{key_text(value), descending, nulls.ends_with("FIRST") || (descending && !nulls.ends_with("LAST"))};
}

std::optional<std::string> column_of(const std::string& key) {
  if (!key.empty() && key.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string::npos &&
      key.front() > '9')
    return key;
  const auto expression = parse_expression(key);
  return expression.form == Form::column && expression.qualifier.empty() && expression.span.begin == 0
             ? std::optional(expression.name)
             : std::nullopt;
}

}  // namespace scanbound::sql
