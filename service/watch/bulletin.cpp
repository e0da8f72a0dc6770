#include "watch/bulletin.hpp"
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <ranges>
#include "audit/render.hpp"
#include "contract/duration.hpp"
#include "report/json_string.hpp"
#include "report/render.hpp"
#include "store/state_file.hpp"

namespace scanbound::watch {

namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t most_contracts = 20;

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

const char* state_of(const Watched& statement) {
  if (statement.hurts()) return statement.is_known() ? "known" : "hurting";
  return statement.status == Status::unknown ? "unknown" : statement.proven ? "proven" : "unproven";
}

Json statement_json(const Watched& statement, double all_buffers) {
  auto json = Json::parse(statement.report);
  if (const auto& total = statement.total)
    json.update({{"calls", total->calls},
                 {"total_buffers", total->buffers},
                 {"total_seconds", total->seconds},
                 {"share", static_cast<double>(total->buffers) / all_buffers}});
  const auto& accepted = statement.accepted;
  json.update({{"known", statement.is_known()},
               {"accepted", accepted && statement.is_known()
                                ? Json{{"reason", accepted->reason}, {"until", accepted->until.transform(iso_time)}}
                                : Json()},
               {"hurts_since", statement.hurts_since.transform(iso_time)},
               {"audited_at", iso_time(statement.audited_at)},
               {"means", statement.means}});
  return json;
}

// Each audit chose among a few statements, so their indexes are only gathered here.
void add_index(const Json& statement, Json& indexes) {
  const auto& fix = statement["fix"];
  if (fix.is_null() || fix["after"].is_null() || fix["sql"].is_null()) return;
  for (const auto line : std::views::split(fix["sql"].get_ref<const std::string&>(), '\n')) {
    const std::string sql(std::string_view{line});
    if (!sql.starts_with("CREATE INDEX")) continue;
    const auto known = std::ranges::find(indexes, Json(sql), [](const Json& each) { return each["sql"]; });
    if (known == indexes.end()) {
      indexes.push_back({{"sql", sql},
                         {"cures", Json::array({statement["name"]})},
                         {"tested", fix["tested"]},
                         {"bytes", nullptr},
                         {"note", ""}});
    } else {
      (*known)["cures"].push_back(statement["name"]);
    }
  }
}

Json severity_json(const audit::Severity& severity) {
  return {{"worst", severity.worst}, {"mean", severity.mean}, {"growth", name_of(severity.growth)}};
}

Json usage_json(const std::optional<workload::Usage>& usage) {
  if (!usage) return {};
  return {{"calls", usage->calls},
          {"rows", usage->rows},
          {"buffers", usage->buffers},
          {"seconds", usage->seconds},
          {"since", usage->since}};
}

template <class Value>
std::optional<Value> maybe(const Json& json) {
  return json.is_null() ? std::optional<Value>() : json.get<Value>();
}

audit::Severity severity_in(const Json& json) {
  audit::Severity severity{maybe<double>(json.at("worst")), maybe<double>(json.at("mean"))};
  for (const auto growth : values_of<Growth>()) {
    if (json.at("growth") == name_of(growth)) severity.growth = growth;
  }
  return severity;
}

std::optional<workload::Usage> usage_in(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return workload::Usage{json.at("calls"), json.at("rows"), json.at("buffers"), json.at("seconds"),
                         maybe<Instant>(json.at("since"))};
}

Json hiding_json(const Hiding& hiding) { return {{"columns", hiding.columns}, {"all", hiding.all}}; }

}  // namespace

Bulletin bulletin_of(const Statements& statements, const Circumstances& around) {
  Bulletin bulletin{.status = around.failure ? Status::unknown : Status::ok};
  WorkloadFigures figures{
      {{"hurting", 0}, {"known", 0}, {"proven", 0}, {"unproven", 0}, {"unknown", 0}}, 0, around.last_progress};
  std::vector<const Watched*> listed;
  double all_buffers = 1;
  std::int64_t never_audited = 0;
  for (const auto& [id, statement] : statements) {
    all_buffers += static_cast<double>(statement.total ? statement.total->buffers : 0);
    figures.waiting += statement.turn != Turn::not_due ? 1 : 0;
    never_audited += statement.audited_at == 0 ? 1 : 0;
    if (statement.is_incident()) bulletin.status = std::max(bulletin.status, statement.status);
    if (!statement.report.empty() || statement.hurts()) ++figures.statements[state_of(statement)];
    if (!statement.report.empty()) listed.push_back(&statement);
  }
  std::ranges::stable_sort(listed, std::greater{}, [](const Watched* each) {
    return std::tuple(each->is_incident(), each->hurts(),
                      static_cast<double>(each->total ? each->total->buffers : 0) + each->severity.worst.value_or(0));
  });
  // One statement at a time is a tree, so that a large workload is only text.
  std::vector<std::string> texts;
  std::map<std::string, int> namesakes;
  for (const auto* each : listed) ++namesakes[each->name];
  auto indexes = Json::array();
  for (const auto* each : listed) {
    auto json = statement_json(*each, all_buffers);
    if (namesakes[each->name] > 1) json["name"] = fmt::format("{} ({:.6})", each->name, json["id"].get<std::string>());
    add_index(json, indexes);
    texts.push_back(text_of(json));
    if (each->contract && bulletin.contracts.size() < most_contracts &&
        !std::ranges::contains(bulletin.contracts, each->contract->name, &Contract::name))
      bulletin.contracts.push_back(*each->contract);
  }
  Json head{{"format", 1},
            {"status", name_of(bulletin.status)},
            {"failure", around.failure},
            {"indexes", indexes},
            {"redundant_indexes", Json::array()},
            {"audited_at", around.last_progress.transform(iso_time)},
            {"server", {{"version", around.server_version}, {"database", around.database}}},
            {"warnings", around.warnings},
            {"pass", {{"waiting", figures.waiting}, {"never_audited", never_audited}}}};
  for (const auto& [name, reason] : around.redundant_indexes)
    head["redundant_indexes"].push_back({{"name", name}, {"reason", reason}});
  bulletin.json = text_of(head);
  bulletin.json.pop_back();
  bulletin.json += fmt::format(",\"statements\":[{}]}}\n", fmt::join(texts, ",\n"));
  bulletin.metrics = render_metrics(figures, around.target);
  return bulletin;
}

