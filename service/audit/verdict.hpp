#pragma once

#include "audit/subject.hpp"

namespace scanbound::audit {

/// What a verdict needs beside the statement's own evidence.
struct Surroundings {
  const Options& options;
  const std::vector<Contract>& contracts;
  const Settings& session;       ///< The role, and the settings stored for it.
  std::int64_t all_buffers = 0;  ///< Those of all the application's recorded statements.
};

/// Judges a statement by all that is known of it, however far the audit has come. It does no I/O. The entry has no
/// names yet, and no value is hidden yet.
Entry verdict_on(Subject subject, const Surroundings& around);

}  // namespace scanbound::audit
