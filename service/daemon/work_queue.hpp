#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace scanbound::daemon {

/// Runs blocking work off the HTTP thread. Its workers start as they are needed.
class WorkQueue {
 public:
  /// A task is called once: with true on a worker, or with false where there is no room for it, or no more time.
  using Task = std::function<void(bool admitted)>;

  WorkQueue(std::size_t workers, std::size_t capacity) : max_workers_(workers), capacity_(capacity) {}
  ~WorkQueue() { drain(); }
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;

  void submit(Task task);

  /// Turns away what waits and what is yet to come, and lets what runs finish.
  void drain();

 private:
  void work();

  std::size_t max_workers_;
  std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> waiting_;
  std::size_t idle_ = 0;
  bool closed_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace scanbound::daemon
