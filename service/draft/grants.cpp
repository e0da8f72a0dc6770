#include "draft/grants.hpp"

#include <fmt/format.h>

#include "embedded/queries.hpp"
#include "postgres/catalog.hpp"
#include "postgres/server.hpp"
#include "postgres/subject.hpp"
#include "report/finding_text.hpp"

namespace scanbound::draft {
namespace {

namespace queries = embedded::queries;
using Relations = std::vector<postgres::Rows::Row>;

/// One role's part of the script, with each line once.
class Section {
 public:
  Section(postgres::Link& link, const std::string& name, std::string_view purpose, const ServerFacts& server) {
    const auto row =
        observe(link, "SELECT quote_ident($1) AS role, EXISTS (SELECT FROM pg_roles WHERE rolname = $1) AS found",
                {name})
            .front();
    role_ = row.text("role");
    comment(purpose);
    if (!row.flag("found")) add(fmt::format("CREATE ROLE {} LOGIN;", role_));
    grant("CONNECT ON DATABASE " + server.database);
  }

  [[nodiscard]] const std::string& role() const { return role_; }
  [[nodiscard]] const std::string& text() const { return text_; }

  void add(const std::string& line) {
    if (lines_.insert(line).second) text_ += line + '\n';
  }
  void comment(std::string_view words) { add("-- " + printable(words)); }
  void grant(std::string_view what, std::string_view options = {}) {
    add(fmt::format("GRANT {} TO {}{};", what, role_, options));
  }

  void grant_on(const postgres::Rows::Row& relation, std::string_view privileges) {
    grant("USAGE ON SCHEMA " + relation.text("schema_name"));
    grant(fmt::format("{} ON {}", privileges, relation.text("sql_name")));
  }

 private:
  std::string role_;
  std::set<std::string> lines_;
  std::string text_;
};

class Script {
 public:
  Script(postgres::Link& link, const RoleNames& names)
      : link_(link),
        server_(postgres::read_server(link)),
        version_(link.connection().server_version()),
        checking_(link, names.checking, "For --dsn: check, sweep, verify, read and serve.", server_),
        maintenance_(link, names.maintenance, "For --maintenance-dsn: VACUUM and REINDEX, when an operator says so.",
                     server_),
        forget_(link, names.forget, "For forget, and --forget-dsn.", server_) {
    checking_.grant("pg_monitor");
  }

  void add(const Contract& contract) {
    const auto role = postgres::read_role(link_, contract.role);
    const postgres::Subject subject{link_, contract, role, server_};
    postgres::Catalog catalog(link_, subject.identity_for_any_range(), server_);
    const auto index_named = [&](const std::string& name) -> const IndexFacts& {
      const auto& lookup = catalog.look_up(name);
      if (!lookup.facts)
        throw std::invalid_argument(fmt::format("{}: {}", contract.name,
                                                lookup.failure ? lookup.failure->detail : "there is no index " + name));
      return *lookup.facts;
    };
    if (contract.role) take_role(checking_, role);
    for (const auto& selector : contract.selectors) {
      const auto& index = index_named(selector.index);
      let_read(checking_, subject, selector.statement);
      let_walk(subject, index);
      let_maintain(subject, index);
    }
    for (const auto& name : contract.also_maintain) let_maintain(subject, index_named(name));
    for (const auto& forget : contract.forgets) {
      for (const auto position : forget.selectors)
        let_forget(subject, contract.selectors[position], index_named(contract.selectors[position].index));
    }
  }

  std::string finish() {
    let_verify();
    if (forgets_) {
      forget_.comment("So that autovacuum yields its lock within a forget's deadline:");
      forget_.add(fmt::format("ALTER ROLE {} SET deadlock_timeout = '100ms';", forget_.role()));
    }
    return fmt::format(
        "-- For PostgreSQL {}. Run it as a superuser, leaving out any role that you do not want. No role gets a "
        "password.\n"
        "-- Print it again after adding a selector or a partition.\n\n{}\n{}{}",
        printable(server_.version), checking_.text(), maintenance_.text(), forgets_ ? "\n" + forget_.text() : "");
  }

 private:
  Relations relations(const postgres::Subject& subject, const sql::Values& names, bool with_partitions) {
    return postgres::Transaction(link_.connection(), postgres::catalog_limit, subject.identity_for_any_range())
        .query(queries::grant_relations, {sql::array_text(names), with_partitions ? "t" : "f", subject.contract.role})
        .all();
  }

  void take_role(Section& section, const RoleFacts& role) const {
    section.comment(fmt::format("Statements run as {}, and a member can do all that it can.", role.sql_name));
    section.grant(role.sql_name, version_ >= 160000 ? " WITH INHERIT FALSE" : "");
  }

