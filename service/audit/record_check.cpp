#include "audit/record_check.hpp"

#include <fmt/format.h>

#include <cmath>

#include "rules/buffers.hpp"
#include "rules/wording.hpp"

namespace scanbound::audit {
namespace {

constexpr double probe_margin = 1.25;

bool writes(const Subject& subject) { return !subject.draft || subject.draft->selector.statement.writes; }

// A write's record includes its own work, which no probe does: for each row, a descent into each index of its table.
double buffers_of_writing(const Subject& subject, const workload::Usage& usage) {
  const auto& statement = subject.draft->selector.statement;
  if (!statement.writes) return statement.locks_rows ? usage.rows_per_call() : 0;
  std::size_t indexes = 0;
  for (const auto& table : subject.draft->best.schema.tables) indexes = std::max(indexes, table.indexes.size());
  return std::max(1.0, usage.rows_per_call()) * static_cast<double>(lookup_buffers * (2 + indexes));
}

// A connection's first call also reads the catalog. That counts for much only where the calls are few.
double first_use_allowance(const workload::Usage& usage) {
  constexpr double least = 8;
  return least + static_cast<double>(first_use_catalog_buffers) / static_cast<double>(usage.calls);
}

std::string rounded(double figure) {
  return figure > 0 && figure < 10 ? fmt::format("{:.2g}", figure) : count_text(std::llround(figure));
}

}  // namespace

bool shows_harm(const Subject& subject, const workload::Usage& usage) {
  const auto usual = Limits{}.buffer_budget();
  const auto own = subject.draft ? subject.draft->selector.limits.buffer_budget() : usual;
  const auto budget = static_cast<double>(writes(subject) ? std::max(own, usual) : own);
  return subject.kind != sql::StatementKind::maintenance && !subject.earlier.record_is_outdated &&
         usage.buffers_per_call() > std::max(budget + (usage.calls < 8 && own < usual ? first_use_allowance(usage) : 0),
                                             static_cast<double>(most_buffers_for_a_row) * usage.rows_per_call());
}

std::string disagreement(const Subject& subject) {
  const auto usage = subject.usage();
  const auto& probes = subject.probes;
  if (!usage || !subject.draft || !probes.first_buffers) return {};
  const auto& costliest = probes.harms.empty() ? probes.costliest : std::optional(probes.harms.front().call);
  if (!costliest || costliest->cut_short) return {};
  const auto accounted = probe_margin * static_cast<double>(costliest->buffers) + buffers_of_writing(subject, *usage);
  if (usage->buffers_per_call() > accounted + first_use_allowance(*usage))
    return fmt::format(
        "its calls visit {} buffers on average, and no probe more than {}: so the application sends other "
        "values than were tried{}",
        rounded(usage->buffers_per_call()), count_text(costliest->buffers),
        writes(subject) ? ", or its triggers and foreign keys do the rest" : "");
  const auto most_rows = static_cast<double>(probes.most_rows);
  if (probes.most_rows == 0 ? usage->rows > 0
                            : !writes(subject) && usage->rows_per_call() > probe_margin * most_rows + 1)
    return fmt::format(
        "its calls {} {} rows on average, and no probe found {}: so the application sends other values than "
        "were tried",
        writes(subject) ? "change" : "return", rounded(usage->rows_per_call()),
        probes.most_rows == 0 ? "any" : "more than " + count_text(probes.most_rows));
  return {};
}

bool guesses_cost_far_more(const Subject& subject) {
  constexpr double farthest = 4;
  const auto usage = subject.usage();
  return usage && subject.draft && subject.draft->has_guess &&
         static_cast<double>(subject.probes.least_buffers.value_or(0)) >
             farthest * usage->buffers_per_call() + index_buffer_allowance;
}

bool is_misled(const Subject& subject) {
  const auto usage = subject.usage();
  const auto& probes = subject.probes;
  if (!usage || probes.harms.empty() || !subject.draft->has_guess || shows_harm(subject, *usage)) return false;
  // Calls from before a change say nothing of its cost now. But guesses that were wrong then still are.
  if (subject.earlier.record_is_outdated) return subject.earlier.was_misled;
  // A search that finds nothing has further to go than the application's, which do find rows.
  return guesses_cost_far_more(subject) ||
         (probes.most_rows == 0 && !probes.harms.front().call.cut_short && usage->rows_per_call() >= 1);
}

std::string usage_text(const workload::Usage& usage) {
  return fmt::format("{} buffers a call for {} row{}, over {} call{}{}", rounded(usage.buffers_per_call()),
                     rounded(usage.rows_per_call()), usage.rows == usage.calls ? "" : "s", count_text(usage.calls),
                     usage.calls == 1 ? "" : "s", usage.since ? " since " + time_text(*usage.since) : "");
}

}  // namespace scanbound::audit
