#pragma once

#include <stop_token>

#include "judge/report.hpp"

namespace scanbound::postgres {

/// Gathers the evidence and judges it. Whatever the server does, the result is a report, in bounded time.
Report check(const std::vector<Contract>& contracts, const std::string& dsn, std::stop_token stop = {});

}  // namespace scanbound::postgres
