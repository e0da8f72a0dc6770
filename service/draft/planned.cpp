#include "draft/planned.hpp"
#include <fmt/format.h>
#include <ranges>
#include <utility>
#include "measure/scan_growth.hpp"
#include "measure/scans.hpp"
#include "sql/index_condition.hpp"
#include "sql/likely_types.hpp"
#include "sql/placeholders.hpp"
#include "sql/quote.hpp"

namespace scanbound::draft {
namespace {

Given read_given(const sql::Statement& statement, const std::optional<sql::Values>& sample) {
  Given given;
  if (!sample) return given;
  const bool without_limits = sample->size() + statement.limit_parameters.size() == statement.parameter_count;
  if (sample->size() != statement.parameter_count && !without_limits)
    throw std::invalid_argument(
        fmt::format("the sample has {} value(s), but the statement takes {}\nHINT: give one for each parameter, in "
                    "order, LIMIT and OFFSET too",
                    sample->size(), statement.parameter_count));
  for (std::size_t number = 1, next = 0; number <= statement.parameter_count; ++number) {
    if (!without_limits || !statement.limit_parameters.contains(number)) given[number] = (*sample)[next++];
  }
  return given;
}

// With only its LIMITs and OFFSETs fixed, so that its plan shows what becomes of the other parameters.
Selector with_counts(sql::Statement statement, const Given& given, const AnyOptions& options,
                     std::vector<Assumption>& assumptions) {
  Selector selector{.statement = std::move(statement), .limits = {.rows = options.rows}, .plan = PlanRule::any};
  const auto fix = [&](std::optional<std::size_t> number, const char* name, std::int64_t otherwise) {
    if (!number || !selector.is_range_parameter(*number)) return;
    const auto known = given.find(*number);
    selector.values.push_back({*number, name, known != given.end() ? known->second : std::to_string(otherwise)});
    if (known == given.end())
      assumptions.push_back({*number, fmt::format("${}, its {}, is {}", *number, name, otherwise)});
  };
  for (const auto& block : selector.statement.blocks) {
    // The record says nothing of an inner LIMIT. The least raises no alarm that the real one would not.
    const auto count = !options.recorded_rows ? options.rows : block.parent ? 1 : *options.recorded_rows;
    for (const auto number : sql::parameters_in(block.limit ? block.limit->count : "")) fix(number, "limit", count);
    // What an OFFSET is computed from is mostly the number of a page.
    for (const auto number : sql::parameters_in(block.offset.count))
      fix(number, "offset", block.offset.parameter ? 0 : 1);
  }
  return selector;
}

// The columns that a scan compares with a constant that names an owner. A state stays constant, and so does whatever a
// partial index's predicate fixes.
std::set<std::string> owner_constants(const BestPlan& best, std::size_t scan) {
  if (best.schema.table_of(best.plan.nodes[scan]) == nullptr) return {};
  const auto& table = *best.schema.table_of(best.plan.nodes[scan]);
  const auto terms = all_terms_of(best.plan, scan);
  std::set<std::string> indexed;
  std::set<std::string> others;
  for (const auto& term : terms) {
    const auto column = sql::column_of(term.key);
    const auto in_predicate = [&](auto& index) { return !sql::values_fixed_by(index.predicate, *column).empty(); };
    if (!column || term.test != sql::Test::equal || term.varies || names_a_state(table, term.key) ||
        std::ranges::any_of(table.indexes, in_predicate))
      continue;
    const auto is_key = [&](auto& index) { return sql::find_key(index.key_texts(), term.key).has_value(); };
    (std::ranges::any_of(table.indexes, is_key) ? indexed : others).insert(*column);
  }
  const bool has_owner =
      std::ranges::any_of(terms, [](auto& term) { return term.varies && term.test == sql::Test::equal; });
  return indexed.empty() && !has_owner ? others : indexed;
}

// Those of the main scan; or else of the lookup that finds its owner, as in `JOIN org ... WHERE org.slug = 'acme'`.
std::set<std::string> owner_constants(const BestPlan& best, const Selector& selector) {
  const auto main = work_of(best, selector).main_scan;
  if (!main) return {};
  auto columns = owner_constants(best, *main);
  const bool is_joined = std::ranges::any_of(all_terms_of(best.plan, *main), [&](const sql::Term& term) {
    return term.test == sql::Test::equal && term.varies && !term.parameter;
  });
  for (std::size_t i = 0; i < best.plan.nodes.size() && is_joined && columns.empty(); ++i)
    columns = owner_constants(best, i);
  return columns;
}

// pg_stat_statements shows count(1) as count($2), for which the server can find no type. Its error names the parameter.
std::optional<std::string> with_type_for(const pg::Error& error, const sql::Statement& statement) {
  const std::string_view message = error.what();
  if (error.sqlstate != "42P18" || !message.contains('$')) return std::nullopt;
  const auto start = message.find('$');
  const auto name = message.substr(start, message.find_first_not_of("0123456789", start + 1) - start);
  std::optional<std::size_t> end;
  statement.tree->for_each_expression([&](const sql::Expression& part) {
    if (part.form == sql::Form::parameter && part.name == name)
      end = std::min(end.value_or(part.span.end), part.span.end);
  });
  if (!end || statement.text.contains(fmt::format("{}::text", name))) return std::nullopt;
  return std::string(statement.text).insert(*end, "::text");
}

// The server takes a parameter of no known type for text. Where that fails, its error may name the type that it needed.
std::optional<std::string> with_guessed_types(const pg::Error& error, const sql::Statement& statement) {
  static constexpr std::string_view type_errors[] = {"42725", "42803", "42804", "42883", "42P10", "42P18"};
  static constexpr std::string_view types[] = {"uuid", "timestamp with time zone", "timestamp without time zone",
                                               "boolean", "numeric"};
  if (!std::ranges::contains(type_errors, error.sqlstate)) return std::nullopt;
  const auto* named =
      std::ranges::find_if(types, [&](auto type) { return std::string_view(error.what()).contains(type); });
  auto text = sql::with_likely_types(statement, std::string(named != std::end(types) ? *named : "integer"));
  return text != statement.text ? std::optional(std::move(text)) : std::nullopt;
}

using Comparisons = std::vector<std::pair<const sql::Expression*, const sql::Expression*>>;

// Each thing that a test compares, with what it is compared to.
Comparisons comparisons_in(const sql::Expression& test, Planned::Tests tests) {
  const auto& sides = test.operands;
  if (test.quantifier != sql::Expression::Quantifier::none) return {};
  if (test.is("in") && sides.size() == 2) return {{&sides.front(), &sides.back()}};
  const bool takes_bounds = tests == Planned::Tests::bounds_too;
  if (takes_bounds && test.is("between")) return {{&sides.front(), &sides.at(1)}, {&sides.front(), &sides.back()}};
  if (!test.is("=") && !(takes_bounds && (test.is("<") || test.is("<=") || test.is(">") || test.is(">=")))) return {};
  if (!takes_bounds || sides.front().form != sql::Form::row || sides.back().form != sql::Form::row)
    return {{&sides.front(), &sides.back()}, {&sides.back(), &sides.front()}};
  Comparisons members;
  for (const auto& [key, value] : std::views::zip(sides.front().operands, sides.back().operands))
    members.emplace_back(&key, &value);
  return members;
}

// A string needs no space between itself and a word, as in `'a'AND'b'`, but a parameter does.
sql::Edit parameter_for(const sql::Expression& value, std::size_t number, const std::string& text) {
  const auto span = value.type_leads ? value.span : value.bare().span;
  const auto space_at = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0 ? " " : "";
  };
  return {span, fmt::format("{}${}{}{}", space_at(span.begin - 1), number, value.type_leads ? "::" + value.name : "",
                            space_at(span.end))};
}

}  // namespace

