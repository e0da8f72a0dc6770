#include "audit/wording.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string.hpp>
#include <cmath>
#include <set>

#include "report/finding_text.hpp"
#include "rules/wording.hpp"

namespace scanbound::audit {

std::string verdict_line(const Audit& audit) {
  const auto total = std::ssize(audit.entries);
  const auto hurting = std::ranges::count_if(audit.entries, &Entry::hurts);
  const auto unknown = std::ranges::count(audit.entries, Status::unknown, &Entry::status);
  const auto proven =
      std::ranges::count_if(audit.entries, [](auto& entry) { return entry.status == Status::ok && entry.proven; });
  auto text =
      fmt::format("{} of {} statement{} in {} can hurt. {} proven within budget for every owner", count_text(hurting),
                  count_text(total), total == 1 ? "" : "s", audit.database, count_text(proven));
  if (const auto rest = total - hurting - unknown - proven; rest > 0)
    text += fmt::format(", {} within it as far as is known", count_text(rest));
  return text + (unknown > 0 ? fmt::format(", {} not judged.", count_text(unknown)) : ".");
}

std::string setting_line(const Audit& audit) {
  return fmt::format(
      "Audited on {}, on PostgreSQL {}.{}", time_text(audit.audited_at), audit.server_version,
      audit.recorded_since ? fmt::format(" The record counts since {}.", time_text(*audit.recorded_since)) : "");
}

std::string load_line(const Audit& audit) {
  const auto& load = audit.load;
  return fmt::format(
      "The audit took {}, and cost the server {} buffers in {} probes{}{}.", seconds_text(load.seconds),
      count_text(load.buffers), count_text(load.probes),
      load.probes_cut_short > 0 ? fmt::format(", {} of them stopped early", count_text(load.probes_cut_short)) : "",
      load.temp_bytes > 0 ? fmt::format(", and {} kB of temporary files", count_text(load.temp_bytes >> 10)) : "");
}

std::string counted_line(const Audit& audit) {
  std::vector<std::string> parts;
  for (const auto& [count, what] : {std::pair(audit.inserts, "inserts"),
                                    {audit.others, "utility or catalog statements"},
                                    {audit.beyond_top, "statements beyond the limit"}}) {
    if (count > 0) parts.push_back(fmt::format("{}: {}", what, count_text(count)));
  }
  return parts.empty() ? "" : fmt::format("Only counted: {}.", fmt::join(parts, "; "));
}

std::string status_text(const Entry& entry) {
  return fmt::format("{}{}", name_of(entry.status),
                     entry.is_known                                ? ", known"
                     : entry.heavy                                 ? ", heavy"
                     : entry.status == Status::ok && !entry.proven ? ", unproven"
                                                                   : "");
}

std::string worst_text(const Entry& entry) {
  const auto mean = entry.recorded ? std::llround(entry.recorded->buffers_per_call()) : 0;
  if (entry.recorded && (!entry.worst || (entry.hurts() && !entry.is_shown_by_probe)))
    return "mean " + count_text(mean);
  if (!entry.worst) return {};
  return (entry.worst->cut_short ? "more than " : "") + count_text(entry.worst->buffers);
}

std::string worst_owner(const Entry& entry) {
  return entry.worst && (!entry.hurts() || entry.is_shown_by_probe)
             ? range_text(key_names(entry.draft->selector), entry.worst->params)
             : "";
}

std::string hurt_text(const Entry& entry) {
  if (entry.hurts_everyone) return "every owner";
  if (entry.hurt_owners == 0) return {};
  if (entry.all_counted && entry.owners >= entry.hurt_owners)
    return fmt::format("{} of {} owners", count_text(entry.hurt_owners), count_text(entry.owners));
  return fmt::format("at least {} owner{}", count_text(entry.hurt_owners), entry.hurt_owners == 1 ? "" : "s");
}

std::vector<std::string> proof_lines(const Proof& proof) {
  std::vector<std::string> domains;
  domains.reserve(proof.domains.size());
  for (const auto& each : proof.domains) domains.push_back(fmt::format("${} is {}", each.parameter, each.values));
  std::vector lines{domains.empty() ? "It takes no value" : fmt::format("It holds where {}", fmt::join(domains, "; "))};
  if (proof.call)
    lines.insert(lines.begin(), "It is of this real call, where each ? keeps that call's value: " + *proof.call);
  const auto& [probed, bounded, bound, challenges, refuted] = proof.owners;
  lines.push_back(fmt::format("Owners probed: {}", count_text(probed)));
  if (!bound) return lines;
  lines.back() +=
      fmt::format(". The other {} cost at most {} buffers, which {} probes confirmed, because:", count_text(bounded),
                  count_text(bound->buffers), count_text(challenges));
  for (const auto& premise : bound->premises) lines.push_back("- " + premise);
  return lines;
}

std::string seconds_text(double seconds) {
  if (seconds < 1) return fmt::format("{:.0f} ms", 1000 * seconds);
  return seconds < 100 ? fmt::format("{:.1f} s", seconds) : count_text(std::llround(seconds)) + " s";
}

std::string share_text(double share) { return share < 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * share); }

