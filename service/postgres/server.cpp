#include "postgres/server.hpp"

#include "embedded/queries.hpp"

namespace scanbound::postgres {

namespace queries = embedded::queries;

ServerFacts read_server(Link& link) {
  const auto row = observe(link, queries::server).front();
  return {.version = row.text("version"),
          .database = row.text("database"),
          .block_size = row.integer("block_size"),
          .standby = row.flag("standby"),
          .sends_feedback = row.flag("sends_feedback"),
          .track_counts = row.flag("track_counts"),
          .sees_all_backends = row.flag("sees_all_backends"),
          .autovacuum = row.flag("autovacuum"),
          .pathcheck = row.flag("pathcheck")};
}

RoleFacts read_role(Link& link, const std::optional<std::string>& role) {
  // A role that does not exist, or that we may not take, fails here once rather than in every selector.
  if (role) std::ignore = Transaction(link.connection(), catalog_limit, {.role = role});
  RoleFacts facts{.stands_in = !role};
  for (const auto& row : observe(link, queries::role_settings, {role}).all()) {
    facts.sql_name = row.text("role");
    const auto value = row.maybe_text("value");
    const Setting setting{row.text("name"), value.value_or(row.text("boot_val"))};
    const bool zero = value && value->find_first_of("123456789") == std::string::npos;
    if (setting.name == "statement_timeout") facts.lacks_statement_timeout = zero;
    if (setting.name == "idle_in_transaction_session_timeout") facts.lacks_idle_timeout = zero;
    const bool matters = setting.steers_planner() || setting.name == "search_path" || setting.name.contains('.');
    if (role && matters) facts.settings.push_back(setting);
  }
  return facts;
}

std::vector<Holder> read_horizon(Link& link) {
  std::vector<Holder> holders;
  const auto kinds = values_of<HolderKind>();
  for (const auto& row : observe(link, queries::horizon, {"100"}).all()) {
    holders.push_back({.kind = *std::ranges::find(kinds, row.text("kind"), [](auto kind) { return name_of(kind); }),
                       .pid = row.maybe_integer("pid"),
                       .name = row.maybe_text("name"),
                       .user = row.maybe_text("usename"),
                       .application = row.maybe_text("application_name"),
                       .database = row.maybe_text("datname"),
                       .state = row.maybe_text("state"),
                       .since = row.maybe_text("since"),
                       .xid_age = row.integer("xid_age"),
                       .seconds = row.maybe_number("seconds"),
                       .has_snapshot_here = row.flag("has_snapshot_here")});
  }
  return holders;
}

std::vector<Holder> read_horizon_again(Link& link, const std::vector<Holder>& before) {
  if (before.empty()) return {};  // Then nothing can be lasting.
  auto holders = read_horizon(link);
  const auto identity = [](const Holder& holder) {
    return std::tie(holder.kind, holder.pid, holder.name, holder.since);
  };
  for (auto& holder : holders) holder.lasting = std::ranges::contains(before, identity(holder), identity);
  return holders;
}

}  // namespace scanbound::postgres
