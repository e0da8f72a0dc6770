#include "workload/trust.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <utility>

#include "embedded/queries.hpp"
#include "sql/mentions.hpp"
#include "sql/query.hpp"
#include "sql/quote.hpp"
#include "sql/statement_kind.hpp"
#include "workload/harmless_functions.hpp"

namespace scanbound::workload {
namespace {

constexpr Duration longest_lookup{10'000};

/// The server uses these for IN, BETWEEN, LIKE, SIMILAR TO, CASE, NULLIF, DISTINCT and USING, where the text has none.
constexpr std::string_view unwritten_operators[] = {
    "=", "<>", "<", ">", "<=", ">=", "~~", "!~~", "~~*", "!~~*", "~", "!~"};

/// Where a name without a schema is looked for.
enum class NameScope : std::uint8_t {
  search_path,  ///< The statement itself.
  catalog,      ///< What the server printed. It gives every other schema.
  anywhere,     ///< A function's body, which may run under any search_path.
};

struct Source {
  std::string text;
  NameScope scope = NameScope::search_path;
  std::string through;  ///< The object that it belongs to, for a message.
};

// Its reading part then reads the tables that refer to the one that it writes.
bool may_set_off_lookups(const std::string& statement) try {
  bool changes_rows = false;
  sql::parse_query(statement).for_each_query(
      [&](const sql::Query& query) { changes_rows |= query.writes() && query.verb != sql::Verb::insert; });
  return changes_rows;
} catch (const sql::SyntaxError&) {
  return true;
}

}  // namespace

/// One statement's way through the catalog, one level of definitions at a time.
class Trust::Walk {
 public:
  Walk(Trust& trust, pg::Link& link, const std::set<std::string>& path) : trust_(trust), link_(link), path_(path) {}

  Reach run(const std::string& statement) {
    follows_keys_ = may_set_off_lookups(statement);
    for (next_ = {{sql::part_that_runs(statement)}}; !next_.empty();) {
      const auto level = std::exchange(next_, {});
      std::vector<sql::Mentions> mentions;
      std::set<std::string> names;
      for (const auto& source : level) {
        for (const auto& mention : mentions.emplace_back(mentions_of(source)).names) names.insert(mention.name);
      }
      trust_.look_up(link_, names);
      for (std::size_t i = 0; i < level.size(); ++i) visit(level[i], mentions[i]);
    }
    return reach_;
  }

 private:
  sql::Mentions mentions_of(const Source& source) try {
    return sql::mentions_in(source.text);
  } catch (const sql::SyntaxError& error) {
    refuse(source, fmt::format("has text that cannot be read ({})", error.what()));
    return {};
  }

  void refuse(const Source& source, const std::string& what, const std::string& stranger = {}) {
    // An obstacle that no flag removes is the one to tell of.
    if (!reach_.obstacle.empty() && (reach_.stranger.empty() || !stranger.empty())) return;
    reach_.obstacle =
        source.through.empty() ? "it " + what : fmt::format("it reaches {}, which {}", source.through, what);
    reach_.stranger = stranger;
  }

  void refuse_stranger(const Source& source, const std::string& what, const Object& object) {
    refuse(source,
           fmt::format("uses {0} of the role {1}, whose code would run with this connection's privileges; --trust {1} "
                       "allows that",
                       what, object.stranger),
           object.stranger);
  }

  void visit(const Source& source, const sql::Mentions& mentions) {
    if (mentions.has_unicode_escapes) refuse(source, "spells a name with Unicode escapes");
    for (const auto& [name, qualifier, is_called, is_quoted, is_cast_to] : mentions.names) {
      if (source.scope == NameScope::anywhere && !is_quoted && (name == "execute" || name == "do"))
        refuse(source, "runs SQL that it puts together itself");
      for (const auto& object : trust_.objects_.at(name)) {
        const bool is_qualified = qualifier && boost::istarts_with(*qualifier, object.schema, std::locale::classic());
        // `ticket.title` calls title(ticket) where the table has no such column.
        const bool is_meant = object.kind != "function" || is_called || (qualifier && object.takes_one);
        if (is_meant && (is_qualified || is_visible(source, object))) take(source, name, object);
      }
    }
    visit_operators(source, mentions);
  }

  [[nodiscard]] bool is_visible(const Source& source, const Object& object) const {
    return source.scope == NameScope::anywhere || object.schema == "pg_catalog" ||
           (source.scope == NameScope::search_path && path_.contains(object.schema));
  }

