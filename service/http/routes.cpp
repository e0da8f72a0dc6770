#include "http/routes.hpp"

#include <fmt/format.h>

#include <ranges>

#include "contract/duration.hpp"
#include "http/call.hpp"
#include "http/page.hpp"
#include "report/history.hpp"
#include "report/json_string.hpp"
#include "report/render.hpp"
#include "sql/quote.hpp"
#include "store/checks.hpp"
#include "store/incidents.hpp"
#include "store/series.hpp"

namespace scanbound::http {
namespace {

using engine::CallKind;
using engine::Decision;
using engine::Target;

struct Context {
  Router& router;
  const Request& request;
  std::string_view wildcard;           // What stood for the pattern's *.
  std::vector<const Target*> targets;  // The one named, or else all.
  const Reply& reply;
  engine::Time now = std::chrono::steady_clock::now();

  [[nodiscard]] const Target& target() const { return *targets.front(); }

  // A job's id is unique among all targets.
  [[nodiscard]] const Job* job() const {
    const auto id = sql::whole_number(wildcard).value_or(0);
    const auto found = std::ranges::find_if(targets, [&](const Target* each) { return each->jobs().contains(id); });
    return found != targets.end() ? &(*found)->jobs().at(id) : nullptr;
  }

  /// `granted` words the answer, unless the target refuses.
  [[nodiscard]] engine::Asker asker(Response (*granted)(const Decision&)) const {
    return [reply = reply, granted](const Decision& decision) {
      constexpr unsigned statuses[] = {200, 202, 403, 404, 409, 422, 503};  // By Decision::Kind.
      const auto status = statuses[static_cast<std::size_t>(decision.kind)];
      auto response = status < 400 ? granted(decision) : error_response(status, decision.why);
      response.status = status;
      reply(std::move(response));
    };
  }

