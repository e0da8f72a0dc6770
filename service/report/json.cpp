#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

#include "report/render.hpp"

namespace scanbound {

using Json = nlohmann::ordered_json;

namespace {

Json verdicts_json(const Verdicts& verdicts) {
  auto object = Json::object();
  for (const auto& [clause, verdict] : verdicts) object[name_of(clause)] = name_of(verdict);
  return object;
}

std::string dump(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

}  // namespace

// Found by the JSON library through argument-dependent lookup, which an unnamed namespace would defeat.
// NOLINTBEGIN(misc-use-anonymous-namespace)
static void to_json(Json& json, const Probe& probe) {
  json = {{"params", probe.params},
          {"plan_mode", name_of(probe.mode)},
          {"outcome", name_of(probe.outcome)},
          {"rows", probe.rows},
          {"seconds", probe.seconds},
          {"buffers", probe.buffers},
          {"index_buffers", probe.index_buffers},
          {"heap_buffers", probe.heap_buffers},
          {"toast_buffers", probe.toast_buffers},
          {"planning_buffers", probe.planning_buffers},
          {"unusable_entries", probe.unusable_entries},
          {"churn_per_row", probe.churn_per_row}};
}

static void to_json(Json& json, const SelectorReport& selector) {
  json = {{"contract", selector.contract},
          {"name", selector.name},
          {"verdicts", verdicts_json(selector.verdicts)},
          {"buffer_budget", selector.buffer_budget},
          {"probes", selector.probes}};
}

static void to_json(Json& json, const ReadReport& read) {
  json = {{"contract", read.contract},
          {"name", read.name},
          {"outcome", name_of(read.outcome)},
          {"seconds", read.seconds},
          {"verdicts", verdicts_json(read.verdicts)}};
}

static void to_json(Json& json, const ForgetReport& forget) {
  json = {{"contract", forget.contract},
          {"name", forget.name},
          {"verdicts", verdicts_json(forget.verdicts)},
          {"own_lock_seconds", forget.own_lock_seconds}};
}

static void to_json(Json& json, const Holder& holder) {
  json = {{"kind", name_of(holder.kind)},
          {"pid", holder.pid},
          {"name", holder.name},
          {"user", holder.user},
          {"application", holder.application},
          {"database", holder.database},
          {"state", holder.state},
          {"xid_age", holder.xid_age},
          {"seconds", holder.seconds},
          {"lasting", holder.lasting}};
}

// No catalog records either time.
static void to_json(Json& json, const IndexReport& index) {
  json = {{"contract", index.contract}, {"name", index.name},    {"valid", index.valid},
          {"bytes", index.bytes},       {"rebuilt_at", nullptr}, {"first_seen_at", nullptr}};
}

static void to_json(Json& json, const TableReport& table) {
  json = {{"contract", table.contract},
          {"name", table.name},
          {"live_tuples", table.live_tuples},
          {"dead_tuples", table.dead_tuples}};
}

static void to_json(Json& json, const PlanLine& line) {
  json = {{"depth", line.depth}, {"text", line.text}, {"fault", line.fault.empty() ? Json() : Json(line.fault)}};
}

static void to_json(Json& json, const Finding& finding) {
  json = {{"clause", finding.clause ? Json(name_of(*finding.clause)) : Json()},
          {"cause", name_of(finding.cause)},
          {"status", name_of(finding.status)},
          {"contract", finding.contract},
          {"selector", finding.selector},
          {"read", finding.read},
          {"forget", finding.forget},
          {"params", finding.params},
          {"message", finding.message},
          {"detail", finding.detail},
          {"hint", finding.hint},
          {"plan", finding.plan.empty() ? Json() : Json(finding.plan)}};
}

static void to_json(Json& json, const Recommendation& step) {
  json = {{"id", step.id},   {"action", name_of(step.action)}, {"object", step.object},
          {"sql", step.sql}, {"reason", step.reason},          {"predicted_buffers", nullptr}};
}

static void to_json(Json& json, const ServerFacts& server) {
  json = {{"version", server.version}, {"database", server.database}, {"standby", server.standby}};
}
// NOLINTEND(misc-use-anonymous-namespace)

std::string render_json(const Report& report) {
  const auto time = report.checked_at.transform(
      [](auto when) { return fmt::format("{:%FT%T}Z", std::chrono::floor<std::chrono::milliseconds>(when)); });
  return dump({{"format", 1},
               {"status", name_of(report.status)},
               {"checked_at", time},
               {"seconds", time ? Json(report.seconds) : Json()},
               {"server", report.server},
               {"selectors", report.selectors},
               {"reads", report.reads},
               {"forgets", report.forgets},
               {"horizon", report.horizon.value_or(std::vector<Holder>{})},
               {"horizon_measured", report.horizon.has_value()},
               {"indexes", report.indexes},
               {"tables", report.tables},
               {"findings", report.findings},
               {"recommendations", report.recommendations}});
}

std::string render_recommendations(const Report& report) { return dump({{"recommendations", report.recommendations}}); }

std::string render_health(const Report& report, const std::string& target) {
  Json health{{"status", name_of(report.status)}};
  auto& of_target = health["targets"][target];
  of_target["status"] = name_of(report.status);
  for (const auto& [name, status] : report.contracts) of_target["contracts"][name] = name_of(status);
  return dump(health);
}

}  // namespace scanbound
