#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "demo/cluster.hpp"

namespace scanbound::testing {

/// Stands between clients and a cluster, as a network that can go silent.
class Relay {
 public:
  enum class Then : std::uint8_t {
    pass,
    lose_request,  ///< From here on, this connection carries nothing, and the server sees no close.
    lose_answer,   ///< The same, once the server has had these bytes.
  };
  /// Is shown each write of any client, on the relay's own thread.
  using Rule = std::function<Then(std::string_view bytes)>;

  Relay(const demo::Cluster& cluster, Rule rule);

  /// `dsn`, led through this relay.
  [[nodiscard]] std::string dsn(const std::string& dsn) const {
    return dsn + " host='" + folder_.path().string() + "'";
  }

 private:
  demo::Scratch folder_;
  std::jthread thread_;
};

}  // namespace scanbound::testing