  void visit_operators(const Source& source, const sql::Mentions& mentions) {
    for (const auto& [name, object] : *trust_.operators_) {
      // The server may read one run of symbols as two operators, so a part of it counts too.
      const bool is_used = std::ranges::contains(unwritten_operators, name) ||
                           std::ranges::any_of(mentions.symbols, [&](auto& symbol) { return symbol.contains(name); });
      // A plan does not print the schema of the operator behind IN or NULLIF.
      if (is_used && (source.scope != NameScope::search_path || is_visible(source, object) ||
                      std::ranges::contains(mentions.names, object.schema, &sql::Mention::name)))
        take(source, name, object);
    }
  }

  void take(const Source& source, const std::string& name, const Object& object) {
    if (!taken_.insert(&object).second) return;
    const auto full_name = fmt::format("{}.{}", object.schema, name);
    const auto what = object.kind == "function" ? full_name + "()" : fmt::format("the {} {}", object.kind, full_name);
    if (object.kind == "function") check_function(source, name, what, object);
    if (!object.stranger.empty()) refuse_stranger(source, what, object);
    if (object.kind == "relation") reach_.has_tables |= object.form != "v" && object.form != "c";
    if (object.kind == "relation" && object.form == "f")
      refuse(source, fmt::format("reads the foreign table {}, whose rows are on another server", full_name));
    if (object.reaches.find_first_not_of(' ') != std::string::npos)
      next_.push_back({object.reaches, NameScope::catalog, what});
    if (follows_keys_ && !object.referrers.empty()) next_.push_back({object.referrers, NameScope::catalog, what});
    if (!object.body.empty()) next_.push_back({object.body, NameScope::anywhere, what});
  }

  void check_function(const Source& source, const std::string& name, const std::string& what, const Object& object) {
    const bool is_compiled = object.form == "compiled";
    reach_.has_functions |= !is_compiled && source.through.empty();
    if (is_compiled && is_harmless(name, object.volatility)) return;
    if (object.volatility == 'v') {
      refuse(source, fmt::format("calls {}, which is VOLATILE: even in a read-only transaction it may take locks, or "
                                 "change something",
                                 what));
    } else if (is_compiled) {
      refuse(source, fmt::format("calls {}, which is not among the functions that are known to be harmless", what));
    } else if (object.form != "sql" && object.form != "plpgsql") {
      refuse(source, fmt::format("calls {}, whose code in {} cannot be followed", what, object.form));
    }
  }

  Trust& trust_;
  pg::Link& link_;
  const std::set<std::string>& path_;
  std::vector<Source> next_;
  std::set<const Object*> taken_;
  bool follows_keys_ = false;
  Reach reach_;
};

Trust::Trust(const std::vector<std::string>& trusted) : trusted_(sql::array_text({trusted.begin(), trusted.end()})) {}

void Trust::look_up(pg::Link& link, const std::set<std::string>& names) {
  sql::Values unknown;
  for (const auto& name : names) {
    if (!objects_.contains(name)) unknown.emplace_back(name);
  }
  if (unknown.empty() && operators_) return;
  const auto rows =
      pg::Transaction(link.connection(), longest_lookup, pg::Identity::observer().with({{"lock_timeout", "1s"}}))
          .query(embedded::queries::code_by_name, {sql::array_text(unknown), trusted_, operators_ ? "false" : "true"});
  if (!operators_) operators_.emplace();
  for (const auto& name : unknown) objects_[*name];
  for (const auto& row : rows.all()) {
    Object object{row.text("kind"),
                  row.text("schema"),
                  row.text("stranger"),
                  row.text("form"),
                  row.maybe_text("volatility").value_or("i").front(),
                  row.flag("takes_one"),
                  row.text("reaches"),
                  row.text("body"),
                  row.text("referrers")};
    if (object.kind == "operator") {
      operators_->emplace(row.text("given"), std::move(object));
    } else {
      objects_.at(row.text("given")).push_back(std::move(object));
    }
  }
}

const std::set<std::string>& Trust::schemas_of(pg::Link& link, const pg::Identity& identity) {
  auto name = identity.role.value_or("");
  for (const auto& setting : identity.settings) name += setting.name == "search_path" ? "\n" + setting.value : "";
  if (!paths_.contains(name)) {
    const auto rows =
        pg::observe(link, "SELECT pg_catalog.unnest(pg_catalog.current_schemas(true)) AS name", {}, identity);
    auto& schemas = paths_[name];
    for (const auto& row : rows.all()) schemas.insert(row.text("name"));
  }
  return paths_.at(name);
}

Reach Trust::reach_of(pg::Link& link, const pg::Identity& identity, const std::string& statement) {
  if (changes_.empty()) notice_changes(link);
  return Walk(*this, link, schemas_of(link, identity)).run(statement);
}

bool Trust::notice_changes(pg::Link& link) {
  const auto now = pg::observe(link, embedded::queries::code_changes).front().text("changes");
  if (std::exchange(changes_, now) == now) return false;
  objects_.clear();
  operators_.reset();
  paths_.clear();
  return true;
}

}  // namespace scanbound::workload
