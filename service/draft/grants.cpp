#include "draft/grants.hpp"

#include <fmt/format.h>

#include "collect/application.hpp"
#include "collect/best_plan.hpp"
#include "collect/catalog.hpp"
#include "collect/server.hpp"
#include "draft/grant_section.hpp"
#include "embedded/queries.hpp"
#include "report/finding_text.hpp"
#include "sql/mentions.hpp"

namespace scanbound::draft {
namespace {

namespace queries = embedded::queries;
using Objects = std::vector<pg::Rows::Row>;

/// Built-in functions that our code calls outside queries/.
constexpr const char* other_own_calls =
    "pg_advisory_lock() pg_try_advisory_lock() pg_advisory_unlock_all() set_config()";

// What a probe and a sweep call once they have become the contract's role.
std::string calls_as_the_application() {
  return fmt::format("set_config() pg_column_size() pg_advisory_unlock_all() {} {} {} {} {}", queries::counters,
                     queries::find_index, queries::index_text, queries::index_parts, queries::sweep_window);
}

void grant_on(GrantSection& section, const pg::Rows::Row& object, std::string_view privilege) {
  section.add(section.grant_of("USAGE ON SCHEMA " + object.text("schema_name")));
  section.add(section.grant_of(fmt::format("{} {}", privilege, object.text("sql_name"))));
}

void extend_application_role(GrantSection& section, const RoleFacts& role, const pg::Rows::Row& object,
                             std::string_view privilege) {
  section.comment(fmt::format("{} itself lacks this:", role.sql_name));
  section.add(fmt::format("GRANT USAGE ON SCHEMA {} TO {};", object.text("schema_name"), role.sql_name));
  section.add(fmt::format("GRANT {} {} TO {};", privilege, object.text("sql_name"), role.sql_name));
}

class Script {
 public:
  Script(pg::Link& link, const RoleNames& names)
      : link_(link),
        server_(collect::read_server(link)),
        version_(link.connection().server_version()),
        checking_(link, names.checking, "For --dsn: check, sweep, verify, read and serve.", server_),
        maintenance_(link, names.maintenance, "For --maintenance-dsn: VACUUM and REINDEX, when an operator says so.",
                     server_),
        forget_(link, names.forget, "For forget, and --forget-dsn.", server_) {
    checking_.attempt({checking_.grant_of("pg_monitor")},
                      "a check will not see who holds an old snapshot, so its status will be unknown");
  }

  void add(const Contract& contract) {
    const auto role = collect::read_role(link_, contract.role);
    const collect::Application app{link_, contract, role, server_};
    collect::Catalog catalog(link_, app.identity_for_any_range(), server_);
    const auto index_named = [&](const std::string& name) -> const IndexFacts& {
      const auto& lookup = catalog.look_up(name);
      if (!lookup.facts)
        throw std::invalid_argument(fmt::format("{}: {}", contract.name,
                                                lookup.failure ? lookup.failure->detail : "there is no index " + name));
      return *lookup.facts;
    };
    if (contract.role) {
      take_role(checking_, role);
      for (const auto& function : withheld_functions(*contract.role, calls_as_the_application(), "{pg_catalog}"))
        checking_.attempt(
            {fmt::format("GRANT EXECUTE ON FUNCTION {} TO {};", function.text("sql_name"), role.sql_name)},
            "whatever needs this function will fail, and name it");
    }
    for (const auto& selector : contract.selectors) {
      const auto& statement = selector.statement;
      let_read(checking_, app, statement.whole.empty() ? statement : sql::read_as(statement, statement.whole));
      const auto name = collect::index_of(app, selector);
      if (name.empty()) continue;
      const auto& index = index_named(name);
      let_walk(app, selector, index);
      let_maintain(app, index);
    }
    for (const auto& name : contract.also_maintain) let_maintain(app, index_named(name));
    for (const auto& forget : contract.forgets) {
      for (const auto position : forget.selectors)
        let_forget(app, contract.selectors[position], index_named(contract.selectors[position].index));
    }
  }

  std::string finish() {
    let_call_built_ins();
    let_verify();
    forget_.attempt({fmt::format("ALTER ROLE {} SET deadlock_timeout = '100ms';", forget_.role())},
                    "a forget will be refused while autovacuum works on its table, and must then be run again");
    return fmt::format(
        "-- For PostgreSQL {}. Run it as a role that has CREATEROLE and owns the tables, or is a member of their "
        "owner.\n"
        "-- Each DO block is something that not every such role may do. If it is refused, a warning says what is "
        "lost.\n"
        "-- Leave out any role that you do not want. No role gets a password.\n"
        "-- Print it again after adding a selector or a partition.\n\n{}\n{}{}",
        printable(server_.version), checking_.text(), maintenance_.text(), forgets_ ? "\n" + forget_.text() : "");
  }

