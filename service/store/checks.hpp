#pragma once

#include <set>

#include "measure/index_age.hpp"
#include "model/report.hpp"
#include "store/state_file.hpp"

// What the state file remembers from one check to the next. Each of these throws StateError.
namespace scanbound::store {

inline constexpr int max_history = 1000;

/// Notes the sightings, and returns the age of each index in the evidence. `erased` names the indexes of a chunked
/// forget that has just ended.
std::map<std::string, IndexAge> note_sightings(StateFile& state, const std::string& target, const Evidence& evidence,
                                               const std::map<Oid, Sighting>& sightings,
                                               const std::set<std::string>& erased);

/// `summary` is a JSON object.
/// Also follows its incidents and its series, and returns what those foretell.
std::vector<Forecast> add_to_history(StateFile& state, const std::string& target, const Report& report,
                                     const std::string& summary, Instant watched_since = 0);

/// `{"checks": [...], "unreadable": N}`, oldest first. A damaged record is only counted.
std::string read_history(StateFile& state, const std::string& target);

}  // namespace scanbound::store
