// No verdict may depend on what anything is called, or on the order of a WHERE's conditions.

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <boost/algorithm/string/replace.hpp>

#include "harness/statements.hpp"

namespace scanbound::testing {
namespace {

// Each word in angle brackets is a name.
constexpr const char* named_schema = R"(
CREATE TABLE <org> (<id> int PRIMARY KEY, <slug> text UNIQUE);
CREATE TABLE <doc> (<id> int PRIMARY KEY, <owner> int NOT NULL REFERENCES <org>, <mode> text, <at> int, <ref> uuid UNIQUE, <gone> bool);
CREATE TABLE <line> (<id> int PRIMARY KEY, <parent> int REFERENCES <doc> ON DELETE CASCADE, <at> int);
CREATE TABLE <log> (<owner> int, <at> int) PARTITION BY HASH (<owner>);
CREATE TABLE <part> PARTITION OF <log> FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE <rest> PARTITION OF <log> FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE INDEX <index> ON <doc> (<owner>, <at>); CREATE INDEX ON <log> (<owner>, <at>);
CREATE FUNCTION <function>(int) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
INSERT INTO <org> SELECT g, 'o' || g FROM generate_series(0, 49) g;
INSERT INTO <doc> SELECT g, g % 50, 'm' || g % 3, g, md5(g::text)::uuid, g % 9 = 0 FROM generate_series(1, 2000) g;
INSERT INTO <line> SELECT g, g, g FROM generate_series(1, 2000) g; INSERT INTO <log> SELECT g % 50, g FROM generate_series(1, 2000) g;
ANALYZE)";

struct NamedStatement {
  const char* head;
  std::vector<std::string> conditions;
  const char* tail;
  Growth growth;
};

std::vector<NamedStatement> named_statements() {
  return {{"SELECT <id> FROM <doc>",
           {"<owner> = 7", "<mode> = 'm1'", "NOT <gone>"},
           "ORDER BY <at> LIMIT 5",
           Growth::filtered},
          {"SELECT <id> FROM <doc>", {"<owner> = $1", "<at> > $2"}, "ORDER BY <at> LIMIT 5", Growth::constant},
          {"SELECT <id> FROM <doc>", {"<mode> = 'm1'", "<at> < 9"}, "ORDER BY <id> LIMIT 5", Growth::table},
          {"SELECT <at> FROM <doc>", {"<ref>::text = $1"}, "", Growth::table},
          {"SELECT <line>.<at> FROM <doc> JOIN <line> ON <line>.<parent> = <doc>.<id>",
           {"<owner> = $1"},
           "ORDER BY <doc>.<at> LIMIT 5",
           Growth::table},
          {"SELECT <b>.<slug> FROM <doc> <a> JOIN <org> <b> ON <b>.<id> = <a>.<owner>",
           {"<a>.<id> = $1"},
           "",
           Growth::constant},
          {"SELECT <at> FROM <log> <a>", {"<a>.<owner> = 7"}, "ORDER BY <at> DESC LIMIT 5", Growth::constant},
          {"SELECT (SELECT max(<id>) FROM <org>), count(*) FROM <doc>",
           {"<owner> = (SELECT <id> FROM <org> WHERE <slug> = $1)"},
           "",
           Growth::owner},
          {"SELECT <function>(<at>) FROM <doc>", {"<owner> = $1"}, "ORDER BY <at> LIMIT 5", Growth::unknown},
          {"DELETE FROM <doc>", {"<id> = $1"}, "", Growth::table}};
}

/// One choice of names, from those that look like a state, a key, a type, a keyword or another table's partition.
class Naming {
 public:
  explicit Naming(unsigned seed) {
    std::vector<std::string> names{"id",         "state",     "estate",    "kind",        "doc_type",  "status",
                                   "item",       "item_1",    "item_note", "item_note_2", "date",      "timestamp_ms",
                                   "value",      "key",       "subplan",   "initplan",    "\"Order\"", "\"a b\"",
                                   "\"select\"", "current_x", "zone",      "org"};
    std::ranges::shuffle(names, std::mt19937(seed));
    for (std::size_t i = 0;
         const std::string role : {"org", "doc", "line", "log", "part", "rest", "index", "function", "id", "slug",
                                   "owner", "mode", "at", "ref", "gone", "parent", "a", "b"}) {
      names_["<" + role + ">"] = seed == 0 ? "plain_" + role : names.at(i++);
    }
  }

  [[nodiscard]] std::string apply(std::string text) const {
    for (const auto& [role, name] : names_) boost::replace_all(text, role, name);
    return text;
  }

  [[nodiscard]] std::string role_of(const std::string& column) const {
    for (const auto& [role, name] : names_) {
      if (name == column || name == sql::quote_name(column)) return role;
    }
    return column;
  }

 private:
  std::map<std::string, std::string> names_;
};

std::vector<std::string> drafts_under(unsigned seed) {
  const Naming naming(seed);
  Database database;
  database.sql(naming.apply(named_schema));
  std::vector<std::string> drafts;
  for (auto [head, conditions, tail, growth] : named_statements()) {
    std::ranges::shuffle(conditions, std::mt19937(seed));
    const auto text = naming.apply(fmt::format("{} WHERE {} {}", head, fmt::join(conditions, " AND "), tail));
    const auto selector = drafted_contract(database.dsn(), text).selectors.at(0);
    EXPECT_EQ(name_of(*selector.growth), name_of(growth)) << text;
    auto& draft = drafts.emplace_back(
        fmt::format("{}: {} buffers, {} varied, by", head, selector.limits.buffer_budget(), selector.arity()));
    for (const auto& key : selector.range) draft += " " + naming.role_of(key);
  }
  return drafts;
}

TEST(Names, NeverChangeAVerdict) {
  const auto plain = drafts_under(0);
  for (const auto seed : seeds(12)) EXPECT_EQ(drafts_under(seed), plain) << "seed " << seed;
}

}  // namespace
}  // namespace scanbound::testing
