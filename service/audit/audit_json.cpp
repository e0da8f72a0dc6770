#include <nlohmann/json.hpp>

#include "audit/gate.hpp"
#include "audit/rehearsal.hpp"
#include "audit/render.hpp"
#include "audit/witness.hpp"
#include "audit/wording.hpp"
#include "report/json_string.hpp"
#include "report/render.hpp"

namespace scanbound::audit {
namespace {

using Document = nlohmann::ordered_json;

std::string text_of(const Document& document) {
  return document.dump(2, ' ', false, Document::error_handler_t::replace) + "\n";
}

Document usage_json(const workload::Usage& usage) {
  return {{"buffers_per_call", usage.buffers_per_call()},
          {"rows_per_call", usage.rows_per_call()},
          {"seconds", usage.seconds},
          {"since", usage.since.transform(iso_time)},
          {"calls", usage.calls}};
}

Document witness_json(const Witness& witness) {
  auto settings = Document::object();
  for (const auto& [name, value] : witness.settings) settings[name] = value;
  return {{"sql", witness.sql},   {"params", witness.params},   {"plan_mode", name_of(witness.mode)},
          {"settings", settings}, {"buffers", witness.buffers}, {"psql", witness_script(witness)}};
}

Document proof_json(const Proof& proof) {
  auto parameters = Document::array();
  for (const auto& [number, role, values] : proof.domains)
    parameters.push_back({{"number", number}, {"role", role}, {"holds_for", values}});
  const auto& bound = proof.owners.bound;
  return {
      {"parameters", parameters},
      {"call", proof.call ? Document(*proof.call) : Document()},
      {"probed", proof.owners.probed},
      {"bounded", proof.owners.bounded},
      {"bound", bound ? Document{{"by", name_of(bound->by)}, {"buffers", bound->buffers}, {"premises", bound->premises}}
                      : Document()},
      {"challenges", proof.owners.challenges}};
}

Document entry_json(const Entry& entry) {
  const auto& worst = entry.worst;
  const auto& fix = entry.fix;
  auto plan = Document::array();
  for (const auto& line : entry.hurts() || entry.heavy ? entry.plan : std::vector<PlanLine>{})
    plan.push_back({{"depth", line.depth},
                    {"text", line.text},
                    {"fault", line.fault.empty() ? Document() : Document(line.fault)}});
  auto hurt_for = Document::array();
  for (const auto& [name, buffers] : entry.hurt_for) hurt_for.push_back({{"owner", name}, {"buffers", buffers}});
  return {{"name", entry.name},
          {"id", entry.id.empty() ? Document() : Document(entry.id)},
          {"query_id", entry.query_id},
          {"sql", entry.sql},
          {"calls", entry.total ? Document(entry.total->calls) : Document()},
          {"total_buffers", entry.total && !entry.only_in_log ? Document(entry.total->buffers) : Document()},
          {"growth", name_of(entry.growth)},
          {"reason", entry.reason},
          {"status", name_of(entry.status)},
          {"proven", entry.proven},
          {"proof", entry.proof ? proof_json(*entry.proof) : Document()},
          {"buffer_budget", entry.budget()},
          {"typical_buffers", entry.typical_buffers},
          {"worst",
           worst ? Document{{"params", worst->params}, {"buffers", worst->buffers}, {"cut_short", worst->cut_short}}
                 : Document()},
          {"fix", fix ? Document{{"message", fix->message},
                                 {"sql", fix->sql},
                                 {"rewrite", fix->rewrite},
                                 {"tested", name_of(fix->tested)},
                                 {"before", fix->before},
                                 {"after", fix->after}}
                      : Document()},
          {"reached", entry.reached},
          {"owners", entry.owners},
          {"not_shown", entry.not_shown},
          {"assumed", entry.assumed},
          {"cause", entry.cause},
          {"values", entry.values ? Document(name_of(*entry.values)) : Document()},
          {"recorded", entry.recorded ? usage_json(*entry.recorded) : Document()},
          {"witness", entry.witness ? witness_json(*entry.witness) : Document()},
          {"role", entry.role},
          {"total_seconds", entry.total ? Document(entry.total->seconds) : Document()},
          {"share", entry.total && !entry.only_in_log ? Document(entry.share) : Document()},
          {"hurt_owners", entry.hurt_owners},
          {"hurts_every_owner", entry.hurts_everyone},
          {"worst_for", worst_owner(entry)},
          {"hurt_for", hurt_for},
          {"spread", entry.spread},
          {"plan", plan},
          {"known", entry.is_known},
          {"notes", entry.notes},
          {"group", entry.group},
          {"contract", entry.contract_name}};
}

}  // namespace

std::string audit_json(const Audit& audit) {
  auto statements = Document::array();
  for (const auto& entry : audit.entries) statements.push_back(entry_json(entry));
  Document document{
      {"format", 1},
      {"status", name_of(audit.status)},
      {"statements", nullptr},
      {"indexes", Document::array()},
      {"redundant_indexes", Document::array()},
      {"counted", {{"inserts", audit.inserts}, {"others", audit.others}, {"beyond_top", audit.beyond_top}}},
      {"audited_at", iso_time(audit.audited_at)},
      {"server", {{"version", audit.server_version}, {"database", audit.database}}},
      {"warnings", audit.warnings},
      {"load",
       {{"seconds", audit.load.seconds},
        {"buffers", audit.load.buffers},
        {"probes", audit.load.probes},
        {"probes_cut_short", audit.load.probes_cut_short},
        {"temp_bytes", audit.load.temp_bytes}}}};
  document["statements"] = std::move(statements);
  for (const auto& index : audit.indexes)
    document["indexes"].push_back({{"sql", index.sql},
                                   {"cures", index.cures},
                                   {"tested", name_of(index.tested)},
                                   {"bytes", index.bytes},
                                   {"note", index.note}});
  for (const auto& [name, reason] : audit.redundant_indexes)
    document["redundant_indexes"].push_back({{"name", name}, {"reason", reason}});
  return text_of(document);
}

std::string rehearsal_json(const Rehearsal& rehearsal) {
  const auto cost = [](const std::optional<Call>& call) {
    return call
               ? Document{{"params", call->params}, {"buffers", call->cut_short ? Document() : Document(call->buffers)}}
               : Document();
  };
  auto statements = Document::array();
  for (const auto& each : rehearsal.statements) {
    statements.push_back({{"name", each.name},
                          {"query_id", each.query_id},
                          {"sql", each.sql},
                          {"change", name_of(each.change)},
                          {"before", cost(each.before)},
                          {"after", cost(each.after)},
                          {"buffer_budget", each.budget},
                          {"fails", each.fails()},
                          {"reason", each.reason}});
  }
  return text_of({{"format", 1},
                  {"status", name_of(rehearsal.status())},
                  {"statements", statements},
                  {"not_measured", rehearsal.not_measured},
                  {"warnings", rehearsal.warnings}});
}

std::string gate_json(const std::vector<Passage>& passages) {
  auto statements = Document::array();
  for (const auto& each : passages) {
    statements.push_back({{"name", each.name},
                          {"file", each.file.string()},
                          {"line", each.line},
                          {"passed", each.passed},
                          {"growth", each.growth ? Document(name_of(*each.growth)) : Document()},
                          {"reason", each.reason},
                          {"index", each.index}});
  }
  return text_of({{"format", 1}, {"status", name_of(status_of(passages))}, {"statements", statements}});
}

}  // namespace scanbound::audit
