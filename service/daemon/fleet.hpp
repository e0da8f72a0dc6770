#pragma once

#include "daemon/access.hpp"
#include "daemon/target.hpp"
#include "daemon/tls.hpp"

namespace scanbound::daemon {

/// What one configuration comes to. It never changes: a reload makes another.
struct Generation {
  std::map<std::string, std::shared_ptr<Target>> targets;
  Access access;
  std::shared_ptr<TlsContext> tls;
};

/// The daemon's targets, through every reload. Any thread may call it.
class Fleet {
 public:
  using Load = std::function<Config()>;

  /// Throws if `config` cannot be put to work. `load` gives the configuration anew.
  Fleet(const Config& config, Load load, bool on_loopback);
  ~Fleet() { drain(); }
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;

  void start();
  void drain();

  /// In the background. `then` gets why it was refused, or nothing.
  void reload(std::function<void(const std::optional<std::string>& error)> then);

  [[nodiscard]] std::shared_ptr<const Generation> current() const;

  /// Those about the process itself.
  [[nodiscard]] std::string metrics() const;

 private:
  std::shared_ptr<const Generation> build(const Config& config, const Generation& old);
  void swap_in(const Config& config);

  Load load_;
  std::string listen_;
  std::filesystem::path state_path_;
  bool on_loopback_;
  maintain::StateFile state_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Generation> current_;
  std::atomic<bool> last_reload_worked_ = true;
  WorkQueue reloads_{1, 8};
};

}  // namespace scanbound::daemon
