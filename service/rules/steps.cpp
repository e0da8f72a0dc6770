#include "rules/steps.hpp"

#include <fmt/format.h>

#include <boost/crc.hpp>

#include "rules/horizon.hpp"
#include "rules/wording.hpp"

namespace scanbound {
namespace {

constexpr std::size_t max_evidence = 10;

// The same for the same work, in every check and every release.
std::string id_of(const Recommendation& step) {
  boost::crc_32_type digest;
  digest.process_bytes(step.object.data(), step.object.size());
  return fmt::format("{}-{:08x}", name_of(step.action), digest.checksum());
}

}  // namespace

// Plain VACUUM skips the indexes when few of the table's pages have dead items, which is the case of one bad range.
// Truncation would take ACCESS EXCLUSIVE.
Recommendation vacuum_step(const std::string& table) {
  return {.action = Action::vacuum,
          .object = table,
          .sql = fmt::format("VACUUM (INDEX_CLEANUP ON, TRUNCATE false) {};", table),
          .reason = "removes dead index entries; run it on the primary, as the table's owner"};
}

Recommendation reindex_step(const std::string& index, std::string reason) {
  return {.action = Action::reindex,
          .object = index,
          .sql = fmt::format("REINDEX INDEX CONCURRENTLY {};", index),
          .reason = std::move(reason)};
}

void allow_for_exclusion(Recommendation& step, const IndexFacts& index) {
  const auto affected = [&](const IndexPart& part) {
    return part.excludes && (step.object == part.sql_name || step.object == index.sql_name);
  };
  if (step.action != Action::reindex || std::ranges::none_of(index.parts, affected)) return;
  step.action = Action::tune;
  step.sql = fmt::format("REINDEX INDEX {};", step.object);
  step.reason +=
      ". An exclusion constraint's index cannot be rebuilt concurrently, so this blocks the table's reads and writes "
      "until it ends: run it at a quiet time, with a lock_timeout";
}

Recommendation drop_step(const std::string& leftover) {
  return {.action = Action::drop_leftover,
          .object = leftover,
          .sql = fmt::format("DROP INDEX CONCURRENTLY IF EXISTS {};", leftover),
          .reason = "it is invalid, and no build is running on its table"};
}

Ruling judge_erasures(const ContractEvidence& evidence, const std::map<std::string, IndexAge>& ages) {
  Ruling all;
  for (const auto* index : evidence.indexes()) {
    const auto age = ages.find(index->sql_name);
    if (age == ages.end() || !age->second.erased) continue;
    Ruling ruling{.findings = {finding(Cause::range_erased, "the index has not been rebuilt since", index->sql_name)
                                   .about(index->sql_name)}};
    if (!age->second.vacuumed_since_erased) ruling.steps.push_back(vacuum_step(index->table_sql_name));
    ruling.steps.push_back(reindex_step(index->sql_name, "gives back the leaves that a chunked forget emptied"));
    all.absorb(ruling);
  }
  return all;
}

Ruling judge_unvacuumed(const ContractEvidence& evidence, const std::vector<std::string>& tables,
                        const std::vector<Recommendation>& steps) {
  Ruling all;
  for (const auto& table : tables) {
    const auto is_advised = [&](const Recommendation& step) {
      return step.action == Action::vacuum && step.object == table;
    };
    if (std::ranges::any_of(steps, is_advised) ||
        std::ranges::none_of(evidence.indexes(), [&](auto* index) { return index->includes(table); }))
      continue;
    all.absorb(
        {.findings = {finding(Cause::vacuum_needed,
                              "scans have marked them, so reads skip them for now, but only VACUUM removes them")
                          .saying(fmt::format("the dead rows that an earlier check met in {} are still there", table))
                          .at_most(Status::ok)
                          .about(table)},
         .steps = {vacuum_step(table)}});
  }
  return all;
}

void withhold_futile(std::vector<Recommendation>& steps, const std::vector<Shortfall>& shortfalls) {
  for (auto& step : steps) {
    const auto last = std::ranges::find(shortfalls, step.id, &Shortfall::recommendation);
    if (last == shortfalls.end() || !step.buffers || 5 * std::abs(*step.buffers - last->buffers) > last->buffers)
      continue;
    step = {.action = Action::tune,
            .object = step.object,
            .reason = fmt::format(
                "job {} did the {}, and left {} buffers. It is not offered again for a day, unless that figure "
                "changes: see the job's message for why",
                last->job, name_of(step.action), count_text(last->buffers)),
            .evidence = std::move(step.evidence)};
  }
}

void put_in_working_order(std::vector<Recommendation>& steps) {
  std::ranges::stable_sort(steps, {}, &Recommendation::action);
  std::vector<Recommendation> merged;
  std::map<std::string, std::size_t> positions;
  for (auto& step : steps) {
    step.id = id_of(step);
    const auto [position, fresh] = positions.try_emplace(step.id, merged.size());
    if (fresh) {
      merged.push_back(std::move(step));
      continue;
    }
    auto& kept = merged[position->second];
    if (kept.retainers.empty()) kept.retainers = step.retainers;
    for (auto& finding : step.evidence) {
      if (kept.evidence.size() < max_evidence || !std::ranges::contains(kept.evidence, finding.cause, &Finding::cause))
        kept.evidence.push_back(std::move(finding));
    }
  }
  // What cures the worst finding comes first. Maintenance keeps its order, and settings come last.
  const auto worst_of = [](const Recommendation& step) {
    return step.evidence.empty() ? Status::ok : std::ranges::max(step.evidence, {}, &Finding::status).status;
  };
  auto of_maintenance = Status::ok;
  for (const auto& step : merged)
    of_maintenance = std::max(of_maintenance, step.action < Action::fix_statement ? worst_of(step) : Status::ok);
  std::ranges::stable_partition(merged, [&](const Recommendation& step) {
    return step.action == Action::fix_statement && worst_of(step) > of_maintenance;
  });
  steps = std::move(merged);
}

void add_blockers(std::vector<Recommendation>& steps, const std::vector<Holder>& suspects) {
  std::vector<Recommendation> releases;
  for (auto& step : steps) {
    for (const auto& holder : step.retainers) step.blocked_by.push_back(id_of(release_step(holder, "")));
    for (const auto& holder : suspects) {
      // Our own rebuilds, sweeps and checks have snapshots too, and end within their limits.
      const bool ours = holder.application == own_application || holder.application == job_application;
      if (step.action != Action::reindex || !holder.has_snapshot_here || ours) continue;
      auto& release = releases.emplace_back(release_step(holder, "has a snapshot that the rebuild would wait for"));
      release.evidence = step.evidence;
      if (!std::ranges::contains(step.blocked_by, id_of(release))) step.blocked_by.push_back(id_of(release));
    }
  }
  steps.insert(steps.end(), releases.begin(), releases.end());
  put_in_working_order(steps);
}

}  // namespace scanbound
