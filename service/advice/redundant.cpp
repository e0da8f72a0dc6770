#include "advice/redundant.hpp"
#include <fmt/format.h>
#include <ranges>
#include "embedded/queries.hpp"
#include "measure/better_index.hpp"
#include "rules/wording.hpp"

namespace scanbound::advice {

std::vector<RedundantIndex> redundant_indexes(pg::Link& link, const std::map<Oid, const TableOutline*>& tables,
                                              const std::vector<const Index*>& advised) {
  std::map<std::string, std::int64_t> scans;
  for (const auto& row : pg::observe(link, embedded::queries::droppable_indexes,
                                     {pg::oid_array(tables | std::views::keys | std::ranges::to<std::vector>())})
                             .all())
    scans[row.text("sql_name")] = row.integer("scans");
  std::vector<RedundantIndex> found;
  for (const auto& [oid, table] : tables) {
    for (const auto& index : table->indexes | std::views::reverse) {
      if (!scans.contains(index.sql_name)) continue;
      const auto other = std::ranges::find_if(table->indexes, [&](const IndexOutline& each) {
        return &each != &index && makes_redundant(each, index) &&
               !std::ranges::contains(found, each.sql_name, &RedundantIndex::name);
      });
      const auto fresh = std::ranges::find_if(
          advised, [&](const Index* each) { return each->table->oid == oid && makes_redundant(*each, index); });
      if (other == table->indexes.end() && fresh == advised.end()) continue;
      const auto why = other == table->indexes.end()
                           ? fmt::format("the advised index on ({}) begins with its keys", key_list((*fresh)->keys))
                           : other->sql_name + (other->keys.size() == index.keys.size() ? " has the same keys"
                                                                                        : " begins with its keys");
      found.push_back(
          {index.sql_name, fmt::format("{}. This server counts {} scans of it, and does not see those on standbys", why,
                                       count_text(scans[index.sql_name]))});
    }
  }
  return found;
}

}  // namespace scanbound::advice
