#include "collect/hypothetical.hpp"
#include <fmt/format.h>
#include <algorithm>

namespace scanbound::collect {

std::vector<bool> would_be_read(pg::Transaction& transaction, const std::string& schema, const pg::Prepared& statement,
                                const std::vector<std::string>& indexes) {
  std::vector<std::string> oids;
  std::vector<bool> is_read;
  transaction.script("SAVEPOINT hypothetical");
  try {
    for (const auto& index : indexes)
      oids.push_back(
          transaction.query(fmt::format("SELECT * FROM {}.hypopg_create_index($1::pg_catalog.text)", schema), {index})
              .front()
              .text("indexrelid"));
    const auto plan = statement.plan();
    for (const auto& oid : oids)
      is_read.push_back(
          std::ranges::any_of(plan.nodes, [&](auto& node) { return node.index.starts_with("<" + oid + ">"); }));
  } catch (const pg::Error& error) {
    if (error.sqlstate.empty()) throw;
    transaction.script("ROLLBACK TO hypothetical");
  }
  // The indexes would outlast the transaction, and a pooler may hand this backend on.
  for (const auto& oid : oids)
    transaction.query(fmt::format("SELECT {}.hypopg_drop_index($1::pg_catalog.oid)", schema), {oid});
  return is_read;
}

}  // namespace scanbound::collect
