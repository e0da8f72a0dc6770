#include "rules/horizon.hpp"

#include <fmt/format.h>

#include "rules/wording.hpp"

namespace scanbound {
namespace {

/// Neon's storage needs this slot. The feedback of all its replicas shows there.
constexpr const char* neons_own_slot = "wal_proposer_slot";

}  // namespace

std::vector<Holder> suspects_of(const Evidence& evidence) {
  // Without feedback, a standby's snapshots keep nothing from being removed.
  if (!evidence.horizon || (evidence.server->standby && !evidence.server->sends_feedback)) return {};
  // Every running query holds a snapshot for a moment. Only one that outlasts the probes can have retained anything.
  auto suspects = *evidence.horizon;
  std::erase_if(suspects, [](const Holder& holder) { return !holder.lasting; });
  // A standby's scans mark no entry, so there a second scan tells nothing of any holder.
  for (auto& holder : suspects) holder.elsewhere |= evidence.server->standby;
  return suspects;
}

std::optional<double> seconds_since_vacuum(const IndexFacts& index) {
  std::optional<double> least;
  for (const auto& part : index.parts) {
    if (part.seconds_since_vacuum && (!least || part.seconds_since_vacuum < least)) least = part.seconds_since_vacuum;
  }
  return least;
}

bool has_outlasted_a_vacuum(const Holder& holder, std::optional<double> seconds_since_vacuum) {
  return seconds_since_vacuum && seconds_since_vacuum < holder.seconds;
}

std::vector<Holder> holders_to_blame(std::vector<Holder> suspects, const IndexFacts& index) {
  return holders_to_blame(std::move(suspects), seconds_since_vacuum(index));
}

std::vector<Holder> holders_to_blame(std::vector<Holder> suspects, std::optional<double> seconds_since_vacuum) {
  constexpr double passing_seconds = 10;
  std::erase_if(suspects, [&](const Holder& holder) {
    const bool passing =
        holder.state == "active" && !holder.follows_publisher && holder.seconds && holder.seconds < passing_seconds;
    return passing || (holder.elsewhere && !has_outlasted_a_vacuum(holder, seconds_since_vacuum));
  });
  const auto age = suspects.empty() ? 0 : suspects.front().xid_age;
  std::erase_if(suspects, [&](const Holder& holder) { return holder.xid_age != age; });
  return suspects;
}

Recommendation release_step(const Holder& holder, const std::string& why) {
  Recommendation step{.action = Action::release_horizon,
                      .object = fmt::format("{} {}", name_of(holder.kind),
                                            holder.name.value_or(std::to_string(holder.pid.value_or(0)))),
                      .reason = fmt::format("{} {}", holder_text(holder), why)};
  const auto name = sql::quote_literal(holder.name);
  if (holder.follows_publisher) {
    step.sql =
        "SELECT pid, usename, application_name, xact_start FROM pg_catalog.pg_stat_activity WHERE backend_xid IS NOT "
        "NULL ORDER BY pg_catalog.age(backend_xid) DESC;";
    step.reason +=
        ". It applies a subscription's transaction, and would only start again. Run this on the publisher, and end "
        "that transaction there";
  } else if (holder.kind == HolderKind::backend) {
    // Matching the transaction's start keeps a late paste from ending a later transaction, or a reused pid.
    step.sql = fmt::format(
        "SELECT pg_catalog.pg_terminate_backend(pid, 5000) FROM pg_catalog.pg_stat_activity WHERE pid = {} AND "
        "xact_start {};",
        holder.pid.value_or(0), holder.since ? "= " + sql::quote_literal(holder.since) : "IS NULL");
  } else if (holder.kind == HolderKind::prepared_transaction) {
    step.sql = fmt::format("ROLLBACK PREPARED {};", name);
    step.reason += ". Run this in its database, or COMMIT PREPARED if its transaction manager decided so";
  } else if (holder.kind == HolderKind::replication_slot && !holder.pid && holder.name != neons_own_slot) {
    step.sql = fmt::format("SELECT pg_catalog.pg_drop_replication_slot({});", name);
    step.reason += ". Drop the slot only if its standby is gone for good";
  } else {
    step.sql =
        "SELECT pid, usename, application_name, xact_start FROM pg_catalog.pg_stat_activity WHERE backend_xmin IS NOT "
        "NULL "
        "ORDER BY pg_catalog.age(backend_xmin) DESC;";
    *step.sql +=
        "\nSELECT slot_name, active, xmin FROM pg_catalog.pg_replication_slots WHERE xmin IS NOT NULL ORDER BY "
        "pg_catalog.age(xmin) DESC;";
    step.reason +=
        ". Run these on the standby. End the oldest transaction there, or drop a slot there that nothing uses";
  }
  return step;
}

}  // namespace scanbound
