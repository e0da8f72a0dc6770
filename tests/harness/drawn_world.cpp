#include "harness/drawn_world.hpp"
#include <fmt/format.h>
#include <map>
#include <ranges>

namespace scanbound::testing {
namespace {

constexpr int teams = 100;
constexpr int teams_with_posts = 94;
constexpr const char* long_text = "(SELECT string_agg(md5(g::text), '') FROM generate_series(1, 20000) g)";

enum class Slot : std::uint8_t { outputs, source, filter, parameter, whole };
enum class Damage : std::uint8_t {
  posts,
  spam,
  gone,
  no_tags,
  one_author,
  dead_posts,
  replies,
  dead_replies,
  busy_author,
  old_posts,
  rare_pair,
  few_teams,
  only_spam,
  purged,
  flood,
  long_note,
  long_logo,
  dead_of_each_author,
  joint_statistics,
  new_state,
  spammer,
  absent_pair,
  ownerless
};

struct Feature {
  Slot slot;
  const char* sql;                   // In a whole statement, {0} is a page of posts and {1} a page of replies.
  std::vector<Damage> damages;       // Those that it may be sensitive to.
  const char* index = "(team, id)";  // The one that a developer would build for it.
  const char* calls = nullptr;
  const char* sample = "";
};

constexpr const char* teams_and_authors =
    "SELECT team || ', ' || author FROM post WHERE team IS NOT NULL UNION SELECT id || ', 1' FROM team";

constexpr const char* teams_and_cursors =
    "SELECT team || ', ' || id FROM post WHERE team IS NOT NULL AND id % 7 = 0 AND id BETWEEN -5000 AND 31000";

std::vector<Feature> parts_of_a_page() {
  using enum Slot;
  using enum Damage;
  return {{outputs, "p.id", {dead_posts, old_posts}},
          {outputs, "p.id, p.author", {few_teams, purged}},
          {outputs, "p.id, unnest(p.tags)", {no_tags}},
          {outputs, "p.id, md5(p.note)", {long_note}},
          {outputs, "p.id, replies(p.id)", {replies}},
          {outputs, "p.id, ### p.id", {replies}},
          {outputs, "DISTINCT p.id, p.state", {posts, dead_posts}},
          {outputs, "p.id, row_number() OVER (ORDER BY p.id)", {posts}},
          {outputs, "p.id, (SELECT max(r.body) FROM reply r WHERE r.post = p.id)", {replies, dead_replies}},
          {outputs, "p.id, (SELECT active FROM person WHERE id = length(p.note))", {long_note}},
          {outputs,
           "p.id, max((SELECT bio FROM person WHERE id = p.author)) OVER (ORDER BY p.id ROWS 3 PRECEDING)",
           {busy_author, posts}},
          {source, "live_post p", {gone}},
          {source, "post p JOIN person a ON a.id = p.author", {busy_author, dead_posts}},
          {source, "post p LEFT JOIN person a ON a.id = p.author AND a.active", {busy_author, one_author}},
          {source, "post p JOIN person a ON a.id = p.author AND a.active", {busy_author, one_author}},
          {source, "post p LEFT JOIN reply r ON r.post = p.id", {replies, dead_replies}},
          {source, "post p JOIN reply r ON r.post = p.id AND r.team = $1", {replies, dead_replies, posts}},
          {source,
           "post p LEFT JOIN LATERAL (SELECT body FROM reply WHERE post = p.id ORDER BY id LIMIT 1) r ON true",
           {replies, dead_replies}},
          {filter, "p.gone IS NULL", {gone}, "(team, gone, id)"},
          {filter, "p.state = 'open'", {spam, dead_posts}},
          {filter, "p.state = 'open'", {spam, dead_posts, old_posts, only_spam}, "(team, id) WHERE state = 'open'"},
          {filter, "lower(p.state) = 'open'", {spam, old_posts}, "(team, lower(state), id)"},
          {filter, "p.state IN ('open', 'held')", {spam}},
          {filter,
           "coalesce(length(p.note), 1) > 0",
           {long_note},
           "(team, id, coalesce(length(note), 1)); CREATE INDEX ON post (team)"},
          {filter, "p.author <> $1", {posts, rare_pair}},
          {filter, "p.author = 1", {joint_statistics, rare_pair}, "(team, author, id)"},
          {filter, "p.id > 0", {old_posts, purged}, "(id) WHERE team BETWEEN 40 AND 60"},
          {filter, "(p.state = 'open' OR p.author = 2)", {spam}},
          {filter, "NOT EXISTS (SELECT FROM reply x WHERE x.post = p.id)", {replies, dead_replies}},
          {filter, "p.author IN (SELECT id FROM person WHERE active)", {one_author, busy_author}},
          {parameter, "p.author = $2", {rare_pair, absent_pair}, "(team, author, id)", teams_and_authors},
          {parameter, "p.author = $2", {flood, one_author}, "(team, id, author)", teams_and_authors},
          {parameter, "p.gone IS NULL AND p.author = $2", {posts}, "(team, gone, author)", teams_and_authors},
          {parameter,
           "p.state = $2",
           {new_state},
           "(team, id); CREATE INDEX ON post (state)",
           "SELECT id || ', ' || quote_literal(state) FROM team, unnest(ARRAY['open', 'new']) state"},
          {parameter, "p.id < $2", {spam, dead_posts, purged}, "(team, id)", teams_and_cursors},
          {parameter,
           "p.state = 'open' AND p.id < $2",
           {ownerless, spam, posts},
           "(team, state, id); CREATE INDEX ON post (state, id)",
           teams_and_cursors},
          {parameter, "p.id < $2 AND p.id >= -910", {ownerless, dead_posts}, "(team, id)", teams_and_cursors},
          {parameter, "p.id >= $2 AND p.id < $2 + 200", {posts, spam}, "(team, id)", teams_and_cursors},
          {parameter,
           "p.id IS DISTINCT FROM (SELECT post FROM reply WHERE team = $2 ORDER BY body LIMIT 1)",
           {replies, dead_replies},
           "(team, id)",
           "SELECT id || ', ' || id FROM team",
           "[4, 4]"}};
}

std::vector<Feature> whole_statements() {
  using enum Slot;
  using enum Damage;
  return {
      {whole, "{0} UNION ALL {1}", {replies, dead_replies}},
      {whole, "{1} UNION {0} LIMIT 5", {replies, dead_replies, dead_posts}},
      {whole, "WITH a AS MATERIALIZED {0} SELECT * FROM a LIMIT 5", {dead_posts}},
      {whole, "SELECT * FROM {0} a FULL JOIN {1} b USING (id) LIMIT 5", {replies, dead_replies}},
      {whole, "SELECT (SELECT count(*) FROM {0} a), (SELECT count(body) FROM {1} b) LIMIT 1", {replies, dead_replies}},
      {whole, "SELECT b.body FROM team t LEFT JOIN {1} b ON true WHERE t.id = $1 LIMIT 5", {replies, dead_replies}},
      {whole, "SELECT md5(t.logo), a.id FROM team t LEFT JOIN {0} a ON true WHERE t.id = $1 LIMIT 5", {long_logo}},
      {whole,
       "SELECT id FROM post WHERE team = $1 AND author < 9 ORDER BY id LIMIT 1 FOR UPDATE",
       {one_author},
       "(team, id) INCLUDE (author)"},
      {whole,
       "SELECT body FROM post WHERE author IN (0, 1, 2) AND team = $1 ORDER BY author, id LIMIT 5",
       {dead_of_each_author},
       "(author, team, id)"},
      {whole,
       "{0} UNION ALL (SELECT id, body FROM reply WHERE team = $2 ORDER BY body LIMIT 5) LIMIT 10",
       {replies},
       "(team, id)",
       "SELECT id || ', ' || id FROM team",
       "[4, 4]"},
      {whole,
       "{0} UNION ALL (SELECT id, body FROM reply WHERE team = $2 ORDER BY body LIMIT 5) LIMIT 10",
       {replies, spam},
       "(team, id)",
       "SELECT a.id || ', ' || b.id FROM team a, team b WHERE b.id IN (1, a.id)"},
      {whole,
       "{0} UNION ALL (SELECT id, body FROM reply WHERE team = $1 - 4 ORDER BY body LIMIT 5) LIMIT 10",
       {replies}},
      {whole,
       "SELECT (SELECT bio FROM person WHERE id = author) FROM post WHERE team = $1 GROUP BY CUBE (author, state, "
       "gone) ORDER BY 1 LIMIT 5",
       {posts, busy_author}},
      {whole,
       "SELECT body FROM post WHERE team = $1 AND gone < $2 ORDER BY gone DESC LIMIT 5",
       {gone},
       "(team, gone)",
       "SELECT id || ', ' || quote_literal(coalesce((SELECT max(gone) FROM post WHERE team = team.id), '2020-01-01')) "
       "FROM team"}};
}

std::vector<Feature> statements_of_one_table() {
  using enum Slot;
  using enum Damage;
  return {{whole, "SELECT count(body) FROM reply WHERE team = $1", {replies}},
          {whole,
           "SELECT id, body FROM post WHERE abs(team) = $1 ORDER BY id DESC LIMIT 5",
           {purged, few_teams},
           "(abs(team), id)"},
          {whole,
           "SELECT id, body FROM post WHERE abs(team) = $1 AND state = 'open' ORDER BY id DESC LIMIT 5",
           {spammer},
           "(abs(team), id) WHERE state = 'open'; CREATE INDEX ON post (abs(team))"},
          {whole,
           "SELECT id, body FROM post WHERE abs(team) = $1 ORDER BY id DESC LIMIT 5",
           {purged, few_teams, spammer},
           "USING hash (abs(team))"},
          {whole,
           "SELECT body FROM post WHERE team = $1 LIMIT 5",
           {few_teams, purged},
           "USING brin (team) WITH (pages_per_range = 2)"},
          {whole,
           "SELECT body FROM post WHERE team = $1 AND id >= $2 LIMIT 5",
           {old_posts, few_teams},
           "(team, id)",
           teams_and_cursors},
          {whole, "SELECT body FROM post WHERE team = $1 ORDER BY id LIMIT 5 OFFSET (3 - 1) * 10", {posts, dead_posts}},
          {whole, "SELECT body FROM post WHERE team = $1 OR $1 = 100 ORDER BY body LIMIT 5", {posts}},
          {whole,
           "SELECT body FROM post WHERE team = $1 OR tags @> ARRAY[$1::int - 90] ORDER BY body LIMIT 5",
           {posts},
           "USING gin (tags)"},
          {whole,
           "(SELECT id, body FROM post WHERE team = $1 AND state = 'open' ORDER BY id LIMIT 5) UNION ALL "
           "(SELECT id, body FROM post WHERE team = $1 AND state = 'spam' ORDER BY body LIMIT 5) LIMIT 10",
           {only_spam},
           "(team, id) WHERE state = 'open'"},
          {whole,
           "SELECT (SELECT count(body) FROM reply WHERE team = $1 AND id % 40 = n) FROM generate_series(1, 40) n",
           {replies, dead_replies}},
          {whole,
           "SELECT author, max(body) FROM post WHERE team = $1 AND author > $2 GROUP BY author ORDER BY author LIMIT 1",
           {posts},
           "(team, author)",
           teams_and_authors},
          {whole,
           "SELECT body FROM reply WHERE team IN ($1, $2)",
           {replies, dead_replies},
           "(team, id)",
           "SELECT a.id || ', ' || b.id FROM team a, team b WHERE b.id < 3",
           "[4, 5]"}};
}

const std::vector<Feature>& features() {
  static const auto all = std::vector{parts_of_a_page(), whole_statements(), statements_of_one_table()} |
                          std::views::join | std::ranges::to<std::vector>();
  return all;
}

class Painter {
 public:
  Painter(unsigned seed, DrawnWorld& world)
      : dice_(seed), world_(world), victim_(12 + dice_.below(teams_with_posts - 12)) {}

