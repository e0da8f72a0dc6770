#include "sql/constructs.hpp"
#include <fmt/ranges.h>
#include <algorithm>

namespace scanbound::sql {

namespace {

class ConstructFinder {
 public:
  ConstructFinder(const Statement& statement, const Values& values, const TableFacts& facts)
      : statement_(statement), values_(values), facts_(facts) {}

  std::vector<Construct> find() {
    deep_offset();
    window_over_all();
    if (auto loose = loose_scan_for(statement_)) found_.push_back(std::move(*loose));
    statement_.tree->for_each_query([&](const Query& query) {
      if (query.where.empty()) return;
      for (const auto& condition : query.where.conjuncts()) {
        cast_on_column(query, condition);
        any_of_column(query, condition);
        for (const auto& arm : condition.split("or")) infix_pattern(query, arm);
        or_with_subquery(query, condition);
      }
    });
    return std::move(found_);
  }

 private:
  [[nodiscard]] Value value_of(const Expression& expression) const {
    const auto& inner = expression.bare();
    return inner.form == Form::parameter && inner.number - 1 < values_.size() ? values_[inner.number - 1]
                                                                              : inner.literal();
  }

  // Null unless just one of the query's own tables has it.
  [[nodiscard]] const Relation* table_with(const Query& query, const Expression& column) const {
    std::vector<const Relation*> tables;
    const auto add = [&](const Relation& each) {
      if (column.form == Form::column && (column.qualifier.empty() || column.qualifier == each.alias) && !each.query &&
          !facts_.type_of(each.name, column.name).empty())
        tables.push_back(&each);
    };
    std::ranges::for_each(query.from, add);
    if (query.target) add(*query.target);
    return tables.size() == 1 ? tables.front() : nullptr;
  }

  void replace(const char* cause, const Relation& table, const Expression& condition, const std::string& other,
               const std::string& why) {
    found_.push_back({cause, why, edited(statement_.text, {{condition.span, other}}), {}, table.name});
  }

  void deep_offset() {
    constexpr std::int64_t least_deep = 500;
    const auto& offset = statement_.tree->offset;
    const auto rows = offset ? whole_number(value_of(*offset).value_or("")) : std::nullopt;
    if (rows < least_deep) return;
    found_.push_back(
        {.cause = "deep_offset",
         .advice = "OFFSET reads every row that it skips. Page by key instead: pass the last row's sort keys, as in "
                   "WHERE (created_at, id) > ($1, $2). Every page then costs what the first does",
         .without = edited(statement_.text, {{offset->enclosed, fmt::format("(0 * {})", offset->enclosed_text())}})});
  }

  void window_over_all() {
    const auto& query = *statement_.tree;
    for (const auto& output : query.limit ? query.outputs : std::vector<Output>{}) {
      const auto& call = output.value.bare();
      if (!call.has_window || call.operands.size() != 1) continue;
      if (!call.calls("count") && !call.calls("sum")) continue;
      found_.push_back(
          {.cause = "window_over_all",
           .advice = fmt::format("{} needs every matching row, so the LIMIT stops nothing. Leave it out, and "
                                 "fetch one row more to learn whether there is a next page",
                                 call.text()),
           .without = edited(statement_.text, {{call.span, "NULL::bigint"}})});
      return;
    }
  }

