#include "sql/likely_types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "sql/quote.hpp"

namespace scanbound::sql {
namespace {

bool is_plain_parameter(const Expression& value) { return value.form == Form::parameter; }

bool same_but_for_parameters(const Expression& one, const Expression& other) {
  // PostgreSQL 18 leaves the constants of a GROUP BY as they were.
  if (one.form == Form::parameter && (other.form == Form::parameter || other.form == Form::constant)) return true;
  return one.form == other.form && one.name == other.name && one.qualifier == other.qualifier && !one.query &&
         std::ranges::equal(one.operands, other.operands, same_but_for_parameters);
}

// The parameters keep their order, and close up.
std::string without_gaps(const std::string& text) {
  std::map<std::size_t, std::size_t> numbers;
  for (const auto number : parameters_in(text)) numbers.emplace(number, numbers.size() + 1);
  std::vector<Edit> edits;
  parse_query(text).for_each_expression([&](const Expression& part) {
    if (is_plain_parameter(part)) edits.push_back({part.span, fmt::format("${}", numbers[part.number])});
  });
  return edited(text, std::move(edits));
}

std::string with_repeats_alike(const Statement& statement) {
  std::vector<Edit> edits;
  statement.tree->for_each_query([&](const Query& query) {
    const auto unify = [&](const Expression& repeat) {
      const auto first = std::ranges::find_if(
          query.outputs, [&](auto& output) { return same_but_for_parameters(output.value, repeat); });
      if (first != query.outputs.end() && first->value.has(Form::parameter) && !repeat.operands.empty())
        edits.push_back({repeat.span, first->value.text()});
    };
    if (query.groups) std::ranges::for_each(query.others, unify);
    for (const auto& key : query.order) unify(key.value);
  });
  return edits.empty() ? statement.text : without_gaps(edited(statement.text, std::move(edits)));
}

// Whether its operands get no type from it, or from one another.
bool leaves_types_open(const Expression& part) {
  const bool is_arithmetic = part.is("+") || part.is("-") || part.is("*") || part.is("/") || part.is("%");
  if (part.form == Form::other && part.name == "case") return true;
  return (is_arithmetic || part.form == Form::array || part.calls("generate_series") || part.calls("coalesce") ||
          part.calls("greatest") || part.calls("least")) &&
         std::ranges::all_of(part.operands, is_plain_parameter);
}

}  // namespace

std::string with_likely_types(const Statement& statement, const std::string& type) {
  const auto text = with_repeats_alike(statement);
  std::map<std::size_t, Span> open;  // By where each begins.
  const auto note = [&](const Expression& value) {
    if (is_plain_parameter(value)) open.emplace(value.span.begin, value.span);
  };
  const auto tree = parse_query(text);
  tree.for_each_expression([&](const Expression& part) {
    if (leaves_types_open(part)) std::ranges::for_each(part.operands, note);
  });
  tree.for_each_query([&](const Query& query) {
    if (tree.writes() && !tree.branches.empty() && &query == &tree.branches.front())
      return;  // Its table gives the types.
    for (const auto& output : query.outputs) note(output.value);
    for (const auto& row : query.verb == Verb::values ? query.others : std::vector<Expression>{})
      row.form == Form::row ? void(std::ranges::for_each(row.operands, note)) : note(row);
  });
  std::vector<Edit> edits;
  edits.reserve(open.size());
  for (const auto& [begin, span] : open) edits.push_back({{span.end, span.end}, "::" + type});
  return edited(text, std::move(edits));
}

}  // namespace scanbound::sql