  void paint() {
    const auto draw = [&] { return &features()[dice_.below(static_cast<int>(features().size()))]; };
    const std::vector chosen{draw(), draw()};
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
    for (const auto* feature : chosen) {
      if (!dice_.one_in(3)) damage(feature->damages[dice_.below(static_cast<int>(feature->damages.size()))]);
    }
    if (!stale) analyze();
    for (const auto& drawn :
         {statement({chosen[0]}), statement({chosen[1]}), statement(chosen), statement({draw(), chosen[0], draw()})}) {
      if (!std::ranges::contains(world_.statements, drawn.sql, &Drawn::sql)) world_.statements.push_back(drawn);
    }
  }

 private:
  void tell(const std::string& sql) {
    world_.story += sql + "; ";
    world_.database.sql(sql);
  }

  void analyze() {
    tell(dice_.one_in(2) ? "ANALYZE post, reply, person, team" : "VACUUM ANALYZE post, reply, person, team");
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
CREATE OPERATOR ### (RIGHTARG = int, FUNCTION = replies); GRANT UPDATE ON post TO checker)",
        teams,
        dice_.one_in(6) ? "PARTITION BY RANGE (id); CREATE TABLE post_1 PARTITION OF post FOR VALUES FROM (MINVALUE) "
                          "TO (7000) WITH (autovacuum_enabled = off);"
                          "CREATE TABLE post_2 PARTITION OF post DEFAULT WITH (autovacuum_enabled = off)"
                        : "WITH (autovacuum_enabled = off)",
        team, dice_.pick({"g", "hashint4(g + 1)"}), dice_.pick({4, 4, 100}), dice_.pick({"STABLE", "IMMUTABLE"})));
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
      case Damage::long_note:
        return tell(fmt::format("UPDATE post SET note = {} WHERE team = {} AND id % 20 = 0", long_text, victim_));
      case Damage::long_logo:
        return tell(
            fmt::format("UPDATE team SET logo = {} WHERE id = {}", long_text, dice_.pick({victim_, teams - 4})));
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
