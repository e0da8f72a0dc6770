#include "audit/real_calls.hpp"

#include <unordered_map>

#include "sql/fingerprint.hpp"

namespace scanbound::audit {
namespace {

void add_calls(const workload::Logged& logged, std::optional<bool> prepared, Subject& subject) {
  constexpr std::size_t most_calls = 12;
  auto& calls = subject.real_calls;
  const bool is_first = calls.empty();
  if (is_first) subject.recorded_text = subject.source.text;
  for (const auto* kept : {&logged.slowest, &logged.spread}) calls.insert(calls.end(), kept->begin(), kept->end());
  std::ranges::stable_sort(calls, std::greater{},
                           [](const workload::RealCall& call) { return std::pair(call.timed_out, call.ms); });
  calls.resize(std::min(calls.size(), most_calls));
  // A second text, as for a list of another length, varies more than any one value does.
  subject.values_that_vary =
      is_first ? static_cast<std::size_t>(std::ranges::count(logged.varies, true)) : sql::max_parameters;
  subject.values_seen_once = is_first && logged.calls == 1 ? logged.varies.size() : 0;
  subject.prepared = prepared.value_or(logged.prepared || (!is_first && subject.prepared == true));
  draft_from(calls.front(), subject);
}

Subject only_in_log(const workload::Logged& logged) {
  const auto text = sql::query_inside(logged.slowest.front().text);
  Subject subject{.source = {.text = sql::with_marks(text)}, .kind = sql::kind_of(text)};
  subject.recorded = {.role = logged.role, .text = logged.loose, .only_in_log = true};
  subject.reached = subject.kind != sql::StatementKind::reads;
  return subject;
}

}  // namespace

void draft_from(const workload::RealCall& call, Subject& subject) {
  subject.source = {.text = sql::query_inside(call.text),
                    .sample = call.values.empty() ? std::nullopt : std::optional(call.values)};
  subject.opens_a_cursor |= sql::opens_a_cursor(call.text);
  subject.own_settings = call.settings;
}

void add_real_calls(std::deque<Subject>& subjects, const workload::Log& log, const std::string& database,
                    std::optional<bool> prepared) {
  std::unordered_multimap<std::string, Subject*> by_words;
  for (auto& subject : subjects) {
    if (!subject.recorded || subject.recorded->text.empty()) continue;
    try {
      const auto fingerprint = sql::fingerprint_of(subject.recorded->text);
      by_words.emplace(fingerprint.exact, &subject);
      by_words.emplace("~" + fingerprint.loose, &subject);
    } catch (const sql::SyntaxError&) {
      continue;  // Its text was cut off.
    }
  }
  for (const auto& logged : log.statements) {
    if (!logged.database.empty() && logged.database != database && sql::quote_name(logged.database) != database)
      continue;
    std::vector<Subject*> matches;
    for (const auto& words : {logged.exact, "~" + logged.loose}) {
      const auto [first, end] =
          matches.empty() ? by_words.equal_range(words) : std::pair(by_words.end(), by_words.end());
      for (const auto& [key, subject] : std::ranges::subrange(first, end)) {
        if (logged.role.empty() || subject->recorded->role == logged.role) matches.push_back(subject);
      }
    }
    if (matches.empty())
      by_words.emplace("~" + logged.loose, matches.emplace_back(&subjects.emplace_back(only_in_log(logged))));
    for (auto* subject : matches) {
      if (auto& usage = subject->recorded->usage; subject->recorded->only_in_log)
        std::tie(usage.calls, usage.seconds) = std::pair(usage.calls + logged.calls, usage.seconds + logged.seconds);
      if (subject->kind == sql::StatementKind::reads) add_calls(logged, prepared, *subject);
    }
  }
}

}  // namespace scanbound::audit
