#include <iostream>
#include <map>

#include "bench/bench.hpp"

int main(int argc, char** argv) try {
  namespace testing = scanbound::testing;
  const std::map<std::string, void (*)()> benchmarks{
      {"check", testing::bench_check},     {"read", testing::bench_read},   {"sweep", testing::bench_sweep},
      {"scrape", testing::bench_scrape},   {"fleet", testing::bench_fleet}, {"audit", testing::bench_audit},
      {"history", testing::bench_history}, {"log", testing::bench_log},     {"cures", testing::bench_cures},
      {"watch", testing::bench_watch},     {"gate", testing::bench_gate},   {"passes", testing::bench_application}};
  const std::vector<std::string> wanted(argv + 1, argv + argc);
  for (const auto& name : wanted) {
    if (!benchmarks.contains(name)) throw std::invalid_argument("there is no benchmark " + name);
  }
  for (const auto& [name, run] : benchmarks) {
    if (wanted.empty() || std::ranges::contains(wanted, name)) run();
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
