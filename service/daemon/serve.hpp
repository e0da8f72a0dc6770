#pragma once

#include <filesystem>

#include "contract/contract.hpp"

namespace scanbound::daemon {

inline constexpr const char* default_listen = "127.0.0.1:10199";

struct Options {
  std::string dsn;
  std::string listen = default_listen;
  Duration interval{30'000};
  std::vector<std::filesystem::path> token_files;
};

/// Checks on an interval and serves the last report, until a signal. Throws if it cannot start.
void serve(const std::vector<Contract>& contracts, const Options& options);

}  // namespace scanbound::daemon
