#include "daemon/checker.hpp"

#include <gtest/gtest.h>

#include <atomic>

namespace scanbound::daemon {
namespace {

TEST(Checker, MakesNoCheckDuringItsDelayUnlessAsked) {
  using namespace std::chrono_literals;
  const Log log;
  std::atomic<int> checks = 0;
  Checker checker(1h, log, [&](const auto&, const auto&) {
    ++checks;
    return Report{};
  });
  checker.start(1h, 1h);
  std::this_thread::sleep_for(100ms);
  EXPECT_EQ(checks, 0);
  EXPECT_NE(checker.request_and_wait({}), nullptr);
  EXPECT_EQ(checks, 1);
}

}  // namespace
}  // namespace scanbound::daemon
