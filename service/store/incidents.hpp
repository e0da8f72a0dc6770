#pragma once

#include <set>

#include "model/report.hpp"
#include "store/state_file.hpp"

namespace scanbound::store {

inline constexpr Duration incidents_kept = std::chrono::days(366);
/// For each target. Past it, the oldest go sooner.
inline constexpr std::int64_t max_incidents = 10'000;

/// To be called within a transaction.
void note_incidents(StateFile& state, const std::string& target, const Report& report, Instant watched_since);

/// Ends the open incidents of every other target than these, as ones whose end nobody observed.
void abandon_incidents(StateFile& state, const std::set<std::string>& targets_watched, Instant now);

/// The ranges of the oldest incidents that are still going on.
std::vector<RangeName> ranges_still_hurt(StateFile& state, const std::string& target);

/// Those that were going on at some time between the two, oldest first.
std::vector<Incident> read_incidents(StateFile& state, const std::string& target, Instant since, Instant until,
                                     const Hiding& hiding = {});

/// Those of which anything is remembered.
std::vector<std::string> read_targets(StateFile& state);

/// The tables whose VACUUM an earlier check advised, and that have had none since.
std::vector<std::string> still_unvacuumed(StateFile& state, const std::string& target, const Evidence& evidence);

/// To be called within a transaction.
void note_unvacuumed(StateFile& state, const std::string& target, const Report& report);

}  // namespace scanbound::store
