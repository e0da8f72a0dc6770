#include "sql/query.hpp"

#include <algorithm>

namespace scanbound::sql {

void Query::for_each_clause(const std::function<void(const Expression&)>& visit) const {
  for (const auto& output : outputs) visit(output.value);
  for (const auto& assignment : assignments) visit(assignment.value);
  for (const auto& relation : from) std::ranges::for_each(relation.expressions, visit);
  if (!where.empty()) visit(where);
  std::ranges::for_each(others, visit);
  for (const auto& key : order) visit(key.value);
  for (const auto* count : {&limit, &offset}) {
    if (*count) visit(**count);
  }
}

std::vector<const Query*> Query::inner_queries() const {
  std::vector<const Query*> inner;
  inner.reserve(with.size() + branches.size());
  for (const auto& common : with) inner.push_back(common.query.get());
  for (const auto& branch : branches) inner.push_back(&branch);
  for (const auto& relation : from) {
    if (relation.query) inner.push_back(relation.query.get());
  }
  for_each_clause([&](const Expression& clause) {
    clause.for_each([&](const Expression& part) {
      if (part.query) inner.push_back(part.query.get());
    });
  });
  std::ranges::stable_sort(inner, {}, [](const Query* each) { return each->span.begin; });
  return inner;
}

void Query::for_each_query(const std::function<void(const Query&)>& visit) const {
  visit(*this);
  for (const auto* inner : inner_queries()) inner->for_each_query(visit);
}

void Query::for_each_expression(const std::function<void(const Expression&)>& visit) const {
  for_each_query(
      [&](const Query& query) { query.for_each_clause([&](const Expression& clause) { clause.for_each(visit); }); });
}

std::vector<Expression> Query::all_conditions() const {
  std::vector<Expression> conditions;
  const auto add = [&](const Expression& clause) {
    std::ranges::move(clause.conjuncts(), std::back_inserter(conditions));
  };
  for_each_query([&](const Query& query) {
    add(query.where);
    for (const auto& relation : query.from) std::ranges::for_each(relation.expressions, add);
  });
  return conditions;
}

std::string Query::first_table() const {
  const Relation* first = nullptr;
  for_each_query([&](const Query& query) {
    const auto take = [&](const Relation& each) {
      if (!each.name.empty() && !each.is_function && (first == nullptr || each.span.begin < first->span.begin))
        first = &each;
    };
    if (query.target) take(*query.target);
    std::ranges::for_each(query.from, take);
  });
  return first != nullptr ? first->name : "";
}

}  // namespace scanbound::sql
