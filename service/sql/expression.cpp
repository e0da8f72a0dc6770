#include "sql/expression.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

namespace scanbound::sql {

std::string edited(std::string_view text, std::vector<Edit> edits) {
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) { return edit.span.begin; });
  std::string result;
  std::size_t copied = 0;
  for (const auto& [span, replacement] : edits) {
    if (span.begin < copied) continue;
    result.append(text, copied, span.begin - copied) += replacement;
    copied = span.end;
  }
  return result.append(text, copied);
}

const Expression& Expression::bare() const {
  const auto* inner = this;
  while (inner->form == Form::cast || inner->form == Form::collate) inner = &inner->operands.front();
  return *inner;
}

std::optional<std::string> Expression::literal() const {
  if (form != Form::constant) return std::nullopt;
  if (name.starts_with('\'')) return boost::replace_all_copy(name.substr(1, name.size() - 2), "''", "'");
  return std::string_view("-.0123456789").contains(name.front()) ? std::optional(name) : std::nullopt;
}

bool Expression::has(const std::function<bool(const Expression&)>& accepts) const {
  return accepts(*this) || std::ranges::any_of(operands, [&](const Expression& each) { return each.has(accepts); });
}

bool Expression::has(Form wanted) const {
  return has([&](const Expression& part) { return part.form == wanted; });
}

void Expression::for_each(const std::function<void(const Expression&)>& visit) const {
  visit(*this);
  for (const auto& operand : operands) operand.for_each(visit);
}

std::set<std::size_t> Expression::parameters() const {
  std::set<std::size_t> numbers;
  for_each([&](const Expression& part) {
    if (part.form == Form::parameter) numbers.insert(part.number);
  });
  return numbers;
}

std::vector<Expression> Expression::split(std::string_view operation) const {
  std::vector<Expression> parts;
  if (!is(operation) && !empty()) parts.push_back(*this);
  for (std::size_t i = 0; is(operation) && i < operands.size(); ++i)
    std::ranges::move(operands[i].split(operation), std::back_inserter(parts));
  return parts;
}

std::string Expression::without_aliases() const {
  std::vector<Edit> edits;
  for_each([&](const Expression& part) {
    // For a column, `number` is where its own name begins.
    if (part.form == Form::column && !part.qualifier.empty())
      edits.push_back({{part.span.begin - span.begin, part.number - span.begin}});
  });
  return edited(text(), std::move(edits));
}

bool same(const Expression& one, const Expression& other, Casts casts) {
  const auto is_ignored = [&](const Expression& each) {
    return each.form == Form::collate || (each.form == Form::cast && casts == Casts::do_not_count);
  };
  if (is_ignored(one)) return same(one.operands.front(), other, casts);
  if (is_ignored(other)) return same(one, other.operands.front(), casts);
  if (one.form != other.form || one.name != other.name || one.quantifier != other.quantifier) return false;
  if (one.form == Form::subquery) return one.text() == other.text();
  return (one.form != Form::parameter || one.number == other.number) &&
         std::ranges::equal(one.operands, other.operands,
                            [&](auto& own, auto& theirs) { return same(own, theirs, casts); });
}

}  // namespace scanbound::sql
