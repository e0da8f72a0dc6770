#pragma once

#include <deque>

#include "audit/subject.hpp"

namespace scanbound::audit {

/// Gives each recorded statement its calls in the log, and adds the statements that only the log has. Calls to another
/// database are left out. `prepared` is what the user said of the application, if anything.
void add_real_calls(std::deque<Subject>& subjects, const workload::Log& log, const std::string& database,
                    std::optional<bool> prepared);

/// Makes `call` the one from which the statement is drafted.
void draft_from(const workload::RealCall& call, Subject& subject);

}  // namespace scanbound::audit
