#pragma once

#include "daemon/message.hpp"

namespace scanbound::daemon {

/// One of the operator's page's files, which are built into the program.
Response page_file(std::string_view name);

}  // namespace scanbound::daemon
