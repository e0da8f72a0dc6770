#include "maintain/session.hpp"

#include <fmt/format.h>

#include "collect/locks.hpp"
#include "collect/server.hpp"
#include "contract/duration.hpp"
#include "embedded/queries.hpp"
#include "pg/same_server.hpp"
#include "rules/wording.hpp"

namespace scanbound::maintain {
namespace {

namespace queries = embedded::queries;
using pg::Clock;

constexpr Duration poll_interval{100};
constexpr const char* turn_key = "6000287021070962258";  // Any number would do, but every release must use this one.

Clock::time_point soon() { return Clock::now() + pg::catalog_limit + pg::patience; }

// Polls rather than waits in the server: a waiting statement holds a snapshot, for which a rebuild waits in turn.
void wait_until_clear(Duration wait, const std::stop_token& stop,
                      const std::function<void(const std::string&)>& on_wait,
                      const std::function<std::optional<std::string>()>& obstacle) {
  for (const auto deadline = Clock::now() + wait;;) {
    const auto found = obstacle();
    if (!found) return;
    if (Clock::now() >= deadline) throw JobError(fmt::format("after a wait of {}, {}", duration_text(wait), *found));
    if (on_wait) on_wait(fmt::format("waiting to start, for up to {}: {}", duration_text(wait), *found));
    if (!pg::rest(poll_interval, stop)) throw JobError("it was cancelled while " + *found);
  }
}

// A pid that differs from the one libpq was told shows only that something stands in between, and a proxy or a
// session pooler does no harm. A transaction pooler lends the idle backend to another client, or moves on to the next.
std::optional<std::string> lasting_pid(pg::Connection& worker, pg::Connection& rival) {
  constexpr int rounds = 3;
  const auto workers = [&] { return pg::Transaction(worker, pg::catalog_limit, pg::Identity()).backend().pid; };
  auto pid = workers();
  for (int round = 0; round < rounds; ++round) {
    if (workers() != pid) return std::nullopt;
    const pg::Transaction busy(rival, pg::catalog_limit, pg::Identity());
    if (busy.backend().pid == pid || workers() != pid) return std::nullopt;
  }
  return pid;
}

}  // namespace

Session::Session(const JobOptions& options, const std::string& cluster)
    : options_(options), worker_(options.dsn), watcher_(options.dsn, {}) {
  const auto pid = lasting_pid(worker_, watcher_.connection());
  if (!pid)
    throw JobError(
        "a job needs a direct connection, or a pooler in session mode. This one changes its backend between "
        "transactions, and would not keep the job's lock or its time limit");
  require_checked_server(cluster);
  backend_ = {.pid = *pid, .mark = pg::random_lock_key()};
  // The server keeps the time limit even if Scanbound dies, and takes the turn from an idle worker whose client froze.
  // Timeouts that the role has stored would break off a rebuild.
  const auto idle_limit = 2 * options.holder_wait + std::chrono::minutes(1);
  worker_.script(fmt::format("SET statement_timeout = {}; SET idle_session_timeout = {}; SET lock_timeout = 0; {}"
                             "SET client_min_messages = warning; SET application_name = '{}';"
                             "SELECT pg_catalog.pg_advisory_lock('{}'::bigint)",
                             options.time_limit.count(), idle_limit.count(),
                             worker_.server_version() >= 170000 ? "SET transaction_timeout = 0;" : "", job_application,
                             backend_.mark),
                 soon());
}

// A pooler may hand the backend on as it is.
Session::~Session() {
  try {
    if (worker_.is_open()) worker_.script("DISCARD ALL", soon());
  } catch (const std::exception&) {
    // The connection is closed instead.
  }
}

void Session::require_checked_server(const std::string& cluster) {
  if (pg::Link working(worker_); collect::read_server(working).standby)
    throw JobError("the server is a standby; maintenance must run on its primary");
  pg::Link checking(options_.checking_dsn, {});
  if (collect::read_cluster(checking, collect::read_server(checking)).cluster != cluster)
    throw JobError("the checking connection no longer leads to the database for which this job was made");
  // One name may stand for several hosts, so each connection is proven.
  pg::SameServerProof proof;
  for (auto* connection : {&worker_, &watcher_.connection()})
    proof.require(checking.connection(), *connection, "maintenance connection", options_.holder_wait + time_to_exit);
}

pg::Rows Session::ask(const char* statement, const sql::Values& params) { return observe(watcher_, statement, params); }

pg::Rows Session::progress() { return observe(watcher_, queries::job_backend, {backend_.pid}, pg::Identity::login()); }

void Session::terminate(const JobIntent& job) {
  const sql::Values backend{job.pid, job.mark.empty() ? turn_key : job.mark, job.backend_start};
  const auto deadline = Clock::now() + time_to_exit;
  while (!observe(watcher_, queries::job_end, backend, pg::Identity::login()).empty()) {
    if (Clock::now() > deadline) throw JobError(fmt::format("its backend {} does not exit", job.pid));
    pg::rest(Duration(20), {});
  }
}

std::optional<std::string> Session::admit(const Job& job) {
  if (job.action == Action::reindex && worker_.server_version() < 140004)
    throw JobError("on PostgreSQL 14.0 to 14.3 a concurrent rebuild can corrupt the index; upgrade the server first");
  const auto found = ask(queries::job_object, {job.object, job.table});
  if (job.action == Action::drop_leftover && (found.empty() || found.front().flag("valid"))) return std::nullopt;
  if (found.empty()) throw JobError(fmt::format("{} is no longer part of {}", job.object, job.table));
  const auto object = found.front();
  // Without the privilege, VACUUM and ANALYZE would only warn, and seem to succeed.
  const bool may = object.flag("owns") || (job.action != Action::drop_leftover && object.flag("maintains")) ||
                   ((job.action == Action::vacuum || job.action == Action::analyze) && object.flag("owns_database"));
  if (may) return object.text("tables");
  if (const auto owner = object.maybe_text("owner_to_become"); owner && job.action == Action::drop_leftover) {
    worker_.script("SET ROLE " + sql::quote_name(*owner), soon());
    return object.text("tables");
  }
  const bool grant_would_do = job.action != Action::drop_leftover && object.maybe_text("maintains");
  throw JobError(fmt::format("role {} lacks the privilege: it must own {}, or be a member of its owner{}",
                             object.text("role"), object.text("not_owned"),
                             grant_would_do ? ", or have MAINTAIN on it" : ""));
}

void Session::take_turn(const std::stop_token& stop) {
  wait_until_clear(options_.holder_wait, stop, on_wait, [&]() -> std::optional<std::string> {
    if (worker_.query("SELECT pg_catalog.pg_try_advisory_lock($1::bigint) AS ours", {turn_key}, soon())
            .front()
            .flag("ours"))
      return std::nullopt;
    return "another Scanbound job is running on this database";
  });
}

void Session::wait_for_blockers(Action action, const std::string& tables, const std::stop_token& stop,
                                std::vector<Holder> holders) {
  pg::Link checking(options_.checking_dsn, stop);
  std::optional<std::set<std::string>> lasting;
  wait_until_clear(options_.holder_wait, stop, on_wait, [&]() -> std::optional<std::string> {
    std::optional<std::string> obstacle;
    std::set<std::string> still;
    for (const auto& row : ask(queries::job_blockers, {tables, std::string(name_of(action))}).all()) {
      if (lasting && !lasting->contains(row.text("key"))) continue;
      still.insert(row.text("key"));
      if (!obstacle)
        obstacle =
            collect::lock_owner(row) + (row.flag("by_snapshot") ? " has a snapshot that the rebuild would wait for"
                                                                : " holds a lock on the table");
    }
    lasting = std::move(still);
    if (!holders.empty()) holders = collect::read_horizon_again(checking, collect::read_server(checking), holders);
    std::erase_if(holders, [](const Holder& holder) { return !holder.lasting; });
    return holders.empty() ? obstacle
                           : holder_text(holders.front()) + " holds the horizon, so the dead entries would stay";
  });
}

}  // namespace scanbound::maintain