  void tell(engine::Event event) const { router.daemon.tell(target().options()->name, std::move(event)); }
};

Response report_of(const engine::Posting& posting) {
  if (posting.json.empty()) posting.json = render_json(posting.report);
  return {.body = posting.json};
}

void metrics(const Context& in) {
  auto& router = in.router;
  std::vector<std::shared_ptr<const Metrics>> parts;
  for (const auto* target : in.targets) {
    const auto& posting = target->posting(in.now);
    parts.emplace_back(posting, &posting->metrics);
    parts.push_back(router.daemon.gateway(target->options()->name).traffic().metrics());
    if (const auto watcher = router.watchers.find(target->options()->name)) {
      const auto bulletin = watcher->bulletin();
      parts.emplace_back(bulletin, &bulletin->metrics);
    }
  }
  if (!std::ranges::equal(parts, router.scraped,
                          [](const auto& part, const auto& old) { return part == old.lock(); })) {
    router.scrape = {};
    router.scrape = join_metrics(parts);
    router.scraped.assign(parts.begin(), parts.end());
  }
  const auto own = fmt::format("# HELP {0} 0 if the last reload was refused.\n# TYPE {0} gauge\n{0} {1:d}\n",
                               "scanbound_config_last_reload_successful", router.daemon.last_reload_worked());
  in.reply({200, "text/plain; version=0.0.4; charset=utf-8", router.scrape + own});
}

void reload(const Context& in) {
  in.router.daemon.reload([reply = in.reply](const auto& error) {
    reply(error ? error_response(500, *error) : Response{200, "text/plain", "Reloaded.\n"});
  });
}

void check_now(const Context& in) {
  in.tell(engine::CheckAsked{in.asker([](const Decision& decision) { return report_of(*decision.posting); })});
}

void verify_now(const Context& in) {
  in.tell(engine::VerificationAsked{in.asker([](const Decision& /*decision*/) { return Response{.body = "{}\n"}; })});
}

void from_state(const Context& in, std::function<std::string(store::StateFile&)> read) {
  in.router.daemon.read_state(std::move(read), [reply = in.reply](const auto& text) {
    reply(text ? Response{.body = *text} : error_response(503, text.error()));
  });
}

void history(const Context& in) {
  from_state(
      in, [name = in.target().options()->name](store::StateFile& state) { return store::read_history(state, name); });
}

template <bool with_series>
void past(const Context& in) try {
  const auto now = instant_now();
  const auto since = parse_when(in.request.since.value_or(with_series ? "1d" : "1970-01-01"), now);
  const auto until = parse_when(in.request.until.value_or("now"), now);
  if (since > until) throw std::invalid_argument("since is later than until");
  from_state(in, [=, options = in.target().options()](store::StateFile& state) {
    const auto& name = options->name;
    const auto& hiding = options->hiding;
    const auto incidents = store::read_incidents(state, name, since, until, hiding);
    return with_series ? render_timeline(store::read_timeline(state, name, since, until, hiding), incidents)
                       : render_incidents(incidents);
  });
} catch (const std::invalid_argument& error) {
  in.reply(error_response(400, error.what()));
}

// So that the page offers only what can work.
void obstacles(const Context& in) {
  const auto& access = in.router.access;
  const char* to_checks = !access.refuse(in.request, Right::everything) ? nullptr
                          : access.token ? "this token may only read"
                                         : "the daemon has no token that allows it; give it --token-file";
  const char* to_jobs = to_checks != nullptr || in.target().options()->maintenance
                            ? to_checks
                            : "the daemon has no maintenance connection to this database";
  const auto text = [](const char* why) { return why != nullptr ? json_string(why) : "null"; };
  const char* to_statements = in.target().options()->workload ? nullptr : "its workload is not watched";
  in.reply({.body = fmt::format("{{\"checks\": {}, \"jobs\": {}, \"statements\": {}}}\n", text(to_checks),
                                text(to_jobs), text(to_statements))});
}

void apply(const Context& in) {
  in.tell(engine::ApplyAsked{std::string(in.wildcard), in.asker([](const Decision& decision) {
                               return Response{
                                   .body = fmt::format("{{\"job\": {}}}\n", decision.job->id),
                                   .headers = {{"Location", fmt::format("/api/v1/jobs/{}", decision.job->id)}}};
                             })});
}

void list_jobs(const Context& in) {
  in.reply({.body = render_jobs(in.target().jobs() | std::views::values | std::ranges::to<std::vector>())});
}

void show_job(const Context& in) {
  const auto* job = in.job();
  in.reply(job != nullptr ? Response{.body = render_job(*job)} : error_response(404, "there is no such job"));
}

void cancel(const Context& in) {
  const auto* job = in.job();
  if (job == nullptr) return show_job(in);
  const auto asker = in.asker([](const Decision& decision) { return Response{.body = render_job(*decision.job)}; });
  in.router.daemon.tell(std::string(job->target), engine::CancelAsked{job->id, asker});
}

// Null, once it has answered, for a target whose workload is not watched.
std::shared_ptr<watch::Watcher> watcher_of(const Context& in) {
  auto watcher = in.router.watchers.find(in.target().options()->name);
  if (!watcher) in.reply(error_response(404, "this target's workload is not watched; give the daemon --workload"));
  return watcher;
}

void list_statements(const Context& in) {
  if (const auto watcher = watcher_of(in)) in.reply({.body = watcher->bulletin()->json});
}

void accept(const Context& in) try {
  const auto watcher = watcher_of(in);
  if (!watcher) return;
  in.reply(watcher->accept(std::string(in.wildcard), watch::read_accepted(in.request.body, instant_now()))
               ? Response{.body = "{}\n"}
               : error_response(404, "no statement with that id hurts"));
} catch (const std::invalid_argument& error) {
  in.reply(error_response(400, error.what()));
}

template <CallKind kind>
void call(const Context& in) {
  serve_call(in.router.daemon, in.target(), kind, in.wildcard, in.request.body, in.reply);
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
    {"GET", "/health", Right::none, Scope::all,
     [](auto& in) { in.reply(health(in.targets, in.now, in.router.watchers)); }},
    {"GET", "/metrics", Right::none, Scope::all, metrics},
    {"GET", "/-/healthy", Right::none, Scope::all,
     [](auto& in) { in.reply({200, "text/plain", "Scanbound is Healthy.\n"}); }},
    {"GET", "/-/ready", Right::none, Scope::all,
     [](auto& in) { in.reply({200, "text/plain", "Scanbound is Ready.\n"}); }},
    {"POST", "/-/reload", Right::everything, Scope::all, reload},
    {"GET", "/", Right::none, Scope::all, [](auto& in) { in.reply(page_file("index.html")); }},
    {"GET", "/page/*", Right::none, Scope::all, [](auto& in) { in.reply(page_file(in.wildcard)); }},
    {"GET", "/api/v1/report", Right::reports, Scope::one,
     [](auto& in) { in.reply(report_of(*in.target().posting(in.now))); }},
    {"GET", "/api/v1/recommendations", Right::reports, Scope::one,
     [](auto& in) { in.reply({.body = render_recommendations(in.target().posting(in.now)->report)}); }},
    {"GET", "/api/v1/history", Right::reports, Scope::one, history},
    {"GET", "/api/v1/incidents", Right::reports, Scope::one, past<false>},
    {"GET", "/api/v1/timeline", Right::reports, Scope::one, past<true>},
    {"GET", "/api/v1/obstacles", Right::reports, Scope::one, obstacles},
    {"GET", "/api/v1/statements", Right::reports, Scope::one, list_statements},
    {"POST", "/api/v1/statements/*/accept", Right::everything, Scope::one, accept},
    {"POST", "/api/v1/checks", Right::everything, Scope::one, check_now},
    {"POST", "/api/v1/verifications", Right::everything, Scope::one, verify_now},
    {"POST", "/api/v1/recommendations/*/apply", Right::everything, Scope::one, apply},
    {"GET", "/api/v1/jobs", Right::reports, Scope::one, list_jobs},
    {"GET", "/api/v1/jobs/*", Right::reports, Scope::all, show_job},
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

Response health(std::span<const Target* const> targets, engine::Time now, const watch::Watchers& watchers) {
  auto worst = Status::ok;
  std::string members;
  for (const auto* target : targets) {
    const auto& posting = *target->posting(now);
    const auto& name = target->options()->name;
    const auto watcher = watchers.find(name);
    const auto status = std::max(posting.report.status, watcher ? watcher->bulletin()->status : Status::ok);
    worst = std::max(worst, status);
    (members += members.empty() ? "" : ",") +=
        status == posting.report.status ? posting.health : render_health(posting.report, name, status);
  }
  return {.status = worst <= Status::degraded ? 200U : 503U,
          .body = fmt::format("{{\"status\": \"{}\", \"targets\": {{{}}}}}\n", name_of(worst), members)};
}

std::vector<std::string> list_routes() {
  std::vector<std::string> list;
  for (const auto& each : routes) list.push_back(fmt::format("{} {}", each.method, each.pattern));
  return list;
}

void Router::route(const Request& request, const Reply& reply) {
  if (daemon.shutting_down()) return reply(error_response(503, "Scanbound is shutting down"));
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
    const auto& all = daemon.fleet().targets();
    const auto [first, last] = request.target ? all.equal_range(*request.target) : std::pair(all.begin(), all.end());
    for (const auto& [name, target] : std::ranges::subrange(first, last)) {
      if (!target.retired()) context.targets.push_back(&target);
    }
    if (context.targets.empty()) return reply(error_response(404, "there is no such target"));
    if (context.targets.size() > 1 && each.scope == Scope::one)
      return reply(error_response(400, "there are several targets: name one with ?target="));
    return each.serve(context);
  }
  reply(allowed.empty() ? error_response(404, "there is no such route; try /, /health, /metrics or /api/v1/report")
                        : error_response(405, "this route takes " + allowed, {{"Allow", allowed}}));
}

}  // namespace scanbound::http
