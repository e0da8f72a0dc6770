#include "sweep/owner_keys.hpp"

#include <fmt/ranges.h>
#include <ranges>

#include "collect/catalog.hpp"
#include "collect/failure.hpp"
#include "measure/key_use.hpp"
#include "measure/planning_by_value.hpp"
#include "measure/scan_growth.hpp"
#include "measure/shape.hpp"
#include "sql/index_condition.hpp"
#include "sweep/page_walk.hpp"
#include "sweep/swept_index.hpp"
#include "sweep/validity.hpp"

namespace scanbound::sweep {
namespace {

std::vector<Key> read_keys_of(const collect::Application& app, const IndexOutline& outline, OwnerKeys& owner) {
  const auto lookup = collect::Catalog(app.link, app.identity_for_any_range(), app.server).look_up(outline.sql_name);
  if (!lookup.facts)
    throw collect::Unmeasurable(
        lookup.failure.value_or(Failure{Cause::index_missing, outline.sql_name + " was dropped during the sweep"}));
  owner.index = *lookup.facts;
  pg::Transaction transaction(app.link.connection(), pg::catalog_limit, pg::Identity::observer());
  const auto compared = collect::read_index_keys(transaction, owner.index.oid);
  if (compared.size() != outline.keys.size()) throw Rebuilt();
  owner.forward = collect::index_order(owner.index, compared, false);
  owner.backward = collect::index_order(owner.index, compared, true);
  std::vector<Key> keys;
  for (const auto& key : compared) {
    keys.push_back({key, key.operand(owner.index.keys.at(keys.size()).text)});
    keys.back().not_null = true;  // NULL equals nothing, so it names no owner, and the walks leave it out.
  }
  return keys;
}

OwnerKeys with_no_keys(const TableOutline& table, const IndexOutline& index) {
  return {.table = &table,
          .alias = sql::quote_name(table.name),
          .constants = index.predicate.empty() ? "true" : index.predicate};
}

std::string rows_of(const OwnerKeys& keys, const Selector& selector, const std::string& source,
                    const std::string& condition) {
  return fmt::format("SELECT {} FROM {} AS {} WHERE {}", range_outputs(selector), source, keys.alias, condition);
}

std::vector<sql::Values> read_ranges(const OwnerKeys& keys, const collect::Application& app, Duration limit,
                                     const std::string& query) {
  const auto rows = pg::Transaction(app.link.connection(), std::max(limit, pg::catalog_limit),
                                    walking_identity(app, keys.table->row_security))
                        .query(query);
  std::vector<sql::Values> ranges(rows.size());
  for (std::size_t cell = 0; cell < rows.size() * rows.width(); ++cell)
    ranges[cell / rows.width()].emplace_back(rows.at(cell / rows.width(), cell % rows.width()));
  return ranges;
}

}  // namespace

std::optional<OwnerKeys> OwnerKeys::of(const collect::Application& app, const BestPlan& best, std::size_t scan) {
  const auto* table = best.schema.table_of(best.plan.nodes[scan]);
  const auto* reader = index_node_of(best.plan, scan);
  const auto* outline = reader != nullptr ? table->index_named(reader->index) : nullptr;
  if (outline == nullptr || !outline->btree || !outline->whole_table) return std::nullopt;
  const KeyUses uses(*outline, *reader);
  auto owner = with_no_keys(*table, *outline);
  const auto keys = read_keys_of(app, *outline, owner);
  for (; owner.first < uses.pinned && uses.keys[owner.first].fixed && !uses.keys[owner.first].varies; ++owner.first)
    owner.constants += fmt::format(" AND {} {}", keys[owner.first].expression, uses.keys[owner.first].value);
  auto end = uses.pinned;
  while (end > owner.first && !uses.keys[end - 1].varies) --end;
  for (auto i = owner.first; i < end; ++i) {
    if (uses.keys[i].is_null) break;
    owner.keys.push_back(keys[i]);
  }
  for (auto i = owner.first + owner.keys.size(); i < uses.pinned; ++i) {
    if (uses.keys[i].fixed && !uses.keys[i].varies)
      owner.pages.condition += fmt::format(" AND {} {}", keys[i].expression, uses.keys[i].value);
  }
  owner.pages.orders = {owner.forward, owner.backward};
  owner.pages.keys = outline->key_texts();
  return owner;
}

OwnerKeys OwnerKeys::first_of(const collect::Application& app, const TableOutline& table, const IndexOutline& index,
                              std::size_t count) {
  auto owner = with_no_keys(table, index);
  owner.keys = read_keys_of(app, index, owner) | std::views::take(count) | std::ranges::to<std::vector>();
  return owner;
}

bool OwnerKeys::are_first_in(const IndexOutline& other) const {
  const auto count = first + keys.size();
  const auto own = std::ranges::find(table->indexes, index.sql_name, &IndexOutline::sql_name);
  const auto as_compared = [](const KeyOutline& key) { return std::tie(key.text, key.collation); };
  return other.btree && other.whole_table && other.predicate == index.predicate && own != table->indexes.end() &&
         std::ranges::equal(other.keys | std::views::take(count), own->keys | std::views::take(count), {}, as_compared,
                            as_compared);
}

std::optional<OwnerKeys> OwnerKeys::on(const collect::Application& app, const IndexOutline& other) const {
  if (!are_first_in(other)) return std::nullopt;
  auto owner = *this;
  const auto all = read_keys_of(app, other, owner);
  for (std::size_t i = 0; i < keys.size(); ++i) owner.keys[i] = all[first + i];
  return owner;
}

std::string OwnerKeys::condition_for(const sql::Values& key) const {
  auto condition = constants;
  for (std::size_t i = 0; i < keys.size(); ++i) condition += keys[i].and_test(keys[i].equals, key[i]);
  return condition;
}

std::vector<sql::Values> OwnerKeys::ranges_at(const collect::Application& app, const Selector& selector,
                                              const sql::Values& key, std::int64_t depth) const {
  const auto ends_among = [&](const std::string& condition) {
    const auto end = [&](const std::string& order) {
      return fmt::format("({} ORDER BY {} LIMIT 1 OFFSET {})",
                         rows_of(*this, selector, table->sql_name, condition_for(key) + condition), order, depth);
    };
    return read_ranges(*this, app, selector.limits.time,
                       end(pages.orders.first) + " UNION ALL " + end(pages.orders.second));
  };
  auto read = pages.condition;
  for (const auto& parameter : selector.params) {
    if (sql::find_key(pages.keys, *parameter.from) >= first + keys.size())
      read += fmt::format(" AND ({}\n) IS DISTINCT FROM NULL", *parameter.from);
  }
  auto ranges = ends_among(read);
  return ranges.empty() && depth == 0 && !read.empty() ? ends_among("") : ranges;
}

std::vector<sql::Values> OwnerKeys::first_ranges(const collect::Application& app, const Selector& selector,
                                                 const sql::Values& key, std::int64_t count) const {
  return ranges_in_order(app, selector, table->sql_name, condition_for(key), forward, count);
}

std::vector<sql::Values> OwnerKeys::ranges_in_order(const collect::Application& app, const Selector& selector,
                                                    const std::string& source, const std::string& condition,
                                                    const std::string& order, std::int64_t count) const {
  return read_ranges(*this, app, selector.limits.time,
                     fmt::format("{} ORDER BY {} LIMIT {}", rows_of(*this, selector, source, condition), order, count));
}

std::optional<sql::Values> OwnerKeys::next_in(const collect::Application& app, const TablePart& part,
                                              const sql::Values& key) const {
  std::vector<std::string> outputs;
  auto condition = constants;
  for (const auto& each : keys) {
    outputs.push_back(fmt::format("({})::pg_catalog.text AS scanbound_{}", each.expression, outputs.size()));
    condition += fmt::format(" AND {} IS DISTINCT FROM NULL", each.expression);
  }
  if (!key.empty()) condition += keys.front().and_test(keys.front().after, key.front());
  const auto found = read_ranges(*this, app, pg::catalog_limit,
                                 fmt::format("SELECT {} FROM ONLY {} AS {} WHERE {} ORDER BY {} LIMIT 1",
                                             fmt::join(outputs, ", "), part.sql_name, alias, condition, forward));
  return found.empty() ? std::nullopt : std::optional(found.front());
}

bool OwnerKeys::may_choose_partition() const {
  return table->parts.size() > 1 &&
         std::ranges::any_of(keys, [&](const Key& key) { return may_be_split_by(*table, key.column); });
}

bool OwnerKeys::is_walked_by(const sql::Plan& plan) const {
  const auto on_index = scans_of(plan, index);
  for (std::size_t i = 0; i < on_index.size(); ++i) {
    const bool sorts_the_scan = plan.nodes[i].type.ends_with("Sort") && i + 1 < on_index.size() &&
                                (!plan.nodes[i + 1].relation.empty() || plan.nodes[i + 1].type == "Append");
    if (sorts_the_scan || (!plan.nodes[i].relation.empty() && !on_index[i])) return false;
  }
  return true;
}

}  // namespace scanbound::sweep
