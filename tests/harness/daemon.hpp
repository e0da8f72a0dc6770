#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "harness/database.hpp"
#include "harness/program.hpp"

namespace scanbound::testing {

/// `scanbound serve --config`, on a free port, with the token `secret` and a state file. `contract.yaml` is a Spec's.
class Daemon {
 public:
  /// A line for the configuration's `targets`.
  static std::string target(const std::string& name, const std::string& dsn,
                            const std::string& more = "interval: 300ms") {
    return fmt::format("  {}: {{contracts: [contract.yaml], dsn: {}, {}}}\n", nlohmann::json(name).dump(),
                       nlohmann::json(dsn).dump(), more);
  }

  explicit Daemon(const Spec& spec = {}) {
    folder.write("contract.yaml", spec.yaml());
    folder.write("token", "secret");
  }

  std::filesystem::path configure(const std::string& targets, const std::string& more = {}) {
    return folder.write("scanbound.yaml", "format: 1\nlisten: 127.0.0.1:0\nstate: state.db\ntoken_file: token\n" +
                                              more + "targets:\n" + targets);
  }

  void start(const std::string& targets, const std::string& more = {}) {
    port = program.emplace(std::vector<std::string>{scanbound_path(), "serve", "--config", configure(targets, more)})
               .port();
  }

  [[nodiscard]] Reply send(const char* method, const std::string& path, const std::string& body = {}) const try {
    return http_send(port, method, path, "secret", body);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}; its log is:\n{}", error.what(), program->errors()));
  }
  [[nodiscard]] nlohmann::json ask(const char* method, const std::string& path, const std::string& body = {}) const {
    return nlohmann::json::parse(send(method, path, body).body);
  }

  [[nodiscard]] bool becomes(const std::string& name, const char* status) const {
    return eventually([&] { return ask("GET", "/health")["targets"][name]["status"] == status; });
  }
  [[nodiscard]] bool comes_to_say(const std::string& path, const std::string& text) const {
    return eventually([&] { return send("GET", path).body.contains(text); });
  }

  demo::Scratch folder;
  std::optional<Program> program;
  int port = 0;
};

}  // namespace scanbound::testing
