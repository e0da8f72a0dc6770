#pragma once

#include <string_view>

namespace scanbound::daemon {

// One line each, to standard error.
void log_info(std::string_view message);
void log_warning(std::string_view message);

}  // namespace scanbound::daemon
