#pragma once

#include <chrono>

namespace scanbound::postgres {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Shuts a socket down at a deadline, unless destroyed first. Nothing else frees a thread that waits on a frozen
/// server: the server's timeouts need the server, and so does a cancel request.
class Alarm {
 public:
  Alarm(int socket, Clock::time_point deadline);
  ~Alarm();
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  [[nodiscard]] bool rang() const;

 private:
  class Watch;
  int socket_;
  Clock::time_point deadline_;
  bool rang_ = false;
};

}  // namespace scanbound::postgres
