#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "report/finding_text.hpp"
#include "sql/keys.hpp"

#include "rules/wording.hpp"
#include "sql/fingerprint.hpp"
#include "workload/log_calls.hpp"

namespace scanbound::cli {
namespace {

using CallsJson = nlohmann::ordered_json;

std::string dumped(const CallsJson& value, int indent = -1) {
  return value.dump(indent, ' ', false, CallsJson::error_handler_t::replace);
}

std::string calls_text(const workload::Log& log) {
  std::string text;
  for (const auto& each : log.statements) {
    text += printable(fmt::format("{} call{}, {:.0f} ms in all, the slowest {:.1f} ms{}{}{}{}", count_text(each.calls),
                                  each.calls == 1 ? "" : "s", 1000 * each.seconds, each.slowest.front().ms,
                                  each.timeouts > 0 ? fmt::format(", {} timed out", count_text(each.timeouts)) : "",
                                  each.prepared ? ", prepared" : "", each.role.empty() ? "" : ", by " + each.role,
                                  each.database.empty() ? "" : ", in " + each.database));
    auto statement = sql::with_marks(each.slowest.front().text);
    std::ranges::replace_if(statement, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
    text += "\n  " + printable(statement) + "\n";
  }
  return text;
}

std::string calls_json(const workload::Log& log) {
  const auto or_null = [](const std::string& text) { return text.empty() ? CallsJson() : CallsJson(text); };
  auto statements = CallsJson::array();
  for (const auto& each : log.statements)
    statements.push_back({{"sql", sql::with_marks(each.slowest.front().text)},
                          {"database", or_null(each.database)},
                          {"role", or_null(each.role)},
                          {"calls", each.calls},
                          {"timeouts", each.timeouts},
                          {"seconds", each.seconds},
                          {"slowest_seconds", each.slowest.front().ms / 1000},
                          {"prepared", each.prepared}});
  return dumped({{"format", 1}, {"statements", std::move(statements)}, {"unread", log.unread}}, 2) + "\n";
}

std::string calls_sql(const workload::Log& log, const Hiding& hiding) {
  std::string text;
  for (std::size_t number = 0; const auto& each : log.statements) {
    const auto& call = each.slowest.front();
    const bool is_secret = workload::may_hold_secret(call.text, hiding, call.values);
    text += fmt::format("-- name: call_{}\n", ++number);
    if (!is_secret && !call.values.empty()) text += fmt::format("-- sample: {}\n", dumped(call.values));
    text += (is_secret ? sql::with_marks(call.text) : sql::without_comments(call.text));
    text += text.ends_with(';') ? "\n\n" : ";\n\n";
  }
  return text;
}

}  // namespace

int calls(const CallsOptions& options) {
  const auto log = workload::read_calls(options.logs);
  print_result(options.format == "json"  ? calls_json(log)
               : options.format == "sql" ? calls_sql(log, options.hiding)
                                         : calls_text(log));
  for (const auto& warning : workload::warnings_about(log)) complain("warning: " + warning);
  return log.statements.empty() ? exit_code(Status::unknown) : 0;
}

}  // namespace scanbound::cli
