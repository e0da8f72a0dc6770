#include "draft/recorded.hpp"

#include <fmt/format.h>

#include <ranges>

#include "report/finding_text.hpp"
#include "rules/wording.hpp"
#include "sql/quote.hpp"
#include "sql/statement_kind.hpp"
#include "workload/record.hpp"
#include "workload/trust.hpp"

namespace scanbound::draft {
namespace {

constexpr std::size_t max_offered = 20;

std::optional<std::string> limited_query(const std::string& text) try {
  const auto statement = sql::read_statement(text);
  const bool limited =
      std::ranges::any_of(statement.blocks, [](const sql::Block& block) { return block.limit.has_value(); });
  const auto of_catalog = [](const sql::Source& source) {
    return source.name.starts_with("pg_") || source.sql_name.starts_with("information_schema.");
  };
  return limited && !statement.sources.empty() && std::ranges::none_of(statement.sources, of_catalog)
             ? std::optional(statement.text)
             : std::nullopt;
} catch (const sql::SyntaxError&) {
  return std::nullopt;  // Not a SELECT.
}

std::vector<workload::Recorded> require_recorded(pg::Link& link, std::optional<std::int64_t> only) {
  if (auto record = workload::read_record(link, workload::Texts::wanted, only)) return std::move(record->statements);
  throw std::invalid_argument(
      "pg_stat_statements is not installed in this database, so there is no statement to offer\nHINT: give one: "
      "scanbound init --sql 'SELECT ...'");
}

}  // namespace

std::string offer_recorded(pg::Link& link) {
  std::string offers;
  std::size_t count = 0;
  for (const auto& each : require_recorded(link, std::nullopt)) {
    const auto query = limited_query(sql::as_sql(each.text));
    if (!query || !each.obstacle.empty()) continue;
    offers +=
        fmt::format("scanbound init --query-id={}  # {} calls, {} buffers each, the longest {:.1f} ms\n", *each.id,
                    count_text(each.usage.calls), count_text(each.usage.buffers / each.usage.calls), each.longest_ms);
    for (const auto line : std::views::split(*query, '\n'))
      offers += fmt::format("#   {}\n", printable(std::string_view(line)));
    offers += '\n';
    if (++count == max_offered) break;
  }
  if (count > 0) return offers;
  throw std::invalid_argument(
      "pg_stat_statements shows this role no SELECT with a LIMIT in this database\nHINT: other roles' statements need "
      "pg_monitor; or give one: scanbound init --sql 'SELECT ...'");
}

std::string recorded_statement(pg::Link& link, std::int64_t id, const pg::Identity& identity,
                               const std::vector<std::string>& trusted) {
  const auto recorded = require_recorded(link, id);
  if (recorded.empty())
    throw std::invalid_argument(
        fmt::format("pg_stat_statements has no statement {} in this database\nHINT: scanbound init lists them", id));
  auto text = sql::as_sql(recorded.front().text);
  auto obstacle = recorded.front().obstacle;
  if (obstacle.empty()) obstacle = workload::Trust(trusted).reach_of(link, identity, text).obstacle;
  if (!obstacle.empty())
    throw std::invalid_argument(fmt::format(
        "the statement was not planned: {}\nHINT: if you have read it and trust it, give it with --sql", obstacle));
  return text;
}

}  // namespace scanbound::draft
