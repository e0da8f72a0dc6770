#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

#include "report/json_string.hpp"
#include "report/render.hpp"
#include "rules/integrity.hpp"

namespace scanbound {

using Json = nlohmann::ordered_json;

namespace {

Json verdicts_json(const Verdicts& verdicts) {
  auto object = Json::object();
  for (const auto& [clause, verdict] : verdicts) object[name_of(clause)] = name_of(verdict);
  return object;
}

Json time_json(std::optional<Instant> instant) { return instant.transform(iso_time); }

Json key_json(const sql::Values& key) { return key.empty() ? Json() : Json(key); }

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
          {"probes", selector.probes},
          {"plan", name_of(selector.plan)},
          {"growth", selector.growth ? Json(name_of(*selector.growth)) : Json()},
          {"growth_reason", selector.growth ? Json(selector.growth_reason) : Json()},
          {"judged_sql", selector.judged_sql},
          {"better_index", selector.better_index},
          {"keys", selector.keys}};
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

static void to_json(Json& json, const IndexReport& index) {
  const auto& age = index.age;
  json = {{"contract", index.contract},
          {"name", index.name},
          {"valid", index.valid},
          {"bytes", index.bytes},
          {"rebuilt_at", age ? time_json(age->rebuilt_at) : Json()},
          {"first_seen_at", age ? time_json(age->first_seen_at) : Json()},
          {"age_seconds", age ? Json(age->seconds) : Json()},
          {"age_is_lower_bound", age ? Json(!age->exact) : Json()},
          {"deletes", age ? Json(age->deletes) : Json()},
          {"deletes_is_lower_bound", age && age->deletes ? Json(!age->deletes_exact) : Json()}};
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
          {"plan_mode", finding.plan_mode ? Json(name_of(*finding.plan_mode)) : Json()},
          {"message", finding.message},
          {"detail", finding.detail},
          {"hint", finding.hint},
          {"plan", finding.plan.empty() ? Json() : Json(finding.plan)},
          {"accepted",
           finding.accepted ? Json{{"reason", finding.accepted->reason}, {"until", finding.accepted->until}} : Json()}};
}

static void to_json(Json& json, const MaintenanceCost& cost) {
  json = {{"index_bytes", cost.index_bytes}, {"table_bytes", cost.table_bytes}, {"disk_bytes", cost.disk_bytes}};
}

static void to_json(Json& json, const Recommendation& step) {
  json = {{"id", step.id},
          {"action", name_of(step.action)},
          {"object", step.object},
          {"sql", step.sql},
          {"reason", step.reason},
          {"buffers", step.buffers},
          {"predicted_buffers", step.predicted_buffers},
          {"cost", step.cost},
          {"blocked_by", step.blocked_by},
          {"evidence", step.evidence},
          {"rewrite", step.rewrite},
          {"range", step.range.empty() ? Json() : Json(step.range)}};
}

static void to_json(Json& json, const Job& job) {
  json = {
      {"id", job.id},
      {"target", job.target},
      {"recommendation", job.recommendation},
      {"action", name_of(job.action)},
      {"object", job.object},
      {"sql", job.sql},
      {"state", name_of(job.state)},
      {"message", job.message.empty() ? Json() : Json(job.message)},
      {"progress", job.phase.empty() ? Json() : Json{{"phase", job.phase}, {"done", job.done}, {"total", job.total}}},
      {"queued_at", time_json(job.queued_at)},
      {"started_at", time_json(job.started_at)},
      {"ended_at", time_json(job.ended_at)},
      {"buffers_before", job.buffers_before},
      {"predicted_buffers", job.predicted_buffers},
      {"buffers_after", job.buffers_after},
      {"cleared_up", job.settled()},
      {"range", job.range.empty() ? Json() : Json(job.range)},
      {"fell_short", job.fell_short}};
}

static void to_json(Json& json, const Suspect& suspect) {
  const auto& owner = suspect.owner;
  json = {{"after", key_json(suspect.after)},
          {"through", key_json(suspect.through)},
          {"params", owner ? Json(owner->params) : Json()},
          {"contract", owner ? Json(owner->contract) : Json()},
          {"selector", owner ? Json(owner->selector) : Json()},
          {"partition", suspect.part},
          {"buffers", suspect.buffers},
          {"unusable_entries", suspect.unusable_entries},
          {"latest_buffers", suspect.buffers_now},
          {"cut_short", suspect.cut_short}};
}

static void to_json(Json& json, const Crowded& crowded) {
  json = {{"contract", crowded.owner.contract},
          {"selector", crowded.owner.selector},
          {"params", crowded.owner.params},
          {"rows", crowded.rows},
          {"overflows", crowded.overflows}};
}

