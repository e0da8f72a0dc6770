#pragma once

#include "judge/report.hpp"

namespace scanbound {

/// How many of an index's suspects, worst first, affect a report and are measured again by each check.
inline constexpr std::size_t max_watched = 32;

/// Those of a sweep's suspects that were over budget when last measured; at most `max_watched`.
std::vector<const Suspect*> watched(const Sweep& sweep);

/// Whether they have one owner, or else the same keys around them.
bool same_stretch(const Suspect& one, const Suspect& other);

/// `index` is null where the check could not look it up. `holders` are the lasting ones, oldest first.
Ruling judge_sweep(const Sweep& sweep, const IndexFacts* index, const std::vector<Holder>& holders);

/// `after ('a', '7') through ('b', '1')`
std::string stretch_text(const sql::Values& after, const sql::Values& through);

}  // namespace scanbound
