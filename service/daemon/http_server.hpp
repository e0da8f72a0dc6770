#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace scanbound::daemon {

struct Request {
  std::string method;
  std::string path;
  std::optional<std::string> target;  ///< `?target=`
  std::string authorization;
};

struct Response {
  unsigned status = 200;
  std::string content_type = "application/json";
  std::string body;
  std::map<std::string, std::string> headers;
};

/// HTTP/1.1 on one thread. The handler must not block.
class HttpServer {
 public:
  using Handler = std::function<Response(const Request&)>;

  /// Listens on `HOST:PORT`, or throws std::runtime_error. Port 0 takes a free one.
  explicit HttpServer(const std::string& listen);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  [[nodiscard]] std::string address() const;
  [[nodiscard]] bool on_loopback() const;

  /// Serves until SIGINT or SIGTERM.
  void run(Handler handler);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scanbound::daemon