static void to_json(Json& json, const Gap& gap) {
  json = {{"after", key_json(gap.after)},
          {"through", key_json(gap.through)},
          {"partition", gap.part},
          {"skipped", gap.skipped}};
}

static void to_json(Json& json, const RangeCost& cost) {
  json = {{"params", cost.owner.params},
          {"buffers", cost.buffers},
          {"contract", cost.owner.contract},
          {"selector", cost.owner.selector}};
}

static void to_json(Json& json, const Sweep& sweep) {
  const bool of_owners = !sweep.selector.empty();
  json = {{"contract", sweep.contract},
          {"index", sweep.index},
          {"complete", sweep.complete()},
          {"proven", sweep.proven()},
          {"not_shown", sweep.not_shown},
          {"coverage", sweep.coverage},
          {"finished_at", time_json(sweep.finished_at)},
          {"buffer_budget", sweep.budget},
          {"live_rows", sweep.live_rows},
          {"buffers", sweep.buffers},
          {"seconds", sweep.seconds},
          {"suspects", sweep.suspects},
          {"crowded", sweep.crowded},
          {"gaps", sweep.gaps},
          {"selector", of_owners ? Json(sweep.selector) : Json()},
          {"owners", of_owners ? Json(sweep.owners) : Json()},
          {"probed", of_owners ? Json(sweep.probed) : Json()},
          {"typical_buffers", sweep.typical_buffers},
          {"costliest", sweep.costliest},
          {"unchanged_at", time_json(sweep.unchanged_at)}};
}

static void to_json(Json& json, const Verification& verification) {
  json = {{"finished_at", time_json(verification.finished_at)},
          {"seconds", verification.seconds},
          {"deep", verification.deep},
          {"coverage", Json::array()}};
  for (const auto& line : coverage_of(verification))
    json["coverage"].push_back({{"table", line.table},
                                {"aspect", name_of(line.aspect)},
                                {"result", name_of(line.reach)},
                                {"detail", line.detail}});
}

static void to_json(Json& json, const Forecast& forecast) {
  json = {{"contract", forecast.owner.contract},
          {"selector", forecast.owner.selector},
          {"params", forecast.owner.params},
          {"limit", name_of(forecast.limit)},
          {"now", forecast.now},
          {"per_hour", forecast.per_hour},
          {"reaches_at", time_json(forecast.reaches_at)},
          {"most", forecast.most},
          {"points", forecast.points},
          {"since", time_json(forecast.since)}};
}

static void to_json(Json& json, const ServerFacts& server) {
  json = {{"version", server.version},
          {"database", server.database},
          {"standby", server.standby},
          {"pg_pathcheck", server.pathcheck}};
}
// NOLINTEND(misc-use-anonymous-namespace)

std::string iso_time(std::int64_t instant) {
  return fmt::format("{:%FT%T}Z", std::chrono::sys_time<Duration>(Duration(instant)));
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string render_json(const Report& report) {
  return dump({{"format", 1},
               {"status", name_of(report.status)},
               {"checked_at", time_json(report.checked_at)},
               {"seconds", report.checked_at ? Json(report.seconds) : Json()},
               {"server", report.server},
               {"selectors", report.selectors},
               {"reads", report.reads},
               {"forgets", report.forgets},
               {"horizon", report.horizon.value_or(std::vector<Holder>{})},
               {"horizon_measured", report.horizon.has_value()},
               {"indexes", report.indexes},
               {"tables", report.tables},
               {"findings", report.findings},
               {"recommendations", report.recommendations},
               {"sweeps", report.sweeps},
               {"verification", report.verification},
               {"jobs", report.jobs},
               {"unproven", report.unproven},
               {"forecasts", report.forecasts}});
}

std::string render_job(const Job& job) { return dump(job); }
std::string render_jobs(const std::vector<Job>& jobs) { return dump({{"jobs", jobs}}); }

std::string render_summary(const Report& report) {
  auto selectors = Json::array();
  for (const auto& selector : report.selectors)
    selectors.push_back(
        {{"contract", selector.contract}, {"name", selector.name}, {"buffers", selector.most_buffers()}});
  return Json{
      {"checked_at", time_json(report.checked_at)}, {"status", name_of(report.status)}, {"selectors", selectors}}
      .dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string render_recommendations(const Report& report) { return dump({{"recommendations", report.recommendations}}); }

std::string render_health(const Report& report, const std::string& target, Status at_least) {
  Json health;
  health[target]["status"] = name_of(std::max(report.status, at_least));
  for (const auto& [name, status] : report.contracts) health[target]["contracts"][name] = name_of(status);
  const auto object = health.dump(-1, ' ', false, Json::error_handler_t::replace);
  return object.substr(1, object.size() - 2);
}

}  // namespace scanbound
