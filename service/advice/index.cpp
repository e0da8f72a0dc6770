#include "advice/index.hpp"
#include <fmt/ranges.h>
#include <ranges>

namespace scanbound::advice {

bool Index::has_column(const std::string& key) const {
  return std::ranges::contains(keys, key, &KeyOutline::text) || std::ranges::contains(included, key);
}

// The parent's index adopts those that its partitions have already.
std::string Index::migration() const {
  if (!table->partitioned) return sql() + "\n";
  std::string text;
  for (const auto& [name, part] : table->parts)
    text += fmt::format("CREATE INDEX CONCURRENTLY {};\n", index_on(part.sql_name, *this));
  return text + fmt::format("CREATE INDEX {};\n", index_on(table->sql_name, *this));
}

bool makes_redundant(const IndexOutline& wider, const IndexOutline& existing) {
  const auto compared = existing.btree ? existing.keys.size() : wider.keys.size();
  return wider.method == existing.method && wider.whole_table && wider.predicate == existing.predicate &&
         std::ranges::equal(existing.keys, wider.keys | std::views::take(compared));
}

}  // namespace scanbound::advice
