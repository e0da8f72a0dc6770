#pragma once

#include "model/report.hpp"

namespace scanbound {

/// The ranges that a check must find healthy before the incident ends.
std::vector<RangeName> ranges_to_see(const Incident& incident);

/// The faults that one check shows, each as an incident that has not begun. One cause is one, however many owners of a
/// selector it hurts.
std::vector<Incident> faults_in(const Report& report);

/// Takes one more check into the incidents that may go on. A new one has no id yet. `jobs` are the target's, and
/// `watched_since` is when the daemon started, or 0.
void follow_incidents(std::vector<Incident>& incidents, const Report& report, const std::vector<Job>& jobs,
                      Instant watched_since);

/// One point for each selector that was measured, and one for each of its costliest ranges.
std::vector<Series> points_of(const Report& report);

}  // namespace scanbound
