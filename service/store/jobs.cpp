#include "store/jobs.hpp"

#include "store/records.hpp"

namespace scanbound::store {

std::vector<Job> read_jobs(StateFile& state, const std::string& target) {
  std::vector<Job> jobs;
  for (const auto& row : state.query("SELECT id, record FROM job WHERE target = ? ORDER BY id", {target}))
    jobs.emplace_back(from_record<Job>(row[1])).id = std::stoll(*row[0]);
  return jobs;
}

std::vector<Shortfall> read_shortfalls(StateFile& state, const std::string& target, Instant now) {
  constexpr Duration remembered = std::chrono::days(1);
  std::vector<Shortfall> shortfalls;
  for (const auto& job : read_jobs(state, target)) {
    if (job.state != JobState::succeeded) continue;
    std::erase_if(shortfalls, [&](const Shortfall& earlier) { return earlier.recommendation == job.recommendation; });
    if (job.fell_short && !job.held_back && job.ended_at > now - remembered.count())
      shortfalls.push_back({job.id, job.recommendation, job.buffers_after.value_or(0)});
  }
  return shortfalls;
}

std::vector<std::int64_t> add_job(StateFile& state, Job& job) {
  std::vector<sql::Values> dropped;
  state.transaction([&] {
    dropped = state.query(
        "DELETE FROM job WHERE target = ?1 AND settled AND id <= (SELECT id FROM job WHERE target = ?1 ORDER BY id "
        "DESC LIMIT 1 OFFSET ?2) RETURNING id",
        {job.target, std::to_string(max_jobs - 1)});
    job.id = std::stoll(*state.query("INSERT INTO job (target, settled, record) VALUES (?, 0, ?) RETURNING id",
                                     {job.target, to_record(job)})[0][0]);
  });
  std::vector<std::int64_t> ids;
  ids.reserve(dropped.size());
  for (const auto& row : dropped) ids.push_back(std::stoll(*row[0]));
  return ids;
}

void save_job(StateFile& state, const Job& job) {
  state.query("UPDATE job SET settled = ?, record = ? WHERE id = ?",
              {job.settled() ? "1" : "0", to_record(job), std::to_string(job.id)});
}

}  // namespace scanbound::store
