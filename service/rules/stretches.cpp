#include "rules/stretches.hpp"

#include <fmt/ranges.h>

#include "rules/horizon.hpp"
#include "rules/steps.hpp"
#include "rules/wording.hpp"

namespace scanbound {
namespace {

Ruling judge_suspect(const Sweep& sweep, const Suspect& suspect, const IndexFacts* index,
                     const std::vector<Holder>& holders) {
  const auto place = stretch_text(suspect.after, suspect.through);
  Ruling ruling{
      .findings = {finding(Cause::stretch_over_budget,
                           suspect.cut_short   ? "the statement itself did not end in time"
                           : suspect.rows == 0 ? "that was measured with the statement itself"
                                               : fmt::format("it lies {}, and had {} unusable entries", place,
                                                             count_text(suspect.unusable_entries)),
                           suspect.part, (suspect.cut_short ? "more than " : "") + count_text(suspect.buffers),
                           count_text(sweep.budget), suspect.owner ? "" : "no live row names its owner; ")
                       .about(suspect.part + " " + place)}};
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
  for (const auto& holder : suspect.surviving > 0 ? holders_to_blame(holders, *index) : std::vector<Holder>{}) {
    ruling.steps.push_back(release_step(holder, "keeps dead versions from being removed"));
    vacuum.retainers.push_back(holder);
  }
  ruling.steps.push_back(std::move(vacuum));
  // VACUUM deletes the leaves that have no live row, so only many rows can keep many leaves.
  if (thin && std::min(suspect.rows, suspect.leaves_now) > index_buffer_allowance && suspect.surviving == 0)
    ruling.steps.push_back(reindex_step(part->sql_name, "packs the thinned leaves, which VACUUM leaves in place"));
  return ruling;
}

std::string how_to_sweep(const Failure& failure) {
  if (failure.cause == Cause::missing_privilege)
    return "a sweep needs SELECT on the table and each of its partitions; under row-level security, the checking role "
           "needs BYPASSRLS too";
  if (failure.cause == Cause::wrong_index)
    return "drop the other index if it is redundant, or declare it in the contract";
  return failure_finding(failure).hint;
}

Ruling judge_gap(const Gap& gap, const IndexFacts* index) {
  const auto place = stretch_text(gap.after, gap.through);
  Ruling ruling{.findings = {finding(Cause::window_deadline,
                                     fmt::format("it lies {}, and {}", place,
                                                 gap.skipped ? "was passed over" : "a later try got through"),
                                     gap.part)
                                 .about(gap.part + " " + place)}};
  if (index == nullptr || !gap.skipped) return ruling;
  const auto part = std::ranges::find(index->parts, gap.part, &IndexPart::sql_name);
  if (part != index->parts.end()) ruling.steps.push_back(vacuum_step(part->table_sql_name));
  return ruling;
}

}  // namespace

std::string stretch_text(const sql::Values& after, const sql::Values& through) {
  return fmt::format("{} {}",
                     after.empty() ? "from the index's start" : fmt::format("after ({})", sql::quote_list(after)),
                     through.empty() ? "to the index's end" : fmt::format("through ({})", sql::quote_list(through)));
}

Ruling judge_sweep(const Sweep& sweep, const std::string& contract, const IndexFacts* index,
                   const std::vector<Holder>& holders) {
  Ruling ruling;
  if (sweep.failure) {
    ruling.findings.push_back(
        finding(Cause::not_swept, sweep.failure->detail, sweep.subject(), how_to_sweep(*sweep.failure))
            .at_most(sweep.in_background ? Status::ok : Status::unknown)
            .about(sweep.subject()));
  }
  for (const auto* suspect : watched(sweep)) {
    // Under `plan: any` the check probes an owner again, and its own finding says why it is costly.
    if (!suspect->owner || (sweep.selector.empty() && suspect->owner->contract == contract))
      ruling.absorb(judge_suspect(sweep, *suspect, index, holders));
  }
  for (const auto& gap : sweep.gaps) ruling.absorb(judge_gap(gap, index));
  if (const auto full = std::ranges::find(sweep.crowded, false, &Crowded::overflows);
      full != sweep.crowded.end() && full->owner.contract == contract) {
    auto& note =
        ruling.findings.emplace_back(finding(Cause::range_nearly_full,
                                             fmt::format("it is the fullest of {} such ranges that were counted",
                                                         std::ranges::count(sweep.crowded, false, &Crowded::overflows)),
                                             count_text(full->rows)));
    note.selector = full->owner.selector;
    note.params = full->owner.params;
  }
  if (sweep.finished && !sweep.not_shown.empty()) {
    ruling.findings.push_back(
        finding(Cause::not_proven, fmt::format("{}", fmt::join(sweep.not_shown, "; ")), sweep.subject())
            .about(sweep.subject()));
  }
  if (!sweep.selector.empty()) ruling.for_each_finding([&](Finding& finding) { finding.selector = sweep.selector; });
  return ruling;
}

}  // namespace scanbound
