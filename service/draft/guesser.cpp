#include "draft/guesser.hpp"

#include <fmt/format.h>

#include "embedded/queries.hpp"
#include "measure/scan_growth.hpp"
#include "measure/scans.hpp"
#include "sql/index_condition.hpp"
#include "sql/set_apart.hpp"

namespace scanbound::draft {

namespace {

// What a parameter must be for the function or the operator that takes it. The inner value may be NULL.
std::optional<sql::Value> value_for_its_place(const sql::Query& query, std::size_t number) {
  std::optional<sql::Value> value;
  query.for_each_expression([&](const sql::Expression& part) {
    if (value || part.operands.empty()) return;
    const auto is_it = [&](const sql::Expression& operand) {
      return operand.bare().form == sql::Form::parameter && operand.bare().number == number;
    };
    const bool first = is_it(part.operands.front());
    const bool last = is_it(part.operands.back());
    if (first && (part.calls("coalesce") || part.is("is null"))) value.emplace();
    if (last && (part.is("/") || part.is("%"))) value = "1";
    if (first && (part.calls("date_trunc") || part.calls("date_part"))) value = "day";
    if ((last && part.is("at time zone")) || (first && part.calls("timezone"))) value = "UTC";
  });
  return value;
}

}  // namespace

bool Guesser::is_read(std::size_t number) const {
  return sql::parameters_in(judged_.statement.unlocked).contains(number);
}

const std::string& Guesser::type_of(std::size_t number) {
  if (types_.empty()) {
    pg::Transaction transaction(app_.link.connection(), pg::catalog_limit, app_.identity_for_any_range());
    std::ignore =
        transaction.prepare(sql::set_apart(judged_.statement.unlocked), sql::Values(judged_.statement.parameter_count));
    for (const auto& row : transaction.query(embedded::queries::parameter_types).all())
      types_.push_back(row.text("name"));
  }
  return types_.at(number - 1);
}

bool Guesser::is_about_now(std::size_t number, const std::string& value) {
  if (!value.starts_with("20") || !value.contains(':') || !is_read(number) || !type_of(number).starts_with("timestamp"))
    return false;
  return pg::observe(app_.link, "SELECT abs(extract(epoch FROM now() - $1::timestamptz)) < 3600 AS scanbound_near",
                     {value})
      .front()
      .flag("scanbound_near");
}

// The commonest values, or else those of the first rows, or an enum's. Each call gives the next. They are printed, so
// no text is taken that only one row has.
Origin Guesser::real_value(const Use& use) {
  if (Hiding().hides(use.term.key)) return {};
  const auto& table = table_at(use.scan);
  const auto column = table.columns.find(sql::column_of(use.term.key).value_or(""));
  const bool is_plain =
      names_a_state(table, use.term.key) || (column != table.columns.end() && !column->second.toastable);
  auto [known, fresh] = real_values_.try_emplace(table.sql_name + use.term.key);
  auto& [values, next] = known->second;
  if (fresh) {
    auto rows = pg::observe(app_.link, embedded::queries::common_values,
                            {std::to_string(table.oid), sql::column_of(use.term.key)});
    if (rows.empty() && may_read_rows_ && is_plain)
      rows = pg::observe(app_.link,
                         fmt::format("SELECT ({})::pg_catalog.text AS scanbound_value FROM {} LIMIT 100", use.term.key,
                                     table.sql_name),
                         {}, app_.identity_for_any_range());
    const auto source = names_a_state(table, use.term.key) ? ValueSource::state : ValueSource::row;
    if (rows.empty())
      rows = pg::observe(app_.link, embedded::queries::enum_labels,
                         {std::to_string(table.oid), sql::column_of(use.term.key)});
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (rows.at(row, 0)) values.push_back({.value = sql::Value(rows.at(row, 0)), .source = source});
    }
    // An index was built for the state that the application asks for.
    for (const auto& index : table.indexes) {
      for (auto& fixed : sql::values_fixed_by(index.predicate, sql::column_of(use.term.key).value_or("")))
        values.insert(values.begin(), {.value = std::move(fixed)});
    }
  }
  return values.empty() ? Origin() : values[next++ % values.size()];
}

