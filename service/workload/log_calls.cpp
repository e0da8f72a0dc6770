#include "workload/log_calls.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>
#include <unordered_map>

#include "contract/contract.hpp"
#include "rules/wording.hpp"
#include "sql/fingerprint.hpp"
#include "sql/script.hpp"
#include "sql/setting_change.hpp"
#include "sql/statement_kind.hpp"

namespace scanbound::workload {
namespace {

constexpr std::size_t calls_kept = 4;  // Of the slowest, and as many again of the others.
constexpr std::size_t most_bytes_kept = 32 << 20;
constexpr std::size_t most_sessions = 20'000;

bool skip(std::string_view& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

// From `Parameters: $1 = 'it''s', $2 = NULL`. No value if one was cut short by log_parameter_max_length.
std::optional<sql::Values> values_in(std::string_view text) {
  sql::Values values;
  text.remove_prefix(std::min(text.size(), text.find("$1 = ")));
  while (skip(text, fmt::format("{}${} = ", values.empty() ? "" : ", ", values.size() + 1))) {
    auto& value = values.emplace_back();
    if (skip(text, "NULL")) continue;
    auto end = text.find('\'', 1);
    while (end != std::string_view::npos && text.substr(end).starts_with("''")) end = text.find('\'', end + 2);
    if (end == std::string_view::npos || text.substr(0, end).ends_with("...")) return std::nullopt;
    value = boost::replace_all_copy(std::string(text.substr(1, end - 1)), "''", "'");
    text.remove_prefix(end + 1);
  }
  return values;
}

/// What an entry says of a call.
struct Sent {
  std::string text;
  std::string parameters;
  double ms = 0;
  bool prepared = false;
  bool timed_out = false;
};

// auto_explain's text has no mark between the statement and its plan.
Sent explained(std::string_view plan, double ms) {
  if (const auto object = nlohmann::json::parse(
          plan.starts_with('{') ? plan : "", [](int depth, auto /*event*/, auto& /*parsed*/) { return depth < 2; },
          false);
      object.is_object()) {
    const auto text = [&](const char* key) {
      return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
    };
    return {text("Query Text"), text("Query Parameters"), ms};
  }
  if (!skip(plan, "Query Text: ")) return {};
  plan = plan.substr(0, plan.rfind('\n', plan.find("  (cost=")));
  const auto parameters = std::min(plan.size(), plan.find("\nQuery Parameters: "));
  return {std::string(plan.substr(0, parameters)), std::string(plan.substr(parameters)), ms};
}

Sent sent_in(const LogEntry& entry) {
  std::string_view message = entry.message;
  if (message.size() > 7 && message.substr(5, 2) == ": " && message[0] <= '9')
    message.remove_prefix(7);  // Its SQLSTATE.
  if (entry.severity == "ERROR" && message == "canceling statement due to statement timeout")
    return {.text = entry.statement, .parameters = entry.context, .timed_out = true};
  if (entry.severity != "LOG") return {};
  double ms = 0;
  if (skip(message, "duration: ")) {
    message.remove_prefix(
        static_cast<std::size_t>(std::from_chars(message.begin(), message.end(), ms).ptr - message.begin()));
    if (!skip(message, " ms  ") || !std::isfinite(ms)) return {};
  }
  if (skip(message, "plan:\n")) return explained(message, ms);
  if (skip(message, "statement: ")) return {std::string(message), {}, ms};
  const auto colon = message.find(": ");
  if (!message.starts_with("execute ") || message.starts_with("execute fetch from ") || colon == std::string_view::npos)
    return {};
  return {std::string(message.substr(colon + 2)), entry.detail, ms, !message.starts_with("execute <unnamed>")};
}

/// Sorts a log's calls by their statement, and keeps a few of each.
class CallCollector {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): one log always gives the same calls.
  explicit CallCollector(Log& log) : log_(log) {}

  void take(const LogEntry& entry) try {
    if (entry.message.starts_with("connection authorized") || entry.message.starts_with("disconnection"))
      sessions_.erase(entry.session);
    auto sent = sent_in(entry);
    if (sent.text.empty() || sent.text.contains("scanbound_")) return;
    const auto values = values_in(sent.parameters);
    if (!values) return void(++log_.unread["a value was cut short; raise log_parameter_max_length"]);
    if (sent.text.find(';') >= sent.text.size() - 1)
      return take_call(entry, {std::move(sent.text), *values, {}, sent.ms, sent.timed_out}, sent.prepared);
    for (auto& each : sql::read_script(sent.text))
      take_call(entry, {std::move(each.text), *values, {}, sent.ms, sent.timed_out}, sent.prepared);
  } catch (const sql::SyntaxError&) {
    ++log_.unread["its SQL is cut off"];
  }

 private:
  void take_call(const LogEntry& entry, RealCall call, bool prepared) {
    auto fingerprint = sql::fingerprint_of(call.text);
    auto& session = session_of(entry);
    if (const auto change = sql::setting_change(fingerprint.exact, call.text, call.values))
      return session.apply(*change);
    if (fingerprint.exact == "commit " || fingerprint.exact == "rollback " || fingerprint.exact == "end ")
      return session.local.clear();
    for (auto& constant : fingerprint.constants) {
      if (!constant->starts_with('$') || constant->ends_with('$')) continue;
      const auto number = static_cast<std::size_t>(sql::whole_number(constant->substr(1)).value_or(0));
      if (number - 1 >= call.values.size())
        return void(
            ++log_.unread["its values are not in the log; see log_parameter_max_length and "
                          "log_parameter_max_length_on_error"]);
      constant = call.values[number - 1];
    }
    call.settings = session.all();
    const auto role = std::ranges::find(call.settings, "role", &Setting::name);
    auto* logged =
        statement_for(entry.database, role != call.settings.end() ? role->value : entry.role, fingerprint, call.text);
    if (logged == nullptr) return;
    if (role != call.settings.end()) call.settings.erase(role);
    for (std::size_t i = 0; i < logged->varies.size(); ++i)
      logged->varies[i] = logged->varies[i] || fingerprint.constants.size() != logged->varies.size() ||
                          fingerprint.constants[i] != logged->first_values[i];
    ++logged->calls;
    logged->timeouts += call.timed_out ? 1 : 0;
    logged->seconds += call.ms / 1000;
    logged->prepared |= prepared;
    keep(*logged, std::move(call));
  }

  struct Session {
    Settings lasting;
    Settings local;

    void apply(const sql::SettingChange& change) {
      constexpr std::size_t most_settings = 16;
      auto& settings = change.is_local ? local : lasting;
      std::erase_if(settings, [&](const Setting& each) { return change.name.empty() || each.name == change.name; });
      const auto& name = change.name;
      const bool picks_rows_or_plan = name == "search_path" || name == "role" || name.starts_with("enable_") ||
                                      (name.contains('.') && !why_reserved(name) && !name.starts_with("auto_explain."));
      if (change.value && picks_rows_or_plan && settings.size() < most_settings && change.value->size() < 256)
        settings.push_back({name, *change.value});
    }

    [[nodiscard]] Settings all() const {
      auto settings = local;
      std::ranges::copy_if(lasting, std::back_inserter(settings),
                           [&](auto& each) { return !std::ranges::contains(local, each.name, &Setting::name); });
      return settings;
    }
  };

  Session& session_of(const LogEntry& entry) {
    if (sessions_.size() > most_sessions)
      std::erase_if(sessions_, [](auto& each) { return each.second.lasting.empty(); });
    if (sessions_.size() > most_sessions) sessions_.clear();
    return sessions_[entry.session];
  }

  // Null for a utility statement, and past the limits.
  Logged* statement_for(const std::string& database, const std::string& role, const sql::Fingerprint& fingerprint,
                        const std::string& text) {
    auto key = fmt::format("{}\n{}\n{}", database, role, fingerprint.exact);
    auto place = places_.find(key);
    if (place == places_.end()) {
      const auto kind = sql::kind_of(sql::query_inside(text));
      const bool is_wanted = kind == sql::StatementKind::reads || kind == sql::StatementKind::inserts;
      if (log_.statements.size() == max_logged || bytes_kept_ > 2 * most_bytes_kept) {
        log_.unread[fmt::format("past the limit of {} statements, or of 64 MiB for them", count_text(max_logged))] +=
            is_wanted ? 1 : 0;
        return nullptr;
      }
      bytes_kept_ += 3 * key.size() + 64 * fingerprint.constants.size();
      place = places_.emplace(std::move(key), is_wanted ? std::optional(log_.statements.size()) : std::nullopt).first;
      if (is_wanted)
        log_.statements.push_back({.database = database,
                                   .role = role,
                                   .exact = fingerprint.exact,
                                   .loose = fingerprint.loose,
                                   .varies = std::vector<bool>(fingerprint.constants.size()),
                                   .first_values = fingerprint.constants});
    }
    return place->second ? &log_.statements[*place->second] : nullptr;
  }

  static std::size_t size_of(const RealCall& call) {
    auto bytes = call.text.size();
    for (const auto& value : call.values) bytes += sizeof(value) + (value ? value->size() : 0);
    return bytes;
  }

  void put(std::vector<RealCall>& calls, std::size_t place, RealCall call) {
    bytes_kept_ += size_of(call);
    calls.insert(calls.begin() + static_cast<std::ptrdiff_t>(place), std::move(call));
    if (calls.size() <= (bytes_kept_ < most_bytes_kept ? calls_kept : 1)) return;
    bytes_kept_ -= size_of(calls.back());
    calls.pop_back();
  }

  void keep(Logged& logged, RealCall call) {
    const auto is_it = [&](const RealCall& other) {
      return other.values == call.values && other.text == call.text && other.settings == call.settings;
    };
    if (std::ranges::any_of(logged.slowest, is_it)) return;
    const auto is_faster = [&](const RealCall& other) {
      return std::pair(other.timed_out, other.ms) < std::pair(call.timed_out, call.ms);
    };
    const auto place =
        static_cast<std::size_t>(std::ranges::find_if(logged.slowest, is_faster) - logged.slowest.begin());
    if (place < calls_kept) return put(logged.slowest, place, std::move(call));
    // Each of the others is as likely to be kept.
    if (random_() % static_cast<std::uint64_t>(logged.calls) < calls_kept && bytes_kept_ < most_bytes_kept &&
        std::ranges::none_of(logged.spread, is_it))
      put(logged.spread, 0, std::move(call));
  }

  Log& log_;
  std::unordered_map<std::string, std::optional<std::size_t>> places_;
  std::unordered_map<std::string, Session> sessions_;
  std::size_t bytes_kept_ = 0;
  std::mt19937_64 random_;
};

}  // namespace

Log read_calls(const std::vector<std::filesystem::path>& files, std::optional<std::int64_t> most_bytes) {
  Log log;
  CallCollector collector(log);
  for (const auto& file : files) {
    std::error_code unknown;  // Then the reading says what is wrong.
    const auto skipped = most_bytes ? static_cast<std::int64_t>(file_size(file, unknown)) - *most_bytes : 0;
    read_log(file, [&](const LogEntry& entry) { collector.take(entry); }, log.unread, skipped);
  }
  std::erase_if(log.unread, [](auto& each) { return each.second == 0; });
  std::ranges::stable_sort(log.statements, std::greater{},
                           [](const Logged& each) { return std::tuple(each.timeouts, each.seconds, each.calls); });
  return log;
}

Log calls_in(const std::vector<LogEntry>& entries) {
  Log log;
  CallCollector collector(log);
  for (const auto& entry : entries) collector.take(entry);
  return log;
}

std::vector<std::string> warnings_about(const Log& log) {
  std::vector<std::string> warnings;
  warnings.reserve(log.unread.size() + 1);
  for (const auto& [why, count] : log.unread)
    warnings.push_back(fmt::format("{} {} of the log could not be used: {}", count_text(count),
                                   count == 1 ? "entry" : "entries", why));
  if (log.statements.empty())
    warnings.emplace_back(
        "the log has no call. These settings log every slow one, and a few others, at a rate that suits production: "
        "log_min_duration_statement = '250ms', log_min_duration_sample = 0, log_statement_sample_rate = 0.001");
  return warnings;
}

bool names_a_secret(const sql::Expression& part, const Hiding& hiding, const sql::Values& values) {
  static constexpr std::string_view takes_members[] = {"->", "->>", "#>", "#>>", "@>"};
  if (part.form == sql::Form::column) return hiding.hides(part.name);
  if (std::ranges::none_of(takes_members, [&](auto symbol) { return part.is(symbol); })) return false;
  return part.operands.back().has([&](const sql::Expression& member) {
    const bool is_bound = member.form == sql::Form::parameter && member.number > 0 && member.number <= values.size();
    const auto name = is_bound ? values[member.number - 1] : member.literal();
    return name && hiding.hides(*name);
  });
}

bool may_hold_secret(const std::string& statement, const Hiding& hiding, const sql::Values& values) try {
  const auto tree = sql::parse_query(sql::query_inside(statement));
  bool may = hiding.all;
  const auto is_hidden = [&](const sql::Expression& part) { return names_a_secret(part, hiding, values); };
  for (const auto& condition : tree.all_conditions()) may |= condition.has(is_hidden);
  tree.for_each_query([&](const sql::Query& query) {
    may |= query.inserts && hiding.hides(sql::with_marks(statement));
    for (const auto& assignment : query.assignments)
      may |= std::ranges::any_of(assignment.columns, [&](auto& name) { return hiding.hides(name); });
  });
  return may;
} catch (const sql::SyntaxError&) {
  return true;
}

}  // namespace scanbound::workload
