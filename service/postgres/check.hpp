#pragma once

#include <functional>
#include <stop_token>

#include "judge/report.hpp"
#include "postgres/link.hpp"

namespace scanbound::postgres {

struct CheckOptions {
  std::stop_token stop;
  std::vector<RangeName> more_ranges;             ///< Probed beside those that the contracts give.
  std::function<void(Link&, Evidence&)> add_own;  ///< Adds what only the caller knows, before it is judged.
};

/// Gathers the evidence and judges it. Whatever the server does, the result is a report, in bounded time.
Report check(const std::vector<Contract>& contracts, const Dsn& dsn, const CheckOptions& options = {});

}  // namespace scanbound::postgres
