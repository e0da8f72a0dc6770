#pragma once

#include "pg/deadline.hpp"
#include "pg/rest.hpp"

namespace scanbound::audit {

/// Holds an audit to so many buffers a second, by sleeping after they are spent. Time in which nothing was spent is
/// saved up for at most a tenth of a second.
class Pace {
 public:
  Pace(std::optional<std::int64_t> buffers_per_second, std::stop_token stop)
      : buffers_per_second_(buffers_per_second), stop_(std::move(stop)) {}

  /// Call it with no transaction open.
  void spend(std::int64_t buffers) {
    constexpr Duration most_saved{100};
    spent_ += buffers;
    if (!buffers_per_second_) return;
    const auto now = pg::Clock::now();
    paid_until_ =
        std::max(paid_until_, now - most_saved) + std::chrono::microseconds(buffers * 1'000'000 / *buffers_per_second_);
    if (paid_until_ > now) pg::rest(std::chrono::ceil<Duration>(paid_until_ - now), stop_);
  }

  [[nodiscard]] std::int64_t spent() const { return spent_; }

 private:
  std::optional<std::int64_t> buffers_per_second_;
  std::stop_token stop_;
  pg::Clock::time_point paid_until_ = pg::Clock::now();
  std::int64_t spent_ = 0;
};

}  // namespace scanbound::audit
