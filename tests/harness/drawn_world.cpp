#include "harness/drawn_world.hpp"
#include <fmt/format.h>
#include <map>
#include <ranges>
#include "harness/drawn_features.hpp"

namespace scanbound::testing {
namespace {

constexpr int teams = 100;
constexpr int teams_with_posts = 94;
constexpr const char* long_text = "(SELECT string_agg(md5(g::text), '') FROM generate_series(1, 20000) g)";

class Painter {
 public:
  Painter(unsigned seed, DrawnWorld& world)
      : dice_(seed), world_(world), victim_(12 + dice_.below(teams_with_posts - 12)) {}

  void paint() {
    const auto draw = [&] { return &features()[dice_.below(static_cast<int>(features().size()))]; };
    const std::vector chosen{draw(), draw()};
    const auto* everyday = &everyday_statements()[dice_.below(static_cast<int>(everyday_statements().size()))];
    make_tables();
    for (const auto* index :
         {chosen[0]->index, chosen[1]->index, dice_.pick({"(id)", "(id)", "(team)", "(author)", "(team, id)"})}) {
      if (!world_.story.contains(index) && !dice_.one_in(12)) tell(fmt::format("CREATE INDEX ON post {}", index));
    }
    if (dice_.one_in(10))
      tell("ALTER TABLE post ENABLE ROW LEVEL SECURITY; CREATE POLICY shown ON post USING (state <> 'spam')");
    const bool stale = dice_.one_in(3);
    if (stale) analyze();
    if (dice_.one_in(3)) world_.database.hold_snapshot();
    const auto hurt = [&](const Feature* feature) {
      damage(feature->damages[dice_.below(static_cast<int>(feature->damages.size()))]);
    };
    for (const auto* feature : chosen) {
      if (!dice_.one_in(3)) hurt(feature);
    }
    if (dice_.one_in(3)) hurt(everyday);
    if (!stale) analyze();
    for (const auto& drawn :
         {statement({chosen[0]}), statement({chosen[1]}), statement(chosen), statement({draw(), chosen[0], draw()})}) {
      if (!std::ranges::contains(world_.statements, drawn.sql, &Drawn::sql)) world_.statements.push_back(drawn);
    }
    world_.statements.emplace_back(statement({everyday})).is_everyday = true;
  }

 private:
  void tell(const std::string& sql) {
    world_.story += sql + "; ";
    world_.database.sql(sql);
  }

  void analyze() {
    tell(dice_.one_in(2) ? "ANALYZE post, reply, person, team" : "VACUUM ANALYZE post, reply, person, team");
  }

  std::string storage_of_posts() {
    constexpr const char* unattended = "WITH (autovacuum_enabled = off)";
    if (!dice_.one_in(5)) return unattended;
    if (dice_.one_in(6))
      return fmt::format(
          "PARTITION BY HASH ({0}); DO $$BEGIN FOR i IN 0..15 LOOP EXECUTE format('CREATE TABLE post_%s PARTITION OF "
          "post FOR VALUES WITH (MODULUS 16, REMAINDER %s) {1}', i, i); END LOOP; END$$",
          dice_.pick({"team", "team", "(team + 0)"}), unattended);  // The server prunes by no such expression.
    const auto [key, bounds] = dice_.pick<std::pair<const char*, const char*>>({{"id", "FROM (MINVALUE) TO (7000)"},
                                                                                {"id", "FROM (MINVALUE) TO (7000)"},
                                                                                {"author", "FROM (0) TO (2)"},
                                                                                {"team", "FROM (0) TO (50)"},
                                                                                {"team", "FROM (0) TO (96)"}});
    return fmt::format(
        "PARTITION BY RANGE ({0}); CREATE TABLE post_1 PARTITION OF post FOR VALUES {1} {2}; CREATE TABLE post_2 "
        "PARTITION OF post DEFAULT {2}",
        key, bounds, unattended);
  }

