// One row for each value of a column, without reading the rows between.
#include <fmt/ranges.h>
#include <algorithm>
#include "sql/constructs.hpp"

namespace scanbound::sql {

namespace {

// The column that the rows are grouped by, or that DISTINCT ON names. `GROUP BY 1` gives a position.
const Expression* group_key(const Query& query) {
  const Expression* key = nullptr;
  if (query.others.empty() && query.distinct && query.outputs.size() == 1) key = &query.outputs.front().value;
  if (query.others.size() == 1 && query.distinct != query.groups) key = &query.others.front();
  if (key != nullptr && key->form == Form::constant && key->name == "1") key = &query.outputs.front().value;
  return key != nullptr && key->form == Form::column && key->name != "*" ? key : nullptr;
}

class LooseScan {
 public:
  LooseScan(const Statement& statement, const Expression& key)
      : text_(statement.text),
        query_(*statement.tree),
        key_(key),
        rows_(fmt::format("FROM {} WHERE {}", query_.from.front().span.of(text_),
                          query_.where.empty() ? "" : "(" + query_.where.text() + ") AND ")) {}

  // The last hop is NULL, and stands for the group of NULLs.
  [[nodiscard]] std::optional<Construct> write() const {
    const auto hops = fmt::format(
        "WITH RECURSIVE hop (hop_value) AS (\n  SELECT (SELECT {0} {1}{0} IS NOT NULL ORDER BY {0} LIMIT 1)\n"
        "  UNION ALL\n  SELECT (SELECT {0} {1}{0} > hop_value ORDER BY {0} LIMIT 1) FROM hop WHERE hop_value IS NOT "
        "NULL)\n",
        key_.text(), rows_);
    const bool is_distinct_on = query_.distinct && !query_.others.empty();
    const auto body = is_distinct_on ? first_rows() : extremes();
    const auto order = order_clause(is_distinct_on ? 1 : query_.order.size());
    if (!body || !order) return std::nullopt;
    const bool only_keys = !is_distinct_on && query_.outputs.size() == 1;
    return Construct{
        only_keys ? "distinct_scan" : "extreme_per_group",
        fmt::format("it reads every row, to return one for each value of {0}. With an index that begins with "
                    "{0}, a recursive query leaps from one value to the next",
                    key_.text()),
        hops + *body + *order + (query_.limit ? " LIMIT " + query_.limit->enclosed_text() : ""),
        {},
        query_.from.front().name};
  }

 private:
  [[nodiscard]] std::optional<std::string> extremes() const {
    std::vector<std::string> outputs;
    for (const auto& [value, alias] : query_.outputs) {
      const auto name = quote_name(alias.empty() ? value.name : alias);
      const bool is_extreme =
          (value.calls("min") || value.calls("max")) && !value.has_window && value.operands.size() == 1;
      if (!is_extreme && !same(value, key_, Casts::count)) return std::nullopt;
      outputs.push_back(
          !is_extreme
              ? "hop_value AS " + name
              : fmt::format("CASE WHEN hop_value IS NULL THEN (SELECT {0} {1}{2} IS NULL)\n  ELSE (SELECT {0} {1}{2} = "
                            "hop_value) END AS {3}",
                            value.text(), rows_, key_.text(), name));
    }
    return fmt::format(
        "SELECT {0} FROM hop\nWHERE hop_value IS NOT NULL OR (SELECT true {1}{2} IS NULL ORDER BY {2} LIMIT 1)",
        fmt::join(outputs, ", "), rows_, key_.text());
  }

  [[nodiscard]] std::optional<std::string> first_rows() const {
    if (query_.order.size() < 2 || !same(query_.order.front().value, key_)) return std::nullopt;
    const auto outputs = Span{query_.outputs.front().value.enclosed.begin, query_.from_span.begin}.of(text_);
    std::vector<std::string> order;
    order.reserve(query_.order.size());
    for (const auto& each : query_.order) order.push_back(each.value.enclosed_text() + " " + each.direction.of(text_));
    order.erase(order.begin());
    const auto list = outputs.substr(0, outputs.find_last_not_of(" \t\n") + 1 - std::string_view("FROM").size());
    return fmt::format(
        "SELECT first_row.* FROM hop CROSS JOIN LATERAL (\n  (SELECT {0}{1}{2} = hop_value ORDER BY {3} LIMIT 1)\n"
        "  UNION ALL\n  (SELECT {0}{1}{2} IS NULL AND hop_value IS NULL ORDER BY {3} LIMIT 1)) AS first_row",
        list, rows_, key_.text(), fmt::join(order, ", "));
  }

  // No value if the statement is sorted by anything but its outputs.
  [[nodiscard]] std::optional<std::string> order_clause(std::size_t keys) const {
    std::vector<std::string> order;
    for (std::size_t i = 0; i < keys; ++i) {
      const auto& sorted = query_.order.at(i).value;
      const auto output = std::ranges::find_if(query_.outputs, [&](const Output& each) {
        return same(each.value, sorted) || (sorted.form == Form::column && each.alias == sorted.name);
      });
      if (!same(sorted, key_) && sorted.form != Form::constant && output == query_.outputs.end()) return std::nullopt;
      order.push_back(fmt::format("{} {}",
                                  same(sorted, key_)              ? "hop_value"
                                  : sorted.form == Form::constant ? sorted.name
                                                                  : std::to_string(output - query_.outputs.begin() + 1),
                                  query_.order[i].direction.of(text_)));
    }
    return order.empty() ? "" : fmt::format("\nORDER BY {}", fmt::join(order, ", "));
  }

  const std::string& text_;
  const Query& query_;
  const Expression& key_;
  std::string rows_;  // `FROM t WHERE `, or with the statement's conditions and an AND.
};

}  // namespace

std::optional<Construct> loose_scan_for(const Statement& statement) {
  const auto& query = *statement.tree;
  if (query.verb != Verb::select || query.from.size() != 1 || query.from.front().query ||
      query.from.front().is_function || !query.with.empty() || !query.branches.empty() || query.offset ||
      query.with_ties || query.outputs.empty() || !query.lockings.empty() || !statement.unread.empty() ||
      (query.limit && query.limit->empty()))
    return std::nullopt;
  const auto* key = group_key(query);
  if (key == nullptr || (query.distinct && !query.others.empty() && query.order.empty())) return std::nullopt;
  return LooseScan(statement, *key).write();
}

}  // namespace scanbound::sql
