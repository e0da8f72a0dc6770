#pragma once

#include <algorithm>
#include <vector>

// Each benchmark interleaves its contenders and prints ratios, so that its result holds on a noisy machine.
namespace scanbound::testing {

void bench_check();
void bench_read();
void bench_sweep();
void bench_scrape();
void bench_fleet();

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

}  // namespace scanbound::testing
