#pragma once

#include "pg/link.hpp"

// What `init` takes from pg_stat_statements. These throw Error, and std::invalid_argument with a hint.

namespace scanbound::draft {

/// The costliest SELECTs with a LIMIT, each with the command that drafts its contract.
std::string offer_recorded(pg::Link& link);

/// The statement with this id, if all the code that it can reach under `identity` is trusted.
std::string recorded_statement(pg::Link& link, std::int64_t id, const pg::Identity& identity,
                               const std::vector<std::string>& trusted);

}  // namespace scanbound::draft
