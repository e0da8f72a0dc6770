#include "sweep/keyset.hpp"

#include <fmt/ranges.h>

#include "sql/keys.hpp"

namespace scanbound::sweep {

std::string Key::and_test(const std::string& symbol, const sql::Value& value) const {
  return fmt::format(" AND {} OPERATOR({}) {}{}", expression, symbol, sql::key_literal(value), value_cast);
}

std::vector<std::string> conditions_after(const std::vector<Key>& keys, const Position& position, bool by_bounds,
                                          sql::Values& params) {
  const auto& values = position.key;
  if (values.empty()) return {"true"};
  std::vector<std::string> placeholders;
  std::vector<std::string> same{"true"};    // same[n]: the first n keys are the position's.
  std::vector<std::string> prefix{"true"};  // The same, in the style that is asked for.
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i]) params.push_back(values[i]);
    placeholders.push_back(fmt::format("${}{}", params.size(), keys[i].value_cast));
    same.push_back(fmt::format(
        "{} AND {} {}", same.back(), keys[i].expression,
        values[i] ? fmt::format("OPERATOR({}) {}", keys[i].equals, placeholders[i]) : "IS NOT DISTINCT FROM NULL"));
    prefix.push_back(!by_bounds || !values[i]
                         ? same.back()
                         : fmt::format("{0} AND {1} OPERATOR({2}) {4} AND {1} OPERATOR({3}) {4}", same[i],
                                       keys[i].expression, keys[i].at_or_after, keys[i].at_or_before, placeholders[i]));
  }
  // The last keys go into one row comparison, as far back as they run the same way and cannot be NULL.
  auto first = values.size() - 1;
  while (first > 0 && keys[first].not_null && values[first - 1] && keys[first - 1].after == keys[first].after) --first;
  std::vector<std::string> conditions;
  if (values[first]) {
    std::vector<std::string> compared;
    for (auto i = first; i < values.size(); ++i) compared.push_back(keys[i].expression);
    conditions.push_back(
        fmt::format("{} AND ({}) OPERATOR({}) ({})", prefix[first], fmt::join(compared, ", "),
                    position.row ? keys[first].at_or_after : keys[first].after,
                    fmt::join(placeholders.begin() + static_cast<std::ptrdiff_t>(first), placeholders.end(), ", ")));
  } else if (position.row) {
    conditions.push_back(prefix.back());
  }
  for (auto i = first + 1; i-- > 0;) {
    const auto& key = keys[i];
    if (values[i] && i < first)
      conditions.push_back(
          fmt::format("{} AND {} OPERATOR({}) {}", prefix[i], key.expression, key.after, placeholders[i]));
    if (values[i] && key.nulls_last && !key.not_null)
      conditions.push_back(fmt::format("{} AND {} IS NOT DISTINCT FROM NULL", prefix[i], key.expression));
    if (!values[i] && !key.nulls_last)
      conditions.push_back(fmt::format("{} AND {} IS DISTINCT FROM NULL", prefix[i], key.expression));
  }
  return conditions;
}

std::optional<std::string> same_group(const std::vector<Key>& keys, std::size_t count, const sql::Values& key) {
  if (count == 0 || key.size() < count) return std::nullopt;
  std::string condition = "true";
  for (std::size_t i = 0; i < count; ++i) {
    if (!key[i]) return std::nullopt;
    // Between two bounds, the last stays in the ORDER BY, so that the scan has to run in its direction.
    const auto& each = keys[i];
    condition += i + 1 < count ? each.and_test(each.equals, key[i])
                               : each.and_test(each.at_or_after, key[i]) + each.and_test(each.at_or_before, key[i]);
  }
  return condition;
}

std::optional<std::string> strictly_between(const std::vector<Key>& keys, std::size_t count, const sql::Values& one,
                                            const sql::Values& other) {
  if (count == 0) return std::nullopt;
  std::string condition = "true";
  for (std::size_t i = 0; i + 1 < count; ++i) {
    if (one.size() < count || other.size() < count || !one[i] || one[i] != other[i]) return std::nullopt;
    condition += keys[i].and_test(keys[i].equals, one[i]);
  }
  // At an end of the index, there is no owner on that side.
  const auto last = count - 1;
  if (last < one.size() && one[last]) condition += keys[last].and_test(keys[last].after, one[last]);
  if (last < other.size() && other[last]) condition += keys[last].and_test(keys[last].before, other[last]);
  return condition;
}

}  // namespace scanbound::sweep
