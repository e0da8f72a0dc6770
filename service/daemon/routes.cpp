#include "daemon/routes.hpp"

#include <fmt/format.h>

#include "daemon/page.hpp"
#include "report/render.hpp"

namespace scanbound::daemon {
namespace {

struct Context {
  Router& router;
  const Request& request;
  std::string_view wildcard;     // What stood for the pattern's *.
  std::vector<Target*> targets;  // The one named, or else all.
  const Reply& reply;

  [[nodiscard]] Target& target() const { return *targets.front(); }
  [[nodiscard]] auto posting() const { return target().board().current(std::chrono::steady_clock::now()); }

  // A job's id is unique among all targets.
  [[nodiscard]] Target& target_of_job() const {
    const auto found =
        std::ranges::find_if(targets, [this](Target* each) { return each->jobs().find(wildcard).has_value(); });
    return found != targets.end() ? **found : target();
  }

  void answer_later(Target& on, Response (*answer)(Target&, std::string_view wildcard)) const {
    on.answer_later([answer, &on, text = std::string(wildcard)] { return answer(on, text); }, reply);
  }
};

void health(const Context& in) {
  const auto now = std::chrono::steady_clock::now();
  auto worst = Status::ok;
  std::string members;
  for (auto* target : in.targets) {
    const auto posting = target->board().current(now);
    worst = std::max(worst, posting->status);
    (members += members.empty() ? "" : ",") += posting->health;
  }
  in.reply({.status = worst <= Status::degraded ? 200U : 503U,
            .body = fmt::format("{{\"status\": \"{}\", \"targets\": {{{}}}}}\n", name_of(worst), members)});
}

void metrics(const Context& in) {
  const auto now = std::chrono::steady_clock::now();
  std::vector<SharedText> checks;
  std::vector<SharedText> traffic;
  for (auto* target : in.targets) {
    const auto posting = target->board().current(now);
    checks.emplace_back(posting, &posting->metrics);
    traffic.push_back(target->traffic().metrics());
  }
  auto& router = in.router;
  in.reply({200, "text/plain; version=0.0.4; charset=utf-8",
            fmt::format("{}{}{}", router.of_checks.join(std::move(checks)), router.of_traffic.join(std::move(traffic)),
                        router.fleet.metrics())});
}

void reload(const Context& in) {
  in.router.fleet.reload([reply = in.reply](const auto& error) {
    reply(error ? error_response(500, *error) : Response{200, "text/plain", "Reloaded.\n"});
  });
}

void check_now(const Context& in) {
  in.target().checker().request({}, [reply = in.reply](const auto& report) {
    reply(report ? Response{.body = render_json(*report)} : error_response(503, "the check was not made"));
  });
}

void verify_now(const Context& in) {
  in.reply(in.target().verifier().request()
               ? Response{.status = 202, .body = "{}\n"}
               : error_response(403, "verification needs --verify-interval, or verify_interval in the configuration"));
}

void history(const Context& in) {
  in.answer_later(in.target(), [](Target& on, auto) { return Response{.body = on.ledger().history()}; });
}

void apply(const Context& in) {
  in.answer_later(in.target(), [](Target& on, auto id) { return on.jobs().apply(id); });
}

void cancel(const Context& in) {
  in.answer_later(in.target_of_job(), [](Target& on, auto id) { return on.jobs().cancel(id); });
}

template <CallKind kind>
void call(const Context& in) {
  in.target().gateway().call(kind, in.wildcard, in.request.body, in.reply);
}

enum class Scope : std::uint8_t { all, one };

struct Route {
  std::string_view method;
  std::string_view pattern;
  Right right;
  Scope scope;
  void (*serve)(const Context&);
};

constexpr Route routes[] = {
    {"GET", "/health", Right::none, Scope::all, health},
    {"GET", "/metrics", Right::none, Scope::all, metrics},
    {"GET", "/-/healthy", Right::none, Scope::all,
     [](auto& in) { in.reply({200, "text/plain", "Scanbound is Healthy.\n"}); }},
    {"GET", "/-/ready", Right::none, Scope::all,
     [](auto& in) { in.reply({200, "text/plain", "Scanbound is Ready.\n"}); }},
    {"POST", "/-/reload", Right::everything, Scope::all, reload},
    {"GET", "/", Right::none, Scope::all, [](auto& in) { in.reply(page_file("index.html")); }},
    {"GET", "/page/*", Right::none, Scope::all, [](auto& in) { in.reply(page_file(in.wildcard)); }},
    {"GET", "/api/v1/report", Right::reports, Scope::one, [](auto& in) { in.reply({.body = in.posting()->report}); }},
    {"GET", "/api/v1/recommendations", Right::reports, Scope::one,
     [](auto& in) { in.reply({.body = in.posting()->recommendations}); }},
    {"GET", "/api/v1/history", Right::reports, Scope::one, history},
    {"POST", "/api/v1/checks", Right::everything, Scope::one, check_now},
    {"POST", "/api/v1/verifications", Right::everything, Scope::one, verify_now},
    {"POST", "/api/v1/recommendations/*/apply", Right::everything, Scope::one, apply},
    {"GET", "/api/v1/jobs", Right::reports, Scope::one, [](auto& in) { in.reply(in.target().jobs().list()); }},
    {"GET", "/api/v1/jobs/*", Right::reports, Scope::all,
     [](auto& in) { in.reply(in.target_of_job().jobs().show(in.wildcard)); }},
    {"DELETE", "/api/v1/jobs/*", Right::everything, Scope::all, cancel},
    {"POST", "/api/v1/reads/*", Right::reads, Scope::one, call<CallKind::read>},
    {"POST", "/api/v1/forgets/*", Right::everything, Scope::one, call<CallKind::forget>},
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

std::vector<std::string> list_routes() {
  std::vector<std::string> list;
  for (const auto& each : routes) list.push_back(fmt::format("{} {}", each.method, each.pattern));
  return list;
}

void Router::route(const Request& request, const Reply& reply) {
  const auto generation = fleet.current();
  const auto& access = generation->access;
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
    Context context{*this, request, *wildcard, {}, reply};
    for (const auto& [name, target] : generation->targets) {
      if (!request.target || *request.target == name) context.targets.push_back(target.get());
    }
    if (context.targets.empty()) return reply(error_response(404, "there is no such target"));
    if (context.targets.size() > 1 && each.scope == Scope::one)
      return reply(error_response(400, "there are several targets: name one with ?target="));
    return each.serve(context);
  }
  reply(allowed.empty() ? error_response(404, "there is no such route; try /, /health, /metrics or /api/v1/report")
                        : error_response(405, "this route takes " + allowed, {{"Allow", allowed}}));
}

}  // namespace scanbound::daemon
