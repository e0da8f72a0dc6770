#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace scanbound::demo {

/// A child process in a group of its own, out of reach of the terminal's Ctrl-C. It gets `stop_signal` when this
/// object is destroyed, and also if this process dies.
class Process {
 public:
  struct Options {
    std::filesystem::path output;  ///< Standard output.
    std::filesystem::path errors;  ///< Standard error; may be the same file.
    bool unprivileged = false;     ///< Run as `nobody` if we are root.
    int stop_signal = 0;
  };

  Process(std::vector<std::string> command, const Options& options);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] pid_t pid() const { return pid_; }
  bool running();
  /// The exit code, or 128 plus the signal that ended it.
  int wait();
  /// The most memory that it had resident, once it has ended.
  [[nodiscard]] long peak_kib() const { return peak_kib_; }

 private:
  void reap(int flags);

  pid_t pid_;
  int stop_signal_;
  std::optional<int> exit_code_;
  long peak_kib_ = 0;
};

/// A private folder that is removed, with all in it, when this object goes.
class Scratch {
 public:
  /// With `unprivileged`, it belongs to the user that such a Process runs as.
  explicit Scratch(bool unprivileged = false);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Writes a file, making its folders, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view text);

 private:
  std::filesystem::path path_;
};

}  // namespace scanbound::demo