 private:
  pg::Rows::Row resolve(const collect::Application& app, const sql::Values& names) {
    return pg::Transaction(link_.connection(), pg::catalog_limit, app.identity_for_any_range())
        .query(queries::resolve_names, {sql::array_text(names)})
        .front();
  }

  Objects relations(const collect::Application& app, const sql::Values& names, bool with_partitions) {
    return observe(link_, queries::grant_relations,
                   {resolve(app, names).text("relations"), with_partitions ? "t" : "f", app.contract.role})
        .all();
  }

  // Those that `role` may not call, of the ones that `text` calls on the path `schemas`, or that `relations` call.
  Objects withheld_functions(const std::string& role, std::string_view text, const std::string& schemas,
                             const std::string& relations = "{}") {
    sql::Values in_schemas;
    sql::Values names;
    for (const auto& function : sql::functions_named(text)) {
      in_schemas.push_back(function.qualifier);
      names.emplace_back(function.name);
    }
    return observe(link_, queries::grant_functions,
                   {role, sql::array_text(in_schemas), sql::array_text(names), schemas, relations})
        .all();
  }

  [[nodiscard]] const char* without_inheriting() const { return version_ >= 160000 ? " WITH INHERIT FALSE" : ""; }

  void take_role(GrantSection& section, const RoleFacts& role) const {
    section.comment(fmt::format("Statements run as {}, and a member can do all that it can.", role.sql_name));
    section.attempt({section.grant_of(role.sql_name, without_inheriting())},
                    fmt::format("{} cannot run a contract whose role is {}; log in as that role instead",
                                section.role(), role.sql_name));
  }

  // The contract's role, being the application's, can run its statements already.
  void let_read(GrantSection& section, const collect::Application& app, const sql::Statement& statement) {
    if (app.contract.role) return;
    sql::Values names;
    for (const auto& source : statement.sources) names.emplace_back(source.sql_name);
    for (const auto& relation : relations(app, names, false)) grant_on(section, relation, "SELECT ON");
    const auto resolved = resolve(app, names);
    for (const auto& function :
         withheld_functions("public", statement.text, resolved.text("schemas"), resolved.text("relations")))
      grant_on(section, function, "EXECUTE ON FUNCTION");
  }

  // Sweeps and digests read each partition directly: as the contract's role, unless a policy would hide rows from it.
  // A sweep works out the index's keys, and each parameter's `from`.
  void let_walk(const collect::Application& app, const Selector& selector, const IndexFacts& index) {
    const bool as_itself = !app.contract.role || index.row_security;
    const auto allow = [&](const pg::Rows::Row& object, std::string_view privilege) {
      as_itself ? grant_on(checking_, object, privilege)
                : extend_application_role(checking_, app.role, object, privilege);
    };
    for (const auto& relation : relations(app, {index.table_sql_name}, true)) {
      if (as_itself || !relation.flag("readable")) allow(relation, "SELECT ON");
    }
    let_compare_keys(checking_, as_itself ? nullptr : &app, index.oid, 0);
    std::string froms;
    for (const auto& parameter : selector.params) froms += parameter.from.value_or("") + '\n';
    for (const auto& function : withheld_functions(as_itself ? "public" : *app.contract.role, froms,
                                                   resolve(app, {}).text("schemas"), pg::oid_array({index.oid})))
      allow(function, "EXECUTE ON FUNCTION");
    if (!index.row_security) return;
    if (!app.contract.role)
      return checking_.comment(
          fmt::format("To sweep {}, which has row-level security, name the application's `role` in the contract.",
                      index.table_sql_name));
    // A check still picks its ranges as the application.
    for (const auto& function : withheld_functions(*app.contract.role, froms, resolve(app, {}).text("schemas")))
      extend_application_role(checking_, app.role, function, "EXECUTE ON FUNCTION");
    checking_.attempt(
        {fmt::format("ALTER ROLE {} BYPASSRLS;", checking_.role())},
        "a table with row-level security will not be swept, and a check may need its ranges under samples");
  }

  // As the contract's role, if `through` is given.
  void let_compare_keys(GrantSection& section, const collect::Application* through, Oid index, Oid primary_key_of) {
    const sql::Values params{through != nullptr ? through->contract.role : "public", std::to_string(index),
                             std::to_string(primary_key_of)};
    for (const auto& schema : observe(link_, queries::grant_schemas, params).all()) {
      section.add(fmt::format("GRANT USAGE ON SCHEMA {} TO {};", schema.text("schema_name"),
                              through != nullptr ? through->role.sql_name : section.role()));
    }
  }

