#include "collect/vacuum_ages.hpp"

#include <ranges>

#include "embedded/queries.hpp"
#include "sql/quote.hpp"

namespace scanbound::collect {

void catch_up_vacuum_ages(pg::Link& link, Evidence& evidence) {
  if (!evidence.horizon) return;
  double oldest = 0;
  for (const auto& holder : *evidence.horizon)
    oldest = std::max(oldest, holder.lasting ? holder.seconds.value_or(0) : 0);
  std::map<std::string, std::vector<double*>> ages;  // By the table.
  const auto note = [&](const std::string& table, std::optional<double>& age) {
    if (age && *age < oldest) ages[table].push_back(&*age);
  };
  for (auto& selector : evidence.contracts | std::views::transform(&ContractEvidence::selectors) | std::views::join) {
    if (auto& index = selector.index.facts) {
      for (auto& part : index->parts) note(part.table_sql_name, part.seconds_since_vacuum);
    }
    for (auto& rows : selector.ranges | std::views::transform(&RangeEvidence::dead_rows) | std::views::join)
      note(rows.table, rows.seconds_since_vacuum);
  }
  if (ages.empty()) return;
  const auto tables = sql::array_text(std::views::keys(ages) | std::ranges::to<sql::Values>());
  for (const auto& row : pg::observe(link, embedded::queries::last_vacuums, {tables}).all()) {
    // A VACUUM that has run since says nothing of the rows that the probes met.
    for (auto* age : ages.at(row.text("name"))) *age = std::max(*age, row.maybe_number("seconds").value_or(0));
  }
}

}  // namespace scanbound::collect
