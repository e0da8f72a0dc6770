#pragma once

#include "cli/commands.hpp"
#include "contract/duration.hpp"
#include "maintain/session.hpp"

namespace scanbound::cli {

/// Jobs connect as the checks do, unless the flags say otherwise.
inline maintain::JobOptions job_options(const JobFlags& flags, const std::string& checking_dsn) {
  return {flags.dsn.value_or(checking_dsn), checking_dsn, parse_duration(flags.time_limit),
          parse_duration(flags.holder_wait)};
}

}  // namespace scanbound::cli
