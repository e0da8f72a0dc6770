#include "daemon/work_queue.hpp"

#include <utility>

namespace scanbound::daemon {

void WorkQueue::submit(Task task) {
  std::unique_lock lock(mutex_);
  if (closed_ || waiting_.size() >= capacity_) {
    lock.unlock();
    return task(false);
  }
  waiting_.push_back(std::move(task));
  if (idle_ < waiting_.size() && workers_.size() < max_workers_) workers_.emplace_back([this] { work(); });
  lock.unlock();
  changed_.notify_one();
}

void WorkQueue::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    ++idle_;
    changed_.wait(lock, [this] { return closed_ || !waiting_.empty(); });
    --idle_;
    if (closed_) return;
    auto task = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    std::exchange(task, {})(true);
    lock.lock();
  }
}

void WorkQueue::drain() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const auto turned_away = std::exchange(waiting_, {});
  const auto workers = std::exchange(workers_, {});
  lock.unlock();
  changed_.notify_all();
  for (const auto& task : turned_away) task(false);
}

}  // namespace scanbound::daemon
