#include "collect/write_effects.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <ranges>

#include "embedded/queries.hpp"

namespace scanbound::collect {
namespace {

constexpr std::size_t most_keys_followed = 200;
constexpr std::size_t deepest_cascade = 8;

/// What happens to the rows of one table.
struct Change {
  bool inserts = false;
  bool deletes = false;
  std::set<std::string> columns;  ///< Those that are updated.
  bool is_upsert = false;

  [[nodiscard]] std::int64_t events() const {
    return (inserts ? 4 : 0) | (deletes ? 8 : 0) | (columns.empty() ? 0 : 16);
  }
};

Change change_by(const sql::Query& write) {
  Change change{write.inserts, write.deletes};
  for (const auto& assignment : write.assignments)
    change.columns.insert(assignment.columns.begin(), assignment.columns.end());
  change.is_upsert = write.verb == sql::Verb::insert && !change.columns.empty();
  return change;
}

}  // namespace

/// One statement's way along the foreign keys.
class WriteEffects::Walk {
 public:
  Walk(WriteEffects& effects, pg::Transaction& transaction, BestPlan& best)
      : effects_(effects), transaction_(transaction), best_(best) {}

  /// One expression for each key that refers to the row `alias` of `table`.
  std::vector<std::string> lookups(Oid table, const std::string& alias, const Change& change) {
    const auto& written = effects_.written(transaction_, table);
    if ((written.triggers & change.events()) != 0)
      note(fmt::format("it may set off a trigger, a rule or a function on {}, whose work was not measured",
                       written.sql_name));
    const bool may_change_a_key = !std::ranges::includes(written.plain_columns, change.columns);
    if (written.hides_keys && (change.deletes || may_change_a_key))
      note(fmt::format(
          fmt::runtime(written.is_view ? "it writes through the view {}, so foreign keys were not followed"
                                       : "a foreign key to a part of {}, or to a generated column, was not followed"),
          written.sql_name));
    // An INSERT's reading part does not read the rows that are there already.
    if (change.is_upsert) {
      if (may_change_a_key && !written.keys.empty())
        note("its ON CONFLICT changes a key that others refer to, and they were not looked up");
      return {};
    }
    if (change.deletes || !change.columns.empty()) changed_.insert(table);
    std::vector<std::string> all;
    for (const auto& key : written.keys) {
      const bool changes_key =
          std::ranges::any_of(key.columns, [&](auto& each) { return change.columns.contains(each.referred); });
      if ((change.deletes || changes_key) && may_follow(key)) all.push_back(lookup(key, alias, change.deletes));
    }
    return all;
  }

  /// A probe of a check stops at the first row that refers. The server's goes on past those that the statement changed.
  void doubt_checks() {
    for (const auto& [table, key] : checked_) {
      if (changed_.contains(table))
        note(fmt::format("the check of {} may pass over rows that it has changed, which no probe does", key));
    }
  }

  void note(std::string what) {
    if (!std::ranges::contains(best_.unmeasured, what)) best_.unmeasured.push_back(std::move(what));
  }

 private:
  bool may_follow(const IncomingKey& key) {
    if (!key.indexed && !std::ranges::contains(best_.unindexed_keys, key.name, &UnindexedKey::name)) {
      const auto names = key.columns | std::views::transform([](auto& each) { return sql::quote_name(each.own); });
      best_.unindexed_keys.push_back({key.name, key.table_sql_name,
                                      fmt::format("CREATE INDEX {}ON {} ({});", key.partitioned ? "" : "CONCURRENTLY ",
                                                  key.table_sql_name, fmt::join(names, ", "))});
    }
    if (!key.readable) {
      note(fmt::format("the lookups for {} were not measured, since this role may not read all of {}", key.name,
                       key.table_sql_name));
    } else if (std::ranges::contains(path_, key.oid)) {
      note(fmt::format("its cascade along {} can repeat to any depth, and only one round was measured", key.name));
    } else if (followed_ == most_keys_followed || path_.size() == deepest_cascade) {
      note(fmt::format("only {} foreign keys, to a depth of {}, were followed", most_keys_followed, deepest_cascade));
    } else {
      return true;
    }
    return false;
  }

