#pragma once

#include "daemon/board.hpp"
#include "daemon/gateway.hpp"

namespace scanbound::daemon {

struct TargetOptions {
  std::string name = "default";
  std::vector<Contract> contracts;
  std::string dsn;
  std::optional<std::string> forget_dsn;
  Duration interval{30'000};
};

/// One database, and everything that the daemon does on it.
class Target {
 public:
  /// Throws for a malformed connection string.
  explicit Target(TargetOptions options);

  /// Begins to check.
  void start();
  /// Breaks off the check, and lets running calls finish.
  void drain();

  [[nodiscard]] const std::string& name() const { return options_.name; }
  Board& board() { return board_; }
  Gateway& gateway() { return gateway_; }

 private:
  void keep_checking(const std::stop_token& stop);

  TargetOptions options_;
  Board board_;
  Gateway gateway_;
  std::jthread checker_;
};

}  // namespace scanbound::daemon