  // With short lists of common values the planner knows few teams by name, as where there are thousands.
  void make_tables() {
    const auto team =
        dice_.one_in(8)
            ? "1 + g % 4"
            : fmt::format("CASE WHEN g % {} = 0 THEN 1 WHEN g % 5 > 0 THEN 1 + g % 11 ELSE 12 + g / 5 % {} END",
                          dice_.pick({3, 37, 37}), teams_with_posts - 11);
    world_.database.sql(fmt::format(
        R"(
CREATE TABLE team AS SELECT generate_series(1, {0}) AS id, NULL::text AS logo; ALTER TABLE team ADD PRIMARY KEY (id);
CREATE TABLE person AS SELECT g AS id, g <> 9 AS active, repeat('p', 300) AS bio FROM generate_series(0, 399) g; ALTER TABLE person ADD PRIMARY KEY (id);
CREATE TABLE post (id int NOT NULL, team int, author int NOT NULL, gone date, state text DEFAULT 'open', tags int[] DEFAULT '{{1}}', body text DEFAULT repeat('b', 400), note text) {1};
CREATE TABLE reply (id serial, team int, post int, body text DEFAULT repeat('r', 400)) WITH (autovacuum_enabled = off);
INSERT INTO post (id, team, author) SELECT 10 * g, CASE WHEN g % 97 > 0 THEN {2} END, abs(hashint4(g)) % 4 FROM generate_series(1, 2200) g ORDER BY {3};
INSERT INTO reply (team, post) SELECT team, id FROM post WHERE id % 30 = 0;
ALTER TABLE post ADD FOREIGN KEY (team) REFERENCES team, ADD FOREIGN KEY (author) REFERENCES person, ALTER team SET STATISTICS {4}, ALTER body SET STORAGE PLAIN;
ALTER TABLE reply ADD FOREIGN KEY (team) REFERENCES team, ALTER team SET STATISTICS {4}, ALTER body SET STORAGE PLAIN;
CREATE INDEX ON reply (team, id); CREATE INDEX ON reply (post); CREATE VIEW live_post AS SELECT * FROM post WHERE gone IS NULL;
CREATE FUNCTION replies(int) RETURNS bigint {5} LANGUAGE sql AS 'SELECT count(body) FROM reply WHERE post = $1';
CREATE DOMAIN answered AS int CHECK (replies(VALUE) >= 0); CREATE EXTENSION pg_trgm; CREATE TYPE seat AS (team int, author int);
CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = replies); GRANT UPDATE, DELETE ON post, team TO checker)",
        teams, storage_of_posts(), team, dice_.pick({"g", "hashint4(g + 1)"}), dice_.pick({4, 4, 100}),
        dice_.pick({"STABLE", "IMMUTABLE"})));
  }

