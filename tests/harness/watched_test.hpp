#pragma once

#include "harness/daemon.hpp"
#include "harness/recorded_test.hpp"

namespace scanbound::testing {

/// A daemon with no contract, on a database whose application has sent a healthy statement and one that hurts.
class WatchedTest : public RecordedTest {
 public:
  /// Every row has a page to itself.
  static constexpr const char* visits =
      "CREATE TABLE visit (clinic int, at int, note text) WITH (fillfactor = 10); CREATE INDEX by_clinic ON visit "
      "(clinic, at);"
      "INSERT INTO visit SELECT g % 300, g, repeat('v', 500) FROM generate_series(1, 3000) g";

 protected:
  static constexpr const char* healthy = "SELECT note FROM visit WHERE clinic = 7 ORDER BY at LIMIT 3";

  WatchedTest() {
    set_up(visits);
    send(healthy, 3);
    send("SELECT max(note) FROM visit");
  }

  void start(const std::string& more = {}) {
    daemon.start(fmt::format("  app: {{workload: true, dsn: {}, interval: 300ms, buffers_per_second: 10000000{}}}\n",
                             nlohmann::json(dsn()).dump(), more));
  }

  /// Waits until `field` of the statement whose SQL has `text` is `value`.
  ::testing::AssertionResult comes_to_have(const std::string& text, const char* field,
                                           const nlohmann::json& value) const {
    nlohmann::json found;
    const bool came = eventually([&] {
      found = daemon.ask("GET", "/api/v1/statements");
      return std::ranges::any_of(found["statements"], [&](const nlohmann::json& each) {
        return each["sql"].get<std::string>().contains(text) && each[field] == value;
      });
    });
    return came ? ::testing::AssertionSuccess()
                : ::testing::AssertionFailure() << found.dump(1) << daemon.program->errors();
  }

  Daemon daemon;
};

}  // namespace scanbound::testing
