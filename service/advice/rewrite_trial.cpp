#include "advice/rewrite_trial.hpp"
#include <fmt/format.h>
#include "sql/set_apart.hpp"

namespace scanbound::advice {

std::optional<sql::Plan> RewriteTrial::run(const Sample& call, const std::string& statement, Duration limit) try {
  auto plan = pg::Transaction(link_.connection(), limit, {role_, call.settings})
                  .prepare(sql::set_apart(statement), call.values)
                  .analyze();
  spend_(plan.nodes.front().buffers);
  return plan;
} catch (const pg::Error& error) {
  if (error.sqlstate.empty()) throw;
  return std::nullopt;
}

std::optional<sql::Plan> RewriteTrial::plan(const Sample& call) try {
  return pg::Transaction(link_.connection(), pg::catalog_limit, {role_, call.settings})
      .prepare(sql::set_apart(*call.sql), call.values)
      .plan();
} catch (const pg::Error& error) {
  if (error.sqlstate.empty()) throw;
  return std::nullopt;
}

// No row reaches the client. A sum of hashes does not depend on their order.
std::optional<bool> RewriteTrial::rows_agree(const Sample& call, const std::string& rewrite, std::int64_t buffers) try {
  std::vector<std::string> digests;
  {
    pg::Transaction transaction(link_.connection(), pg::catalog_limit, {role_, call.settings},
                                pg::Snapshots::one_for_all);
    for (const auto* statement : {call.sql.get(), &rewrite}) {
      const auto text = fmt::format(
          "SELECT pg_catalog.concat(pg_catalog.count(*), ' ', pg_catalog.sum(pg_catalog.hashtextextended("
          "ROW(scanbound_row.*)::pg_catalog.text, 0))) AS digest FROM ({}\n) AS scanbound_row",
          *statement);
      digests.push_back(transaction.prepare(text, call.values).run().front().text("digest"));
    }
  }
  spend_(buffers);
  return digests.front() == digests.back();
} catch (const pg::Error& error) {
  if (error.sqlstate.empty()) throw;
  return std::nullopt;
}

}  // namespace scanbound::advice
