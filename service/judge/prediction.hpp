#pragma once

#include "judge/report.hpp"

namespace scanbound {

/// Gives each maintenance step, in working order, its table, its cost and its predicted effect. Drops a rebuild that
/// would gain nothing over the VACUUM before it.
void predict(const std::vector<Contract>& contracts, const Evidence& evidence, Report& report);

/// The most buffers that any probe of `table`, or any stretch that a sweep watches there, visited.
std::optional<std::int64_t> most_buffers_on(const Report& report, const std::string& table);

}  // namespace scanbound
