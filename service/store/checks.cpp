#include "store/checks.hpp"

#include <fmt/ranges.h>

#include "store/incidents.hpp"
#include "store/records.hpp"
#include "store/series.hpp"

namespace scanbound::store {
namespace {

constexpr Instant forget_unseen_after = Instant{90} * 86'400'000;

// An erasure is owed its rebuild until every file of the index has been replaced, by whomever.
void settle_erasure(StateFile& state, const sql::Values& key, std::span<const PartHistory> parts, bool just_erased,
                    IndexAge& age) {
  Erasure now;
  for (const auto& part : parts) {
    now.files.push_back(part.last.file);
    now.vacuums += part.last.vacuums;
  }
  if (just_erased) state.query("REPLACE INTO erasure VALUES (?, ?, ?)", {key[0], key[1], to_record(now)});
  for (const auto& row : state.query("SELECT record FROM erasure WHERE cluster = ? AND name = ?", key)) {
    const auto then = from_record<Erasure>(row[0]);
    age.erased = std::ranges::find_first_of(now.files, then.files) != now.files.end();
    age.vacuumed_since_erased = now.vacuums > then.vacuums;
    if (!age.erased) state.query("DELETE FROM erasure WHERE cluster = ? AND name = ?", key);
  }
}

}  // namespace

std::map<std::string, IndexAge> note_sightings(StateFile& state, const std::string& target, const Evidence& evidence,
                                               const std::map<Oid, Sighting>& sightings,
                                               const std::set<std::string>& erased) {
  std::map<std::string, const IndexFacts*> indexes;
  for (const auto& contract : evidence.contracts) {
    for (const auto* index : contract.indexes()) indexes.emplace(index->sql_name, index);
  }
  const auto& cluster = evidence.cluster;
  std::map<std::string, IndexAge> ages;
  state.transaction([&] {
    for (const auto& [name, index] : indexes) {
      std::vector<PartHistory> parts;
      for (const auto& part : index->parts) {
        const auto seen = sightings.find(part.oid);
        if (seen == sightings.end()) continue;
        const auto known = state.query("SELECT record FROM index_part WHERE target = ? AND cluster = ? AND name = ?",
                                       {target, cluster, part.sql_name});
        parts.push_back(history_after(
            known.empty() ? std::nullopt : std::optional(from_record<PartHistory>(known[0][0])), seen->second));
        state.query("REPLACE INTO index_part VALUES (?, ?, ?, ?, ?)",
                    {target, cluster, part.sql_name, std::to_string(seen->second.at), to_record(parts.back())});
      }
      // A part that is missing has just been replaced, and the next check will see it.
      if (parts.empty() || parts.size() < index->parts.size()) continue;
      settle_erasure(state, {cluster, name}, parts, erased.contains(name), ages[name] = age_of(parts));
    }
    state.query("DELETE FROM index_part WHERE target = ? AND seen_at < ?",
                {target, std::to_string(instant_now() - forget_unseen_after)});
  });
  return ages;
}

std::vector<Forecast> add_to_history(StateFile& state, const std::string& target, const Report& report,
                                     const std::string& summary, Instant watched_since) {
  std::vector<Forecast> forecasts;
  state.transaction([&] {
    state.query("INSERT INTO check_history (target, record) VALUES (?, ?)", {target, summary});
    state.query(
        "DELETE FROM check_history WHERE target = ?1 AND id <= (SELECT id FROM check_history WHERE target = ?1 ORDER "
        "BY id DESC LIMIT 1 OFFSET ?2)",
        {target, std::to_string(max_history)});
    note_incidents(state, target, report, watched_since);
    note_unvacuumed(state, target, report);
    forecasts = note_series(state, target, report);
  });
  return forecasts;
}

std::string read_history(StateFile& state, const std::string& target) {
  const auto rows = state.query("SELECT record FROM check_history WHERE target = ? ORDER BY id", {target});
  std::vector<std::string_view> whole;
  for (const auto& row : rows) {
    if (row[0] && is_summary(*row[0])) whole.emplace_back(*row[0]);
  }
  return fmt::format("{{\"checks\": [{}], \"unreadable\": {}}}\n", fmt::join(whole, ","), rows.size() - whole.size());
}

}  // namespace scanbound::store
