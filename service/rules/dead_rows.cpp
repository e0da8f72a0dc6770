#include "rules/dead_rows.hpp"

#include <fmt/format.h>

#include "rules/horizon.hpp"
#include "rules/steps.hpp"
#include "rules/wording.hpp"

namespace scanbound {
namespace {

/// The planner meets a few dead entries at an index's end, and they count too.
constexpr std::int64_t negligible_dead = 16;

bool was_tested(const DeadRows& rows) { return rows.met > negligible_dead && rows.surviving; }

// One that has seen no transaction end since it began can keep nothing.
std::vector<Holder> keepers_of(const DeadRows& rows, std::vector<Holder> suspects) {
  if (was_tested(rows) && 2 * *rows.surviving < *rows.met) return {};
  std::erase_if(suspects, [](const Holder& holder) { return holder.xid_age <= 0; });
  return holders_to_blame(std::move(suspects), rows.seconds_since_vacuum);
}

std::int64_t buffers_wasted(const DeadRows& rows) {
  const auto all = static_cast<double>(rows.dead) + static_cast<double>(rows.live);
  if (rows.whole_table)
    return all > 0 ? static_cast<std::int64_t>(static_cast<double>(rows.buffers) * static_cast<double>(rows.dead) / all)
                   : 0;
  return std::clamp<std::int64_t>(rows.buffers - rows.live, 0, std::max<std::int64_t>(0, 2 * rows.dead));
}

Ruling judge_table(const DeadRows& rows, const std::vector<Holder>& suspects) {
  const auto counts = rows.whole_table
                          ? fmt::format("the read scans all of {}, which has {} dead rows and {} live ones", rows.table,
                                        count_text(rows.dead), count_text(rows.live))
                          : fmt::format("the read crosses {} dead rows of {}, for {} live ones", count_text(rows.dead),
                                        rows.table, count_text(rows.live));
  const auto keepers = keepers_of(rows, suspects);
  Ruling ruling;
  auto vacuum = vacuum_step(rows.table);
  vacuum.table = rows.parent;
  if (keepers.empty()) {
    ruling.findings.push_back(
        finding(Cause::vacuum_needed, counts)
            .saying(fmt::format("{} dead rows in {} have not been vacuumed", count_text(rows.dead), rows.table)));
  } else {
    auto& held = ruling.findings.emplace_back(
        finding(Cause::horizon_held,
                fmt::format("{}. The oldest lasting holder is {}", counts, holder_text(keepers.front())))
            .saying(fmt::format("an old snapshot or transaction keeps dead rows in {}", rows.table)));
    if (has_outlasted_a_vacuum(keepers.front(), rows.seconds_since_vacuum) ||
        (was_tested(rows) && !survival_proves_little(rows))) {
      vacuum.retainers = keepers;
    } else {
      held.hint = was_tested(rows)
                      ? vacuum_first
                      : "VACUUM and check again before you end the holder: the rows may have died before it began";
    }
    for (const auto& holder : keepers)
      ruling.steps.push_back(release_step(holder, "keeps dead versions from being removed"));
  }
  ruling.steps.push_back(std::move(vacuum));
  // A job never truncates, and a sequential scan reads empty pages too.
  if (rows.whole_table)
    ruling.steps.push_back(
        {.action = Action::tune,
         .object = "size of " + rows.table,
         .sql = fmt::format("VACUUM (TRUNCATE true) {};", rows.table),
         .reason = "gives back the empty pages at the table's end, under a brief exclusive lock. Empty pages "
                   "elsewhere stay until VACUUM FULL or pg_repack rewrites it"});
  return ruling;
}

}  // namespace

// Where none at all could be marked, it is far likelier that they are all kept.
bool survival_proves_little(const DeadRows& rows) {
  return rows.may_share_entries && was_tested(rows) && *rows.surviving + negligible_dead < *rows.met;
}

Ruling judge_dead_rows(const Range& range, bool index_is_told, const std::vector<Holder>& suspects) {
  const auto& limits = range.selector.limits;
  const auto& run = range.evidence.custom;
  Ruling ruling;
  std::int64_t wasted = 0;
  for (const auto& rows : range.evidence.dead_rows) {
    const auto allowed =
        std::max(static_cast<double>(negligible_dead), limits.unusable_per_row * static_cast<double>(rows.live));
    if (!rows.whole_table &&
        (static_cast<double>(rows.dead) <= allowed || (index_is_told && range.index->includes(rows.table))))
      continue;
    ruling.absorb(judge_table(rows, suspects));
    wasted += buffers_wasted(rows);
  }
  if (!ruling.findings.empty() &&
      (run.ending != Ending::finished || run.plan->nodes.front().buffers - wasted <= limits.buffer_budget()))
    ruling.verdict = Verdict::violated;
  return ruling;
}

}  // namespace scanbound