  std::string lookup(const IncomingKey& key, const std::string& outer, bool deletes) {
    const auto alias = fmt::format("{}{}", referring_alias, ++followed_);
    std::vector<std::string> tests;
    Change next;
    for (const auto& [own, referred, equals] : key.columns) {
      tests.push_back(fmt::format("{}.{} OPERATOR({}) {}.{}", outer, sql::quote_name(referred), equals, alias,
                                  sql::quote_name(own)));
      next.columns.insert(own);
    }
    const auto rows = fmt::format("FROM {}{} AS {} WHERE {}", key.partitioned ? "" : "ONLY ", key.table_sql_name, alias,
                                  fmt::join(tests, " AND "));
    const char action = deletes ? key.on_delete : key.on_update;
    const bool only_checks = action == 'a' || action == 'r';
    if (!key.is_plain)
      note(fmt::format(
          "{} has several columns, or two types or collations, so the server may look it up in another way", key.name));
    if (only_checks && key.indexed) checked_.emplace(key.table, key.name);
    // The check passes only where it finds no row. With an index that takes one descent, and without one a whole scan.
    // It is planned for all rows. The order by a constant hides the LIMIT from the planner, which might else scan the
    // table.
    if (only_checks && key.indexed)
      return fmt::format(
          "(SELECT pg_catalog.count(place) FROM (SELECT place FROM (SELECT {}.ctid AS place {} OFFSET 0) AS all_rows "
          "ORDER BY 0::int LIMIT 1) AS first_row)",
          alias, rows);
    if (deletes && action == 'c') next = {.deletes = true};
    std::string deeper;
    path_.push_back(key.oid);
    for (const auto& each : only_checks ? std::vector<std::string>{} : lookups(key.table, alias, next))
      deeper += fmt::format(" OPERATOR(pg_catalog.+) pg_catalog.count({})", each);
    path_.pop_back();
    return fmt::format("(SELECT pg_catalog.count({}.ctid){} {})", alias, deeper, rows);
  }

  WriteEffects& effects_;
  pg::Transaction& transaction_;
  BestPlan& best_;
  std::vector<Oid> path_;
  std::set<Oid> changed_;
  std::map<Oid, std::string>
      checked_;  // The tables of which only the first row that refers is read, with a key's name.
  std::size_t followed_ = 0;
};

const WriteEffects::Written& WriteEffects::written(pg::Transaction& transaction, Oid table) {
  if (const auto known = known_.find(table); known != known_.end()) return known->second;
  Written found;
  for (const auto& row : transaction.ask(embedded::queries::written_table, {std::to_string(table)}).all()) {
    std::tie(found.sql_name, found.is_view, found.hides_keys, found.triggers) =
        std::tuple(row.text("sql_name"), row.flag("is_view"), row.flag("hides_keys"), row.integer("triggers"));
    if (found.plain_columns.empty())
      boost::split(found.plain_columns, row.text("plain_columns"), boost::is_any_of("\n"));
    if (!row.maybe_text("key")) continue;
    if (found.keys.empty() || found.keys.back().oid != row.integer("key"))
      found.keys.push_back({row.integer("key"), row.text("key_name"), row.integer("child"), row.text("child_sql_name"),
                            row.flag("child_is_partitioned"), row.flag("readable"), row.flag("indexed"),
                            row.flag("is_plain"), row.text("on_delete").front(), row.text("on_update").front()});
    found.keys.back().columns.push_back({row.text("child_column"), row.text("written_column"), row.text("equals")});
  }
  return known_[table] = std::move(found);
}

void WriteEffects::add(pg::Transaction& transaction, const sql::Statement& write, BestPlan& best) {
  Walk walk(*this, transaction, best);
  std::map<const sql::Query*, sql::WriteDetails> details;
  bool adds_any = false;
  write.tree->for_each_query([&](const sql::Query& query) {
    if (!query.target) return;
    const auto table = transaction
                           .query("SELECT pg_catalog.to_regclass($1)::pg_catalog.oid AS scanbound_oid",
                                  {query.target->full_name.of(write.text)})
                           .front();
    if (!table.maybe_text("scanbound_oid")) return;  // Planning it then gives the server's own error.
    const auto oid = table.integer("scanbound_oid");
    const auto& own = details[&query] = {written(transaction, oid).is_view,
                                         walk.lookups(oid, query.target->alias_span.of(write.text), change_by(query))};
    adds_any |= own.is_view || !own.lookups.empty();
  });
  walk.doubt_checks();
  if (adds_any)
    best.judged_sql =
        sql::reading_part(*write.tree, write.text, [&](const sql::Query& query) { return details[&query]; })->whole;
}

}  // namespace scanbound::collect