  void let_maintain(const collect::Application& app, const IndexFacts& index) {
    for (const auto& relation : relations(app, {index.table_sql_name}, true)) {
      const auto owner = relation.text("owner");
      if (version_ >= 170000) {
        grant_on(maintenance_, relation, "MAINTAIN ON");
        if (!relation.flag("owner_is_superuser")) let_drop_leftovers(owner);
      } else if (relation.flag("owner_is_superuser")) {
        maintenance_.comment(
            fmt::format("Before PostgreSQL 17 this takes the table's owner, and {} is a superuser. Give {} to another "
                        "role, and print this again.",
                        owner, index.table_sql_name));
      } else {
        maintenance_.comment(fmt::format(
            "Before PostgreSQL 17 this takes the table's owner, and a member can do all that {} can.", owner));
        maintenance_.attempt({maintenance_.grant_of(owner)},
                             fmt::format("{} cannot run jobs; log in as {} for them", maintenance_.role(), owner));
        maintenance_.add(maintenance_.grant_of("USAGE ON SCHEMA " + relation.text("schema_name")));
      }
    }
  }

  void let_drop_leftovers(const std::string& owner) {
    maintenance_.comment(
        fmt::format("Only {} can drop the copy that an interrupted rebuild leaves. A member can become it, and then do "
                    "all that it can: leave this out to drop such copies yourself.",
                    owner));
    maintenance_.attempt({maintenance_.grant_of(owner, without_inheriting())},
                         fmt::format("{} must drop the copy that an interrupted rebuild leaves", owner));
  }

  void let_forget(const collect::Application& app, const Selector& selector, const IndexFacts& index) {
    forgets_ = true;
    if (app.contract.role) take_role(forget_, app.role);
    let_read(forget_, app, selector.statement);
    if (selector.chunk) let_read(forget_, app, selector.chunk->statement);
    let_compare_keys(forget_, app.contract.role ? &app : nullptr, index.oid, index.table_oid);
    for (const auto& relation : relations(app, {index.table_sql_name}, false)) {
      if (!app.contract.role) {
        grant_on(forget_, relation, "SELECT ON");
        grant_on(forget_, relation, "DELETE ON");
      } else if (!relation.flag("erasable")) {
        extend_application_role(forget_, app.role, relation, "DELETE ON");
      }
    }
  }

  // Anybody may call these, unless somebody has hardened the server.
  void let_call_built_ins() {
    const auto allow = [&](GrantSection& section, std::string_view calls, std::string_view loss) {
      for (const auto& function : withheld_functions("public", calls, "{pg_catalog}"))
        section.attempt({section.grant_of("EXECUTE ON FUNCTION " + function.text("sql_name"))}, loss);
    };
    std::string own_calls = other_own_calls;
    for (const auto& file : queries::files) own_calls += fmt::format("\n{}", file.text);
    for (auto* section : {&checking_, &maintenance_, &forget_})
      allow(*section, own_calls, "whatever needs this function will fail, and name it");
    allow(checking_, "pg_control_system()", "the state file cannot tell another cluster at this address from this one");
  }

  void let_verify() {
    std::vector<std::string> statements;
    std::string deep;
    for (const auto& function : observe(link_, queries::grant_amcheck).all()) {
      if (statements.empty())
        statements.push_back(checking_.grant_of("USAGE ON SCHEMA " + function.text("schema_name")));
      const auto grant = checking_.grant_of("EXECUTE ON FUNCTION " + function.text("signature"));
      (function.flag("blocks_writers") ? deep : statements.emplace_back()) = grant;
    }
    if (statements.empty()) return checking_.comment("For verify: CREATE EXTENSION amcheck, and print this again.");
    checking_.attempt(statements, "verify will not examine any table or index, and its status will be unknown");
    checking_.comment(deep + " -- for verify --deep, which blocks writers");
  }

  pg::Link& link_;
  ServerFacts server_;
  int version_;
  GrantSection checking_;
  GrantSection maintenance_;
  GrantSection forget_;
  bool forgets_ = false;
};

}  // namespace

std::string grants_script(pg::Link& link, const std::vector<Contract>& contracts, const RoleNames& names) {
  if (std::set{names.checking, names.maintenance, names.forget}.size() < 3)
    throw std::invalid_argument("the three roles need different names");
  Script script(link, names);
  for (const auto& contract : contracts) script.add(contract);
  return script.finish();
}

}  // namespace scanbound::draft