std::string fix_text(const Fix& fix) {
  if (!fix.after) return fix.message;
  return fmt::format("{}. {}: {}{} buffers", fix.message,
                     fix.tested == advice::Tested::measured  ? "Measured"
                     : fix.tested == advice::Tested::planned ? "The planner would use it. Predicted"
                                                             : "Not tried. Predicted",
                     fix.before ? fmt::format("from {} to ", count_text(*fix.before)) : "", count_text(*fix.after));
}

std::string index_text(const AdvisedIndex& index, bool names_all) {
  auto text = names_all || index.cures.size() <= 2 ? fmt::format("for {}", fmt::join(index.cures, "; "))
                                                   : fmt::format("for {} statements", index.cures.size());
  text += fmt::format("; {}", name_of(index.tested));
  if (index.bytes) text += fmt::format("; {} kB", count_text(*index.bytes >> 10));
  return index.note.empty() ? text : text + "; " + index.note;
}

std::string uncured_line(const Audit& audit) {
  std::set<std::string> cured;
  for (const auto& index : audit.indexes) cured.insert(index.cures.begin(), index.cures.end());
  const auto left = std::ranges::count_if(
      audit.entries, [&](const Entry& entry) { return entry.hurts() && !cured.contains(entry.name); });
  return left == 0 ? "" : fmt::format("These leave {} of the statements that hurt uncured.", count_text(left));
}

std::vector<std::string> unproven_lines(const Audit& audit) {
  std::map<Unproven, std::vector<const Entry*>> by_reason;
  std::set<std::string> strangers;
  for (const auto& entry : audit.entries) {
    if (entry.unproven) by_reason[*entry.unproven].push_back(&entry);
    if (!entry.role_to_trust.empty()) strangers.insert(entry.role_to_trust);
  }
  const auto reason_for = [&](Unproven kind, const Entry& first) -> std::string {
    switch (kind) {
      case Unproven::not_reached:
        return "not reached before the audit ended; raise --timeout, or narrow it with --top";
      case Unproven::not_judged:
        return fmt::format("could not be measured, such as {}: {}", first.name, first.not_shown.front());
      case Unproven::needs_trust:
        return fmt::format(
            "judged by the record alone, since another role's code would run; if you trust that, add --trust {}",
            fmt::join(strangers, " --trust "));
      case Unproven::record_alone:
        return fmt::format("judged by the record alone, such as {}: {}", first.name, first.reason);
      case Unproven::record_disagrees:
        return "recorded as costing or returning more than any probe did, so the application sends other values";
      case Unproven::guessed_values:
        return "tried with guessed values; give them in a file, with real ones";
      case Unproven::no_rows:
        return "on a table that has no row";
      case Unproven::out_of_time:
        return first.not_shown.front();
      case Unproven::other:
        break;
    }
    return fmt::format("tried for only some owners, such as {}: {}", first.name, first.not_shown.front());
  };
  std::vector<std::string> lines;
  lines.reserve(by_reason.size());
  for (const auto& [kind, entries] : by_reason)
    lines.push_back(fmt::format("{} statement{}: {}", count_text(std::ssize(entries)), entries.size() == 1 ? "" : "s",
                                reason_for(kind, *entries.front())));
  return lines;
}

std::string for_workflow(const std::string& text, bool is_property) {
  auto escaped = boost::replace_all_copy(printable(text), "%", "%25");
  if (is_property) escaped = boost::replace_all_copy(boost::replace_all_copy(escaped, ":", "%3A"), ",", "%2C");
  return escaped;
}

std::vector<std::string> sql_lines(const std::string& sql) {
  std::vector<std::string> lines;
  boost::split(lines, boost::replace_all_copy(sql, "\r\n", "\n"), [](char c) { return c == '\n'; });
  for (auto& line : lines) {
    std::vector<std::string> cells;
    boost::split(cells, line, [](char c) { return c == '\t'; });
    std::ranges::transform(cells, cells.begin(), printable);
    line = boost::join(cells, "\t");
  }
  return lines;
}

}  // namespace scanbound::audit
