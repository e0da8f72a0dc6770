#pragma once

#include <functional>
#include <stop_token>

#include "judge/report.hpp"

namespace scanbound::postgres {

/// Gathers the evidence and judges it. Whatever the server does, the result is a report, in bounded time.
/// `add_own` adds what only the caller knows to the evidence, before it is judged.
Report check(const std::vector<Contract>& contracts, const std::string& dsn, std::stop_token stop = {},
             const std::function<void(Evidence&)>& add_own = {});

}  // namespace scanbound::postgres