  // Each fills a page, so that a team can be badly hurt and still be smaller than eleven others.
  void add_posts(const char* column, const char* value, int author = 1) {
    tell(
        fmt::format("INSERT INTO post (id, team, author, {}, body) SELECT {} + g, {}, {}, {}, repeat('b', 4100) FROM "
                    "generate_series(1, 130) g",
                    column, dice_.pick({-5000, 7001, 30'000, 30'000, 30'000}), victim_, author, value));
  }

  // Changes who owns most posts, leaves no dead row, and gives the planner a way past the owner's index.
  void rewrite(const std::string& update) {
    tell(update + "; CREATE INDEX ON post (id)");
    tell("VACUUM (FULL, ANALYZE) post");
  }

  // They may be those of a team that has no post.
  int add_replies() {
    const int team = dice_.one_in(3) ? teams - 2 : victim_;
    tell(
        fmt::format("INSERT INTO reply (team, post, body) SELECT {0}, (SELECT {1}(id) FROM post WHERE team = {0}), "
                    "repeat('r', 4100) FROM generate_series(1, 200)",
                    team, dice_.pick({"max", "max", "min"})));
    return team;
  }

  void damage(Damage kind) {
    switch (kind) {
      case Damage::posts:
        return add_posts("state", "'open'");
      case Damage::spam:
        return add_posts("state", "'spam'");
      case Damage::gone:
        return add_posts("gone", "date '2020-01-01' + g");
      case Damage::no_tags:
        return add_posts("tags", "'{}'::int[]");
      case Damage::one_author:
        return add_posts("state", "'open'", 9);
      case Damage::replies:
        return void(add_replies());
      case Damage::dead_replies:
        return tell(fmt::format("DELETE FROM reply WHERE team = {}", add_replies()));
      case Damage::dead_posts:
        add_posts("state", "'open'", 8);
        return tell(fmt::format("DELETE FROM post WHERE author = 8 OR team = {} AND {}", victim_, dice_.one_in(2)));
      case Damage::busy_author:
        tell(
            "DO $$BEGIN FOR i IN 1..300 LOOP UPDATE person SET bio = repeat(i::text, 300) WHERE id = 9; END LOOP; "
            "END$$");
        return tell(fmt::format("UPDATE post SET author = 9 WHERE team = {}", victim_));
      case Damage::old_posts:
        return tell(fmt::format("UPDATE post SET id = -id WHERE team = {}", dice_.pick({2, victim_})));
      case Damage::rare_pair:
        rewrite(
            fmt::format("UPDATE post SET team = CASE WHEN id % 20 = 0 THEN {0} ELSE nullif(team, {0}) END, author = "
                        "CASE WHEN id % 20 = 0 THEN 2 + abs(id) % 300 ELSE 1 END",
                        victim_));
        return tell(fmt::format("INSERT INTO post (id, team, author) VALUES (1, {}, 1)", victim_));
      case Damage::flood:
        return tell(
            fmt::format("INSERT INTO post (id, team, author, body) SELECT g * 100 + 40000 * sign(g), {}, 1, '' FROM "
                        "generate_series(-15000, 15000) g",
                        victim_));
      case Damage::spam_of_each_author:
        return tell(fmt::format(
            "INSERT INTO post (id, team, author, state, body) SELECT 30000 + g, {}, g % 4, CASE WHEN g - 30 * (g % 4) "
            "BETWEEN 20 AND 140 THEN 'spam' ELSE 'open' END, repeat('b', 4100) FROM generate_series(1, 260) g",
            victim_));
      case Damage::long_note:
        return tell(fmt::format("UPDATE post SET note = {} WHERE team = {} AND id % 20 = 0 AND abs(id) < 40000",
                                long_text, victim_));
      case Damage::dropped_draft:
        return tell(
            fmt::format("ALTER TABLE post ADD draft text; UPDATE post SET draft = {} WHERE team = {} AND abs(id) < "
                        "40000; ALTER TABLE post DROP draft",
                        long_text, victim_));
      case Damage::long_logo:
        return tell(
            fmt::format("UPDATE team SET logo = {} WHERE id = {}", long_text, dice_.pick({victim_, teams - 4})));
      case Damage::gone_behind_a_policy:
        add_posts("gone", "date '2020-01-01' + g");
        return tell(
            fmt::format("ALTER TABLE post ENABLE ROW LEVEL SECURITY; DROP POLICY IF EXISTS own ON post; CREATE POLICY "
                        "own ON post USING (team <> {})",
                        victim_));
      case Damage::locked_spam:
        add_posts("state", "'spam'");
        return tell(
            "ALTER TABLE post ENABLE ROW LEVEL SECURITY; DROP POLICY IF EXISTS read ON post; DROP POLICY IF EXISTS "
            "changed ON post; "
            "CREATE POLICY read ON post FOR SELECT USING (true); CREATE POLICY changed ON post FOR UPDATE USING (state "
            "<> 'spam')");
      case Damage::dead_of_each_author:
        tell(
            fmt::format("INSERT INTO post (id, team, author, body) SELECT g, {}, g % 3, repeat('b', 4100) FROM "
                        "generate_series(1, 150) g",
                        teams - 4));
        return tell(fmt::format("DELETE FROM post WHERE team = {}", teams - 4));
      default:
        return mislead_the_planner(kind);
    }
  }

  void mislead_the_planner(Damage kind) {
    switch (kind) {
      case Damage::joint_statistics:
        tell(
            "CREATE STATISTICS IF NOT EXISTS joint ON team, author FROM post; ALTER TABLE post ALTER team SET "
            "STATISTICS 1");
        return rewrite(
            fmt::format("UPDATE post SET team = CASE WHEN id < 9000 THEN {} WHEN id % 30 > 0 THEN 1 ELSE team END, "
                        "author = CASE WHEN id < 9000 THEN 1 ELSE author END",
                        victim_));
      case Damage::new_state:
        return tell(
            "INSERT INTO post (id, author, state, body) SELECT 30000 + g, 1, 'new', repeat('b', 4100) FROM "
            "generate_series(1, 130) g");
      case Damage::spammer:
        return rewrite(fmt::format("UPDATE post SET team = {}, state = 'spam' WHERE id % 30 = 0", teams - 2));
      case Damage::absent_pair:
        return rewrite(
            "UPDATE post SET team = 1 + abs(id) / 10 % 6, author = CASE WHEN abs(id) / 10 % 6 = 5 THEN 2 + abs(id) / "
            "60 % 9 ELSE 1 END");
      case Damage::purged_pair:
        tell("CREATE STATISTICS IF NOT EXISTS joint ON team, author FROM post");
        rewrite(
            fmt::format("UPDATE post SET team = CASE WHEN id % 80 = 0 THEN {} ELSE 1 + abs(id) / 10 % 7 END, author = "
                        "CASE WHEN id % 80 = 0 THEN 1 ELSE 2 + abs(id) / 10 % 5 END",
                        victim_));
        tell("DELETE FROM post WHERE author = 1");
        return tell("VACUUM post");
      case Damage::left_by_vacuum:
        tell("CREATE INDEX ON person (left(bio, 9))");
        damage(Damage::busy_author);
        damage(Damage::dead_posts);
        return tell("VACUUM (INDEX_CLEANUP OFF) post, person");
      case Damage::child_tables:
        for (const int team : {victim_, victim_ + 1})
          tell(fmt::format(
              "CREATE TABLE IF NOT EXISTS reply_{0} (CHECK (team IN ({0}, {1}))) INHERITS (reply); INSERT INTO "
              "reply_{0} (team, body) SELECT {0}, repeat('r', 1900) FROM generate_series(1, 200); ANALYZE reply_{0}",
              team, teams - 1));
        return;
      case Damage::same_ids:
        add_posts("state", "'open'");
        return tell(fmt::format("UPDATE post SET id = 1 WHERE team = {}", victim_));
      case Damage::one_instant:
        return tell(
            "SET timezone = 'America/New_York'; DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET timezone FROM "
            "CURRENT', current_database()); END$$; INSERT INTO post (id, team, author, body) SELECT 30000 + g, 50 + g "
            "% 2, 1, repeat('b', 4100) FROM generate_series(1, 80) g");
      case Damage::ownerless:
        return tell(
            fmt::format("INSERT INTO post (id, team, author, body) SELECT -7 * g, CASE g WHEN 1 THEN {} END, 1, "
                        "repeat('b', 4100) FROM generate_series(1, 130) g",
                        victim_));
      case Damage::few_teams:
        return rewrite("UPDATE post SET team = 1 + abs(id) / 10 % 3");
      case Damage::only_spam:
        add_posts("state", "'spam'");
        return tell(fmt::format("UPDATE post SET team = {} WHERE state = 'spam'", teams - 2));
      case Damage::erased:
        rewrite(fmt::format("UPDATE post SET team = CASE WHEN id % 30 > 0 THEN {} ELSE 1 + abs(id) / 30 % 94 END",
                            teams - 3));
        tell(fmt::format("DELETE FROM post WHERE team = {}", teams - 3));
        return tell("VACUUM post");
      case Damage::purged:
        rewrite(fmt::format("UPDATE post SET team = {} WHERE id % 20 = 0", victim_));
        tell(fmt::format("DELETE FROM post WHERE team = {} AND id > 400", victim_));
        return tell("VACUUM post");
      default:
        throw std::logic_error("this damage is not written");
    }
  }

  Drawn statement(const std::vector<const Feature*>& used) {
    std::map<Slot, std::string> parts{{Slot::outputs, "p.id, p.body"}, {Slot::source, "post p"}};
    std::map<Slot, const Feature*> last;
    for (const auto* feature : used) last[feature->slot] = feature;
    // A whole statement takes pages with two columns and one parameter.
    if (last.contains(Slot::whole))
      std::erase_if(last, [](auto& each) { return each.first == Slot::outputs || each.first == Slot::parameter; });
    Drawn drawn;
    for (const auto& [slot, feature] : last) {
      parts[slot] = (slot == Slot::filter || slot == Slot::parameter ? " AND " : "") + std::string(feature->sql);
      if (feature->calls != nullptr) std::tie(drawn.calls, drawn.sample) = std::pair(feature->calls, feature->sample);
    }
    drawn.sql = fmt::format("SELECT {} FROM {} WHERE p.team = $1{}{} ORDER BY p.id {}", parts[Slot::outputs],
                            parts[Slot::source], parts[Slot::filter], parts[Slot::parameter],
                            dice_.pick({"DESC LIMIT 5", "DESC LIMIT 5", "LIMIT 5", "DESC LIMIT 10 OFFSET 5"}));
    if (last.contains(Slot::whole))
      drawn.sql = fmt::format(fmt::runtime(parts[Slot::whole]), "(" + drawn.sql + ")",
                              fmt::format("(SELECT id, body FROM reply WHERE team = $1 ORDER BY {} LIMIT 5)",
                                          dice_.pick({"id", "id DESC", "body"})));
    return drawn;
  }

  Dice dice_;
  DrawnWorld& world_;
  int victim_;
};

}  // namespace

DrawnWorld::DrawnWorld(unsigned seed) { Painter(seed, *this).paint(); }

}  // namespace scanbound::testing
