#include "judge/stretches.hpp"

#include <fmt/ranges.h>

#include "judge/horizon.hpp"
#include "judge/steps.hpp"
#include "judge/wording.hpp"

namespace scanbound {
namespace {

Ruling judge_suspect(const Sweep& sweep, const Suspect& suspect, const IndexFacts* index,
                     const std::vector<Holder>& holders) {
  Ruling ruling{.findings = {{.clause = Clause::D4,
                              .cause = Cause::stretch_over_budget,
                              .status = Status::degraded,
                              .message = fmt::format("a stretch of {} cost {} buffers; the budget is {}", suspect.part,
                                                     count_text(suspect.buffers), count_text(sweep.budget)),
                              .detail = fmt::format("it lies {}, and had {} unusable entries",
                                                    stretch_text(suspect.after, suspect.through),
                                                    count_text(suspect.unusable_entries)),
                              .hint = suspect.owner ? "see the recommendations"
                                                    : "no live row names its owner; see the recommendations"}}};
  if (suspect.owner) {
    ruling.findings[0].selector = suspect.owner->selector;
    ruling.findings[0].params = suspect.owner->params;
  }
  if (index == nullptr) return ruling;
  const auto part = std::ranges::find(index->parts, suspect.part, &IndexPart::sql_name);
  // An owner's own probe tells thin leaves from wide keys, and says which. It cannot see entries that the sweep marked.
  const bool thin = !suspect.owner && suspect.leaves_now > suspect.rows / 8 + index_buffer_allowance;
  if (part == index->parts.end() || (suspect.unusable_entries == 0 && !thin)) return ruling;
  auto vacuum = vacuum_step(part->table_sql_name);
  for (const auto& holder : suspect.surviving > 0 ? oldest_of(holders) : std::vector<Holder>{}) {
    ruling.steps.push_back(release_step(holder, "keeps dead versions from being removed"));
    vacuum.retainers.push_back(holder);
  }
  ruling.steps.push_back(std::move(vacuum));
  // VACUUM deletes the leaves that have no live row, so only many rows can keep many leaves.
  if (thin && std::min(suspect.rows, suspect.leaves_now) > index_buffer_allowance && suspect.surviving == 0)
    ruling.steps.push_back(reindex_step(part->sql_name, "packs the thinned leaves, which VACUUM leaves in place"));
  return ruling;
}

Ruling judge_gap(const Gap& gap, const IndexFacts* index) {
  Ruling ruling{
      .findings = {{.clause = Clause::D2,
                    .cause = Cause::window_deadline,
                    .status = Status::degraded,
                    .message = fmt::format("a stretch of {} could not be walked within the deadline", gap.part),
                    .detail = fmt::format("it lies {}, and {}", stretch_text(gap.after, gap.through),
                                          gap.skipped ? "was passed over" : "a later try got through"),
                    .hint = "it most likely holds very many dead entries: end the horizon's holders, and VACUUM"}}};
  if (index == nullptr || !gap.skipped) return ruling;
  const auto part = std::ranges::find(index->parts, gap.part, &IndexPart::sql_name);
  if (part != index->parts.end()) ruling.steps.push_back(vacuum_step(part->table_sql_name));
  return ruling;
}

}  // namespace

std::vector<const Suspect*> watched(const Sweep& sweep) {
  std::vector<const Suspect*> found;
  for (const auto& suspect : sweep.suspects) {
    if (suspect.buffers_now > sweep.budget && found.size() < max_watched) found.push_back(&suspect);
  }
  return found;
}

bool same_stretch(const Suspect& one, const Suspect& other) {
  return one.owner == other.owner &&
         (one.owner || (one.part == other.part && one.after == other.after && one.through == other.through));
}

std::string stretch_text(const sql::Values& after, const sql::Values& through) {
  return fmt::format("{} {}",
                     after.empty() ? "from the index's start" : fmt::format("after ({})", sql::quote_list(after)),
                     through.empty() ? "to the index's end" : fmt::format("through ({})", sql::quote_list(through)));
}

Ruling judge_sweep(const Sweep& sweep, const IndexFacts* index, const std::vector<Holder>& holders) {
  Ruling ruling;
  if (sweep.failure) {
    ruling.findings.push_back({.cause = Cause::not_swept,
                               .status = sweep.in_background ? Status::ok : Status::unknown,
                               .message = fmt::format("{} could not be swept", sweep.index),
                               .detail = sweep.failure->detail,
                               .hint = sweep.failure->cause == Cause::missing_privilege
                                           ? "a sweep needs SELECT on the table and each of its partitions; under "
                                             "row-level security, the checking role needs BYPASSRLS too"
                                       : sweep.failure->cause == Cause::wrong_index
                                           ? "drop the other index if it is redundant, or declare it in the contract"
                                           : failure_finding(*sweep.failure).hint});
  }
  for (const auto* suspect : watched(sweep)) ruling.absorb(judge_suspect(sweep, *suspect, index, holders));
  for (const auto& gap : sweep.gaps) ruling.absorb(judge_gap(gap, index));
  if (const auto full = std::ranges::find(sweep.crowded, false, &Crowded::overflows); full != sweep.crowded.end()) {
    ruling.findings.push_back(
        {.clause = Clause::D1,
         .cause = Cause::range_nearly_full,
         .message = fmt::format("the range has {} rows, close to its limit", count_text(full->rows)),
         .detail = fmt::format("it is the fullest of {} such ranges that were counted",
                               std::ranges::count(sweep.crowded, false, &Crowded::overflows)),
         .hint = "split or prune it before its reads are refused",
         .selector = full->owner.selector,
         .params = full->owner.params});
  }
  if (sweep.finished && !sweep.not_shown.empty()) {
    ruling.findings.push_back(
        {.clause = Clause::D4,
         .cause = Cause::not_proven,
         .message = fmt::format("the sweep of {} may have missed a range over budget", sweep.index),
         .detail = fmt::format("{}", fmt::join(sweep.not_shown, "; ")),
         .hint = "list the ranges that matter most under `samples`"});
  }
  return ruling;
}

}  // namespace scanbound
