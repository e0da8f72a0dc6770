#include "postgres/alarm.hpp"

#include <sys/socket.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace scanbound::postgres {

// One thread serves every alarm. It is woken only for a deadline earlier than the one that it sleeps toward.
class Alarm::Watch {
 public:
  static Watch& instance() {
    static Watch watch;
    return watch;
  }

  void add(Alarm* alarm) {
    const std::scoped_lock lock(mutex_);
    alarms_.push_back(alarm);
    if (alarm->deadline_ >= wake_at_) return;
    wake_at_ = alarm->deadline_;
    changed_.notify_one();
  }

  void remove(Alarm* alarm) {
    const std::scoped_lock lock(mutex_);
    std::erase(alarms_, alarm);
  }

  bool rang(const Alarm* alarm) {
    const std::scoped_lock lock(mutex_);
    return alarm->rang_;
  }

 private:
  void run(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      const auto now = Clock::now();
      wake_at_ = now + std::chrono::hours(1);
      for (auto* alarm : alarms_) {
        if (alarm->deadline_ > now) {
          wake_at_ = std::min(wake_at_, alarm->deadline_);
        } else if (!std::exchange(alarm->rang_, true)) {
          ::shutdown(alarm->socket_, SHUT_RDWR);
        }
      }
      const auto planned = wake_at_;
      changed_.wait_until(lock, stop, planned, [&] { return wake_at_ < planned; });
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Alarm*> alarms_;
  Clock::time_point wake_at_ = Clock::time_point::max();
  std::jthread thread_{[this](const std::stop_token& stop) { run(stop); }};
};

Alarm::Alarm(int socket, Clock::time_point deadline) : socket_(socket), deadline_(deadline) {
  Watch::instance().add(this);
}

Alarm::~Alarm() { Watch::instance().remove(this); }

bool Alarm::rang() const { return Watch::instance().rang(this); }

}  // namespace scanbound::postgres
