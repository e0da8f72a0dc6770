#include "sql/rewrite.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace scanbound::sql {
namespace {

constexpr const char* same_rows = "It returns the same rows";

bool is_inequality(const Expression& test) { return test.is("<") || test.is("<=") || test.is(">") || test.is(">="); }
bool is_comparison(const Expression& test) {
  return test.quantifier == Expression::Quantifier::none && (test.is("=") || is_inequality(test));
}
const Expression& left_of(const Expression& test) { return test.operands.front(); }
const Expression& right_of(const Expression& test) { return test.operands.back(); }

// Columns of two tables differ, even under one name.
bool same_operand(const Expression& one, const Expression& other) {
  return same(one, other) && one.bare().qualifier == other.bare().qualifier;
}

/// Finds the first condition of a statement that it can write in a better way.
class Rewriter {
 public:
  explicit Rewriter(const Statement& statement) : statement_(statement) {
    statement.tree->for_each_query([&](const Query& query) {
      if (!query.where.empty()) clauses_.push_back(query.where.conjuncts());
    });
  }

  [[nodiscard]] std::optional<Rewrite> conditions(const Values& values) const {
    for (const auto& clause : clauses_) {
      for (const auto& condition : clause) {
        auto found = optional_key(condition)
                         .or_else([&] { return cursor_with_or(condition); })
                         .or_else([&] { return row_cursor(condition, clause); })
                         .or_else([&] { return plain_like(condition, values); });
        if (found) return found;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Rewrite> list(const std::string& column, const std::string& type) const {
    for (const auto& clause : clauses_) {
      for (const auto& test : clause) {
        const bool any = test.is("=") && test.quantifier == Expression::Quantifier::any && !right_of(test).query;
        const bool is_list = any || (test.is("in") && right_of(test).form == Form::row);
        if (!is_list || left_of(test).form != Form::column || left_of(test).name != column) continue;
        const auto key = left_of(test).enclosed_text();
        const auto items = right_of(test).enclosed_text();
        Rewrite rewrite{
            test.text(),
            fmt::format("run it once for each value of {}, with LATERAL, and sort and limit what those return. {}", key,
                        same_rows)};
        if (const auto order = outer_order(); order && clauses_.size() == 1)
          rewrite.statement = fmt::format(
              "SELECT page.* FROM (SELECT DISTINCT unnest({}::{}[])) AS wanted (wanted_value)\nCROSS JOIN LATERAL "
              "({}\n) AS page\nORDER BY {}",
              any ? items : "ARRAY[" + items.substr(1, items.size() - 2) + "]", type,
              edited(statement_.text, {{test.span, key + " = wanted_value"}}), *order);
        return rewrite;
      }
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] Rewrite change(const Expression& condition, const std::string& other, std::string_view effect) const {
    return {condition.text(), fmt::format("write {} in place of {}. {}", other, condition.text(), effect),
            edited(statement_.text, {{condition.span, other}})};
  }

  // `key = coalesce($1, key)`, and `$1 IS NULL OR key = $1`.
  [[nodiscard]] std::optional<Rewrite> optional_key(const Expression& condition) const {
    const auto effect = [&](const Expression& value) {
      return fmt::format(
          "It returns the same rows unless {0} is NULL; for that case, send a second statement with no such condition",
          value.text());
    };
    if (is_comparison(condition) && right_of(condition).calls("coalesce")) {
      const auto& arguments = right_of(condition).operands;
      if (arguments.size() == 2 && same_operand(arguments[1], left_of(condition)))
        return change(
            condition,
            fmt::format("{} {} {}", left_of(condition).enclosed_text(), condition.name, arguments[0].enclosed_text()),
            effect(arguments[0]));
    }
    const auto arms = condition.split("or");
    for (std::size_t i = 0; i < 2 && arms.size() == 2; ++i) {
      if (!arms[i].is("is null")) continue;
      const auto& parameter = left_of(arms[i]).bare();
      if (parameter.form == Form::parameter && parameters_in(arms[1 - i].text()).contains(parameter.number))
        return change(condition, arms[1 - i].text(), effect(parameter));
    }
    return std::nullopt;
  }

  // `at > $2 OR at = $2 AND id > $3`, with any number of such arms.
  [[nodiscard]] std::optional<Rewrite> cursor_with_or(const Expression& condition) const {
    auto arms = condition.split("or");
    const auto leading = std::ranges::find_if(
        arms, [](const Expression& arm) { return is_comparison(arm) && (arm.is("<") || arm.is(">")); });
    if (arms.size() < 2 || leading == arms.end()) return std::nullopt;
    const auto first = std::move(*leading);
    arms.erase(leading);
    const auto key = left_of(first).enclosed_text();
    const auto value = right_of(first).enclosed_text();
    std::vector<Expression> others;
    std::string effect = same_rows;
    for (const auto& arm : arms) {
      others = arm.conjuncts();
      const auto ties = std::erase_if(others, [&](const Expression& test) {
        if (!test.is("=") || !is_comparison(test) || !same_operand(left_of(test), left_of(first))) return false;
        if (same_operand(right_of(test), right_of(first))) return true;
        // Most drivers number each use of a value anew.
        effect = fmt::format("{}, as long as {} and {} are the same value", same_rows, value,
                             right_of(test).enclosed_text());
        return right_of(test).bare().form == Form::parameter && right_of(first).bare().form == Form::parameter;
      });
      if (ties == 0) return std::nullopt;
    }
    // The row comparison has no place for a second parameter, and a gap in their numbers would not prepare.
    if (arms.size() == 1 && others.size() == 1 && is_comparison(others.front()) &&
        others.front().name.starts_with(first.name) && effect == same_rows) {
      const auto& second = others.front();
      return change(condition,
                    fmt::format("({}, {}) {} ({}, {})", key, left_of(second).enclosed_text(), second.name, value,
                                right_of(second).enclosed_text()),
                    effect);
    }
    return change(condition, fmt::format("{} {}= {} AND ({})", key, first.name, value, condition.text()), effect);
  }

  // Beside `org = $1`, the scan does not start at `(org, at) > ($1, $2)`. Beside a plain bound, it may start at that.
  [[nodiscard]] std::optional<Rewrite> row_cursor(const Expression& row, const std::vector<Expression>& clause) const {
    if (!is_inequality(row) || left_of(row).form != Form::row || right_of(row).form != Form::row) return std::nullopt;
    const auto& keys = left_of(row).operands;
    const auto& values = right_of(row).operands;
    if (keys.size() < 2 || keys.size() != values.size()) return std::nullopt;
    const auto rest = [&](std::span<const Expression> members) {
      std::vector<std::string> texts;
      for (const auto& member : members.subspan(1)) texts.push_back(member.enclosed_text());
      return texts.size() == 1 ? texts.front() : fmt::format("({})", fmt::join(texts, ", "));
    };
    std::optional<Rewrite> found;
    for (const auto& test : clause) {
      if (!is_comparison(test) || !same_operand(left_of(test), keys.front())) continue;
      const bool same_value = same_operand(right_of(test), values.front());
      if (test.is("=") && same_value)
        return change(row, fmt::format("{} {} {}", rest(keys), row.name, rest(values)), same_rows);
      if (test.name.front() != row.name.front()) continue;
      if (same_value) return std::nullopt;
      found = change(row,
                     fmt::format("{} {}= {} AND {}", keys.front().enclosed_text(), row.name.front(),
                                 values.front().enclosed_text(), row.text()),
                     same_rows);
    }
    return found;
  }

  [[nodiscard]] std::optional<Rewrite> plain_like(const Expression& test, const Values& values) const {
    if (!test.is("like") || test.operands.size() != 2 || right_of(test).form != Form::parameter) return std::nullopt;
    const auto& pattern = right_of(test);
    if (pattern.number - 1 >= values.size() ||
        values[pattern.number - 1].value_or("%").find_first_of("%_\\") != std::string::npos)
      return std::nullopt;
    return change(test, fmt::format("{} = {}", left_of(test).enclosed_text(), pattern.name),
                  fmt::format("It returns the same rows as long as {} has no % and no _", pattern.name));
  }

  // The ORDER BY and the LIMIT, for use on the statement's own output. No value unless that has each sort key.
  [[nodiscard]] std::optional<std::string> outer_order() const {
    const auto& query = *statement_.tree;
    const auto& top = statement_.blocks.front();
    const auto has_window = [](const Output& output) {
      return output.value.has([](const Expression& part) { return part.has_window; });
    };
    if (statement_.writes || statement_.locks_rows || top.has_offset || !top.limit || top.limit->with_ties ||
        query.order.empty() || query.groups || query.distinct || statement_.sources.size() != 1 ||
        std::ranges::any_of(query.outputs, has_window))
      return std::nullopt;
    std::vector<std::string> keys;
    for (const auto& [value, direction, descending] : query.order) {
      const auto gives_it = [&](const Output& output) {
        return output.alias.empty()
                   ? output.value.form == Form::column && (output.value.name == "*" || output.value.name == value.name)
                   : output.alias == value.name;
      };
      if (value.form != Form::column || std::ranges::count_if(query.outputs, gives_it) != 1) return std::nullopt;
      keys.push_back(fmt::format("page.{}{}{}", value.without_aliases(), direction.empty() ? "" : " ",
                                 direction.of(statement_.text)));
    }
    return fmt::format("{} LIMIT {}", fmt::join(keys, ", "), top.limit->count);
  }

  const Statement& statement_;
  std::vector<std::vector<Expression>> clauses_;  // The parts that AND joins in each WHERE.
};

}  // namespace

std::optional<Rewrite> rewrite_conditions(const Statement& statement, const Values& values) {
  return Rewriter(statement).conditions(values);
}

std::optional<Rewrite> rewrite_list(const Statement& statement, const std::string& column, const std::string& type) {
  return Rewriter(statement).list(column, type);
}

}  // namespace scanbound::sql
