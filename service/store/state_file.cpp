#include "store/state_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/file.h>

#include <cstring>
#include <thread>
#include <utility>

#include "embedded/state.hpp"

namespace scanbound::store {
namespace {

constexpr const char* application_id = "1396854340";  // "SBND"

/// Each takes the file from the format before it. One that has been released never changes.
constexpr const char* migrations[] = {embedded::state::format_1, embedded::state::format_2, embedded::state::format_3,
                                      embedded::state::format_4, embedded::state::format_5};
/// Later formats have added nothing that a reader asks for.
constexpr std::size_t oldest_to_read = 4;

/// How long SQLite itself waits for another program's lock, which keeps all of our threads waiting. Once that has
/// failed, it does not wait again until a commit has worked.
constexpr int first_wait_ms = 250;

struct Locked : StateError {
  using StateError::StateError;
};

/// Above zero within a Haste, or within a transaction, which is tried again as a whole.
thread_local int haste = 0;

// Waits for another program's lock without holding up our other threads.
auto with_patience(auto work) {
  constexpr std::chrono::seconds patience{5};
  for (const auto end = std::chrono::steady_clock::now() + patience;;
       std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    try {
      return work();
    } catch (const Locked&) {
      if (haste > 0 || std::chrono::steady_clock::now() > end) throw;
    }
  }
}

}  // namespace

StateFile::Haste::Haste() { ++haste; }
StateFile::Haste::~Haste() { --haste; }

StateFile::StateFile(std::filesystem::path path) : path_(std::move(path)) {
  if (!path_.empty()) {
    // It holds range keys, so only its owner may read it.
    const int descriptor = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0) fail(std::strerror(errno));
    claim_ = {::fdopen(descriptor, "r"), [](std::FILE* file) { return std::fclose(file); }};
    if (file_size(path_) == 1) fail("file is not a database");  // SQLite would take this size for empty.
  }
  open(SQLITE_OPEN_READWRITE);
  try {
    transaction([this] { migrate(); });
  } catch (const Locked&) {
    throw;
  } catch (const StateError& error) {
    throw StateError(std::string(error.what()) +
                     "\nHINT: the file was left as it is. Restore it, or move it away to start afresh");
  }
}

StateFile::StateFile(std::filesystem::path path, ReadOnly /*tag*/) : path_(std::move(path)) {
  open(SQLITE_OPEN_READONLY);
  if (sqlite3_exec(database_.get(), "PRAGMA user_version", nullptr, nullptr, nullptr) != SQLITE_OK &&
      sqlite3_extended_errcode(database_.get()) == SQLITE_READONLY_ROLLBACK)
    read_recovered_copy();
  if (read_format() < oldest_to_read)
    fail("an earlier release wrote it\nHINT: this release's daemon brings it up to date when it starts");
}

// A writer crashed in the middle of a commit. Undoing that would change the file, so it is done on a copy.
void StateFile::read_recovered_copy() try {
  auto folder = (std::filesystem::temp_directory_path() / "scanbound-XXXXXX").string();
  if (::mkdtemp(folder.data()) == nullptr) fail(std::strerror(errno));
  const std::shared_ptr<void> removal(nullptr, [&](void* /*none*/) {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  });
  const auto copy = folder + "/state.db";
  for (const std::string suffix : {"-journal", ""}) {
    std::filesystem::copy_file(canonical(path_).string() + suffix, copy + suffix);
    std::filesystem::permissions(copy + suffix, std::filesystem::perms::owner_all);
  }
  sqlite3* opened = nullptr;
  sqlite3_open_v2(copy.c_str(), &opened, SQLITE_OPEN_READWRITE, nullptr);
  database_ = {opened, sqlite3_close};
  script("PRAGMA user_version");  // The first read undoes the commit. The open file then outlasts its name.
} catch (const std::filesystem::filesystem_error& error) {
  fail("its writer crashed, and no copy could be made to recover it: " + error.code().message());
}

void StateFile::open(int flags) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(path_.empty() ? ":memory:" : absolute(path_).c_str(), &opened, flags, nullptr);
  database_ = {opened, sqlite3_close};
  if (status != SQLITE_OK) fail(sqlite3_errstr(status));
  sqlite3_busy_timeout(opened, first_wait_ms);
}

