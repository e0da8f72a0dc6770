#pragma once

#include <ostream>

#include "demo/process.hpp"

namespace scanbound::testing {

std::string read_file(const std::filesystem::path& file);

/// A file of the source tree.
inline std::filesystem::path source(const std::filesystem::path& name) { return SCANBOUND_SOURCE / name; }

/// A running program whose output is kept. It is killed when this object goes.
class Program {
 public:
  explicit Program(std::vector<std::string> command);

  int wait() { return process_.wait(); }
  [[nodiscard]] double peak_mib() const { return static_cast<double>(process_.peak_kib()) / 1024; }
  [[nodiscard]] pid_t pid() const { return process_.pid(); }
  void send(int signal) const;
  int stop(int signal);
  [[nodiscard]] std::string output() const { return read_file(folder_.path() / "output"); }
  [[nodiscard]] std::string errors() const { return read_file(folder_.path() / "errors"); }

  /// Waits for the daemon to log the port that it listens on.
  [[nodiscard]] int port() const;

 private:
  demo::Scratch folder_;
  demo::Process process_;
};

struct Ended {
  int code = 0;
  std::string output;
  std::string errors;
};

inline std::ostream& operator<<(std::ostream& out, const Ended& ended) { return out << ended.output << ended.errors; }

Ended run_to_end(std::vector<std::string> command);
Ended run_scanbound(std::vector<std::string> arguments);

/// A TCP socket on loopback.
class Socket {
 public:
  Socket();
  ~Socket();
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  /// Listens on a free port, and never answers.
  [[nodiscard]] int listen() const;
  void connect(int port) const;
  void send(std::string_view bytes) const;
  /// Everything up to the peer's close.
  [[nodiscard]] std::string receive() const;
  /// One HTTP response, into a buffer that can be used again.
  std::string_view receive_one(std::string& buffer) const;

 private:
  int descriptor_;
};

/// For a program that cannot pick its own.
inline int free_port() { return Socket().listen(); }

struct Reply {
  int status = 0;
  std::string body;
};

/// Sends `bytes` as they are.
Reply http_exchange(int port, std::string_view bytes);
std::string http_request(const char* method, const std::string& path, const std::string& token,
                         const std::string& body = {}, bool keep_alive = false);
Reply http_send(int port, const char* method, const std::string& path, const std::string& token,
                const std::string& body = {});
inline Reply http_get(int port, const std::string& path, const std::string& token = {}) {
  return http_send(port, "GET", path, token);
}

}  // namespace scanbound::testing
