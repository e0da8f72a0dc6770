#include "store/incidents.hpp"

#include <algorithm>

#include "rules/hiding.hpp"
#include "rules/incidents.hpp"
#include "sql/quote.hpp"
#include "store/jobs.hpp"
#include "store/records.hpp"

namespace scanbound::store {
namespace {

// One damaged record is no reason to lose the others.
std::vector<Incident> incidents_in(const std::vector<sql::Values>& rows) {
  std::vector<Incident> incidents;
  for (const auto& row : rows) {
    try {
      incidents.emplace_back(from_record<Incident>(row[1])).id = std::stoll(*row[0]);
    } catch (const StateError&) {
      continue;
    }
  }
  return incidents;
}

std::vector<Incident> followed_incidents(StateFile& state, const std::string& target) {
  return incidents_in(
      state.query("SELECT id, record FROM incident WHERE target = ? AND followed = 1 ORDER BY id", {target}));
}

void save_incident(StateFile& state, const std::string& target, const Incident& incident) {
  state.query(
      "REPLACE INTO incident VALUES (?, ?, ?, ?, ?, ?)",
      {incident.id > 0 ? sql::Value(std::to_string(incident.id)) : std::nullopt, target,
       std::to_string(incident.began_at), incident.ended_at.transform([](Instant at) { return std::to_string(at); }),
       incident.may_go_on() ? "1" : "0", to_record(incident)});
}

}  // namespace

void abandon_incidents(StateFile& state, const std::set<std::string>& targets_watched, Instant now) {
  for (const auto& row : state.query("SELECT DISTINCT target FROM incident WHERE ended_at IS NULL")) {
    const auto target = row[0].value_or("");
    if (targets_watched.contains(target)) continue;
    state.transaction([&] {
      for (auto& incident : followed_incidents(state, target)) {
        if (incident.ended_at) continue;
        std::tie(incident.ended_at, incident.end_observed) = std::pair(now, false);
        save_incident(state, target, incident);
      }
    });
  }
}

void note_incidents(StateFile& state, const std::string& target, const Report& report, Instant watched_since) {
  auto incidents = followed_incidents(state, target);
  if (incidents.empty() && report.status == Status::ok) return;
  follow_incidents(incidents, report, read_jobs(state, target), watched_since);
  for (const auto& incident : incidents) save_incident(state, target, incident);
  if (std::ranges::all_of(incidents, &Incident::may_go_on)) return;
  state.query(
      "DELETE FROM incident WHERE target = ?1 AND followed = 0 AND ended_at <= max(CAST(?2 AS INTEGER), "
      "coalesce((SELECT ended_at FROM incident "
      "WHERE target = ?1 AND followed = 0 ORDER BY ended_at DESC LIMIT 1 OFFSET ?3), 0))",
      {target, std::to_string(report.checked_at.value_or(0) - incidents_kept.count()), std::to_string(max_incidents)});
}

std::vector<RangeName> ranges_still_hurt(StateFile& state, const std::string& target) {
  constexpr std::size_t most = 32;
  std::vector<RangeName> ranges;
  for (const auto& incident : followed_incidents(state, target)) {
    if (ranges.size() < most) std::ranges::copy(ranges_to_see(incident), std::back_inserter(ranges));
  }
  return ranges;
}

std::vector<Incident> read_incidents(StateFile& state, const std::string& target, Instant since, Instant until,
                                     const Hiding& hiding) {
  auto incidents = incidents_in(
      state.query("SELECT id, record FROM incident WHERE target = ?1 AND followed IN (0, 1) AND (ended_at IS NULL OR "
                  "ended_at >= ?2) AND began_at <= ?3 ORDER BY id",
                  {target, std::to_string(since), std::to_string(until)}));
  for (auto& incident : incidents) hide_stored_range(hiding, incident.params, incident.range);
  return incidents;
}

std::vector<std::string> read_targets(StateFile& state) {
  std::vector<std::string> targets;
  for (const auto& row : state.query("SELECT target FROM incident UNION SELECT target FROM check_history"))
    targets.push_back(row[0].value_or(""));
  return targets;
}

std::vector<std::string> still_unvacuumed(StateFile& state, const std::string& target, const Evidence& evidence) {
  const auto owed = state.query("SELECT name, since FROM unvacuumed WHERE target = ?", {target});
  // The server may take a moment to count the VACUUM that a job has just run.
  const auto jobs = owed.empty() ? std::vector<Job>{} : read_jobs(state, target);
  std::vector<std::string> tables;
  for (const auto& row : owed) {
    const auto since = sql::whole_number(row[1].value_or("")).value_or(0);
    const auto ran_since = [&](const Job& job) {
      return job.action == Action::vacuum && job.object == row[0] && job.started_at >= since &&
             job.state <= JobState::succeeded;
    };
    std::optional<bool> vacuumed;
    for (const auto& contract : evidence.contracts) {
      for (const auto* index : contract.indexes()) {
        const auto part = std::ranges::find(index->parts, row[0], &IndexPart::table_sql_name);
        if (part == index->parts.end()) continue;
        vacuumed = !part->counted || (part->seconds_since_vacuum &&
                                      1000 * *part->seconds_since_vacuum < static_cast<double>(instant_now() - since));
      }
    }
    if (vacuumed == true) state.query("DELETE FROM unvacuumed WHERE target = ? AND name = ?", {target, row[0]});
    if (vacuumed == false && std::ranges::none_of(jobs, ran_since)) tables.push_back(*row[0]);
  }
  return tables;
}

void note_unvacuumed(StateFile& state, const std::string& target, const Report& report) {
  const auto met_dead_rows = [](const Finding& finding) {
    return finding.status != Status::ok && finding.cause != Cause::thin_leaves;
  };
  for (const auto& step : report.recommendations) {
    if (step.action == Action::vacuum && std::ranges::any_of(step.evidence, met_dead_rows))
      state.query("REPLACE INTO unvacuumed VALUES (?, ?, ?)",
                  {target, step.object, std::to_string(report.checked_at.value_or(0))});
  }
}

}  // namespace scanbound::store