std::size_t StateFile::read_format() {
  const auto ask = [this](const char* statement) { return query(statement).at(0).at(0).value_or(""); };
  const auto format = std::stoul(ask("PRAGMA user_version"));
  const bool blank = format == 0 && ask("SELECT count(*) FROM sqlite_schema") == "0";
  if (!blank && ask("PRAGMA application_id") != application_id) fail("it is another program's database");
  if (format > std::size(migrations))
    fail(fmt::format("a later release wrote it, in format {}; upgrade Scanbound", format));
  return format;
}

void StateFile::migrate() {
  if (const auto damage = query("PRAGMA integrity_check(1)").at(0).at(0).value_or(""); damage != "ok")
    fail("it is damaged: " + damage);
  const auto format = read_format();
  for (auto next = format; next < std::size(migrations); ++next) {
    script(migrations[next]);
    script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, next + 1).c_str());
  }
}

// SQLite locks bytes from 1 GiB on, and this only the first. On NFS, flock would lock them all, and keep SQLite out. An
// earlier release's daemon holds an flock all the same, so that is tested for.
void StateFile::claim_journal() {
  const struct flock first_byte{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1};
  if (!claim_) return;
  const int descriptor = ::fileno(claim_.get());
  const bool flocked = ::flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  ::flock(descriptor, LOCK_UN);
  if (flocked || ::fcntl(descriptor, F_OFD_SETLK, &first_byte) != 0)
    fail(
        "another Scanbound runs jobs from it\nHINT: give each daemon its own file; beside a daemon, apply through its "
        "API");
}

void StateFile::fail(std::string_view why) const {
  const auto message = fmt::format("state file {}: {}", path_.string(), why);
  if (why != sqlite3_errstr(SQLITE_BUSY)) throw StateError(message);
  sqlite3_busy_timeout(database_.get(), 0);
  throw Locked(message);
}

void StateFile::script(const char* statements) {
  if (sqlite3_exec(database_.get(), statements, nullptr, nullptr, nullptr) != SQLITE_OK)
    fail(sqlite3_errmsg(database_.get()));
}

std::vector<sql::Values> StateFile::query(const char* statement, const sql::Values& params) {
  return with_patience([&] { return query_once(statement, params); });
}

std::vector<sql::Values> StateFile::query_once(const char* statement, const sql::Values& params) {
  const std::scoped_lock lock(mutex_);
  auto known = prepared_.find(std::string_view(statement));
  if (known == prepared_.end()) {
    sqlite3_stmt* made = nullptr;
    if (sqlite3_prepare_v2(database_.get(), statement, -1, &made, nullptr) != SQLITE_OK)
      fail(sqlite3_errmsg(database_.get()));
    known = prepared_.emplace(statement, std::shared_ptr<sqlite3_stmt>(made, sqlite3_finalize)).first;
  }
  auto* prepared = known->second.get();
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> in_use(prepared, sqlite3_reset);
  sqlite3_clear_bindings(prepared);
  for (int number = 0; const auto& value : params)
    sqlite3_bind_text(prepared, ++number, value ? value->c_str() : nullptr, -1, SQLITE_STATIC);
  std::vector<sql::Values> rows;
  int status = SQLITE_OK;
  while ((status = sqlite3_step(prepared)) == SQLITE_ROW) {
    auto& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(prepared, column));
      row.push_back(text != nullptr ? sql::Value(text) : std::nullopt);
    }
  }
  if (status != SQLITE_DONE) fail(sqlite3_errmsg(database_.get()));
  return rows;
}

void StateFile::commit(std::span<Pending* const> batch) {
  bool working = false;
  try {
    script("BEGIN IMMEDIATE");
    working = true;
    for (const auto* each : batch) each->work();
    working = false;
    script("COMMIT");
    sqlite3_busy_timeout(database_.get(), first_wait_ms);
  } catch (...) {
    sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    for (auto* each : batch) {
      // One target's damaged record is no reason for the others to fail.
      if (working && batch.size() > 1) {
        commit({&each, 1});
      } else {
        each->error = std::current_exception();
      }
    }
  }
  for (auto* each : batch) each->done = true;
}

void StateFile::transaction(const std::function<void()>& work) {
  with_patience([&] { transact_once(work); });
}

void StateFile::transact_once(const std::function<void()>& work) {
  const Haste as_a_whole;
  Pending ours{work};
  std::unique_lock queue(waiting_mutex_);
  waiting_.push_back(&ours);
  queue.unlock();
  const std::scoped_lock lock(mutex_);
  if (!ours.done) {
    queue.lock();
    const auto batch = std::exchange(waiting_, {});
    queue.unlock();
    commit(batch);
  }
  if (ours.error) std::rethrow_exception(ours.error);
}

}  // namespace scanbound::store
