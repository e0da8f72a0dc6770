#include "harness/program.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <utility>

#include "harness/database.hpp"

namespace scanbound::testing {
namespace {

void require(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

sockaddr_in loopback(int port) {
  return {
      .sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port)), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

std::string read_file(const std::filesystem::path& file) {
  return (std::ostringstream() << std::ifstream(file).rdbuf()).str();
}

Program::Program(std::vector<std::string> command)
    : process_(std::move(command),
               {.output = folder_.path() / "output", .errors = folder_.path() / "errors", .stop_signal = SIGKILL}) {}

void Program::send(int signal) const { ::kill(process_.pid(), signal); }

int Program::stop(int signal) {
  send(signal);
  return wait();
}

int Program::port() const {
  if (!eventually([&] { return errors().contains(" and checking "); }))
    throw std::runtime_error("no daemon: " + errors());
  const auto log = errors();
  return std::stoi(log.substr(log.rfind(':', log.find(" and checking ")) + 1));
}

Ended run_to_end(std::vector<std::string> command) {
  Program program(std::move(command));
  return {program.wait(), program.output(), program.errors()};
}

Ended run_scanbound(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), scanbound_path());
  return run_to_end(std::move(arguments));
}

Socket::Socket() : descriptor_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval limit{.tv_sec = 60};
  require(::setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0, "socket");
}

Socket::~Socket() { ::close(descriptor_); }

int Socket::listen() const {
  auto address = loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  require(::bind(descriptor_, generic, size) == 0 && ::listen(descriptor_, 16) == 0 &&
              ::getsockname(descriptor_, generic, &size) == 0,
          "listen");
  return ntohs(address.sin_port);
}

void Socket::connect(int port) const {
  const auto address = loopback(port);
  require(::connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0, "connect");
}

void Socket::send(std::string_view bytes) const {
  require(::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL) >= 0, "send");
}

std::string Socket::receive() const {
  std::string received;
  char block[4096];
  ssize_t size = 0;
  while ((size = ::recv(descriptor_, block, sizeof block, 0)) > 0) received.append(block, size);
  require(size == 0 || errno == ECONNRESET, "recv");
  return received;
}

std::string_view Socket::receive_one(std::string& buffer) const {
  buffer.resize(std::size_t{1} << 22);
  std::size_t size = 0;
  for (std::size_t whole = buffer.size(); size < whole;) {
    const auto received = ::recv(descriptor_, &buffer[size], whole - size, 0);
    require(received > 0, "recv");
    const std::string_view so_far(buffer.data(), size += received);
    const auto body = so_far.find("\r\n\r\n");
    if (body == std::string_view::npos) continue;
    const auto length = so_far.substr(0, body).find("Content-Length:");
    if (length != std::string_view::npos) whole = body + 4 + std::strtoul(&buffer[length + 15], nullptr, 10);
    if (length == std::string_view::npos && so_far.ends_with("\r\n0\r\n\r\n")) whole = size;
  }
  return {buffer.data(), size};
}

Reply http_exchange(int port, std::string_view bytes) {
  const Socket socket;
  socket.connect(port);
  socket.send(bytes);
  const auto reply = socket.receive();
  if (reply.empty())
    throw std::runtime_error("the connection closed with no answer to " +
                             std::string(bytes.substr(0, bytes.find('\r'))));
  Reply parsed{std::stoi(reply.substr(reply.find(' '))), reply.substr(reply.find("\r\n\r\n") + 4)};
  if (!reply.contains("\r\nTransfer-Encoding: chunked\r\n")) return parsed;
  const auto chunks = std::exchange(parsed.body, {});
  for (std::size_t at = 0, size = 0; (size = std::stoul(chunks.substr(at, 16), nullptr, 16)) > 0; at += size + 2) {
    at = chunks.find('\n', at) + 1;
    parsed.body.append(chunks, at, size);
  }
  return parsed;
}

std::string http_request(const char* method, const std::string& path, const std::string& token, const std::string& body,
                         bool keep_alive) {
  return fmt::format("{} {} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n{}{}\r\n{}", method, path, body.size(),
                     keep_alive ? "" : "Connection: close\r\n",
                     token.empty() ? "" : "Authorization: Bearer " + token + "\r\n", body);
}

Reply http_send(int port, const char* method, const std::string& path, const std::string& token,
                const std::string& body) {
  return http_exchange(port, http_request(method, path, token, body));
}

}  // namespace scanbound::testing