// A partial index was built for the bound that the application sends. Failing that, an enum's widest bound finds rows.
sql::Value Guesser::likely_bound(const Use& use) const {
  const auto& table = table_at(use.scan);
  for (const auto& index : table.indexes) {
    for (const auto& test : sql::conjuncts(index.predicate)) {
      if (!test.is(use.term.symbol) || !sql::find_key({use.term.key}, test.operands.front())) continue;
      if (auto value = test.operands.back().bare().literal()) return value;
    }
  }
  const auto column = table.columns.find(sql::column_of(use.term.key).value_or(""));
  if (column == table.columns.end() || !column->second.few_values) return std::nullopt;
  const auto labels =
      pg::observe(app_.link, embedded::queries::enum_labels, {std::to_string(table.oid), column->first});
  if (labels.empty()) return std::nullopt;
  return sql::Value(labels.at(use.term.test == sql::Test::upper_bound ? labels.size() - 1 : 0, 0));
}

// The $2 of `body ->> $2` is not one of the column's values.
bool Guesser::names_a_member(const Use& use, const std::string& type) const {
  const auto& columns = table_at(use.scan).columns;
  const auto column = columns.find(sql::column_of(use.term.key).value_or(""));
  return column != columns.end() && column->second.type.starts_with("json") && !type.starts_with("json");
}

Origin Guesser::assume(std::size_t number, const Use* use, bool on_owner_scan) {
  const auto& type = type_of(number);
  const auto test = use != nullptr ? use->term.test : sql::Test::other;
  if (type == "pg_snapshot") return {"pg_catalog.pg_current_snapshot()"};
  if (type == "txid_snapshot") return {"pg_catalog.txid_current_snapshot()"};
  if (type.starts_with("timestamp") || type == "date")
    return {.value = test == sql::Test::lower_bound ? "yesterday" : "now"};
  if (auto bound = use != nullptr && use->term.is_bound() ? likely_bound(*use) : std::nullopt)
    return {.value = std::move(bound)};
  if (const auto far = sql::far_value(type, test); far && use != nullptr && use->term.is_bound()) return {.value = far};
  // A pattern with no wildcard would be planned as an equality. An index for patterns was built to find beginnings.
  if (use != nullptr && use->term.symbol.starts_with("~~") && !type.ends_with("[]")) {
    const bool has_index = std::ranges::any_of(table_at(use->scan).indexes, [&](const IndexOutline& index) {
      return std::ranges::any_of(
          index.keys, [&](const KeyOutline& key) { return key.text == use->term.key && index.btree && !key.plain; });
    });
    return {.value = has_index ? "zqx%" : "%zqx%"};
  }
  if (type.ends_with("[]"))
    draft_.doubts.push_back(fmt::format("${} is a list, and a longer one than was tried may cost more", number));
  if (auto real = use != nullptr && !names_a_member(*use, type) ? real_value(*use) : Origin(); real.value) {
    if (type.ends_with("[]") && !real.value->starts_with('{')) real.value = sql::array_text({real.value});
    return real;
  }
  if (auto fitting = value_for_its_place(*judged_.statement.reading_tree, number))
    return {.value = std::move(*fitting)};
  if (type == "boolean" && use == nullptr) return {.value = "true"};  // As in JOIN ... ON true.
  if (type.ends_with("[]") || type.starts_with("json")) return {.value = "{}"};
  if (type == "uuid") return {.value = "00000000-0000-0000-0000-000000000000"};
  static constexpr std::string_view read_zero[] = {"smallint", "integer",          "bigint",   "numeric",
                                                   "real",     "double precision", "interval", "boolean",
                                                   "text",     "character varying"};
  if (std::ranges::contains(read_zero, type)) return {.value = "0"};
  // A NULL would make the comparison false, and the plan empty.
  return use != nullptr && on_owner_scan && !use->in_list
             ? Origin{test == sql::Test::any_of ? fmt::format("ARRAY[{}]", use->term.key) : use->term.key}
             : Origin{};
}

}  // namespace scanbound::draft
