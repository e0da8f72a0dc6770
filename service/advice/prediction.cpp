// What a scan would cost with an index that does not exist.
#include "advice/need.hpp"
#include "embedded/queries.hpp"

namespace scanbound::advice {

namespace {

constexpr std::int64_t descent = 3;
constexpr std::int64_t entries_on_a_leaf = 200;

// Whether the keys from `first` on give the rows in this order, read forward or backward.
bool gives(const Index& index, std::size_t first, const Need& need) {
  std::optional<bool> backward;
  for (const auto& wanted : need.order) {
    if (std::ranges::contains(need.equal, wanted.key)) continue;
    if (first == index.keys.size()) return false;
    const auto& key = index.keys[first++];
    backward = backward.value_or(key.descending != wanted.descending);
    if (key.text != wanted.key || backward != (key.descending != wanted.descending) ||
        backward != (key.nulls_first != wanted.nulls_first))
      return false;
  }
  return true;
}

}  // namespace

void add_statistics(pg::Link& link, Need& need) {
  if (!need.has_other_filter || !need.indexed.empty()) return;
  for (const auto& [key, value] : need.values) {
    for (const auto& row : pg::observe(link, embedded::queries::rows_of_a_value,
                                       {std::to_string(need.table->oid), sql::column_of(key), value})
                               .all())
      need.rows_of_a_value[key] = row.integer("rows");
  }
}

std::optional<std::int64_t> predicted_cost(const Need& need, const Index& index) {
  constexpr std::int64_t gin_search = 40;
  if (need.table->oid != index.table->oid || !index.predicate.empty()) return std::nullopt;
  if (!index.btree) {
    const bool serves = std::ranges::contains(need.searches, index.keys.front().text, &Search::key);
    return serves ? std::optional(gin_search * need.loops + need.rows) : std::nullopt;
  }
  std::set<std::string> served;
  std::size_t fixed = 0;  // The leading keys that have one value.
  for (const auto& key : index.keys) {
    const bool is_fixed = std::ranges::contains(need.equal, key.text) || std::ranges::contains(need.joined, key.text);
    const bool is_listed = std::ranges::contains(need.listed, key.text);
    if (!key.plain || !(is_fixed || is_listed || std::ranges::contains(need.bounded, key.text))) break;
    if (is_fixed && fixed == served.size()) ++fixed;
    served.insert(key.text);
    if (!is_fixed && !is_listed) break;
  }
  const auto is_served = [&](const std::string& key) { return served.contains(key); };
  const bool serves_all = !need.has_other_filter && std::ranges::all_of(need.equal, is_served) &&
                          std::ranges::all_of(need.listed, is_served) && std::ranges::all_of(need.joined, is_served) &&
                          std::ranges::all_of(need.bounded, is_served);
  const bool in_order = serves_all && need.rows_in_order && gives(index, fixed, need);
  if ((need.was_stopped && !in_order) || !std::ranges::all_of(need.joined, is_served)) return std::nullopt;

  std::int64_t live_rows = 0;
  std::int64_t dead_rows = 0;
  for (const auto& [name, part] : need.table->parts)
    std::tie(live_rows, dead_rows) = std::pair(live_rows + part.live_rows, dead_rows + part.dead_rows);
  auto entries = in_order                                       ? *need.rows_in_order
                 : serves_all                                   ? need.rows
                 : std::ranges::all_of(need.indexed, is_served) ? need.visited
                                                                : std::max(need.visited, live_rows) * need.loops;
  for (const auto& [key, rows] : need.rows_of_a_value) {
    if (is_served(key)) entries = std::min(entries, 2 * std::max(need.rows, rows * need.loops));
  }
  // Where rows have changed since the last VACUUM, even a covering index has to visit the table.
  const bool covers = 100 * dead_rows <= live_rows &&
                      std::ranges::all_of(need.columns, [&](auto& column) { return index.has_column(column); });
  return descent * need.loops + entries / entries_on_a_leaf + (covers ? 0 : entries);
}

}  // namespace scanbound::advice
