// Times `scanbound calls` on a log of 200 MB, against counting its lines.

#include <fmt/format.h>

#include <fstream>

#include "bench/bench.hpp"
#include "harness/database.hpp"
#include "harness/program.hpp"

namespace scanbound::testing {

void bench_log() {
  constexpr std::int64_t size = 200'000'000;
  const demo::Scratch folder;
  const auto file = folder.path() / "server.log";
  std::ofstream out(file);
  // 400 statements, each with its parse, its bind and its execution, as a driver sends them.
  for (std::int64_t call = 0; out.tellp() < size; ++call) {
    const auto statement = fmt::format(
        R"(SELECT "t{0}"."id", "t{0}"."owner", "t{0}"."title", "t{0}"."created_at", "t{0}"."updated_at" FROM "t{0}" WHERE "t{0}"."owner" = $1 AND "t{0}"."state" = $2 ORDER BY "t{0}"."id" DESC LIMIT 20)",
        call % 400);
    const auto prefix = fmt::format("2026-03-01 14:05:09.120 UTC [{}] app@shop ", 1000 + call % 23);
    for (const std::string_view step : {"parse", "bind", "execute"}) {
      out << fmt::format("{}LOG:  duration: {}.{:03} ms  {} <unnamed>: {}\n", prefix, call % 7, call % 997, step,
                         statement);
      if (step != "parse") out << fmt::format("{}DETAIL:  Parameters: $1 = '{}', $2 = 'open'\n", prefix, call % 50'000);
    }
  }
  out.close();
  const auto counting = seconds_of([&] { run_to_end({"wc", "-l", file}); });
  Program calls({scanbound_path(), "calls", file});
  const auto reading = seconds_of([&] {
    if (calls.wait() != 0) throw std::runtime_error(calls.errors());
  });
  fmt::print(
      "A log of 200 MB: {:.0f} MB/s (target: at least 100), {:.0f} times counting its lines, in {:.0f} MiB (target: at "
      "most 100)\n",
      size / 1e6 / reading, reading / counting, calls.peak_mib());
}

}  // namespace scanbound::testing
