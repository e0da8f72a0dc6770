#include <fcntl.h>
#include <gtest/gtest.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#include <future>
#include <nlohmann/json.hpp>

#include "harness/program.hpp"
#include "store/checks.hpp"
#include "store/jobs.hpp"
#include "store/saved.hpp"
#include "store/series.hpp"
#include "watch/bulletin.hpp"

namespace scanbound::store {
namespace {

using testing::read_file;

struct State : ::testing::Test {
  void write(const std::string& statements) const {
    sqlite3* database = nullptr;
    sqlite3_open(path.c_str(), &database);
    EXPECT_EQ(sqlite3_exec(database, statements.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(database);
  }

  void expect_refused_and_untouched(const char* why) const {
    const auto before = read_file(path);
    try {
      const StateFile state(path);
      ADD_FAILURE() << why;
    } catch (const StateError& error) {
      EXPECT_TRUE(std::string(error.what()).contains(why)) << error.what();
    }
    EXPECT_EQ(read_file(path), before);
  }

  demo::Scratch folder;
  std::filesystem::path path = folder.path() / "state";
  std::string format_1 = read_file(SCANBOUND_SOURCE "/tests/unit/store/format_1.sql");
};

template <class Record>
void expect_every_field_read(StateFile& state, const char* query) {
  const auto stored = state.query(query).at(0).at(0);
  auto read = nlohmann::json::parse(to_record(from_record<Record>(stored)));
  const auto before = read;
  // A list is merged whole, so each value is put in by its own path. No walk needs `before_on_page`.
  const auto written = nlohmann::json::parse(*stored).flatten();
  for (const auto& [path, value] : written.items()) {
    if (!value.is_null() && !path.contains("/before_on_page")) read[nlohmann::json::json_pointer(path)] = value;
  }
  EXPECT_EQ(read, before);
}

TEST_F(State, Format1OpensWhole) {
  write(format_1);
  StateFile state(path);
  expect_every_field_read<PartHistory>(state, "SELECT record FROM index_part");
  expect_every_field_read<Erasure>(state, "SELECT record FROM erasure");
  expect_every_field_read<Job>(state, "SELECT record FROM job");
  EXPECT_TRUE(state.query("SELECT * FROM sweep").empty());
  EXPECT_EQ(read_jobs(state, "default").at(0).intent->pid, "42");
  EXPECT_TRUE(read_history(state, "default").contains("2026-01-01"));
}

TEST_F(State, Format2OpensWhole) {
  write(format_1 + read_file(SCANBOUND_SOURCE "/tests/unit/store/format_2.sql"));
  StateFile state(path);
  expect_every_field_read<SweepState>(state, "SELECT record FROM sweep");
}

TEST_F(State, Format3OpensWhole) {
  write(format_1 + read_file(SCANBOUND_SOURCE "/tests/unit/store/format_2.sql") +
        read_file(SCANBOUND_SOURCE "/tests/unit/store/format_3.sql"));
  StateFile state(path);
  expect_every_field_read<Verification>(state, "SELECT record FROM verification");
}

TEST_F(State, Format4OpensWhole) {
  auto statements = format_1;
  for (const char format : {'2', '3', '4'})
    statements += read_file(SCANBOUND_SOURCE "/tests/unit/store/format_" + std::string{format} + ".sql");
  write(statements);
  StateFile state(path);
  expect_every_field_read<Incident>(state, "SELECT record FROM incident");
  expect_every_field_read<Series>(state, "SELECT record FROM series WHERE name <> ''");
  EXPECT_EQ(read_timeline(state, "default", 0, 9000).series.at(0).points.at(0).buffers, 40);
}

TEST_F(State, Format5OpensWholeAndAReaderStillOpensFormat4) {
  auto statements = format_1;
  for (const char format : {'2', '3', '4'})
    statements += read_file(SCANBOUND_SOURCE "/tests/unit/store/format_" + std::string{format} + ".sql");
  write(statements);
  EXPECT_FALSE(StateFile(path, StateFile::ReadOnly{}).query("SELECT record FROM incident").empty());
  write(read_file(SCANBOUND_SOURCE "/tests/unit/store/format_5.sql"));
  const auto record = *StateFile(path).query("SELECT record FROM statement").at(0).at(0);
  const auto statement = watch::from_record(record, {});
  EXPECT_EQ(watch::to_record(statement, {}), record);
  EXPECT_TRUE(statement.is_known());
  EXPECT_EQ(statement.earlier.hurt_owner, sql::Values{"7"});
  EXPECT_EQ(watch::from_record(record, {.all = true}).report, "");
}

TEST_F(State, AFileThatIsNotOursOrIsDamagedOrNewerIsLeftAlone) {
  for (const auto* text : {"my notes\n", "x"}) {
    folder.write("state", text);
    expect_refused_and_untouched("not a database");
  }
  remove(path);
  write("CREATE TABLE theirs (a)");
  expect_refused_and_untouched("another program's");
  remove(path);
  write(format_1 + "PRAGMA user_version = 99");
  expect_refused_and_untouched("a later release");
  write("PRAGMA user_version = 1");
  folder.write("state", read_file(path).replace(4096, 4096, 4096, 'x'));
  expect_refused_and_untouched("left as it is");
}

TEST_F(State, OnlyOneProcessRunsJobsFromAFile) {
  StateFile first(path);
  first.claim_journal();
  EXPECT_THROW(StateFile(path).claim_journal(), StateError);
  EXPECT_EQ(status(path).permissions() & std::filesystem::perms::others_read, std::filesystem::perms::none);
}

// NFS makes an flock a lock of every byte.
TEST_F(State, TheClaimTakesNoFlockAndNoneOfSqlitesBytes) {
  StateFile claimed(path);
  claimed.claim_journal();
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  const struct flock sqlites{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 1 << 30, .l_len = 512};
  EXPECT_EQ(::fcntl(descriptor, F_OFD_SETLK, &sqlites), 0);
  EXPECT_EQ(::flock(descriptor, LOCK_EX | LOCK_NB), 0);
  ::close(descriptor);
  EXPECT_THROW(StateFile(path).claim_journal(), StateError);
}

TEST_F(State, AnEarlierReleasesClaimIsRespected) {
  StateFile ours(path);
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  ASSERT_EQ(::flock(descriptor, LOCK_EX | LOCK_NB), 0);
  EXPECT_THROW(ours.claim_journal(), StateError);
  ::close(descriptor);
  EXPECT_NO_THROW(ours.claim_journal());
}

TEST_F(State, AReaderNeitherWritesNorMigrates) {
  StateFile writer(path);
  EXPECT_THROW(StateFile(path, StateFile::ReadOnly{}).query("DELETE FROM incident"), StateError);
  writer.query("PRAGMA user_version = 3");
  EXPECT_THROW(StateFile(path, StateFile::ReadOnly{}), StateError);
  EXPECT_EQ(writer.query("PRAGMA user_version")[0][0], "3");
}

TEST_F(State, ADamagedCheckInTheHistoryIsCountedAndTheRestIsServed) {
  const std::string summary = R"({"checked_at":"2026-01-01T00:00:00Z","status":"ok","selectors":[]})";
  for (std::size_t bit = 0; bit < 8 * summary.size(); ++bit) {
    StateFile state;
    auto flipped = summary;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ (1 << (bit % 8)));
    add_to_history(state, "default", {}, flipped);
    add_to_history(state, "default", {}, summary);
    const auto history = nlohmann::json::parse(read_history(state, "default"));
    EXPECT_EQ(history["checks"].back().dump(), nlohmann::json::parse(summary).dump());
    EXPECT_EQ(history["checks"].size() + history["unreadable"].get<std::size_t>(), 2);
  }
}

TEST_F(State, AWriteThatFailsTakesNoneWithItThatSharedItsCommit) {
  StateFile state(path);
  std::vector<std::future<void>> writers;
  writers.reserve(16);
  for (int i = 0; i < 16; ++i) {
    writers.push_back(std::async(std::launch::async, [&, i] {
      state.transaction([&] {
        state.query("INSERT INTO check_history (target, record) VALUES (?, '')", {std::to_string(i % 2)});
        if (i % 2 == 1) state.query("no such statement");
      });
    }));
  }
  for (std::size_t i = 0; i < writers.size(); i += 2) {
    EXPECT_NO_THROW(writers[i].get());
    EXPECT_THROW(writers[i + 1].get(), StateError);
  }
  EXPECT_EQ(state.query("SELECT target, count(*) FROM check_history GROUP BY 1"),
            (std::vector<sql::Values>{{"0", "8"}}));
}

TEST_F(State, TheJobsAreBoundedButWhatIsUnsettledIsKept) {
  StateFile state;
  std::size_t dropped = 0;
  for (std::size_t i = 0; i < max_jobs + 10; ++i) {
    Job job{
        .target = "default", .state = JobState::failed, .intent = i == 0 ? std::optional(JobIntent{}) : std::nullopt};
    dropped += add_job(state, job).size();
    save_job(state, job);
  }
  const auto jobs = read_jobs(state, "default");
  EXPECT_EQ(jobs.size(), max_jobs + 1);
  EXPECT_EQ(dropped, 9);
  EXPECT_EQ(jobs.front().id, 1);
}

TEST_F(State, OneWhoseWriterCrashedIsReadAndLeftAsItIs) {
  StateFile(path).query("INSERT INTO check_history (target, record) VALUES ('db', '{}')");
  const auto crashed = folder.path() / "crashed.db";
  sqlite3* writer = nullptr;
  sqlite3_open(path.c_str(), &writer);
  sqlite3_exec(writer, "BEGIN; DELETE FROM check_history", nullptr, nullptr, nullptr);
  sqlite3_db_cacheflush(writer);
  for (const std::string suffix : {"", "-journal"})
    std::filesystem::copy_file(std::string(path) + suffix, crashed.string() + suffix);
  sqlite3_close(writer);
  const auto before = read_file(crashed);
  EXPECT_EQ(StateFile(crashed, StateFile::ReadOnly{}).query("SELECT target FROM check_history").size(), 1);
  EXPECT_EQ(read_file(crashed), before);
}

}  // namespace
}  // namespace scanbound::store