Planned::Planned(const collect::Application& application, collect::SchemaReader& schemas, const sql::ScriptEntry& entry,
                 const AnyOptions& chosen)
    : app(application), reader(schemas), options(chosen), name(entry.name) {
  auto numbered = sql::number_placeholders(entry.text);
  names = std::move(numbered.names);
  selector.statement = sql::read_any_statement(numbered.text);
  given = read_given(selector.statement, entry.sample);
  has_parameters = selector.statement.parameter_count > selector.statement.limit_parameters.size();
  for (bool typed = false, may_guess_types = options.recorded_rows.has_value(); !typed;) {
    try {
      restate(numbered.text);
      typed = true;
    } catch (const pg::Error& error) {
      auto text = with_type_for(error, selector.statement);
      if (!text && std::exchange(may_guess_types, false)) text = with_guessed_types(error, selector.statement);
      if (!text) throw;
      numbered.text = *text;
    }
  }
  const auto owners = owner_constants(best, as_judged(selector, best));
  lift_constants([&](const sql::Expression& key) { return key.form == sql::Form::column && owners.contains(key.name); },
                 Tests::equalities);
}

void Planned::restate(const std::string& text) {
  assumptions.clear();
  selector = with_counts(text == selector.statement.text ? selector.statement : sql::read_any_statement(text), given,
                         options, assumptions);
  best = collect::find_best_plan(app, reader, selector);
}

void Planned::lift_constants(const std::function<bool(const sql::Expression&)>& is_wanted, Tests tests) {
  const auto& statement = selector.statement;
  std::map<std::string, std::size_t> numbers;  // In k >= 7 AND k <= 7, both are one parameter.
  std::vector<sql::Edit> edits;
  statement.tree->for_each_expression([&](const sql::Expression& test) {
    for (auto [side, value] : comparisons_in(test, tests)) {
      const auto& key = side->bare();
      if ((value->calls("lower") || value->calls("upper")) && value->name == key.name && value->operands.size() == 1)
        value = &value->operands.front();
      const auto constant = value->bare().literal();
      if (!constant || !is_wanted(key)) continue;
      const auto number =
          numbers.try_emplace(key.without_aliases() + " " + *constant, statement.parameter_count + numbers.size() + 1)
              .first->second;
      given[number] = lifted[number] = constant;
      edits.push_back(parameter_for(*value, number, statement.text));
    }
  });
  if (!edits.empty()) restate(sql::edited(statement.text, std::move(edits)));
}

}  // namespace scanbound::draft
