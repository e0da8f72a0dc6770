#pragma once

#include "sweep/owner_keys.hpp"

namespace scanbound::sweep {

/// The most owners of one statement that a sweep probes.
inline constexpr std::size_t max_owners_probed = 20'000;

/// What reading one owner's stretch costs at most, beyond a heap page for each live row: the descent, the leaves and
/// the dead entries. An owner for whom that could not be shown is `unbounded`.
inline constexpr std::int64_t census_overhead = 48;
/// That holds in each partition. A read of all of them may add this for each but the first.
inline constexpr std::int64_t deepest_descent = 4;
inline constexpr std::size_t max_census_gaps = 100;
inline constexpr std::int64_t unbounded = std::numeric_limits<std::int32_t>::max();

struct CountedOwner {
  sql::Values key;
  std::int64_t rows = 0;
  bool is_among_dead = false;  ///< That is why its `rows` are `unbounded`.
};

/// The size of every owner in one index.
struct Census {
  std::int64_t owners = 0;
  std::int64_t live_rows = 0;         ///< An owner that fills a window is not counted further.
  std::vector<CountedOwner> largest;  ///< Largest first; at most `max_owners_probed`.
  std::int64_t largest_left_out = 0;
  std::vector<CountedOwner> spread;  ///< A few, taken evenly along the index.
  std::vector<Suspect> gaps;         ///< The worst stretches of dead entries or empty leaves before an owner, in order.
  std::int64_t for_each_entry = 1;   ///< The most buffers that one costs outside the index.
  std::vector<std::pair<std::int64_t, std::int64_t>>
      windows;  ///< The live rows of each, and its index pages and dead entries.

  /// A gap's own figure is that of a plain index scan. An index-only one may add the visibility map's pages.
  [[nodiscard]] std::int64_t most_cost_of(const Suspect& gap) const {
    return gap.leaves_now + for_each_entry * (gap.buffers - gap.leaves_now);
  }
  /// The most that dead entries and needless leaves can cost in one owner's stretch, if it has no live row.
  [[nodiscard]] std::int64_t most_wasted() const {
    return std::max(gaps.empty() ? 0 : most_cost_of(gaps.front()), most_wasted_outside_gaps());
  }
  [[nodiscard]] std::int64_t most_wasted_outside_gaps() const;
};

/// How far a census has come.
struct CensusProgress {
  Census census;
  Position position;
  std::int64_t window = 1024;  ///< The entries to read next.
  std::int64_t next_sample = 0;
  std::int64_t sample_step = 1;
  enum class State : std::uint8_t { under_way, finished, impossible } state = State::under_way;
};

/// Walks the index alone, in windows that are each a short transaction. It is `impossible` if the planner will not walk
/// it. Throws Error. If `spend` throws, a later call goes on from where this one stopped.
void take_census(const collect::Application& app, const OwnerKeys& owner, Duration limit, const Spend& spend,
                 CensusProgress& progress);

}  // namespace scanbound::sweep
