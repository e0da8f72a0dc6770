#pragma once

#include "pg/transaction.hpp"

namespace scanbound::collect {

/// For each CREATE INDEX, whether the planner would read that index for this statement, as HypoPG shows. `schema` is
/// that extension's. Empty if the server refuses one of them, or the statement. Throws Error if the server is lost.
std::vector<bool> would_be_read(pg::Transaction& transaction, const std::string& schema, const pg::Prepared& statement,
                                const std::vector<std::string>& indexes);

}  // namespace scanbound::collect
