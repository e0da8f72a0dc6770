#include "sql/migration.hpp"
#include <gtest/gtest.h>
#include "sql/syntax_error.hpp"

namespace scanbound::testing {
namespace {

std::vector<std::string> steps_of(std::string_view text) {
  std::vector<std::string> steps;
  for (const auto& step : sql::read_migration(text)) steps.push_back(step.text);
  return steps;
}

TEST(Migration, NothingInItCanEndTheTransaction) {
  EXPECT_EQ(
      steps_of("start transaction; Begin; CREATE INDEX Concurrently i ON t (a); VACUUM t; END; commit and chain;;"),
      (std::vector<std::string>{"SET CONSTRAINTS ALL DEFERRED", "SET CONSTRAINTS ALL DEFERRED",
                                "CREATE INDEX  i ON t (a)", "SET CONSTRAINTS ALL IMMEDIATE",
                                "SET CONSTRAINTS ALL IMMEDIATE"}));
  for (const auto* text : {"ROLLBACK", "abort", "PREPARE TRANSACTION 'x'"})
    EXPECT_THROW(steps_of(text), sql::SyntaxError) << text;
  EXPECT_EQ(steps_of("SAVEPOINT a; ROLLBACK WORK TO a").size(), 2);
}

TEST(Migration, ASemicolonInABodyEndsNothing) {
  EXPECT_EQ(steps_of("CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END;"
                     "DO $$BEGIN PERFORM 1; END$$; CREATE RULE r AS ON INSERT TO t DO (NOTIFY a; NOTIFY b); SELECT "
                     "m.case, 'commit;'; SELECT 1")
                .size(),
            5);
}

TEST(Migration, TheWayDownIsLeftOut) {
  EXPECT_EQ(
      steps_of(
          "-- migrate:up\n-- See the migrate:down section.\nSELECT '-- migrate:down';\n-- migrate:down\nDROP TABLE t;"),
      std::vector<std::string>{"SELECT '-- migrate:down'"});
}

}  // namespace
}  // namespace scanbound::testing
