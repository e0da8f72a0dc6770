#pragma once

#include <memory>

#include "daemon/message.hpp"
#include "daemon/tls.hpp"

namespace scanbound::daemon {

bool is_listen_address(const std::string& text);
inline constexpr const char* listen_hint = "write it as HOST:PORT, such as 127.0.0.1:10199";

/// HTTP/1.1 on one thread.
class HttpServer {
 public:
  /// None of these may block.
  struct Handler {
    std::function<void(const Request&, const Reply&)> answer;
    std::function<std::shared_ptr<TlsContext>()> tls;  ///< For each new connection; null for plain HTTP.
    std::function<void()> on_hangup;
  };

  /// Listens on `HOST:PORT`, or throws std::runtime_error. Port 0 takes a free one.
  explicit HttpServer(const std::string& listen);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  [[nodiscard]] std::string address() const;
  [[nodiscard]] bool on_loopback() const;

  /// Serves until SIGINT or SIGTERM.
  void run(Handler handler);

  /// Then sends the replies that have come since, for at most 2 s.
  void flush();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scanbound::daemon
