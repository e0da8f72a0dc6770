#pragma once

#include "cli/commands.hpp"
#include "sweep/watch.hpp"

// What `check`, `sweep`, `verify` and `apply` share.
namespace scanbound::cli {

/// One pass, with its progress on standard error. A failure becomes part of the result.
void sweep_into(sweep::Watch& watch, const std::vector<Contract>& contracts, const std::string& dsn,
                std::optional<std::int64_t> buffers_per_second, const std::stop_token& stop = {});

/// With the state file, if the flags name one.
Report check_with(const CheckOptions& flags, const std::vector<Contract>& contracts,
                  const postgres::CheckOptions& options);

}  // namespace scanbound::cli