std::vector<std::string> reports_in(const audit::Audit& audit) {
  auto json = Json::parse(audit::audit_json(audit));
  for (auto [report, entry] : std::views::zip(json["statements"], audit.entries))
    report["as_contract"] = entry.hurts() ? audit::contract_text(audit, entry) : std::nullopt;
  return json["statements"] | std::views::transform(text_of) | std::ranges::to<std::vector>();
}

std::string to_record(const Watched& statement, const Hiding& hiding) {
  const auto& accepted = statement.accepted;
  return text_of({{"report", statement.report},
                  {"hiding", hiding_json(hiding)},
                  {"status", name_of(statement.status)},
                  {"proven", statement.proven},
                  {"tables", statement.tables},
                  {"severity", severity_json(statement.severity)},
                  {"known", statement.known ? severity_json(*statement.known) : Json()},
                  {"accepted", accepted ? Json{{"reason", accepted->reason}, {"until", accepted->until}} : Json()},
                  {"is_from_the_start", statement.is_from_the_start},
                  {"audited_at", statement.audited_at},
                  {"seen_at", statement.seen_at},
                  {"hurts_since", statement.hurts_since},
                  {"total", usage_json(statement.total)},
                  {"recent", usage_json(statement.earlier.recent)},
                  {"record_is_outdated", statement.earlier.record_is_outdated},
                  {"was_misled", statement.earlier.was_misled}});
}

Watched from_record(const std::string& record, const Hiding& hiding) try {
  const auto json = Json::parse(record);
  Watched statement{.report = json.at("hiding") == hiding_json(hiding) ? json.at("report").get<std::string>() : "",
                    .proven = json.at("proven"),
                    .tables = json.at("tables"),
                    .severity = severity_in(json.at("severity")),
                    .is_from_the_start = json.at("is_from_the_start"),
                    .audited_at = json.at("audited_at"),
                    .seen_at = json.at("seen_at"),
                    .hurts_since = maybe<Instant>(json.at("hurts_since")),
                    .total = usage_in(json.at("total")),
                    .earlier = {.recent = usage_in(json.at("recent")),
                                .record_is_outdated = json.at("record_is_outdated"),
                                .was_misled = json.at("was_misled")}};
  for (const auto status : values_of<Status>()) {
    if (json.at("status") == name_of(status)) statement.status = status;
  }
  if (const auto& known = json.at("known"); !known.is_null()) statement.known = severity_in(known);
  if (const auto& accepted = json.at("accepted"); !accepted.is_null())
    statement.accepted = {accepted.at("reason"), maybe<Instant>(accepted.at("until"))};
  if (statement.report.empty()) return statement;
  const auto report = Json::parse(statement.report);
  statement.name = report.value("name", "");
  statement.budget = report.at("buffer_budget");
  if (report.at("witness").is_null()) return statement;
  auto& owner = statement.earlier.hurt_owner.emplace();
  for (const auto& value : report.at("worst").at("params")) owner.push_back(maybe<std::string>(value));
  return statement;
} catch (const Json::exception& error) {
  throw store::StateError(std::string("the state file has a damaged record: ") + error.what());
}

namespace {

// A date lasts through its day, as in a contract.
Instant end_of(const std::string& until, Instant now) try {
  const bool is_date = until.contains('-') && !until.contains(':');
  return parse_when(until, now) + (is_date ? Duration(std::chrono::days(1)).count() - 1 : 0);
} catch (const std::invalid_argument&) {
  throw std::invalid_argument("until is not a time such as 2027-03-01 or 2027-03-01T14:05Z");
}

}  // namespace

Accepted read_accepted(const std::string& body, Instant now) {
  constexpr std::size_t longest_body = 2000;
  const auto json = Json::parse(body.size() <= longest_body ? body : "", nullptr, false);
  const auto text = [&](const char* key) {
    return json.is_object() && json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
  };
  if (text("reason").empty() || (json.contains("until") && !json["until"].is_null() && text("until").empty()))
    throw std::invalid_argument(
        R"(send at most 2,000 bytes, as in {"reason": "a known report", "until": "2027-03-01"})");
  Accepted accepted{text("reason")};
  if (!text("until").empty()) accepted.until = end_of(text("until"), now);
  if (accepted.until.value_or(now) < now) throw std::invalid_argument("until is in the past");
  return accepted;
}

}  // namespace scanbound::watch
