#include "measure/spellings.hpp"

#include <fmt/format.h>
#include <ranges>

#include "measure/parameter_sources.hpp"
#include "measure/planning_by_value.hpp"
#include "measure/scans.hpp"
#include "sql/index_condition.hpp"
#include "sql/query.hpp"

namespace scanbound {
namespace {

bool gives_its_value_back(const std::string& type) {
  static constexpr std::string_view plain[] = {
      "smallint", "integer", "bigint", "numeric", "double precision", "text", "character varying", "bpchar",
      "name",     "citext",  "uuid",   "date"};
  return std::ranges::contains(plain, type) || type.starts_with("timestamp");
}

// The first cast becomes the parameter's type, so no plan shows it.
bool starts_with_an_odd_cast(const sql::Expression& part) {
  static constexpr std::string_view short_names[] = {"int", "int2", "int4", "int8", "decimal", "float8", "varchar"};
  if (part.form != sql::Form::cast || part.operands.front().form != sql::Form::cast) return false;
  const auto& first = part.operands.front();
  return first.operands.front().form == sql::Form::parameter && !gives_its_value_back(first.name) &&
         !std::ranges::contains(short_names, first.name);
}

bool has_table_named(const BestPlan& best, const std::string& name) {
  return std::ranges::contains(best.schema.tables, name, &TableOutline::name) ||
         (!name.empty() && std::ranges::contains(best.plan.nodes, name, &sql::PlanNode::relation));
}

std::optional<std::string> renamed_columns(const BestPlan& best, const std::string& text) try {
  std::optional<std::string> why;
  sql::parse_query(text).for_each_query([&](const sql::Query& query) {
    for (const auto& relation : query.from) {
      if (relation.renames_columns && !relation.is_function && has_table_named(best, relation.name))
        why = fmt::format("it renames the columns of {}, so its plan does not show which are read", relation.name);
    }
  });
  return why;
} catch (const sql::SyntaxError& error) {
  return fmt::format("a view or a policy that it reaches was not understood: {}", error.what());
}

// Whether a row's own value, sent as the parameter, comes out as that value.
bool passes_on(const sql::Expression& part) {
  const bool wraps = part.form == sql::Form::cast || part.form == sql::Form::collate || part.calls("lower") ||
                     part.calls("upper") || part.calls("coalesce") || part.calls("nullif");
  return part.form == sql::Form::parameter || (wraps && passes_on(part.operands.front()));
}

// Where the clocks go forward, two local times are the same instant. One call then reads the rows of both.
bool is_sent_as_an_instant(const Selector& selector, std::size_t number) {
  bool found = false;
  selector.statement.reading_tree->for_each_expression([&](const sql::Expression& part) {
    found |= part.form == sql::Form::cast && part.parameters().contains(number) &&
             (part.name.starts_with("timestamptz") || part.name.ends_with("with time zone"));
  });
  return found;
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

std::vector<std::string> doubts_of_spelling(const BestPlan& best, const Selector& selector,
                                            std::vector<std::string> views) {
  std::vector<std::string> doubts;
  views.push_back(selector.statement.text);
  for (const auto& text : views) {
    if (auto why = renamed_columns(best, text)) doubts.push_back(std::move(*why));
  }
  const auto owners = owner_parameters(selector);
  selector.statement.reading_tree->for_each_expression([&](const sql::Expression& part) {
    if (starts_with_an_odd_cast(part) && owners.contains(*part.parameters().begin()))
      doubts.push_back(
          fmt::format("${} is cast twice, and a row's text may then name another owner", *part.parameters().begin()));
  });
  const auto scan = owner_scan(best, selector);
  const auto* table = scan ? best.schema.table_of(best.plan.nodes[*scan]) : nullptr;
  if (table == nullptr || !selector.names_owners()) return doubts;
  for (const auto& term : all_terms_of(best.plan, *scan)) {
    for (const auto number :
         term.test == sql::Test::equal && !passes_on(term.value) ? term.value.parameters() : std::set<std::size_t>()) {
      if (owners.contains(number) && owners.at(number) == term.key)
        doubts.push_back(fmt::format(
            "${} is changed before it is compared with {}, so `from` does not give the value that finds a row", number,
            term.key));
    }
  }
  for (const auto& [number, from] : owners) {
    const auto column = table->columns.find(sql::column_of(from).value_or(""));
    if (column != table->columns.end() && column->second.type == "real")
      doubts.push_back(fmt::format("{} is a real, whose text may not find its rows again", from));
    if (is_sent_as_an_instant(selector, number) &&
        (column == table->columns.end() || column->second.type != "timestamp with time zone"))
      doubts.push_back(
          fmt::format("${} has a time zone and {} may have none, so one call may find two owners", number, from));
  }
  return doubts;
}

}  // namespace scanbound
