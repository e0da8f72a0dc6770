#pragma once

// What each selector and each watched range has cost over time. Points are thinned with age, and each keeps the peak of
// the time that it stands for.

#include "model/report.hpp"
#include "store/state_file.hpp"

namespace scanbound::store {

inline constexpr Duration series_kept = std::chrono::days(90);
/// Of one selector. Half are those that were probed last, and half the costliest of the others.
inline constexpr std::int64_t max_series = 32;
/// In one timeline. Past it, those that came nearest to a limit are shown.
inline constexpr std::int64_t max_series_shown = 200;

/// Adds a check's points, and returns what can then be foreseen, the soonest first. To be called within a transaction.
std::vector<Forecast> note_series(StateFile& state, const std::string& target, const Report& report);

/// As fine as what is kept allows, and a chart can use.
Timeline read_timeline(StateFile& state, const std::string& target, Instant since, Instant until,
                       const Hiding& hiding = {});

}  // namespace scanbound::store
