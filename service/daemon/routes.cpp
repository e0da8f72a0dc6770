#include "daemon/routes.hpp"

#include "report/render.hpp"

namespace scanbound::daemon {
namespace {

struct Context {
  const Request& request;
  std::string_view wildcard;  // What stood for the pattern's *.
  Target& target;
  const Reply& reply;

  void answer_later(Response (*answer)(Target&, std::string_view wildcard)) const {
    target.answer_later([answer, &on = target, text = std::string(wildcard)] { return answer(on, text); }, reply);
  }

  [[nodiscard]] auto posting() const { return target.board().current(std::chrono::steady_clock::now()); }
};

struct Route {
  std::string_view method;
  std::string_view pattern;
  Right right;
  void (*serve)(const Context&);
};

void check_now(const Context& in) {
  in.target.checker().request({}, [reply = in.reply](const auto& report) {
    reply(report ? Response{.body = render_json(*report)} : error_response(503, "the check was not made"));
  });
}

constexpr Route routes[] = {
    {"GET", "/-/healthy", Right::none, [](auto& in) { in.reply({200, "text/plain", "Scanbound is Healthy.\n"}); }},
    {"GET", "/-/ready", Right::none, [](auto& in) { in.reply({200, "text/plain", "Scanbound is Ready.\n"}); }},
    {"GET", "/health", Right::none,
     [](auto& in) {
       const auto posting = in.posting();
       in.reply({.status = posting->status <= Status::degraded ? 200U : 503U, .body = posting->health});
     }},
    {"GET", "/metrics", Right::none,
     [](auto& in) {
       in.reply(
           {200, "text/plain; version=0.0.4; charset=utf-8", in.posting()->metrics + in.target.traffic().metrics()});
     }},
    {"GET", "/api/v1/report", Right::reports, [](auto& in) { in.reply({.body = in.posting()->report}); }},
    {"GET", "/api/v1/recommendations", Right::reports,
     [](auto& in) { in.reply({.body = in.posting()->recommendations}); }},
    {"GET", "/api/v1/history", Right::reports,
     [](auto& in) { in.answer_later([](Target& on, auto) { return Response{.body = on.ledger().history()}; }); }},
    {"POST", "/api/v1/checks", Right::everything, check_now},
    {"POST", "/api/v1/recommendations/*/apply", Right::everything,
     [](auto& in) { in.answer_later([](Target& on, auto id) { return on.jobs().apply(id); }); }},
    {"GET", "/api/v1/jobs", Right::reports, [](auto& in) { in.reply(in.target.jobs().list()); }},
    {"GET", "/api/v1/jobs/*", Right::reports, [](auto& in) { in.reply(in.target.jobs().show(in.wildcard)); }},
    {"DELETE", "/api/v1/jobs/*", Right::everything,
     [](auto& in) { in.answer_later([](Target& on, auto id) { return on.jobs().cancel(id); }); }},
    {"POST", "/api/v1/reads/*", Right::reads,
     [](auto& in) { in.target.gateway().call(CallKind::read, in.wildcard, in.request.body, in.reply); }},
    {"POST", "/api/v1/forgets/*", Right::everything,
     [](auto& in) { in.target.gateway().call(CallKind::forget, in.wildcard, in.request.body, in.reply); }},
};

std::optional<std::string_view> match(std::string_view pattern, std::string_view path) {
  const auto star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == path ? std::optional(std::string_view()) : std::nullopt;
  const auto after = pattern.substr(star + 1);
  if (path.size() < pattern.size() || !path.starts_with(pattern.substr(0, star)) || !path.ends_with(after))
    return std::nullopt;
  return path.substr(star, path.size() - star - after.size());
}

}  // namespace

void route(const Request& request, Target& target, const Access& access, const Reply& reply) {
  if (auto refusal = access.refuse(request, request.path.starts_with("/api") ? Right::reports : Right::none))
    return reply(*refusal);
  std::string allowed;
  for (const auto& each : routes) {
    const auto wildcard = match(each.pattern, request.path);
    if (!wildcard) continue;
    if (each.method != request.method) {
      allowed += (allowed.empty() ? "" : ", ") + std::string(each.method == "GET" ? "GET, HEAD" : each.method);
      continue;
    }
    if (auto refusal = access.refuse(request, each.right)) return reply(*refusal);
    if (request.target.value_or(target.name()) != target.name())
      return reply(error_response(404, "there is no such target"));
    return each.serve({request, *wildcard, target, reply});
  }
  reply(allowed.empty() ? error_response(404, "there is no such route; try /health, /metrics or /api/v1/report")
                        : error_response(405, "this route takes " + allowed, {{"Allow", allowed}}));
}

}  // namespace scanbound::daemon
