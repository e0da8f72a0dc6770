#include "maintain/session.hpp"

#include <fmt/format.h>

#include "contract/duration.hpp"
#include "embedded/queries.hpp"
#include "judge/wording.hpp"
#include "postgres/locks.hpp"
#include "postgres/server.hpp"

namespace scanbound::maintain {
namespace {

namespace queries = embedded::queries;
using postgres::Clock;

constexpr Duration poll_interval{100};
constexpr const char* turn_key = "6000287021070962258";  // Any number would do, but every release must use this one.

Clock::time_point soon() { return Clock::now() + postgres::catalog_limit + postgres::patience; }

// Polls rather than waits in the server: a waiting statement holds a snapshot, for which a rebuild waits in turn.
void wait_until_clear(Duration wait, const std::stop_token& stop,
                      const std::function<std::optional<std::string>()>& obstacle) {
  for (const auto deadline = Clock::now() + wait;;) {
    const auto found = obstacle();
    if (!found) return;
    if (Clock::now() >= deadline) throw JobError(fmt::format("after a wait of {}, {}", duration_text(wait), *found));
    if (!postgres::rest(poll_interval, stop)) throw JobError("it was cancelled while " + *found);
  }
}

}  // namespace

Session::Session(const JobOptions& options, const std::string& cluster)
    : options_(options), worker_(options.dsn), watcher_(options.dsn, {}) {
  worker_.keep_statements_unless_pooled(soon());
  if (worker_.prepared() == nullptr)
    throw JobError("a job needs a direct connection, since a pooler would not keep its lock or its time limit");
  // An idle worker whose client froze must give its turn up.
  const auto idle_limit = 2 * options.holder_wait + std::chrono::minutes(1);
  const auto opened =
      worker_
          .query(queries::job_session, {std::to_string(options.time_limit.count()), std::to_string(idle_limit.count())},
                 soon())
          .front();
  worker_.query("SELECT pg_catalog.set_config('application_name', $1, false)", {job_application}, soon());
  backend_ = {opened.text("pid"), opened.text("backend_start")};
  if (opened.flag("standby")) throw JobError("the server is a standby; maintenance must run on its primary");
  if (worker_.query(queries::cluster_identity, {}, soon()).front().text("cluster") != cluster)
    throw JobError("the maintenance connection does not lead to the database that was checked");
}

postgres::Rows Session::ask(const char* statement, const sql::Values& params) {
  return observe(watcher_, statement, params);
}

void Session::terminate(const sql::Values& backend) {
  for (const auto deadline = Clock::now() + time_to_exit; !ask(queries::job_end, backend).empty();
       postgres::rest(Duration(20), {})) {
    if (Clock::now() > deadline) throw JobError(fmt::format("its backend {} does not exit", *backend.front()));
  }
}

std::optional<std::string> Session::admit(const Job& job) {
  if (job.action == Action::reindex && worker_.server_version() < 140004)
    throw JobError("on PostgreSQL 14.0 to 14.3 a concurrent rebuild can corrupt the index; upgrade the server first");
  const auto found = ask(queries::job_object, {job.object, job.table});
  if (job.action == Action::drop_leftover && (found.empty() || found.front().flag("valid"))) return std::nullopt;
  if (found.empty()) throw JobError(fmt::format("{} is no longer part of {}", job.object, job.table));
  const auto object = found.front();
  // Without the privilege, VACUUM would only warn, and seem to succeed.
  const bool may = object.flag("owns") || (job.action != Action::drop_leftover && object.flag("maintains")) ||
                   (job.action == Action::vacuum && object.flag("owns_database"));
  if (may) return object.text("tables");
  const bool grant_would_do = job.action != Action::drop_leftover && object.maybe_text("maintains");
  throw JobError(fmt::format("role {} lacks the privilege: it must own {}, or be a member of its owner{}",
                             object.text("role"), object.text("not_owned"),
                             grant_would_do ? ", or have MAINTAIN on it" : ""));
}

void Session::take_turn(const std::stop_token& stop) {
  wait_until_clear(options_.holder_wait, stop, [&]() -> std::optional<std::string> {
    if (worker_.query("SELECT pg_catalog.pg_try_advisory_lock($1::bigint) AS ours", {turn_key}, soon())
            .front()
            .flag("ours"))
      return std::nullopt;
    return "another Scanbound job is running on this database";
  });
}

void Session::wait_for_blockers(Action action, const std::string& tables, const std::stop_token& stop,
                                std::vector<Holder> holders) {
  postgres::Link checking(options_.checking_dsn, stop);
  std::optional<std::set<std::string>> lasting;
  wait_until_clear(options_.holder_wait, stop, [&]() -> std::optional<std::string> {
    std::optional<std::string> obstacle;
    std::set<std::string> still;
    for (const auto& row : ask(queries::job_blockers, {tables, std::string(name_of(action))}).all()) {
      if (lasting && !lasting->contains(row.text("key"))) continue;
      still.insert(row.text("key"));
      if (!obstacle)
        obstacle =
            postgres::lock_owner(row) + (row.flag("by_snapshot") ? " has a snapshot that the rebuild would wait for"
                                                                 : " holds a lock on the table");
    }
    lasting = std::move(still);
    holders = postgres::read_horizon_again(checking, holders);
    std::erase_if(holders, [](const Holder& holder) { return !holder.lasting; });
    return holders.empty() ? obstacle
                           : holder_text(holders.front()) + " holds the horizon, so the dead entries would stay";
  });
}

}  // namespace scanbound::maintain
