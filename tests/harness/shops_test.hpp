#pragma once

#include "harness/recorded_test.hpp"

namespace scanbound::testing {

/// `item` has 40 rows for each of 200 shops, and no index.
struct ShopsTest : RecordedTest {
  ShopsTest() {
    sql("CREATE TABLE item (id serial, shop int, lane int DEFAULT 0, state text DEFAULT 'open', pad text DEFAULT "
        "repeat('x', 400));"
        "INSERT INTO item (shop) SELECT g % 200 FROM generate_series(1, 8000) g");
  }

  // PostgreSQL 14 shows its counters a moment later.
  void set_up_and_wait(const std::string& schema) {
    set_up(schema);
    eventually([&] {
      return sql("SELECT count(*) FROM pg_stat_user_tables JOIN pg_class ON oid = relid WHERE relkind = 'r' AND "
                 "last_analyze IS NULL") == "0";
    });
  }
};

}  // namespace scanbound::testing
