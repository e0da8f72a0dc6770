#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

// Each benchmark interleaves its contenders and prints ratios, so that its result holds on a noisy machine.
namespace scanbound::testing {

void bench_check();
void bench_read();
void bench_sweep();
void bench_scrape();
void bench_fleet();
void bench_audit();
void bench_gate();
void bench_application();  ///< It is the first part of `audit`.
void bench_history();
void bench_log();
void bench_cures();
void bench_watch();

inline double seconds_of(const std::function<void()>& work) {
  const auto started = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

}  // namespace scanbound::testing