  // `taken::date = $1`, `date(taken) >= $1`, `date_trunc('day', taken) = $1` and `id::text = $1`.
  void cast_on_column(const Query& query, const Expression& test) {
    if (test.form != Form::operation || test.quantifier != Expression::Quantifier::none || test.operands.size() < 2)
      return;
    const bool is_reversed = test.is("=") && !test.operands[0].has(Form::column);
    const auto& cast = test.operands[is_reversed ? 1 : 0];
    const auto& other = test.operands[is_reversed ? 0 : 1];
    if (cast.operands.empty() || other.has(Form::column)) return;
    const auto& column = cast.calls("date_trunc") ? cast.operands.back() : cast.operands.front();
    const auto* table = table_with(query, column);
    if (table == nullptr) return;
    const auto type = facts_.type_of(table->name, column.name);
    const auto key = column.text();
    const auto value = other.enclosed_text();
    const auto why = fmt::format("an index on {} cannot serve {}. Compare the column itself", key, cast.text());
    const bool is_cast = cast.form == Form::cast;
    if (type.starts_with("timestamp") && cast.name == "date" && (is_cast || cast.calls("date"))) {
      const auto day = [](const Expression& each) { return fmt::format("CAST({} AS date)", each.enclosed_text()); };
      std::vector<std::string> bounds;
      if (test.is("=") || test.is(">=") || test.is("between"))
        bounds.push_back(fmt::format("{} >= {}", key, day(other)));
      if (test.is(">")) bounds.push_back(fmt::format("{} >= {} + 1", key, day(other)));
      if (test.is("<")) bounds.push_back(fmt::format("{} < {}", key, day(other)));
      if (test.is("=") || test.is("<=")) bounds.push_back(fmt::format("{} < {} + 1", key, day(other)));
      if (test.is("between")) bounds.push_back(fmt::format("{} < {} + 1", key, day(test.operands.back())));
      // A value with a time of day compares otherwise than its date does, so then the test stays.
      if (other.form != Form::parameter && other.form != Form::constant && !bounds.empty()) {
        if (test.is("<")) bounds.front() += " + 1";
        bounds.insert(bounds.begin(), test.text());
      }
      if (!bounds.empty())
        replace("cast_on_column", *table, test, fmt::format("({})", fmt::join(bounds, " AND ")), why);
    } else if (type.starts_with("timestamp") && cast.calls("date_trunc") && cast.operands.size() == 2 && test.is("=")) {
      const auto unit = cast.operands.front().enclosed_text();
      replace("cast_on_column", *table, test,
              fmt::format("({0} AND {1} >= {2} AND {1} < CAST({2} AS {3}) + CAST('1 ' || {4} AS interval))",
                          test.text(), key, value, type, unit),
              why);
    } else if (is_cast && cast.name == "text" && test.is("=") &&
               (type == "uuid" || type == "integer" || type == "bigint")) {
      replace("cast_on_column", *table, test,
              fmt::format("({} AND {} = CAST({} AS {}))", test.text(), key, value, type),
              fmt::format("{}. A value that is no {} is then an error", why, type));
    }
  }

  void any_of_column(const Query& query, const Expression& test) {
    if (test.quantifier != Expression::Quantifier::any || !test.is("=") || test.operands[0].has(Form::column)) return;
    const auto& column = test.operands[1];
    const auto* table = table_with(query, column);
    if (table == nullptr) return;
    replace("any_of_column", *table, test,
            fmt::format("{} @> CAST(ARRAY[{}] AS {})", column.text(), test.operands[0].enclosed_text(),
                        facts_.type_of(table->name, column.name)),
            fmt::format("no index can serve = ANY ({}), and a GIN index can serve @>", column.text()));
  }

  void infix_pattern(const Query& query, const Expression& test) {
    if ((!test.is("like") && !test.is("ilike")) || test.operands.size() < 2) return;
    const auto& pattern = test.operands[1];
    const bool is_built =
        pattern.is("||") || pattern.calls("concat") || pattern.calls("lower") || pattern.calls("upper");
    const auto start =
        value_of(is_built && !pattern.operands.empty() ? pattern.operands.front() : pattern).value_or("");
    const Relation* table = nullptr;
    test.operands[0].for_each(
        [&](const Expression& part) { table = table != nullptr ? table : table_with(query, part); });
    if (table == nullptr || !(start.starts_with('%') || start.starts_with('_'))) return;
    found_.push_back({.cause = "infix_pattern",
                      .advice = fmt::format("the pattern for {} begins with a wildcard, which no B-tree can serve. A "
                                            "trigram index can, from the extension pg_trgm",
                                            test.operands[0].text()),
                      .table = table->name});
  }

  // Each arm finds its keys through an index of its own. Going by the key keeps duplicates, NULLs and the order.
  void or_with_subquery(const Query& query, const Expression& condition) {
    const auto arms = condition.split("or");
    if (arms.size() < 2 || !condition.has(Form::subquery)) return;
    const Relation* table = query.from.size() == 1 && !query.target ? &query.from.front() : nullptr;
    condition.for_each([&](const Expression& part) { table = table != nullptr ? table : table_with(query, part); });
    if (table == nullptr) return;
    const char* why = "an OR with a subquery is tested row by row. As a UNION, each side can use its own index";
    const auto key = facts_.primary_key_of(table->name);
    if (key.empty()) return found_.push_back({.cause = "or_with_subquery", .advice = why, .table = table->name});
    const auto alias = table->alias_span.of(statement_.text);
    std::vector<std::string> branches;
    branches.reserve(arms.size());
    for (const auto& arm : arms)
      branches.push_back(fmt::format("SELECT {0}.{1} FROM {2} AS {0} WHERE {3}", alias, key,
                                     table->full_name.of(statement_.text), arm.text()));
    replace("or_with_subquery", *table, condition,
            fmt::format("{}.{} = ANY (ARRAY({}))", alias, key, fmt::join(branches, "\n  UNION ")), why);
  }

  const Statement& statement_;
  const Values& values_;
  const TableFacts& facts_;
  std::vector<Construct> found_;
};

}  // namespace

std::vector<Construct> constructs_in(const Statement& statement, const Values& values, const TableFacts& facts) {
  return ConstructFinder(statement, values, facts).find();
}

}  // namespace scanbound::sql
