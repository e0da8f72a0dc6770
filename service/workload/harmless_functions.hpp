#pragma once

#include <string>

namespace scanbound::workload {

/// Whether a function that is compiled into the server, or into an extension, only computes a value. It may read no
/// relation by name, run no text as SQL, and change nothing. `volatility` is `i`, `s` or `v`, as in pg_proc.
bool is_harmless(const std::string& name, char volatility);

}  // namespace scanbound::workload
