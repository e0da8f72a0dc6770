#pragma once

#include <memory>

#include "daemon/message.hpp"

namespace scanbound::daemon {

/// HTTP/1.1 on one thread. The handler must not block.
class HttpServer {
 public:
  using Handler = std::function<void(const Request&, const Reply&)>;

  /// Listens on `HOST:PORT`, or throws std::runtime_error. Port 0 takes a free one.
  explicit HttpServer(const std::string& listen);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  [[nodiscard]] std::string address() const;
  [[nodiscard]] bool on_loopback() const;

  /// Serves until SIGINT or SIGTERM.
  void run(Handler handler);

  /// Then sends the replies that have come since, as far as their clients take them without a wait.
  void flush();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scanbound::daemon
