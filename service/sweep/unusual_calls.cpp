#include "sweep/unusual_calls.hpp"

#include <ranges>
#include <set>

#include "collect/index_key.hpp"
#include "collect/probe.hpp"
#include "embedded/queries.hpp"
#include "sql/index_condition.hpp"
#include "sweep/unusual_owners.hpp"

namespace scanbound::sweep {
namespace {

constexpr std::size_t most_plans = 2000;
constexpr std::size_t plans_at_once = 32;

using Calls = std::set<sql::Values>;

// What `query` finds of a key in the statistics of `table`. Those of an expression are its index's.
sql::Values from_statistics(pg::Link& link, const char* query, Oid table, const std::string& index,
                            const IndexFacts& facts, std::size_t key) {
  sql::Values place{std::to_string(table), sql::column_of(facts.keys.at(key).text)};
  if (!place.back()) {
    const auto rows = pg::observe(link, embedded::queries::expression_statistics, {index, std::to_string(key + 1)});
    if (!rows.empty()) place = {rows.front().text("index"), rows.front().text("name")};
  }
  sql::Values values;
  for (const auto& row : pg::observe(link, query, place).all()) values.push_back(row.maybe_text("value"));
  return values;
}

// Adds each call again with each of the values in that place, until there are too many.
void vary(Calls& calls, std::size_t place, const sql::Values& values) {
  for (auto call : Calls(calls)) {
    for (const auto& value : values) {
      call[place] = value;
      if (calls.size() <= most_plans) calls.insert(call);
    }
  }
}

// The statistics may name every owner that the walk has sampled. One who has come since gets another estimate.
bool flips_for_a_newcomer(const collect::Application& app, const IndexFacts& index, const Member& member,
                          const sql::Values& call) {
  std::vector<sql::Values> calls;
  {
    pg::Transaction transaction(app.link.connection(), pg::catalog_limit, app.identity_for_any_range());
    const auto keys = collect::read_index_keys(transaction, index.oid);
    for (const auto& [place, key] : member.equal_keys) {
      if (key >= keys.size()) continue;  // The index has gone.
      const auto type = transaction.ask("SELECT $1::pg_catalog.regtype::pg_catalog.text AS name", {keys[key].type})
                            .front()
                            .text("name");
      if (const auto value = value_of_type(type.substr(type.rfind('.') + 1))) calls.emplace_back(call)[place] = value;
    }
  }
  return collect::first_unsound(app, *member.selector, index, calls,
                                {{"enable_partition_pruning", "off"}, {"constraint_exclusion", "off"}})
      .has_value();
}

}  // namespace

std::string why_some_call_may_flip(pg::Link& link, const SweptIndex& swept, const Member& member,
                                   const sql::Values& call, const Spend& spend) {
  const auto& index = swept.index();
  const auto of_table = [&](const char* query, std::size_t key) {
    return from_statistics(link, query, index.table_oid, index.sql_name, index, key);
  };
  Calls calls{call};
  Calls extremes{call};
  for (const auto& [place, key] : member.equal_keys) {
    const auto common = of_table(embedded::queries::common_values, key);
    sql::Values some;
    for (const auto rank : some_ranks(common.size())) some.push_back(common[rank]);
    vary(calls, place, some);
    if (!common.empty()) vary(extremes, place, {common.front()});
  }
  // Each partition is planned by its own statistics.
  for (const auto& part : index.parts) {
    if (index.parts.size() == 1 || part.table_pages == 0) continue;
    auto commonest = call;
    for (const auto& [place, key] : member.equal_keys) {
      const auto common =
          from_statistics(link, embedded::queries::common_values, part.table_oid, part.sql_name, index, key);
      if (!common.empty()) commonest[place] = common.front();
    }
    extremes.insert(std::move(commonest));
  }
  if (!member.cursor_keys.empty()) {
    const auto& [place, key] =
        *std::ranges::min_element(member.cursor_keys, {}, [](auto& each) { return each.second; });
    vary(extremes, place, of_table(embedded::queries::cursor_values, key));
  }
  calls.merge(extremes);
  calls.erase(call);
  if (calls.size() >= most_plans) return "the statistics have too many values for a plan to be made for each";
  const collect::Application app{link, *member.contract, member.role, swept.server};
  if (flips_for_a_newcomer(app, index, member, call)) return "an owner whom the statistics lack gets another plan";
  const auto flips = [&](const auto& some) {
    spend(0);  // It reads no row, but may have to stop.
    return collect::first_unsound(app, *member.selector, index, std::ranges::to<std::vector>(some)).has_value();
  };
  return std::ranges::any_of(calls | std::views::chunk(plans_at_once), flips)
             ? "some values in the statistics get another plan"
             : "";
}

}  // namespace scanbound::sweep
