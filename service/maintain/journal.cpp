#include "maintain/journal.hpp"

#include <ranges>

#include "maintain/records.hpp"

namespace scanbound::maintain {

Journal::Journal(StateFile& state, std::string target) : state_(state), target_(std::move(target)) { read(); }

void Journal::read() {
  std::map<std::int64_t, Job> jobs;
  for (const auto& row : state_.query("SELECT id, record FROM job WHERE target = ?", {target_})) {
    const auto id = std::stoll(*row[0]);
    (jobs[id] = from_record<Job>(row[1])).id = id;
  }
  const std::scoped_lock lock(mutex_);
  jobs_ = std::move(jobs);
}

void Journal::add(Job& job) {
  job.target = target_;
  std::vector<sql::Values> dropped;
  state_.transaction([&] {
    dropped = state_.query(
        "DELETE FROM job WHERE target = ?1 AND settled AND id <= (SELECT id FROM job WHERE target = ?1 ORDER BY id "
        "DESC LIMIT 1 OFFSET ?2) RETURNING id",
        {target_, std::to_string(max_jobs - 1)});
    job.id = std::stoll(*state_.query("INSERT INTO job (target, settled, record) VALUES (?, 0, ?) RETURNING id",
                                      {target_, to_record(job)})[0][0]);
  });
  const std::scoped_lock lock(mutex_);
  for (const auto& row : dropped) jobs_.erase(std::stoll(*row[0]));
  jobs_[job.id] = job;
}

void Journal::save(const Job& job) {
  try {
    state_.query("UPDATE job SET settled = ?, record = ? WHERE id = ?",
                 {job.open() || job.intent ? "0" : "1", to_record(job), std::to_string(job.id)});
  } catch (const StateError&) {
    show(job);
    throw;
  }
  show(job);
}

void Journal::show(const Job& job) {
  const std::scoped_lock lock(mutex_);
  jobs_[job.id] = job;
}

std::vector<Job> Journal::jobs() const {
  const std::scoped_lock lock(mutex_);
  return jobs_ | std::views::values | std::ranges::to<std::vector>();
}

std::optional<Job> Journal::find(std::int64_t id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace scanbound::maintain
