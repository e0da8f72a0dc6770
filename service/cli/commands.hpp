#pragma once

#include "daemon/serve.hpp"

// Each command returns its exit code, or throws what should be shown to the user.
namespace scanbound::cli {

struct CheckOptions {
  std::vector<std::filesystem::path> contracts;
  std::string dsn;
  std::string format = "text";
};
int check(const CheckOptions& options);

struct ServeOptions {
  std::vector<std::filesystem::path> contracts;
  std::string interval = "30s";
  std::filesystem::path token_file;
  std::filesystem::path read_token_file;
  daemon::Options daemon;
};
int serve(const ServeOptions& options);

struct DemoOptions {
  std::filesystem::path pg_bin;
  bool serve = false;
  std::string listen = daemon::default_listen;
};
int demo(const DemoOptions& options);

/// Whether standard output is a terminal that wants colour.
bool wants_colour();

}  // namespace scanbound::cli
