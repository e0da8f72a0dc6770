#pragma once

#include "model/evidence.hpp"
#include "model/job.hpp"
#include "store/state_file.hpp"

// The jobs in the state file. Each of these throws StateError.
namespace scanbound::store {

/// A target's older jobs are dropped, unless they may have left something on the server.
inline constexpr std::size_t max_jobs = 200;

/// Oldest first.
std::vector<Job> read_jobs(StateFile& state, const std::string& target);

/// For each recommendation whose last job fell short within a day of `now`, unless a holder was to blame.
std::vector<Shortfall> read_shortfalls(StateFile& state, const std::string& target, Instant now);

/// Gives the job its id, and returns the ids of those that were dropped to make room.
std::vector<std::int64_t> add_job(StateFile& state, Job& job);

void save_job(StateFile& state, const Job& job);

}  // namespace scanbound::store
