#include "pg/same_server.hpp"

#include <fmt/format.h>

#include <random>
#include <thread>

#include "contract/duration.hpp"
#include "embedded/queries.hpp"
#include "pg/link.hpp"
#include "pg/pipeline.hpp"

namespace scanbound::pg {
namespace {

constexpr std::size_t transactions_each_way = 16;
constexpr Duration replay_poll_interval{20};

// Returns their ids. `fates` has c for each one to commit, and a for each one to abort.
std::string end_empty_transactions(Connection& primary, std::string_view fates) {
  std::vector<Step> steps;
  for (const char fate : fates) {
    steps.insert(steps.end(),
                 {{"BEGIN"}, {"SELECT pg_catalog.pg_current_xact_id()"}, {fate == 'c' ? "COMMIT" : "ROLLBACK"}});
  }
  sql::Values ids;
  for (const auto& result : run_pipeline(primary, steps, Clock::now() + catalog_limit + patience, 0)) {
    if (!result.empty()) ids.emplace_back(result.at(0, 0));
  }
  return sql::array_text(ids);
}

// No value if the standby has not got that far in time.
std::optional<bool> replays(Connection& standby, Connection& primary, Duration wait) {
  auto fates = std::string(transactions_each_way, 'c') + std::string(transactions_each_way, 'a');
  std::ranges::shuffle(fates, std::random_device());
  const auto ids = end_empty_transactions(primary, fates);
  Link link(standby);
  for (const auto deadline = Clock::now() + wait;; std::this_thread::sleep_for(replay_poll_interval)) {
    const auto seen = observe(link, embedded::queries::transaction_fates, {ids}).front().text("fates");
    if (!seen.contains('i')) return seen == fates;
    if (Clock::now() >= deadline) return std::nullopt;
  }
}

// A restored backup has the primary's system identifier, but the standby gives its transactions other fates. If the
// standby never gets that far, the copy cannot be told from a primary that it lags behind.
bool is_another_history(Connection& standby, Connection& other, Duration wait) {
  const auto history = [](Connection& connection) {
    Link link(connection);
    return observe(link, "SELECT system_identifier AS name FROM pg_control_system()").front().text("name");
  };
  return history(standby) != history(other) || replays(standby, other, wait) == false;
}

}  // namespace

std::string random_lock_key() {
  std::random_device random;
  return std::to_string(std::uniform_int_distribution<std::int64_t>()(random));
}

void require_a_copy(Connection& audited, Connection& copy, const std::function<Transaction&()>& begin) {
  constexpr Duration wait{5000};
  const auto refuse = [](const char* why) {
    throw Error(Fault::unusable, fmt::format("{}\nHINT: give --scratch-dsn a copy, such as a restored backup", why));
  };
  Link to_audited(audited);
  Link to_copy(copy);
  const auto before = observe(to_copy, embedded::queries::server_instance, {random_lock_key()}).front();
  if (before.flag("standby")) refuse("the scratch connection leads to a standby, where nothing can be built");
  const auto first = observe(to_audited, embedded::queries::server_instance, {random_lock_key()}).front();
  // A standby gives each database the same oid as its primary does.
  if (first.flag("standby") && first.text("database") == before.text("database") &&
      !is_another_history(audited, copy, wait))
    refuse("the audited server is a standby, and the scratch connection may lead to its primary");
  const sql::Values key{random_lock_key()};
  auto& trial = begin();
  const auto path = trial.query("SELECT pg_catalog.current_setting('search_path') AS path").front().text("path");
  trial.set({own_search_path()});
  const auto there = trial.query(embedded::queries::server_instance, key).front();
  trial.set({{"search_path", path}});
  const auto here = observe(to_audited, embedded::queries::server_instance, key).front();
  const auto is_same = [](const Rows::Row& one, const Rows::Row& other) {
    return one.text("started") == other.text("started") && one.text("database") == other.text("database");
  };
  if (!here.flag("lock_was_free") || is_same(here, there))
    refuse("the scratch connection leads to the audited database");
  if (!is_same(before, there) || !is_same(first, here)) refuse("a connection does not always lead to the same server");
}

void SameServerProof::require(Connection& checked, Connection& writer, std::string_view writer_name, Duration wait) {
  const auto [there, here] = [&] {
    const sql::Values key{random_lock_key()};
    Transaction holding(writer, catalog_limit, Identity::observer());
    auto first = holding.query(embedded::queries::server_instance, key).front();
    Link link(checked);
    return std::pair{first, observe(link, embedded::queries::server_instance, key).front()};
  }();
  if (there.flag("lock_was_free") && !here.flag("lock_was_free")) return;
  if (here.flag("standby") && !there.flag("standby") && here.text("database") == there.text("database")) {
    const std::pair servers{here.text("started"), there.text("started")};
    const std::scoped_lock lock(mutex_);
    const auto follows = servers == proven_ ? true : replays(checked, writer, wait);
    if (!follows) {
      throw Error(Fault::connection_failed,
                  fmt::format("within {}, the checked standby did not replay what the {} did. Either the standby lags, "
                              "or that connection does not lead to its primary",
                              duration_text(wait), writer_name));
    }
    if (*follows) {
      proven_ = servers;
      return;
    }
  }
  throw Error(
      Fault::connection_failed,
      fmt::format("the {} does not lead to the database that was checked, or to its primary; a copy will not do",
                  writer_name));
}

}  // namespace scanbound::pg
