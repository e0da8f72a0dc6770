#include "measure/better_index.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "measure/scan_growth.hpp"
#include "measure/scans.hpp"
#include "sql/index_condition.hpp"
#include "sql/quote.hpp"

namespace scanbound {
namespace {

// `deleted IS NULL` and `state = 'queued'` pick a kind of row. `id > 100`, `org = 7` and `name LIKE '%a%'` are what
// this call happened to ask.
bool belongs_in_predicate(const sql::Expression& condition, const sql::PlanNode& scan, const TableOutline& table) {
  const auto searches = [](const sql::Expression& part) {
    return part.form == sql::Form::operation && (part.name.starts_with('~') || part.is("@@") || part.is("%"));
  };
  return is_immutable(condition, scan, table) && !condition.has(searches) &&
         std::ranges::all_of(sql::terms_in(condition, scan), [&](const sql::Term& term) {
           return term.test == sql::Test::other || names_a_state(table, term.key);
         });
}

/// A scan's conditions, as an index for it would take them.
struct Wishes {
  std::vector<std::string> predicate;
  std::vector<sql::Term> terms;
};

Wishes wishes_of(const BestPlan& best, std::size_t i, const TableOutline& table, bool leads_the_join) {
  const auto& scan = best.plan.nodes[i];
  const auto twin = std::ranges::find(best.unindexed->nodes, scan.alias, &sql::PlanNode::alias);
  const bool has_twin = twin != best.unindexed->nodes.end();
  const auto as_written = sql::conjuncts(has_twin ? twin->filter : "");
  Wishes wishes;
  for (const auto& condition : conditions_on(best.plan, i, table)) {
    const bool joins = sql::tables_used(condition, scan).other;
    if (leads_the_join && joins) continue;
    // A `value` is a parameter to the application, and a generic plan could not use a predicate on it.
    const auto own = std::ranges::find_if(as_written, [&](auto& each) { return !joins && sql::same(each, condition); });
    if (own != as_written.end() && belongs_in_predicate(*own, scan, table)) {
      wishes.predicate.push_back(
          fmt::format(fmt::runtime(condition.is("or") ? "({})" : "{}"), condition.without_aliases()));
    } else {
      std::ranges::move(sql::terms_in(condition, scan), std::back_inserter(wishes.terms));
    }
  }
  // No index can hold `body ->> $2`, whatever `value` stands for $2 here. Nor does a plain one serve another collation.
  const auto written = has_twin ? sql::terms_of(*twin) : std::vector<sql::Term>{};
  std::erase_if(wishes.terms, [&](const sql::Term& term) {
    const auto key = sql::parse_expression(term.key);
    return term.collates || (key.form != sql::Form::column && std::ranges::any_of(written, [&](const sql::Term& own) {
                               const auto own_key = sql::parse_expression(own.key);
                               return own_key.has(sql::Form::parameter) && own_key.bare().name == key.bare().name;
                             }));
  });
  return wishes;
}

IndexOutline index_called_for(const BestPlan& best, const Selector& selector, std::size_t i, const TableOutline& table,
                              bool leads_the_join = false) {
  const auto& scan = best.plan.nodes[i];
  auto [predicate, terms] = wishes_of(best, i, table, leads_the_join);
  std::erase_if(terms, [&](const sql::Term& term) { return may_hide_a_collation(term, table, selector.statement); });
  IndexOutline index{.names = {""}, .predicate = fmt::format("{}", fmt::join(predicate, " AND "))};
  const auto add = [&](const sql::SortKey& key) {
    if (!std::ranges::contains(index.keys, key.key, &KeyOutline::text) &&
        is_immutable(sql::parse_expression(key.key), scan, table))
      index.keys.push_back({key.key, key.descending, key.nulls_first});
  };
  std::ranges::stable_sort(terms, {}, [&](const sql::Term& term) {
    const auto in_range = std::ranges::find(selector.range, sql::column_of(term.key).value_or(term.key));
    return std::tuple(term.test, in_range - selector.range.begin(), !term.varies);
  });
  for (const auto& term : terms) {
    if (term.test == sql::Test::equal) add({indexable_key(term, table)});
  }
  const auto order = order_wanted(best, scan);
  const auto loose = std::ranges::find_if(
      terms, [](auto& term) { return term.test != sql::Test::equal && term.test != sql::Test::other; });
  if (loose != terms.end() && (order.empty() || (loose->test == sql::Test::any_of && index.keys.empty())))
    add({indexable_key(*loose, table)});
  std::ranges::for_each(order, add);
  if (const auto pattern = unserved_prefix(best, i); pattern && order.empty()) {
    add({pattern->key});
    if (!index.keys.empty() && index.keys.back().text == pattern->key)
      index.keys.back() = {.text = pattern->key, .plain = false, .operator_class = "text_pattern_ops"};
  }
  return index;
}

std::optional<BestPlan> with_index(const BestPlan& best, std::size_t scan, const IndexOutline& index) {
  auto with = best;
  with.schema.tables[best.schema.table_of(best.plan.nodes[scan]) - best.schema.tables.data()].indexes.push_back(index);
  auto moved = through_index(with, scan, index);
  if (!moved) return std::nullopt;
  with.plan = std::move(*moved);
  return with;
}

std::optional<IndexAdvice> advise_for_scan_at_fault(const BestPlan& best, const Selector& selector) {
  const auto work = work_of(best, selector);
  const auto scan = scan_at_fault(best, work);
  if (!scan) return std::nullopt;
  const auto& table = *best.schema.table_of(best.plan.nodes[*scan]);
  const auto index = index_called_for(best, selector, *scan, table);
  // The collation "C" serves a LIKE as well as text_pattern_ops does.
  const auto how_it_sorts = [](const KeyOutline& key) {
    return std::tie(key.text, key.descending, key.nulls_first, key.plain);
  };
  const auto is_there = [&](const IndexOutline& each) {
    return each.btree && each.predicate == index.predicate &&
           std::ranges::equal(each.keys, index.keys, {}, how_it_sorts, how_it_sorts);
  };
  if (index.keys.empty() || std::ranges::any_of(table.indexes, is_there)) return std::nullopt;
  const auto with = with_index(best, *scan, index);
  if (!with) return std::nullopt;
  const auto growth = work_of(*with, selector).growth;
  // Where it passes over rows either way, the index still helps if it leaves out a kind of them, or starts at a prefix.
  const bool filters_less = !index.keys.back().plain ||
                            (!index.predicate.empty() && sql::conjuncts(with->plan.nodes[*scan].filter).size() <
                                                             sql::conjuncts(best.plan.nodes[*scan].filter).size());
  if (is_worse(growth, work.growth) || (growth == work.growth && (!filters_less || growth != Growth::filtered)))
    return std::nullopt;
  return IndexAdvice{create_index(table, index), growth, table.oid, index};
}

// Without the index that gives an owner's rows in order, the planner may start a join from its other table.
std::optional<IndexAdvice> advise_to_lead_the_join(const BestPlan& best, const Selector& selector) {
  const auto work = work_of(best, selector);
  const auto scan = owner_scan(best, selector);
  if (!scan || !work.limited || (work.growth != Growth::owner && work.growth != Growth::table)) return std::nullopt;
  const auto is_inner = [&](std::size_t i) { return best.plan.nodes[i].relationship == "Inner"; };
  const auto order = order_wanted(best, best.plan.nodes[*scan]);
  if (order.empty() || !(is_inner(*scan) || std::ranges::any_of(best.plan.consumers(*scan), is_inner)))
    return std::nullopt;
  const auto& table = *best.schema.table_of(best.plan.nodes[*scan]);
  const auto index = index_called_for(best, selector, *scan, table, true);
  const auto terms = all_terms_of(best.plan, *scan);
  const auto leads_too = [&](const IndexOutline& each) {
    return each.btree && each.keys.front().plain && sql::find_key({each.keys.front().text}, index.keys.front().text) &&
           gives_order(each, terms, order);
  };
  if (index.keys.size() <= order.size() || std::ranges::any_of(table.indexes, leads_too)) return std::nullopt;
  return IndexAdvice{create_index(table, index), Growth::filtered, table.oid, index};
}

}  // namespace

bool is_immutable(const sql::Expression& expression, const sql::PlanNode& scan, const TableOutline& table) {
  static constexpr std::string_view harmless[] = {"lower", "upper", "coalesce"};
  static constexpr std::string_view always_printed_alike[] = {"uuid",   "smallint", "integer",
                                                              "bigint", "citext",   "character"};
  const auto has_time_zone = [&](const sql::Expression& part) {
    const auto column = part.form == sql::Form::column ? table.columns.find(part.name) : table.columns.end();
    return column != table.columns.end() && column->second.type.ends_with("with time zone");
  };
  const auto may_change = [&](const sql::Expression& part) {
    // The length of a day depends on the session's time zone.
    if (part.is("+") || part.is("-")) return part.has(has_time_zone);
    if (part.form != sql::Form::cast)
      return part.form == sql::Form::subplan ||
             (part.form == sql::Form::call && !std::ranges::contains(harmless, part.name));
    // A cast through cstring, as from text to an enum, is only stable.
    if (part.name.starts_with("timestamp") || part.name == "date" || part.name == "cstring") return true;
    const auto& inner = part.operands.front();
    const auto column =
        inner.form == sql::Form::column && part.name == "text" ? table.columns.find(inner.name) : table.columns.end();
    return column != table.columns.end() && !column->second.is_text && column->second.type != "character varying" &&
           !std::ranges::contains(always_printed_alike, column->second.type);
  };
  return !sql::varies(expression, scan) && !expression.has(may_change);
}

std::string key_list(const std::vector<KeyOutline>& keys) {
  std::vector<std::string> elements;
  for (const auto& key : keys) {
    auto& text = elements.emplace_back(sql::column_of(key.text) ? key.text : "(" + key.text + ")");
    if (!key.collation.empty()) text += " COLLATE " + key.collation;
    if (!key.operator_class.empty()) text += " " + key.operator_class;
    if (key.descending) text += " DESC";
    if (key.nulls_first != key.descending) text += key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
  }
  return fmt::format("{}", fmt::join(elements, ", "));
}

std::string index_on(const std::string& table_name, const IndexOutline& index) {
  return fmt::format("ON {} {}({}){}{}", table_name, index.method.empty() ? "" : "USING " + index.method + " ",
                     key_list(index.keys),
                     index.included.empty() ? "" : fmt::format(" INCLUDE ({})", fmt::join(index.included, ", ")),
                     index.predicate.empty() ? "" : " WHERE " + index.predicate);
}

std::string create_index(const TableOutline& table, const IndexOutline& index) {
  return fmt::format("CREATE INDEX {}{}{};{}", table.partitioned ? "" : "CONCURRENTLY ",
                     index.sql_name.empty() ? "" : index.sql_name + " ", index_on(table.sql_name, index),
                     table.partitioned ? " -- On a partitioned table, this blocks writers." : "");
}

std::optional<sql::Term> unserved_prefix(const BestPlan& best, std::size_t scan) {
  const auto terms = all_terms_of(best.plan, scan);
  for (const auto& term : terms) {
    const auto pattern = term.value.bare().literal().value_or("");
    const auto serves = [&](const sql::Term& other) { return other.indexed && other.key == term.key; };
    if (term.symbol == "~~" && !pattern.empty() && pattern[0] != '%' && pattern[0] != '_' &&
        std::ranges::none_of(terms, serves))
      return term;
  }
  return std::nullopt;
}

std::optional<IndexAdvice> advise_index(const BestPlan& best, const Selector& selector) {
  auto advice = advise_for_scan_at_fault(best, selector);
  if (advice && advice->growth <= Growth::filtered) return advice;
  return advise_to_lead_the_join(best, selector).or_else([&] { return advice; });
}

std::optional<std::string> missing_index(const BestPlan& best, const Selector& selector) {
  const auto scan = scan_at_fault(best, work_of(best, selector));
  if (!scan) return std::nullopt;
  const auto& table = *best.schema.table_of(best.plan.nodes[*scan]);
  auto index = index_called_for(best, selector, *scan, table);
  index.sql_name = sql::quote_name(sql::read_qualified_name(selector.index).back());
  return index.keys.empty() ? std::nullopt : std::optional(create_index(table, index));
}

}  // namespace scanbound
