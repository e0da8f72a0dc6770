#pragma once

#include "daemon/board.hpp"
#include "daemon/http_server.hpp"

namespace scanbound::daemon {

/// Who may read reports, which hold range keys.
struct Access {
  std::vector<std::string> tokens;
  bool on_loopback = false;
};

Response route(const Request& request, const Board& board, const Access& access);

}  // namespace scanbound::daemon
