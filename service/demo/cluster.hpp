#pragma once

#include "demo/process.hpp"

namespace scanbound::demo {

/// A throwaway PostgreSQL with the superuser `postgres`. It listens only on a socket in its own private folder,
/// and is stopped and removed when this object goes.
class Cluster {
 public:
  /// `bin` holds initdb and postgres; if empty, they are looked for on PATH. Each setting is `name=value`.
  /// With `primary`, this is a streaming standby of it. Unsets this process's PGHOST, PGSERVICE and the like.
  explicit Cluster(std::filesystem::path bin, const std::vector<std::string>& settings = {},
                   const Cluster* primary = nullptr, int port = 5432);

  /// Stops the server without a checkpoint, and keeps its files for `start`.
  void crash() { server_.reset(); }
  /// The same, cleanly.
  void stop();
  void start();

  [[nodiscard]] std::string dsn(const std::string& user = "postgres", const std::string& database = "postgres") const;
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }
  [[nodiscard]] std::filesystem::path data() const { return folder_.path() / "data"; }
  [[nodiscard]] pid_t pid() const { return server_->pid(); }

 private:
  [[nodiscard]] Process::Options options(int stop_signal) const;
  [[noreturn]] void fail(const std::string& program) const;

  std::filesystem::path bin_;
  std::vector<std::string> settings_;
  int port_;
  Scratch folder_{true};
  std::optional<Process> server_;
};

}  // namespace scanbound::demo
