#include "audit/upkeep.hpp"
#include <fmt/ranges.h>

namespace scanbound::audit {
namespace {

// The columns that the application updates, and that no index has yet. Their updates would stop being HOT.
std::set<std::string> hot_columns_in(const Audit& audit, const advice::Index& index) {
  std::set<std::string> columns;
  for (const auto& entry : audit.entries) {
    const auto* write = entry.draft ? entry.draft->selector.statement.tree.get() : nullptr;
    if (write == nullptr || !write->target || write->target->name != index.table->name) continue;
    for (const auto& assignment : write->assignments) {
      for (const auto& name : assignment.columns) {
        const auto is_it = [&](const std::string& key) { return sql::column_of(key) == name; };
        const auto has_it = [&](const auto& each) { return std::ranges::any_of(each.keys, is_it, &KeyOutline::text); };
        if ((has_it(index) || std::ranges::any_of(index.included, is_it)) &&
            std::ranges::none_of(index.table->indexes, has_it))
          columns.insert(name);
      }
    }
  }
  return columns;
}

}  // namespace

std::string note_on(const Audit& audit, const advice::Index& index) {
  const auto columns = hot_columns_in(audit, index);
  return columns.empty() ? ""
                         : fmt::format("an UPDATE of {} will then have to change every index of the table",
                                       fmt::join(columns, " or "));
}

double upkeep_of(const Audit& audit, const advice::Index& index) {
  double writes = 0;
  double calls = 1;
  for (const auto& entry : audit.entries) {
    if (!entry.total || !entry.draft ||
        !std::ranges::contains(entry.draft->best.schema.tables, index.table->oid, &TableOutline::oid))
      continue;
    calls += static_cast<double>(entry.total->calls);
    writes += entry.draft->selector.statement.writes ? static_cast<double>(entry.total->calls) : 0;
  }
  return 0.3 * writes / calls + (hot_columns_in(audit, index).empty() ? 0 : 0.3);
}

}  // namespace scanbound::audit
