#include "judge/wording.hpp"

#include <fmt/ranges.h>

namespace scanbound {
namespace {

std::pair<const char*, const char*> message_and_hint(Cause cause) {
  switch (cause) {
    case Cause::connection_failed:
      return {"could not connect to the server",
              "check --dsn or the PG* variables, the password, and that the server is up"};
    case Cause::connection_lost:
      return {"the connection was lost", "see the server's log for a restart or a terminated backend"};
    case Cause::server_silent:
      return {"the server stopped answering", "look for a frozen backend, stalled storage or a broken network path"};
    case Cause::missing_privilege:
      return {"a privilege is missing",
              "the checking role needs pg_monitor, USAGE and SELECT on what the contract reads, and membership of its "
              "`role`"};
    case Cause::track_counts_off:
      return {"track_counts is off, so P1 and P2 cannot be measured", "set track_counts = on; autovacuum needs it too"};
    case Cause::table_locked:
      return {"a lock kept the check waiting until its deadline",
              "check again once the lock is released; until then, reads wait too"};
    case Cause::no_range:
      return {"no range was found to probe",
              "the table has row-level security: list ranges under `samples`, or let the checking role see its rows"};
    case Cause::plan_invalid:
      return {"the server's plan is not valid, so it was not run",
              "check again; if it stays, suspect an extension that hooks the planner, or the server itself"};
    case Cause::unsupported_server:
      return {"the server is too old", "Scanbound needs PostgreSQL 14 or later"};
    case Cause::stale_evidence:
      return {"there is no recent evidence", "wait for the running check; if checks take this long, raise --interval"};
    default:
      return {"a statement failed",
              "check the contract's `role`, `settings` and samples, and try the statement in psql"};
  }
}

std::string node_text(const sql::PlanNode& node) {
  auto text = node.subplan.empty() ? node.type : node.subplan + ": " + node.type;
  if (node.backward) text += " Backward";
  if (!node.index.empty()) text += " using " + node.index;
  if (!node.relation.empty() || !node.cte.empty()) text += " on " + node.relation + node.cte;
  return text;
}

}  // namespace

std::string count_text(std::int64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string holder_text(const Holder& holder) {
  auto text = std::string(name_of(holder.kind));
  std::ranges::replace(text, '_', ' ');
  text += holder.name ? " " + sql::quote_literal(holder.name) : fmt::format(" {}", holder.pid.value_or(0));
  std::vector<std::string> facts;
  for (const auto& [label, value] : {std::pair{"user ", &holder.user},
                                     {"application ", &holder.application},
                                     {"database ", &holder.database},
                                     {"", &holder.state}}) {
    if (!value->value_or("").empty()) facts.push_back(label + **value);
  }
  return facts.empty() ? text : fmt::format("{} ({})", text, fmt::join(facts, ", "));
}

const char* stand_in_note(const RoleFacts& role) {
  return role.stands_in
             ? ". The contract names no `role`, so this is the checking role: put the application's in its place"
             : "";
}

Finding failure_finding(const Failure& failure) {
  const auto [message, hint] = message_and_hint(failure.cause);
  return {
      .cause = failure.cause, .status = Status::unknown, .message = message, .detail = failure.detail, .hint = hint};
}

std::vector<PlanLine> plan_lines(const sql::Plan& plan, std::optional<std::size_t> faulty_node,
                                 const std::string& fault) {
  const std::size_t wrapper =
      plan.nodes[0].type == "Subquery Scan" && plan.nodes[0].alias == sql::wrapper_alias ? 1 : 0;
  std::vector<PlanLine> lines;
  for (auto i = wrapper; i < plan.nodes.size(); ++i) {
    const auto& node = plan.nodes[i];
    const auto depth = node.depth - wrapper;
    lines.push_back({depth, (depth > 0 ? "-> " : "") + node_text(node), faulty_node == i ? fault : ""});
    for (const auto& [label, value] : {std::pair{"Index Cond: ", &node.index_condition},
                                       {"Filter: ", &node.filter},
                                       {"One-Time Filter: ", &node.one_time_filter}}) {
      if (!value->empty()) lines.push_back({depth + 2, label + *value});
    }
  }
  return lines;
}

}  // namespace scanbound
