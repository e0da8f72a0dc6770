#include "harness/relay.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <list>

namespace scanbound::testing {
namespace {

int unix_socket(const std::filesystem::path& folder, decltype(&::connect) attach) {
  sockaddr_un address{.sun_family = AF_UNIX};
  (folder / ".s.PGSQL.5432").string().copy(address.sun_path, sizeof address.sun_path - 1);
  const int descriptor = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (attach(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw std::system_error(errno, std::generic_category(), "the relay's socket");
  return descriptor;
}

struct Pair {
  Pair(int from, int to) : client(from), server(to) {}
  ~Pair() {
    ::close(client);
    ::close(server);
  }
  Pair(const Pair&) = delete;
  Pair& operator=(const Pair&) = delete;

  // False once either side has closed.
  bool carry(int from, int to, const Relay::Rule& rule) {
    char block[65536];
    const auto size = ::recv(from, block, sizeof block, MSG_DONTWAIT);
    if (size <= 0) return size < 0 && errno == EAGAIN;
    const auto then = from == client ? rule({block, static_cast<std::size_t>(size)}) : Relay::Then::pass;
    if (then != Relay::Then::lose_request) ::send(to, block, size, MSG_NOSIGNAL);
    silent = then != Relay::Then::pass;
    return true;
  }

  int client;
  int server;
  bool silent = false;
};

}  // namespace

Relay::Relay(const demo::Cluster& cluster, Rule rule) {
  const int listener = unix_socket(folder_.path(), ::bind);
  ::listen(listener, 64);
  thread_ = std::jthread(
      [listener, upstream = cluster.data().parent_path(), rule = std::move(rule)](const std::stop_token& stop) {
        std::list<Pair> pairs;
        while (!stop.stop_requested()) {
          std::vector<pollfd> watched{{listener, POLLIN}};
          for (const auto& pair : pairs) {
            if (!pair.silent) watched.insert(watched.end(), {{pair.client, POLLIN}, {pair.server, POLLIN}});
          }
          ::poll(watched.data(), watched.size(), 10);
          if (watched.front().revents != 0)
            pairs.emplace_back(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC), unix_socket(upstream, ::connect));
          pairs.remove_if([&](Pair& pair) {
            return (!pair.silent && !pair.carry(pair.client, pair.server, rule)) ||
                   (!pair.silent && !pair.carry(pair.server, pair.client, rule));
          });
        }
        ::close(listener);
      });
}

}  // namespace scanbound::testing
