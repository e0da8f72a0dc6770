#include <fmt/format.h>
#include <gtest/gtest.h>

#include <boost/algorithm/string/replace.hpp>

#include "contract/text_file.hpp"
#include "harness/program.hpp"
#include "harness/statements.hpp"
#include "sql/constructs.hpp"
#include "sql/fingerprint.hpp"
#include "sql/likely_types.hpp"
#include "sql/migration.hpp"
#include "sql/statement_kind.hpp"
#include "workload/log_calls.hpp"

namespace scanbound::workload {
namespace {

Log log_of(const std::string& text) { return read_calls({demo::Scratch().write("server.log", text)}); }

// One call of a prepared statement of two lines, with another backend's line in between.
std::string stderr_log(const std::string& prefix, const std::string& other_prefix) {
  return fmt::format(
      "\tthe end of an entry in the file before\n"
      "{0}LOG:  duration: 0.1 ms  bind s1: SELECT 1\n"
      "{0}LOG:  duration: 12.5 ms  execute s1: SELECT a\n\tFROM t WHERE b = $1 AND c = $2\n"
      "{1}LOG:  checkpoint starting: time\n"
      "{0}DETAIL:  Parameters: $1 = 'it''s, $2 = \"x\"', $2 = NULL\n",
      prefix, other_prefix);
}

constexpr const char* csv_log =
    "2026-03-01 14:05:09.120 UTC,\"app\",\"shop\",71,\"[local]\",1.1,3,\"SELECT\",2026-03-01 14:05:00 "
    "UTC,3/4,0,LOG,00000,"
    "\"duration: 12.5 ms  execute s1: SELECT a\nFROM t WHERE b = $1 AND c = $2\",\"parameters: $1 = 'it''s, $2 = "
    "\"\"x\"\"', $2 = NULL\",,,,,,,,\"\",\"client backend\",,0\n";

constexpr const char* json_call =
    R"("error_severity":"LOG","message":"duration: 12.5 ms  execute s1: SELECT a\nFROM t WHERE b = $1 AND c = $2",)"
    R"("detail":"Parameters: $1 = 'it''s, $2 = \"x\"', $2 = NULL")";

// Cuts stretches out, repeats them elsewhere, and puts in bytes that mean something.
std::string mangled(std::string text, testing::Dice& dice) {
  for (int changes = 1 + dice.below(4); changes > 0 && !text.empty(); --changes) {
    const auto place = [&] { return static_cast<std::size_t>(dice.below(static_cast<int>(text.size()))); };
    const auto length = static_cast<std::size_t>(dice.below(24));
    switch (dice.below(3)) {
      case 0:
        text.erase(place(), length);
        break;
      case 1:
        text.insert(place(), text.substr(place(), length));
        break;
      default:
        text.insert(place(), 1, dice.pick({'\'', '"', '\n', '\t', '(', ')', '$', ',', ';', '\\', '{', '\0', '\xFF'}));
    }
  }
  return text;
}

// This and the next are for the sanitizers above all.
TEST(Fuzz, AMangledLogGivesOnlyWholeCalls) {
  const std::string forms[] = {stderr_log("2026-03-01 14:05:09 UTC [71] app@shop ", "[9] "), csv_log,
                               fmt::format("{{{}}}\n", json_call)};
  demo::Scratch folder;
  int calls = 0;
  for (const auto seed : testing::seeds(600)) {
    testing::Dice dice(seed);
    const auto& form = forms[seed % std::size(forms)];
    for (const auto& statement : read_calls({folder.write("server.log", mangled(form + form, dice))}).statements) {
      ++calls;
      EXPECT_EQ(sql::fingerprint_of(statement.slowest.at(0).text).exact, statement.exact) << seed;
    }
  }
  EXPECT_GT(calls, 100);
}

TEST(Fuzz, MangledSqlIsReadOrRefused) {
  const std::string forms[] = {
      "SELECT DISTINCT ON (a) a, count(*) OVER () FROM t x WHERE b::date = $1 AND c LIKE lower($2) ORDER BY a, b DESC "
      "LIMIT 5 OFFSET 900",
      "WITH w AS (DELETE FROM t USING u WHERE $1 = ANY (c) OR id IN (SELECT max(id) FROM v GROUP BY 1) RETURNING *) "
      "TABLE w",
      "SELECT a, max(b) FROM t WHERE date_trunc('day', b) = $1 AND CASE WHEN c THEN d[1] END BETWEEN 1 AND 2 GROUP BY "
      "a ORDER BY 2",
      "MERGE INTO t USING (VALUES (1)) s (i) ON i = a WHEN MATCHED THEN UPDATE SET (b, c) = (SELECT 1, 2)"};
  const sql::TableFacts facts{[](auto&&...) { return "timestamp"; }, [](auto&&...) { return "id"; }};
  int read = 0;
  int refused = 0;
  for (const auto seed : testing::seeds(4000)) {
    testing::Dice dice(seed);
    const auto text = mangled(forms[seed % std::size(forms)], dice);
    std::ignore = sql::kind_of(sql::query_inside(text));
    try {
      sql::read_migration(text);
      sql::constructs_in(sql::read_any_statement(text), {"1", "%a%"}, facts);
      ++read;
    } catch (const sql::SyntaxError&) {
      ++refused;
    }
  }
  EXPECT_GT(std::min(read, refused), 100);
}

TEST(LogReader, EveryFormGivesTheSameCall) {
  const auto rds = stderr_log("2026-03-01 14:05:09 UTC:10.0.0.1(5):app@shop:[71]:", "2026-03-01 14:05:09 UTC::@:[9]:");
  const std::string forms[] = {
      rds, "\xEF\xBB\xBF" + boost::replace_all_copy(rds, "\n", "\r\n"),
      stderr_log("2026-03-01 14:05:09 UTC [71]: [3-1] user=app,db=shop [queryid=5] ",
                 "2026-03-01 14:05:09 UTC [9]: [1-1] user=,db= "),
      csv_log, fmt::format(R"({{"pid":71,"user":"app","dbname":"shop",{}}})", json_call),
      fmt::format(
          R"({{"logger":"postgres","record":{{"process_id":"71","user_name":"app","database_name":"shop",{}}}}})",
          json_call),
      // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one log of two lines.
      R"({"textPayload":"2026-03-01 14:05:09.120 UTC [71]: [1-1] db=shop,user=app LOG:  duration: 12.5 ms  execute s1: SELECT a\nFROM t WHERE b = $1 AND c = $2"})"
      "\n"
      R"({"textPayload":"2026-03-01 14:05:09.120 UTC [71]: [2-1] db=shop,user=app DETAIL:  parameters: $1 = 'it''s, $2 = \"x\"', $2 = NULL"})"};
  for (const auto& text : forms) {
    const auto log = log_of(text);
    ASSERT_EQ(log.statements.size(), 1) << text;
    const auto& [database, role, exact, loose, calls, timeouts, seconds, prepared, slowest, spread, varies, first] =
        log.statements[0];
    EXPECT_EQ(std::tuple(database, role, calls, prepared, slowest[0].ms, slowest[0].text, slowest[0].values),
              std::tuple("shop", "app", 1, true, 12.5, "SELECT a\nFROM t WHERE b = $1 AND c = $2",
                         sql::Values{"it's, $2 = \"x\"", std::nullopt}))
        << text;
    EXPECT_EQ(log.unread, Unread{}) << text;
  }
}

TEST(LogReader, ReadsGzipAndNamesAFileThatIsMissing) {
  demo::Scratch folder;
  const auto file = folder.write("server.csv", csv_log);
  ASSERT_EQ(testing::run_to_end({"gzip", file}).code, 0);
  EXPECT_EQ(read_calls({file.string() + ".gz"}).statements.size(), 1);
  EXPECT_THROW(read_calls({file}), FileError);
}

TEST(LogReader, KeepsASessionsSettingsTimeoutsAndAutoExplain) {
  const auto log = log_of(
      "[1] LOG:  statement: SET search_path TO 'Tenant 1', public; SET ROLE web; SET statement_timeout = 0\n"
      "[1] LOG:  execute <unnamed>: SELECT set_config('app.org', $1, true)\n[1] DETAIL:  Parameters: $1 = '7'\n"
      "[1] ERROR:  canceling statement due to statement timeout\n[1] STATEMENT:  SELECT a FROM t WHERE b = 5\n"
      "[1] LOG:  statement: COMMIT\n"
      "[1] LOG:  duration: 3.0 ms  plan:\n\tQuery Text: SELECT a FROM t WHERE b = $1\n\tQuery Parameters: $1 = '6'\n"
      "\tSeq Scan on t  (cost=0.00..1.00 rows=1 width=4)\n\t  Filter: (b = 6)\n");
  ASSERT_EQ(log.statements.size(), 1);
  const auto& logged = log.statements[0];
  EXPECT_EQ(std::tuple(logged.role, logged.calls, logged.timeouts, logged.prepared, logged.varies),
            std::tuple("web", 2, 1, false, std::vector{true}));
  const Setting path{"search_path", "\"Tenant 1\",public"};
  EXPECT_EQ(logged.slowest.at(0).settings, (Settings{{"app.org", "7"}, path}));
  EXPECT_EQ(std::pair(logged.slowest.at(1).settings, logged.slowest.at(1).values),
            std::pair(Settings{path}, sql::Values{"6"}));
}

TEST(LogReader, CountsWhatItCannotUseAndKeepsTheSlowest) {
  std::string text =
      "[1] LOG:  execute <unnamed>: SELECT a FROM t WHERE b = $1\n[1] DETAIL:  Parameters: $1 = 'long...'\n"
      "[1] LOG:  statement: SELECT '" +
      std::string(3 * max_log_entry_bytes, 'x') + "' FROM u\n";
  for (int i = 0; i < 1000; ++i)
    text += fmt::format("[{}] LOG:  duration: {} ms  statement: SELECT a FROM t WHERE b = {}\n", i % 50,
                        i == 600 ? 99 : 1, i);
  const auto log = log_of(text + "[1] LOG:  statement: DELETE FROM t");
  ASSERT_EQ(log.statements.size(), 1);
  EXPECT_EQ(log.statements[0].calls, 1000);
  EXPECT_TRUE(log.statements[0].slowest[0].text.ends_with("600"));
  EXPECT_EQ(log.statements[0].slowest.size() + log.statements[0].spread.size(), 8);
  EXPECT_EQ(warnings_about(log).size(), 3);
  EXPECT_TRUE(warnings_about(log_of("[1] LOG:  checkpoint complete\n")).at(0).contains("log_min_duration_statement"));
}

TEST(LogReader, ADamagedLogGivesCallsOrCountsAndNeverAnError) {
  const auto whole = stderr_log("[71] app@shop ", "[9] ") + csv_log + "{" + json_call +
                     "}\n[71] LOG:  statement: SET a.b = 'c'; RESET ALL\n";
  std::size_t calls = 0;
  for (const auto seed : testing::seeds(600)) {
    testing::Dice dice(seed);
    auto text = whole;
    for (int change = dice.below(4); change >= 0; --change)
      text.replace(dice.below(static_cast<int>(text.size())), dice.below(12),
                   dice.pick({"", "\"", "'", "\n", "\t", ":  ", "$", "{", ";", "\xFF"}));
    for (const auto& logged : log_of(text).statements) calls += logged.slowest.size();
  }
  EXPECT_GT(calls, 600);
}

TEST(Fingerprints, JoinACallToItsRecordedText) {
  const auto call = sql::fingerprint_of("select a FROM t /* why */ WHERE b = -5 AND c IN ('x', 'y') AND d = true;");
  EXPECT_EQ(call.exact, sql::fingerprint_of("SELECT a FROM t WHERE b = $1 AND c IN ($2, $3) AND d = $4").exact);
  EXPECT_EQ(sql::fingerprint_of("SELECT EXTRACT(epoch FROM a) FROM t").exact,
            sql::fingerprint_of("SELECT EXTRACT($1 FROM a) FROM t").exact);
  EXPECT_EQ(call.loose, sql::fingerprint_of("SELECT a FROM t WHERE b = $1 AND c IN ($2 /*, ... */) AND d = $3").loose);
  EXPECT_NE(call.loose, sql::fingerprint_of("SELECT a FROM t WHERE b > $1 AND c IN ($2) AND d = $3").loose);
}

TEST(LikelyTypes, GoOnlyWhereNothingElseTellsAndRepeatsAreAlike) {
  EXPECT_EQ(sql::with_likely_types(sql::read_statement("SELECT f($1, at), sum(CASE WHEN a THEN $2 ELSE $3 END) FROM t "
                                                       "WHERE b = $4 GROUP BY f($5, at) LIMIT $6 + $7"),
                                   "int"),
            "SELECT f($1, at), sum(CASE WHEN a THEN $2::int ELSE $3::int END) FROM t WHERE b = $4 GROUP BY f($1, at) "
            "LIMIT $5::int + $6::int");
}

}  // namespace
}  // namespace scanbound::workload
