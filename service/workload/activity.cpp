#include "workload/activity.hpp"
#include <fmt/format.h>
#include "embedded/queries.hpp"

namespace scanbound::workload {

void ActivitySampler::sample(pg::Link& link) try {
  constexpr Duration between_samples{100};
  constexpr std::size_t most_bytes = 4 << 20;
  if (pg::Clock::now() < next_ || bytes_ > most_bytes) return;
  next_ = pg::Clock::now() + between_samples;
  for (const auto& row : pg::observe(link, embedded::queries::sampled_calls).all()) {
    if (!seen_.insert(row.text("since")).second) continue;
    // A sample misses most of a session's SETs, so each call stands in a session of its own.
    entries_.push_back({.session = row.text("since"),
                        .role = row.text("role"),
                        .severity = "LOG",
                        .message = fmt::format("duration: {:.3f} ms  statement: {}", row.maybe_number("ms").value_or(0),
                                               row.text("query"))});
    bytes_ += sizeof(LogEntry) + entries_.back().message.size();
  }
} catch (const pg::Error&) {
  // A text in another encoding spoils only this sample, and a lost server is noticed by the next probe.
}

}  // namespace scanbound::workload
