#include "enforce/eraser.hpp"

#include <fmt/ranges.h>

#include "enforce/refusal.hpp"
#include "measure/range_condition.hpp"
#include "rules/plan_clause.hpp"

namespace scanbound::enforce {
namespace {

enum LookUpColumn : std::uint8_t { found, in_range, first_cursor_key };

Refused unfit(const Selector& selector, std::optional<Clause> clause, std::string_view why) {
  return {Refusal::Reason::contract, clause, fmt::format("{} cannot forget: {}", selector.name, why)};
}

Vetted vet_for_erasing(Vetter& vetter, const Selector& selector, const sql::Values& params) {
  for (const auto& finding : judge_index(selector, {.facts = vetter.index(selector.index)}).findings)
    throw unfit(selector, Clause::D3, fmt::format("{}; {}", finding.message, finding.hint));
  auto defaults = pinning_settings();
  defaults.push_back({"jit", "off"});
  auto vetted = vetter.vet(selector, params, defaults);
  // Values then come from the table, never from an index; and each key is looked up, rather than joined to a scan.
  vetted.identity = vetted.identity
                        .with({{"enable_indexonlyscan", "off"},
                               {"enable_hashjoin", "off"},
                               {"enable_mergejoin", "off"},
                               {"enable_nestloop", "on"}})
                        .with(pg::lossless_output());
  return vetted;
}

Shape require_sound(const Vetted& vetted, const sql::Plan& plan) {
  auto shape = read_shape(plan, &*vetted.index, vetted.selector->range);
  for (const auto& fault : shape.faults) {
    throw unfit(*vetted.selector, Clause::D3,
                fmt::format("the plan's {} {}; `scanbound check` shows more", plan.nodes[fault.node].type, fault.note));
  }
  return shape;
}

void require_no_child(const Selector& selector, const IndexFacts& index, const sql::Plan& plan, const Shape& shape) {
  if (!index.has_children()) return;
  const auto parent = std::ranges::find(index.parts, index.oid, &IndexPart::oid);
  for (const auto scan : shape.scans) {
    const auto& node = plan.nodes[scan];
    if (node.schema == parent->schema && node.relation == parent->table) continue;
    throw unfit(selector, {},
                fmt::format("it also reads {}, which inherits from {}, and no primary key spans both; give each table "
                            "a selector that reads FROM ONLY it",
                            node.relation, index.table_sql_name));
  }
}

std::int64_t count_found(const pg::Rows& looked_up) {
  std::int64_t count = 0;
  for (std::size_t row = 0; row < looked_up.size(); ++row) count += looked_up.at(row, found) == "t" ? 1 : 0;
  return count;
}

}  // namespace

Eraser::Eraser(Vetter& vetter, const Selector& selector, const sql::Values& params, bool chunked)
    : whole_{vet_for_erasing(vetter, selector, params), params},
      primary_key_(vetter.primary_key_of(index().table_oid)) {
  if (primary_key_.empty()) throw unfit(selector, {}, index().table_sql_name + " has no primary key");
  if (chunked && selector.chunk) vet_chunk(vetter);

  // The plan that will run. Before PostgreSQL 17, a generic one prints its parameters and its subqueries alike.
  const auto& generic = whole_.vetted.generic_plan;
  const bool generic_will_do = read_shape(generic, &index(), selector.range).sound() &&
                               std::ranges::none_of(generic.nodes, &sql::PlanNode::supplies_value);
  const auto plan = generic_will_do ? generic : vetter.custom_plan(whole_.vetted, params);
  const auto shape = require_sound(whole_.vetted, plan);
  require_no_child(selector, index(), plan, shape);
  if (shape.scans.empty()) {
    write_statements("erased", "false");  // The parameters rule out every row.
    return;
  }
  sql::Values collations;
  for (const auto& key : vetter.keys_of(index().oid)) collations.push_back(key.collation);
  // A chunk statement is another statement, which may have left out one of the selector's filters.
  const auto condition = range_condition(plan, shape, index(), collations, selector.range.size(), has_chunk());
  if (!condition)
    throw unfit(selector, {},
                "its range depends on a subquery, so its rows cannot be rechecked; pass the value as a parameter");
  if (!condition->complete) chunk_.reset();
  write_statements(sql::quote_name(plan.nodes[shape.scans.front()].alias),
                   sql::with_constants(condition->text, selector.bind(params)));
}

void Eraser::vet_chunk(Vetter& vetter) {
  auto keyset = selector();
  keyset.name += "'s chunk";
  keyset.statement = selector().chunk->statement;
  keyset.index = selector().chunk->index;
  keyset.range.clear();
  keyset.overflow = Overflow::refuse;
  keyset.hide.reset();
  const auto& facts = vetter.index(keyset.index);
  const auto width = keyset.placeholders() - std::min(keyset.placeholders(), selector().placeholders());
  if (facts && facts->table_oid != index().table_oid) throw unfit(keyset, Clause::D3, "its index is on another table");
  if (width == 0 || (facts && width > facts->keys.size()))
    throw unfit(keyset, {}, "after the selector's parameters, it must take one for each of the last keys of its index");
  // Parameters that only settings use stay last.
  if (!keyset.params.empty())
    keyset.params.insert(keyset.params.begin() + static_cast<std::ptrdiff_t>(selector().placeholders()), width, {});
  chunk_selector_ = std::make_unique<const Selector>(std::move(keyset));
  auto params = whole_.params;
  params.insert(params.begin() + static_cast<std::ptrdiff_t>(selector().placeholders()), width, std::nullopt);
  chunk_ = vet_for_erasing(vetter, *chunk_selector_, params);
  require_sound(*chunk_, chunk_->generic_plan);
  const auto keys = facts->key_texts();
  cursor_.assign(keys.end() - static_cast<std::ptrdiff_t>(width), keys.end());
}

Selection Eraser::chunk_after(const sql::Values& key) const {
  Selection next{*chunk_, whole_.params};
  next.params.insert(next.params.begin() + static_cast<std::ptrdiff_t>(selector().placeholders()), key.begin(),
                     key.end());
  return next;
}

void Eraser::write_statements(const std::string& alias, const std::string& in_range) {
  std::vector<std::string> arrays;
  std::vector<std::string> names;
  std::vector<std::string> equalities;
  for (const auto& key : primary_key_) {
    arrays.push_back(fmt::format("pg_catalog.unnest(${}::pg_catalog.text[])", arrays.size() + 1));
    names.push_back(fmt::format("scanbound_key_{}", arrays.size()));
    equalities.push_back(fmt::format("{} OPERATOR({}) {}::{}", key.operand(alias + "." + sql::quote_name(key.column)),
                                     key.equals, names.back(), key.type));
  }
  const auto keys = fmt::format("ROWS FROM ({}) WITH ORDINALITY AS scanbound_keys ({}, scanbound_position)",
                                fmt::join(arrays, ", "), fmt::join(names, ", "));
  const auto table = fmt::format("{}{} AS {}", index().partitioned ? "" : "ONLY ", index().table_sql_name, alias);
  const auto match = fmt::format("{}", fmt::join(equalities, " AND "));
  // An index can answer a WHERE or an ON, and a damaged one answers wrongly. An output column is computed from the row.
  std::string outputs = fmt::format("({}) IS TRUE, ({}) IS TRUE", match, in_range);
  for (const auto& key : cursor_) outputs += ", " + key;
  look_up_ =
      fmt::format("SELECT {} FROM {} LEFT JOIN {} ON {} ORDER BY scanbound_position", outputs, keys, table, match);
  erase_ = fmt::format("DELETE FROM {} USING {} WHERE {}", table, keys, match);
}

Eraser::Keys Eraser::keys_of(const pg::Rows& selected, std::size_t rows) const {
  Keys keys{.size = rows};
  const auto names = selected.column_names();
  for (const auto& key : primary_key_) {
    // The server tells which column of the table an output is, but not through a view or an expression.
    std::size_t column = 0;
    for (; column < names.size(); ++column) {
      const auto& [name, table, number] = selected.columns()[column];
      if (table == index().table_oid ? number == key.column_number : names[column] == key.column) break;
    }
    if (column == names.size()) {
      throw unfit(
          selector(), {},
          fmt::format("it does not return {}, which is in the primary key of {}", key.column, index().table_sql_name));
    }
    sql::Values values(rows);
    for (std::size_t row = 0; row < rows; ++row) values[row] = selected.at(row, column);
    keys.arrays.emplace_back(sql::array_text(values));
  }
  return keys;
}

pg::Step Eraser::look_up(const Keys& keys) const { return {look_up_, keys.arrays}; }

void Eraser::require_in_range(const pg::Rows& looked_up, const Keys& keys) const {
  std::size_t strays = 0;
  for (std::size_t row = 0; row < looked_up.size(); ++row)
    strays += looked_up.at(row, found) != "t" || looked_up.at(row, in_range) != "t" ? 1 : 0;
  strays += looked_up.size() - keys.size;
  if (strays == 0) return;
  throw Refused(Refusal::Reason::corrupt, {},
                fmt::format("{}: {} of the {} selected rows are not in the range, by the table itself. An index of {} "
                            "is probably damaged: check it with amcheck, and rebuild it{}",
                            selector().name, strays, keys.size, index().table_sql_name,
                            has_chunk() ? ". Or the chunk statement selects rows that the selector does not" : ""));
}

void Eraser::require_gone(const pg::Rows& before, std::int64_t deleted, const pg::Rows& after,
                          std::size_t selected_again) const {
  if (count_found(before) == deleted && count_found(after) == 0 && selected_again == 0) return;
  throw unfit(selector(), {},
              fmt::format("rows stayed in the range: a trigger, rule or row-security policy on {} keeps them or puts "
                          "them back, or the statement does not return their primary key",
                          index().table_sql_name));
}

sql::Values Eraser::cursor_of(const pg::Rows& looked_up, std::size_t row) const {
  sql::Values key(cursor_.size());
  for (std::size_t i = 0; i < key.size(); ++i) key[i] = looked_up.at(row, first_cursor_key + i);
  return key;
}

}  // namespace scanbound::enforce
