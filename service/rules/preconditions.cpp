#include "rules/preconditions.hpp"

#include <fmt/format.h>

#include "rules/dead_rows.hpp"
#include "rules/horizon.hpp"
#include "rules/steps.hpp"
#include "rules/wording.hpp"

namespace scanbound {
namespace {

constexpr double churn_margin = 1.25;  // The estimate's margin of error.

std::pair<const char*, const char*> why_unmeasurable(const Range& range, const Cost& cost) {
  if (range.first_shape().filters_inside_index) {
    return {"its Index Cond skips entries inside the index, and those look like empty room",
            "put keys that are compared by equality first in the index"};
  }
  if (cost.shared) {
    return {"a lookup above the LIMIT uses the same index, and the counters cannot tell the two scans apart",
            "move the lookup into a statement of its own"};
  }
  return {"the range could not be read again, to count its leaves and the size of its keys",
          "that takes SELECT on every column of the index, and a statement that compares its keys with parameters"};
}

const char* small_range_note(Status status) {
  return status == Status::ok ? "; the range is far within its buffer budget" : "";
}

// `dead` is how many dead versions the table has had, at least. On a standby every counter reads zero.
void note_why_it_returns(const IndexPart& part, std::int64_t dead, Ruling& ruling) {
  if (!part.counted) return;
  if (!part.ever_analyzed && !part.seconds_since_vacuum && part.dead_tuples < dead &&
      10 * part.live_tuples < part.entries) {
    ruling.findings.push_back(finding(
        Cause::counters_reset,
        fmt::format(
            "the server counts {} live and {} dead rows, though its last estimate was {} rows. Its counters were reset",
            count_text(part.live_tuples), count_text(part.dead_tuples), count_text(part.entries)),
        part.table_sql_name));
  }
  if (const auto cold = part.updates - part.hot_updates;
      cold >= dead && cold > part.hot_updates && cold > part.deletes) {
    ruling.findings.push_back(
        finding(Cause::updates_not_hot,
                fmt::format("{} of {} updates were not HOT: they changed an indexed column, or found their page full",
                            count_text(cold), count_text(part.updates)),
                part.table_sql_name));
  }
}

}  // namespace

Ruling judge_unusable(const Range& range, const Cost& cost, Status status, const std::vector<Holder>& suspects) {
  Ruling ruling;
  if (!cost.unusable) return ruling;
  const bool finished = range.first_run().ending == Ending::finished;
  // A cancelled scan may have had all its live rows still ahead of it.
  const auto live = std::max<std::int64_t>(finished ? 1 : range.selector.limits.fetch(), *cost.live);
  const double allowed = range.selector.limits.unusable_per_row * static_cast<double>(live);
  if (static_cast<double>(*cost.unusable) <= allowed) return {.verdict = finished ? Verdict::holds : Verdict::unknown};

  if (cost.shared) return ruling;  // They may be another range's.

  const auto walked =
      fmt::format("{} unusable entries for {} live rows; {:g} per row allowed{}", count_text(*cost.unusable),
                  count_text(*cost.live), range.selector.limits.unusable_per_row, small_range_note(status));
  // What survives a second scan must break P1 by itself. Otherwise VACUUM cures the range, whoever holds the rest.
  const bool survives = static_cast<double>(cost.surviving.value_or(0)) > allowed;
  const auto blamed = survives ? holders_to_blame(suspects, *range.index) : std::vector<Holder>{};
  const bool held = !blamed.empty();
  // A scan can mark a shared index tuple only once all of its rows are dead, so there survival proves less.
  const bool may_share = (range.evidence.entry_size && range.evidence.entry_size->deduplicated) ||
                         std::ranges::any_of(range.evidence.dead_rows, survival_proves_little);
  const bool doubtful =
      held && may_share && !has_outlasted_a_vacuum(blamed.front(), seconds_since_vacuum(*range.index));
  if (held) {
    ruling.violate(
        finding(Cause::horizon_held, fmt::format("{}. {} survived a second scan. The oldest lasting holder is {}",
                                                 walked, count_text(*cost.surviving), holder_text(blamed.front())))
            .at_most(status));
    if (doubtful) ruling.findings.back().hint = vacuum_first;
  }
  if (!held || static_cast<double>(*cost.unusable - *cost.surviving) > allowed)
    ruling.violate(finding(Cause::vacuum_needed, walked).at_most(status));
  if (!held && survives && !suspects.empty())
    ruling.findings.back().hint +=
        fmt::format(". If they are still there after it, suspect {}", holder_text(suspects.front()));
  if (status == Status::ok) return ruling;
  std::vector<Holder> retainers;
  for (const auto& holder : blamed) {
    ruling.steps.push_back(release_step(holder, "keeps dead versions from being removed"));
    if (!doubtful) retainers.push_back(holder);
  }
  for (std::size_t i = 0; i < range.index->parts.size(); ++i) {
    const auto& walk = range.first_run().walks[i];
    if (walk.entries <= walk.fetched) continue;
    ruling.steps.emplace_back(vacuum_step(range.index->parts[i].table_sql_name)).retainers = retainers;
    if (!held) note_why_it_returns(range.index->parts[i], walk.entries - walk.fetched, ruling);
  }
  return ruling;
}

Ruling judge_churn(const Range& range, const Cost& cost, Status status) {
  Ruling ruling;
  if (!cost.churn_per_row && range.first_run().ending == Ending::finished && !range.evidence.failure) {
    const auto [detail, hint] = why_unmeasurable(range, cost);
    ruling.findings.push_back(finding(Cause::churn_unmeasurable, detail, hint));
  }
  if (!cost.churn_per_row) return ruling;
  const double allowed = range.selector.limits.churn_per_row;
  if (*cost.churn_per_row <= allowed * churn_margin) return {.verdict = Verdict::holds};
  ruling.violate(finding(Cause::thin_leaves,
                         fmt::format("its leaves have room for about {:.1f} more entries per live row; {:g} allowed{}",
                                     *cost.churn_per_row, allowed, small_range_note(status)))
                     .at_most(status));
  if (status == Status::ok) return ruling;
  for (std::size_t i = 0; i < range.index->parts.size(); ++i) {
    if (cost.inner_leaves[i] == 0) continue;
    const auto& part = range.index->parts[i];
    // Dead entries that a scan has marked look like empty room, so VACUUM may be all that is needed.
    ruling.steps.push_back(vacuum_step(part.table_sql_name));
    note_why_it_returns(part, cost.inner_leaves[i], ruling);
    ruling.steps.push_back(reindex_step(part.sql_name, "packs the thinned leaves, which VACUUM leaves in place"));
  }
  return ruling;
}

}  // namespace scanbound
