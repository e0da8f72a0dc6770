#include "measure/stand_in.hpp"

#include <ranges>

#include "measure/scans.hpp"

namespace scanbound {
namespace {

bool any_query(const sql::Statement& statement, const std::function<bool(const sql::Query&)>& accepts) {
  bool found = false;
  statement.tree->for_each_query([&](const sql::Query& query) { found = found || accepts(query); });
  return found;
}

// The query that gives its rows is then all that it reads, and is probed as it is.
bool only_inserts(const sql::Statement& statement) {
  return !any_query(statement, [&](const sql::Query& query) {
    return !query.lockings.empty() ||
           (query.writes() && (query.verb != sql::Verb::insert || &query != statement.tree.get()));
  });
}

// A probe only finds a write's rows. `SET doc = doc || $2` then fetches the old value.
bool sets_from_toast(const BestPlan& best, const sql::Statement& statement) {
  const auto& tables = best.schema.tables;
  const auto may_be_in_toast = [&](const sql::Expression& part) {
    if (part.form != sql::Form::column || part.name == "default") return false;
    // A whole row, or the column of a view or a subquery, may hold any value.
    const bool is_unknown =
        std::ranges::none_of(tables, [&](auto& table) { return table.columns.contains(part.name); });
    return std::ranges::any_of(tables, [&](const TableOutline& table) {
      const auto column = table.columns.find(part.name);
      return has_toasted_values(table) && (is_unknown || (column != table.columns.end() && column->second.toastable));
    });
  };
  return any_query(statement, [&](const sql::Query& query) {
    return std::ranges::any_of(query.assignments, [&](auto& each) { return each.value.has(may_be_in_toast); });
  });
}

// A probe has the rows as they were, and none that is inserted.
bool reads_by_new_values(const sql::Statement& statement) {
  const auto makes_rows = [](const sql::Query& query) { return query.writes() && query.verb != sql::Verb::erase; };
  const auto& main = *statement.tree;
  const auto takes_new_rows = [&](const sql::Relation& source) {
    return std::ranges::any_of(main.with, [&](const sql::CommonQuery& common) {
      return makes_rows(*common.query) &&
             sql::read_qualified_name(common.name.of(statement.text)).back() == source.name;
    });
  };
  return any_query(statement, [&](const sql::Query& query) {
    const auto subqueries = query.inner_queries().size() - query.with.size() - query.branches.size();
    const bool returns_a_subquery =
        std::ranges::any_of(query.outputs, [](auto& output) { return output.value.has(sql::Form::subquery); });
    const bool only_passes_them_on = &query == &main && !query.writes() && query.from.size() == 1 && subqueries == 0;
    return (makes_rows(query) && returns_a_subquery) || (query.verb == sql::Verb::insert && subqueries > 0) ||
           (!only_passes_them_on && std::ranges::any_of(query.from, takes_new_rows));
  });
}

}  // namespace

std::vector<std::string> how_the_stand_in_differs(const BestPlan& best, const Selector& selector) {
  const auto& statement = selector.statement;
  std::vector<std::string> reasons;
  if (statement.locks_rows && !selector.must_visit_rows() &&
      std::ranges::contains(best.plan.nodes, "Index Only Scan", &sql::PlanNode::type))
    reasons.emplace_back(
        "it locks rows, and a probe that takes no lock may read only an index where the statement cannot");
  if (statement.may_be_merged && !only_looks_up(best, selector))
    reasons.emplace_back("a subquery of it locks rows, and a probe that takes no lock may get another plan");
  if (statement.writes && reads_by_new_values(statement))
    reasons.emplace_back("through its RETURNING or its ON CONFLICT it reads by new values, which no probe has");
  if (sets_from_toast(best, statement))
    reasons.emplace_back("its SET reads a column that may have values in TOAST, which no probe fetches");
  return reasons;
}

std::optional<std::string> name_left_out(const sql::Statement& statement, const sql::Plan& plan, const Schema& schema) {
  if (only_inserts(statement)) return std::nullopt;
  std::map<std::string, double> unread;
  std::set<std::string> common_names;
  statement.tree->for_each_query([&](const sql::Query& query) {
    for (const auto& common : query.with)
      common_names.insert(sql::read_qualified_name(common.name.of(statement.text)).back());
    for (const auto& source : query.from) {
      if (!source.name.empty() && !source.is_function) ++unread[source.name];
    }
    if (query.target && query.verb != sql::Verb::insert) ++unread[query.target->name];
  });
  std::erase_if(unread, [&](auto& each) { return common_names.contains(each.first); });
  if (unread.size() == 1 && unread.begin()->second == 1) return std::nullopt;
  for (const auto& scan : plan.nodes) {
    const auto* table = schema.table_of(scan);
    if (table == nullptr || scan.alias.starts_with(referring_alias)) continue;
    unread[table->name] -= 1.0 / static_cast<double>(table->parts.size());
    if (scan.relation != table->name) --unread[scan.relation];
  }
  const auto found = std::ranges::find_if(unread, [](auto& each) { return each.second > 1 - 1e-9; });
  return found != unread.end() ? std::optional(found->first) : std::nullopt;
}

bool joins_by_index_alone(const sql::Statement& statement, const sql::Plan& plan) {
  if (!statement.writes || only_inserts(statement)) return false;
  const auto stands_apart = [&](std::size_t node) {
    return plan.nodes[node].supplies_value() || plan.nodes[node].type == "Limit";
  };
  return std::ranges::any_of(std::views::iota(0UZ, plan.nodes.size()), [&](std::size_t scan) {
    return plan.nodes[scan].type == "Index Only Scan" && !stands_apart(scan) &&
           std::ranges::none_of(plan.consumers(scan), stands_apart);
  });
}

}  // namespace scanbound