  static void extend_application_role(Section& section, const RoleFacts& role, const postgres::Rows::Row& relation,
                                      std::string_view privilege) {
    section.comment(fmt::format("{} itself lacks this:", role.sql_name));
    section.add(fmt::format("GRANT USAGE ON SCHEMA {} TO {};", relation.text("schema_name"), role.sql_name));
    section.add(fmt::format("GRANT {} ON {} TO {};", privilege, relation.text("sql_name"), role.sql_name));
  }

  // The contract's role, being the application's, can run its statements already.
  void let_read(Section& section, const postgres::Subject& subject, const sql::Statement& statement) {
    if (subject.contract.role) return;
    sql::Values names;
    for (const auto& source : statement.sources) names.emplace_back(source.sql_name);
    for (const auto& relation : relations(subject, names, false)) section.grant_on(relation, "SELECT");
  }

  // Sweeps and digests read each partition directly: as the contract's role, unless a policy would hide rows from it.
  void let_walk(const postgres::Subject& subject, const IndexFacts& index) {
    for (const auto& relation : relations(subject, {index.table_sql_name}, true)) {
      if (!subject.contract.role || index.row_security)
        checking_.grant_on(relation, "SELECT");
      else if (!relation.flag("readable"))
        extend_application_role(checking_, subject.role, relation, "SELECT");
    }
    if (!index.row_security) return;
    if (!subject.contract.role)
      return checking_.comment(
          fmt::format("To sweep {}, which has row-level security, name the application's `role` in the contract.",
                      index.table_sql_name));
    checking_.comment("To find and sweep the ranges behind row-level security:");
    checking_.add(fmt::format("ALTER ROLE {} BYPASSRLS;", checking_.role()));
  }

  void let_maintain(const postgres::Subject& subject, const IndexFacts& index) {
    for (const auto& relation : relations(subject, {index.table_sql_name}, true)) {
      const auto owner = relation.text("owner");
      if (version_ >= 170000) {
        maintenance_.comment(fmt::format(
            "Only a member of the owner, {}, can also drop the copy that an interrupted rebuild leaves.", owner));
        maintenance_.grant_on(relation, "MAINTAIN");
      } else if (relation.flag("owner_is_superuser")) {
        maintenance_.comment(
            fmt::format("Before PostgreSQL 17 this takes the table's owner, and {} is a superuser. Give {} to another "
                        "role, and print this again.",
                        owner, index.table_sql_name));
      } else {
        maintenance_.comment(fmt::format(
            "Before PostgreSQL 17 this takes the table's owner, and a member can do all that {} can.", owner));
        maintenance_.grant(owner);
        maintenance_.grant("USAGE ON SCHEMA " + relation.text("schema_name"));
      }
    }
  }

  void let_forget(const postgres::Subject& subject, const Selector& selector, const IndexFacts& index) {
    forgets_ = true;
    if (subject.contract.role) take_role(forget_, subject.role);
    let_read(forget_, subject, selector.statement);
    if (selector.chunk) let_read(forget_, subject, selector.chunk->statement);
    for (const auto& relation : relations(subject, {index.table_sql_name}, false)) {
      if (!subject.contract.role) {
        forget_.grant_on(relation, "SELECT");
        forget_.grant_on(relation, "DELETE");
      } else if (!relation.flag("erasable")) {
        extend_application_role(forget_, subject.role, relation, "DELETE");
      }
    }
  }

  void let_verify() {
    const auto functions = observe(link_, queries::grant_amcheck).all();
    checking_.comment(functions.empty() ? "For verify: CREATE EXTENSION amcheck, and print this again."
                                        : "Only for verify:");
    for (const auto& function : functions) {
      checking_.grant("USAGE ON SCHEMA " + function.text("schema_name"));
      const auto what = "EXECUTE ON FUNCTION " + function.text("signature");
      if (function.flag("blocks_writers"))
        checking_.comment(fmt::format("GRANT {} TO {}; -- for --deep, which blocks writers", what, checking_.role()));
      else
        checking_.grant(what);
    }
  }

  postgres::Link& link_;
  ServerFacts server_;
  int version_;
  Section checking_;
  Section maintenance_;
  Section forget_;
  bool forgets_ = false;
};

}  // namespace

std::string grants_script(postgres::Link& link, const std::vector<Contract>& contracts, const RoleNames& names) {
  if (std::set{names.checking, names.maintenance, names.forget}.size() < 3)
    throw std::invalid_argument("the three roles need different names");
  Script script(link, names);
  for (const auto& contract : contracts) script.add(contract);
  return script.finish();
}

}  // namespace scanbound::draft
