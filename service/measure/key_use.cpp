#include "measure/key_use.hpp"

#include <algorithm>

#include "sql/index_condition.hpp"
#include "sql/terms.hpp"

namespace scanbound {

KeyUses::KeyUses(const IndexOutline& index, const sql::PlanNode& scan) : keys(index.keys.size()) {
  using sql::Comparison;
  const auto index_keys = index.key_texts();
  // A column may be a key twice, with another collation or operator class. No plan shows which is tested.
  const auto last_place_of = [&](const auto& key) {
    return sql::find_key(index_keys, key).transform([&](std::size_t place) -> std::size_t {
      return std::ranges::find_last(index_keys, index_keys[place]).begin() - index_keys.begin();
    });
  };
  for (const auto& condition : sql::read_index_condition(scan.index_condition)) {
    const auto first = last_place_of(condition.keys.front());
    auto next = first;  // Of the keys that a row comparison starts the scan by.
    for (const auto& key : condition.keys) {
      const auto position = last_place_of(key);
      if (!position) continue;
      auto& use = keys[*position];
      use.not_null |= condition.comparison == Comparison::not_null;
      if (condition.comparison == Comparison::not_null) continue;
      use.bounded = true;
      use.fixed |= condition.comparison == Comparison::equal;
      use.is_null |= condition.symbol == "is null";
      use.listed |= condition.comparison == Comparison::any_of;
      if (condition.comparison == Comparison::equal || condition.comparison == Comparison::any_of) {
        use.value = condition.rest;
        use.operand = condition.value;
        use.varies |= sql::varies(condition.value, scan);
      } else if (position == first) {
        ++(condition.symbol.contains('<') ? use.upper_bounds : use.lower_bounds);
        use.rows_begun += condition.comparison == Comparison::row ? 1 : 0;
        const bool runs_upward = scan.backward == index.keys[*position].descending;
        ends_at_a_row |= condition.comparison == Comparison::row && condition.symbol.contains('<') == runs_upward;
      }
      // One that skips a key, or comes to one that runs the other way, only filters from there on.
      if (condition.comparison != Comparison::row) continue;
      const bool goes_on = position == next && index.keys[*position].descending == index.keys[*first].descending;
      if (goes_on) use.row_start = first;
      next = goes_on ? std::optional(*position + 1) : std::nullopt;
    }
  }
  pinned = std::ranges::find_if(keys, [](auto& use) { return !use.fixed && !use.listed; }) - keys.begin();
}

bool KeyUses::filters_inside() const {
  for (auto later = pinned + 1; later < keys.size(); ++later) {
    if (keys[later].not_null || keys[later].fixed || keys[later].lower_bounds + keys[later].upper_bounds > 0 ||
        (keys[later].bounded && keys[later].row_start.value_or(later) > pinned))
      return true;
  }
  return false;
}

// `k = $1 AND (k, id) > ($1, $2)` starts at the owner's first row. And beside a plain bound on the same side,
// PostgreSQL 18 may start from the looser of the two.
bool KeyUses::misses_its_cursor(int server_version) const {
  for (std::size_t i = 0; i < keys.size() && i <= pinned; ++i) {
    const auto& use = keys[i];
    if (use.rows_begun == 0) continue;
    if (i < pinned || use.rows_begun > 1) return true;
    if (server_version >= 180000 && std::max(use.lower_bounds, use.upper_bounds) > 1) return true;
  }
  return false;
}

}  // namespace scanbound
