#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "harness/database.hpp"
#include "harness/program.hpp"

namespace scanbound::testing {

/// The first of an audit's statements whose SQL has `text`. Throws if there is none.
inline nlohmann::json entry_with(const nlohmann::json& audit, const std::string& text) {
  for (const auto& entry : audit["statements"]) {
    if (entry["sql"].get<std::string>().contains(text)) return entry;
  }
  throw std::runtime_error(text + " has vanished from " + audit.dump(1));
}

/// A database of its own, on a server that has pg_stat_statements. `app` and `other` send statements, and `dba` has
/// what an audit needs.
class RecordedTest : public ::testing::Test {
 protected:
  explicit RecordedTest(const std::string& options = {}) {
    static int count = 0;
    name_ = fmt::format("recorded_{}", ++count);
    pg::Connection maker(server().dsn());
    run(maker, fmt::format("CREATE DATABASE {} {}", name_, options));
    admin_.emplace(dsn("postgres"));
    sql("CREATE EXTENSION pg_stat_statements; GRANT CREATE ON SCHEMA public TO PUBLIC");
  }

  static demo::Cluster& server() {
    static demo::Cluster cluster(pg_bin(),
                                 {"shared_preload_libraries=pg_stat_statements", "autovacuum=off", "log_temp_files=0"});
    [[maybe_unused]] static const auto prepared = [] {
      pg::Connection admin(cluster.dsn());
      return run(admin,
                 "CREATE ROLE dba LOGIN IN ROLE pg_monitor, pg_read_all_data;"
                 "CREATE ROLE app LOGIN IN ROLE pg_read_all_data, pg_write_all_data;"
                 "CREATE ROLE other LOGIN IN ROLE pg_read_all_data");
    }();
    return cluster;
  }

  [[nodiscard]] std::string dsn(const std::string& user = "dba") const { return server().dsn(user, name_); }

  /// As the superuser.
  std::string sql(const std::string& statements) { return run(*admin_, statements); }

  /// Creates the tables, and empties the record.
  void set_up(const std::string& schema) {
    sql(schema);
    sql("VACUUM ANALYZE");
    sql("SELECT pg_stat_statements_reset()");
    log_from_ = read_file(server().folder() / "log").size();
  }

  void send(const std::string& statements, int times = 1, const std::string& user = "app") const {
    pg::Connection connection(dsn(user));
    for (int i = 0; i < times; ++i) run(connection, statements);
  }

  /// Makes a copy of the database, and returns the superuser's way to it.
  std::string copy() {
    admin_.reset();
    pg::Connection maker(server().dsn());
    run(maker, fmt::format("CREATE DATABASE {0}_copy TEMPLATE {0}", name_));
    admin_.emplace(dsn("postgres"));
    return server().dsn("postgres", name_ + "_copy");
  }

  /// The audit of one statement, with its `-- sample:` if it needs one.
  [[nodiscard]] nlohmann::json audit_of(const std::string& statement, std::vector<std::string> words = {}) {
    words.insert(words.begin(), folder.write("one.sql", statement));
    return audit(std::move(words))["statements"][0];
  }

  /// What the server has logged since `set_up`.
  [[nodiscard]] std::string log() const { return read_file(server().folder() / "log").substr(log_from_); }

  [[nodiscard]] Ended scanbound(std::vector<std::string> words, const std::string& user = "dba") const {
    words.insert(words.end(), {"--dsn", dsn(user)});
    return run_scanbound(words);
  }

  [[nodiscard]] nlohmann::json audit(std::vector<std::string> words = {}, const std::string& user = "dba") const {
    words.insert(words.begin(), {"audit", "--format", "json"});
    if (!std::ranges::contains(words, "--watch")) words.insert(words.end(), {"--watch", "1ms"});
    if (!std::ranges::contains(words, "--buffers-per-second"))
      words.insert(words.end(), {"--buffers-per-second", "1000000000"});
    const auto ended = scanbound(words, user);
    if (ended.output.empty()) throw std::runtime_error(ended.errors);
    return nlohmann::json::parse(ended.output);
  }

  demo::Scratch folder;

 private:
  std::string name_;
  std::optional<pg::Connection> admin_;
  std::size_t log_from_ = 0;
};

}  // namespace scanbound::testing
