#pragma once

#include <filesystem>

#include "daemon/target.hpp"

namespace scanbound::daemon {

struct Options {
  TargetOptions target;
  std::string listen;
  std::filesystem::path token_file;
  std::filesystem::path read_token_file;
  std::filesystem::path state;
};

/// Checks on an interval and serves, until a signal. Throws if it cannot start.
void serve(const Options& options);

}  // namespace scanbound::daemon
