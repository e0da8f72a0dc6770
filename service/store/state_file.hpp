#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <stdexcept>

#include "sql/quote.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace scanbound::store {

struct StateError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Scanbound's own state, in SQLite. Any thread may call it. Every call throws StateError.
class StateFile {
 public:
  /// Creates the file, or brings it up to this release's format. One that is damaged, newer, or another program's is
  /// left as it is. With an empty path the state is kept in memory.
  explicit StateFile(std::filesystem::path path = {});

  /// Changes nothing, so the file must have format 4 or a later one.
  struct ReadOnly {};
  StateFile(std::filesystem::path path, ReadOnly /*tag*/);

  /// While one lasts, this thread's calls fail at once if another program has locked the file. Others wait for 5 s.
  class Haste {
   public:
    Haste();
    ~Haste();
    Haste(const Haste&) = delete;
    Haste& operator=(const Haste&) = delete;
  };

  /// Only one process at a time may run jobs from a file, or it would take the other's for interrupted ones.
  void claim_journal();

  /// Values go in and come out as text. The statement stays prepared, so it must not have values written into it.
  std::vector<sql::Values> query(const char* statement, const sql::Values& params = {});

  /// All of `work` or none, and on disk before this returns. Those that wait for the disk together share one commit, so
  /// `work` may run on another caller's thread, and a second time if another's fails.
  void transaction(const std::function<void()>& work);

 private:
  struct Pending {
    const std::function<void()>& work;
    bool done = false;
    std::exception_ptr error;
  };

  void commit(std::span<Pending* const> batch);
  std::vector<sql::Values> query_once(const char* statement, const sql::Values& params);
  void transact_once(const std::function<void()>& work);
  void read_recovered_copy();
  void open(int flags);
  std::size_t read_format();
  void migrate();
  void script(const char* statements);
  [[noreturn]] void fail(std::string_view why) const;

  std::filesystem::path path_;
  // Closing any descriptor of the file drops SQLite's locks, so this one is closed after the database.
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> claim_{nullptr, nullptr};
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, nullptr};
  std::map<std::string, std::shared_ptr<sqlite3_stmt>, std::less<>> prepared_;
  std::recursive_mutex mutex_;
  std::mutex waiting_mutex_;
  std::vector<Pending*> waiting_;
};

}  // namespace scanbound::store
