#include "judge/integrity.hpp"

#include <fmt/format.h>

#include <set>

#include "judge/steps.hpp"

namespace scanbound {
namespace {

Ruling judge_failure(const Examined& item, bool heap_is_sound) {
  const auto found = [&](Cause cause, Status status, std::string_view what, std::string hint) {
    return Ruling{.findings = {{.cause = cause,
                                .status = status,
                                .message = fmt::format("{} {}", item.object, what),
                                .detail = item.detail,
                                .hint = std::move(hint)}}};
  };
  if (item.aspect == Aspect::value_bytes)
    return found(Cause::value_mismatch, Status::violated, "has values that differ from their digests",
                 "restore those rows from a backup or a standby, unless the application wrote the digests wrongly");
  if (item.aspect > Aspect::collation_version)
    return found(Cause::heap_corrupt, Status::violated, "is damaged",
                 "no rebuild mends a table: copy the data folder, and then fail over or restore from a backup");
  if (item.aspect == Aspect::uniqueness)
    return found(Cause::index_corrupt, Status::violated, "is unique, yet has duplicates",
                 "delete the duplicate rows, and then rebuild it");
  auto ruling =
      item.aspect == Aspect::collation_version
          ? found(Cause::collation_drift, Status::degraded, "may be out of order, since its collation has changed",
                  "rebuild every index with that collation, and only then run: " + item.remedy)
          : found(Cause::index_corrupt, Status::violated, "is damaged, so reads through it can be wrong",
                  heap_is_sound ? "rebuild it, and verify again" : "mend its table first, and then rebuild it");
  if (heap_is_sound) ruling.steps.push_back(reindex_step(item.object, "builds the index anew from its table"));
  return ruling;
}

}  // namespace

Ruling judge_integrity(const Verification& verification, const std::string& contract) {
  Ruling ruling;
  for (const auto& item : verification.examined) {
    if (item.contract != contract) continue;
    if (item.reach == Reach::failed) {
      ruling.absorb(judge_failure(item, std::ranges::none_of(verification.examined, [&](const Examined& other) {
                                    return other.table == item.table && other.corrupt() &&
                                           other.aspect >= Aspect::heap_structure &&
                                           other.aspect != Aspect::value_bytes;
                                  })));
    } else if (item.reach == Reach::not_reached) {
      // Those with the same reason become one.
      ruling.findings.push_back({.cause = Cause::not_verified,
                                 .status = Status::unknown,
                                 .message = "some of the storage was not verified",
                                 .detail = item.detail,
                                 .hint = item.remedy});
    }
  }
  return ruling;
}

std::vector<Examined> coverage_of(const Verification& verification) {
  std::map<std::pair<std::string, Aspect>, Examined> worst;
  for (const auto& item : verification.examined) {
    auto& known = worst.try_emplace({item.table, item.aspect}, item).first->second;
    if (item.reach > known.reach) known = item;
  }
  std::vector<Examined> lines;
  lines.reserve(worst.size());
  for (auto& [key, item] : worst) lines.push_back(std::move(item));
  return lines;
}

Verification keep_failures(const Verification& earlier, Verification latest) {
  if (latest.cluster.empty()) latest.cluster = earlier.cluster;
  if (!earlier.cluster.empty() && earlier.cluster != latest.cluster) return latest;
  for (const auto& old : earlier.examined) {
    if (old.reach != Reach::failed) continue;
    bool seen = false;
    for (auto& item : latest.examined) {
      if (item.object != old.object || item.aspect != old.aspect) continue;
      seen = true;
      if (item.reach != Reach::not_reached) continue;
      std::tie(item.reach, item.detail, item.remedy) = std::tie(old.reach, old.detail, old.remedy);
      if (item.selectors.empty() && item.contract == old.contract) item.selectors = old.selectors;
    }
    // Where a contract could not be looked up, its objects are missing, and not gone.
    if (!seen && latest.any(Reach::not_reached)) latest.examined.push_back(old);
  }
  // What could not be looked up names no selector, and one that nothing names is taken to rest on any damage.
  std::map<std::string, std::set<std::string>> named;
  for (const auto& old : earlier.examined) named[old.contract].insert(old.selectors.begin(), old.selectors.end());
  for (auto& item : latest.examined) {
    if (item.reach == Reach::not_reached && item.selectors.empty())
      item.selectors.assign(named[item.contract].begin(), named[item.contract].end());
  }
  return latest;
}

}  // namespace scanbound
