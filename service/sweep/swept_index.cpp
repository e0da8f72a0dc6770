#include "sweep/swept_index.hpp"

#include <fmt/format.h>

#include <ranges>
#include <span>
#include <utility>

#include "collect/catalog.hpp"
#include "collect/execution.hpp"
#include "collect/index_key.hpp"
#include "collect/range_scan.hpp"
#include "collect/schema_reader.hpp"
#include "collect/server.hpp"
#include "embedded/queries.hpp"
#include "measure/key_use.hpp"
#include "measure/parameter_sources.hpp"
#include "measure/planning_by_value.hpp"
#include "measure/visibility_map.hpp"
#include "rules/row_limit.hpp"
#include "sql/index_condition.hpp"
#include "sql/mentions.hpp"
#include "sql/terms.hpp"

namespace scanbound::sweep {
namespace {

std::optional<std::string> why_outside_the_contract(const Range& range) {
  if (!range.generic.sound()) return "its plan is not one ordered scan of the index";
  if (judge_row_limit(range).verdict != Verdict::holds) return "its LIMIT was not shown to bound it";
  return std::nullopt;
}

// Not so on the inner side of a join, in a subquery for each row, or in each parallel worker.
bool runs_once(const sql::Plan& plan, std::size_t node) {
  static constexpr std::string_view once[] = {"Outer", "InitPlan", "Subquery", "Member"};
  for (; plan.nodes[node].parent; node = *plan.nodes[node].parent) {
    if (!std::ranges::contains(once, plan.nodes[node].relationship) ||
        plan.nodes[*plan.nodes[node].parent].type.starts_with("Gather"))
      return false;
  }
  return true;
}

// The argument is that a read costs no more than the stretch of index that it walks, and that stretch's heap pages.
std::optional<std::string> why_not_bounded(const Range& range, std::int64_t block_size, int server_version) {
  const auto& index = *range.index;
  const auto& nodes = range.evidence.generic.plan->nodes;
  const KeyUses uses(index, nodes[range.generic.scans.front()]);
  if (uses.misses_its_cursor(server_version) || uses.overruns_its_end(server_version))
    return "its row comparison does not start or end the scan where it seems to";
  if (index.row_security) return "row-level security can make it walk rows that it does not count";
  const auto top = *range.generic.limit;
  const auto end = range.evidence.generic.plan->subtree_end(top);
  if (std::any_of(&nodes[top], &nodes[end - 1] + 1, [](auto& node) { return !node.filter.empty(); }) ||
      range.generic.filters_inside_index)
    return "a Filter can make it walk more rows than its LIMIT";
  if (range.generic.reads_a_list) return "its = ANY reads several stretches";
  const auto reads_more = [](auto& node) { return !node.relation.empty() || node.type == "Function Scan"; };
  if (std::cmp_greater(std::ranges::count_if(nodes, reads_more), range.generic.scans.size()))
    return "it also reads other rows";
  if (!runs_once(*range.evidence.generic.plan, top)) return "one call may run its LIMIT several times";
  const bool index_only = nodes[range.generic.scans.front()].type == "Index Only Scan";
  for (const auto& part : index.parts) {
    if (!index_only && part.has_toasted_values) return "the table has values in TOAST, which a sweep does not fetch";
    if (index_only && buffers_for_an_entry(part.table_pages, block_size) > 1)
      return "its index-only scan may read visibility map pages again and again";
  }
  return std::nullopt;
}

// No plan shows what a function reads.
std::optional<std::string> function_that_may_read(pg::Transaction& transaction, collect::SchemaReader& reader,
                                                  const Range& range) {
  const auto& statement = range.selector.statement;
  Schema schema;
  // The keys' own functions were run when the entries were made. A plain page's plan shows any other call of them.
  const auto& nodes = range.evidence.generic.plan->nodes;
  const bool is_plain =
      range.generic.limit == 0 && std::ranges::all_of(nodes, [](auto& node) { return node.subplan.empty(); });
  std::set<std::string> spared{"regclass"};
  for (const auto& key : is_plain ? range.index->key_texts() : std::vector<std::string>()) {
    for (const auto& function : sql::functions_named(key)) spared.insert(function.name);
  }
  reader.add_functions(transaction, statement.unlocked, schema, spared);
  for (const auto& node : nodes) {
    for (const auto& output : node.output) reader.add_functions(transaction, output, schema);
    for (const auto& term : sql::terms_of(node)) reader.add_functions(transaction, term.value.text(), schema);
    for (const auto* test : {&node.one_time_filter, &node.filter, &node.join_filter})
      reader.add_functions(transaction, *test, schema);
  }
  reader.add_unseen_functions(transaction, statement.text, schema);
  for (const auto* names : {&schema.volatile_functions, &schema.reading_functions}) {
    if (!names->empty()) return fmt::format("it calls {}, which may read other rows", names->front());
  }
  if (schema.may_look_up) return "it may run a function that is not known to read nothing";
  return std::nullopt;
}

// A comparison of rows is NULL where a later part is, so the scan crosses such entries and they fill no page.
std::optional<std::string> null_in_its_cursor(pg::Transaction& transaction, const Range& range) {
  std::size_t parts = 0;
  sql::parse_expression(range.evidence.generic.plan->nodes[range.generic.scans.front()].index_condition)
      .for_each([&](const sql::Expression& part) {
        if (part.form == sql::Form::row) parts = std::max(parts, part.operands.size());
      });
  if (parts < 2) return std::nullopt;
  const auto keys = collect::read_index_keys(transaction, range.index->oid);
  if (std::ranges::all_of(keys | std::views::drop(range.generic.fixed_keys + 1), &collect::IndexKey::not_null))
    return std::nullopt;
  return "a later part of its cursor may be NULL";
}

// The custom plans are sampled by their owners' sizes, and a predicate goes by the value.
std::optional<std::string> rival_for_some_values(pg::Transaction& transaction, collect::SchemaReader& reader,
                                                 const Range& range) {
  const auto& scan = range.evidence.generic.plan->nodes[range.generic.scans.front()];
  std::set<std::string> columns;
  for (const auto& test : tests_in(scan)) {
    test.for_each([&](const sql::Expression& part) {
      if (part.form == sql::Form::column && !test.parameters().empty()) columns.insert(part.name);
    });
  }
  Schema schema;
  reader.complete(transaction, {.nodes = {scan}}, schema);
  for (auto& table : schema.tables) {
    std::erase_if(table.indexes, [&](auto& index) { return index.sql_name == range.index->sql_name; });
    if (has_predicate_on(table, columns)) return "another index's predicate may give some owners a plan of their own";
  }
  return std::nullopt;
}

void find_keys_of_parameters(const Range& range, Member& member) {
  const auto places = parameter_places(*member.selector);
  std::multimap<std::size_t, std::size_t> bounds;  // By the key.
  for (const auto& term : sql::terms_of(range.evidence.generic.plan->nodes[range.generic.scans.front()])) {
    const auto key = sql::find_key(range.index->key_texts(), term.key);
    const auto place = places.find(term.parameter.value_or(0));
    if (!key || place == places.end()) continue;
    if (term.test == sql::Test::equal) member.equal_keys[place->second] = *key;
    if (term.is_bound()) bounds.emplace(*key, place->second);
  }
  for (const auto& [key, place] : bounds) {
    if (bounds.count(key) == 1 && !member.equal_keys.contains(place)) member.cursor_keys[place] = key;
  }
}

void add_member(const collect::Application& owner, collect::SchemaReader& reader, const Selector& selector,
                SweptIndex& swept) {
  auto& member = swept.members.emplace_back(&owner.contract, &selector, owner.role);
  member.names_owners = selector.names_owners();
  member.fetch = selector.limits.fetch();
  const bool first = swept.members.size() == 1;
  swept.budget = first ? selector.limits.buffer_budget() : std::min(swept.budget, selector.limits.buffer_budget());
  swept.time = first ? selector.limits.time : std::min(swept.time, selector.limits.time);
  swept.fetch = std::max(swept.fetch, selector.limits.fetch());
  if (!swept.lookup.facts) return;
  std::optional<std::string> why;
  std::size_t fixed_keys = 0;
  try {
    // A generic plan is the same for any parameters, unless they prune it.
    RangeEvidence evidence{.params =
                               selector.samples.empty() ? sql::Values(selector.arity()) : selector.samples.front()};
    pg::Transaction transaction(owner.link.connection(), std::max(selector.limits.time, pg::catalog_limit),
                                owner.identity(selector.resolve(owner.contract.settings, evidence.params))
                                    .with(collect::plan_mode_setting(PlanMode::generic))
                                    .with({{"enable_partition_pruning", "off"}}));
    evidence.generic.plan = collect::prepare(transaction, selector, evidence.params).plan();
    const Range range(selector, &swept.index(), evidence);
    why = why_outside_the_contract(range);
    if (!why)
      member.unbounded = why_not_bounded(range, owner.server.block_size, owner.link.connection().server_version())
                             .or_else([&] { return function_that_may_read(transaction, reader, range); })
                             .or_else([&] { return null_in_its_cursor(transaction, range); })
                             .or_else([&] { return rival_for_some_values(transaction, reader, range); })
                             .value_or("");
    member.sound = range.generic.sound();
    if (const auto page = page_limit(range); !why && page && page->count > 0) member.fetch = page->count;
    if (member.sound) find_keys_of_parameters(range, member);
    fixed_keys = member.sound ? range.generic.fixed_keys : selector.range.size() - 1;
    member.disjoint = member.sound && range.generic.only_equalities;
    member.backward = member.sound && evidence.generic.plan->nodes[range.generic.scans.front()].backward;
    swept.leaf_visits = std::max(swept.leaf_visits, range.leaf_visits());
  } catch (const pg::Error& error) {
    if (error.sqlstate.empty()) throw;
    why = fmt::format("it could not be planned ({})", error.what());
  }
  swept.group_keys = std::min(first ? swept.index().keys.size() : swept.group_keys, fixed_keys);
  if (why) swept.not_shown.push_back(fmt::format("{}.{}: {}", owner.contract.name, selector.name, *why));
}

bool confined_to_one_partition(pg::Link& link, const SweptIndex& swept) {
  const auto& index = swept.index();
  if (index.parts.size() <= 1) return true;
  if (index.has_children()) return false;
  const auto fixed = index.keys | std::views::take(swept.group_keys) |
                     std::views::transform([](const KeyOutline& key) { return sql::column_of(key.text).value_or(""); });
  return std::ranges::all_of(
      observe(link, embedded::queries::partition_columns, {std::to_string(index.table_oid)}).all(),
      [&](const auto& column) {
        return column.maybe_text("name") && std::ranges::contains(fixed, column.text("name"));
      });
}

}  // namespace

pg::Identity walking_identity(const collect::Application& contract, bool row_security) {
  auto identity = contract.identity_for_any_range()
                      .with(collect::walking_settings())
                      .with(collect::plan_mode_setting(PlanMode::generic))
                      .with(pg::lossless_output())
                      .with({{"enable_tidscan", "on"}, {"enable_nestloop", "on"}, {"row_security", "off"}});
  // A policy would hide rows, which would then pass for dead entries. With row_security off, that is an error instead.
  if (row_security) identity.role.reset();
  return identity;
}

std::vector<SweptIndex> read_swept_indexes(pg::Link& link, const std::vector<Contract>& contracts) {
  std::vector<SweptIndex> indexes;
  const auto server = collect::read_server(link);
  for (const auto& contract : contracts) {
    const auto role = collect::read_role(link, contract.role);
    const collect::Application owner{link, contract, role, server};
    collect::Catalog catalog(link, owner.identity_for_any_range(), server);
    collect::SchemaReader reader(server);
    for (const auto& selector : contract.selectors) {
      if (selector.takes_any_plan()) continue;
      const auto lookup = catalog.look_up(selector);
      const auto& name = lookup.facts ? lookup.facts->sql_name : selector.index;
      auto swept = std::ranges::find(indexes, name, &SweptIndex::name);
      if (swept == indexes.end()) {
        swept = indexes.insert(swept,
                               {lookup, name, server,
                                lookup.facts ? walking_identity(owner, lookup.facts->row_security) : pg::Identity{}});
      }
      if (lookup.facts && swept->lookup.facts && lookup.facts->parts.size() > swept->index().parts.size())
        swept->lookup = lookup;  // An earlier selector left the child tables out.
      add_member(owner, reader, selector, *swept);
    }
  }
  for (auto& swept : indexes) {
    swept.one_partition = !swept.lookup.facts || confined_to_one_partition(link, swept);
    swept.counts_owners = swept.lookup.facts && swept.index().fixed_width &&
                          std::ranges::all_of(swept.members, [&](const Member& member) {
                            const auto& params = member.selector->params;
                            return member.disjoint && member.names_owners && params.size() == 1 &&
                                   key_position(swept.index(), *params.front().from) == 0;
                          });
  }
  return indexes;
}

}  // namespace scanbound::sweep
