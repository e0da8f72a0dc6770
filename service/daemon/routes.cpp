#include "daemon/routes.hpp"

#include <fmt/format.h>
#include <openssl/crypto.h>

#include <boost/algorithm/string/predicate.hpp>

namespace scanbound::daemon {
namespace {

// `message` is always our own text, with nothing in it to escape.
Response error(unsigned status, std::string_view message, std::map<std::string, std::string> headers = {}) {
  return {.status = status, .body = fmt::format("{{\"error\": \"{}\"}}\n", message), .headers = std::move(headers)};
}

bool may_read(const Request& request, const Access& access) {
  if (access.tokens.empty()) return access.on_loopback;
  constexpr std::string_view scheme = "Bearer ";
  if (!boost::istarts_with(request.authorization, scheme)) return false;
  const auto offered = request.authorization.substr(scheme.size());
  return std::ranges::any_of(access.tokens, [&](const std::string& token) {
    return token.size() == offered.size() && CRYPTO_memcmp(token.data(), offered.data(), token.size()) == 0;
  });
}

std::optional<Response> page_at(const std::string& path, const Posting& posting) {
  if (path == "/-/healthy") return Response{200, "text/plain", "Scanbound is Healthy.\n"};
  if (path == "/-/ready") return Response{200, "text/plain", "Scanbound is Ready.\n"};
  if (path == "/health")
    return Response{.status = posting.status <= Status::degraded ? 200U : 503U, .body = posting.health};
  if (path == "/metrics") return Response{200, "text/plain; version=0.0.4; charset=utf-8", posting.metrics};
  if (path == "/api/v1/report") return Response{.body = posting.report};
  if (path == "/api/v1/recommendations") return Response{.body = posting.recommendations};
  return std::nullopt;
}

}  // namespace

Response route(const Request& request, const Board& board, const Access& access) {
  if (request.path.starts_with("/api") && !may_read(request, access)) {
    return error(401,
                 access.tokens.empty() ? "beyond loopback, the API needs --token-file or --read-token-file"
                                       : "a valid bearer token is needed",
                 {{"WWW-Authenticate", "Bearer"}});
  }
  auto page = page_at(request.path, *board.current(std::chrono::steady_clock::now()));
  if (!page) return error(404, "there is no such route; try /health, /metrics or /api/v1/report");
  if (request.method != "GET") return error(405, "this route takes GET", {{"Allow", "GET, HEAD"}});
  if (request.target.value_or(board.target()) != board.target()) return error(404, "there is no such target");
  return std::move(*page);
}

}  // namespace scanbound::daemon
