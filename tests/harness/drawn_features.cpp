#include "harness/drawn_features.hpp"

#include <ranges>

namespace scanbound::testing {
namespace {

using enum Slot;
using enum Damage;

constexpr const char* teams_and_authors =
    "SELECT team || ', ' || author FROM post WHERE team IS NOT NULL UNION SELECT id || ', 1' FROM team";

constexpr const char* all_teams_and_authors =
    "SELECT id || ', ' || author FROM team, unnest('{1, 2, 9}'::int[]) author";

// Some pages of each team, and the first from either end. The calls are sorted as text, and the first stands for the
// usual.
constexpr const char* teams_and_cursors =
    "SELECT team || ', ' || id FROM post WHERE team IS NOT NULL AND id % 7 = 0 AND id BETWEEN -5000 AND 31000 "
    "UNION SELECT id || ', 9 * ' || far FROM team, unnest('{-999999, 999999}'::int[]) far";

std::vector<Feature> parts_of_a_page() {
  return {
      {outputs, "p.id", {dead_posts, old_posts}},
      {outputs, "p.id, p.author", {few_teams, purged, erased}},
      {outputs, "p.id, unnest(p.tags)", {no_tags}},
      {outputs, "p.id, md5(p.note)", {long_note}},
      {outputs, "p.id, md5(to_jsonb(p)::text)", {long_note, dropped_draft}},
      {outputs, "p.id, replies(p.id)", {replies}},
      {outputs, "p.id, ### p.id", {replies}},
      {outputs, "DISTINCT p.id, p.state", {posts, dead_posts}},
      {outputs, "p.id, row_number() OVER (ORDER BY p.id)", {posts}},
      {outputs, "p.id, (SELECT max(r.body) FROM reply r WHERE r.post = p.id)", {replies, dead_replies}},
      {outputs, "p.id, (SELECT active FROM person WHERE id = length(p.note))", {long_note}},
      {outputs,
       "p.id, max((SELECT bio FROM person WHERE id = p.author)) OVER (ORDER BY p.id ROWS 3 PRECEDING)",
       {busy_author, posts}},
      {outputs, "p.id, CASE WHEN $1 > 11 THEN (SELECT max(body) FROM reply WHERE post = p.id) END", {replies}},
      {outputs, "p.id, CASE WHEN p.author = 9 THEN obj_description(p.id, 'pg_class') END", {busy_author, one_author}},
      {outputs,
       "p.id, (SELECT bio FROM person WHERE id = nullif(p.author, 1) + 300) < ANY (SELECT id::text FROM team)",
       {one_author, posts}},
      {outputs, "p.id, p.id::answered", {replies}},
      {source, "live_post p", {gone}},
      {source, "post p JOIN person a ON a.id = p.author", {busy_author, dead_posts}},
      {source, "post p LEFT JOIN person a ON a.id = p.author AND a.active", {busy_author, one_author}},
      {source, "post p JOIN person a ON a.id = p.author AND a.active", {busy_author, one_author}},
      {source, "post p LEFT JOIN person a ON a.id = p.author", {left_by_vacuum, busy_author}},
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
      {parameter, "p.author = $2", {rare_pair, absent_pair, purged_pair}, "(team, author, id)", teams_and_authors},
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
       {ownerless, spam, posts, spam_of_each_author},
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
       "{0} UNION ALL (SELECT id, body FROM reply WHERE team = (SELECT $1) ORDER BY body LIMIT 5) LIMIT 10",
       {replies}},
      {whole,
       "SELECT coalesce((SELECT max(body) FROM {0} a), (SELECT max(body) FROM reply WHERE team = 1)) FROM team WHERE "
       "id = $1 LIMIT 1",
       {posts, dead_posts}},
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

std::vector<Feature> statements_with_rival_plans() {
  return {{whole,
           "SELECT body FROM (SELECT * FROM post WHERE team = $1 AND id > $2 ORDER BY id OFFSET 1) page WHERE state = "
           "'open' LIMIT 5",
           {spam},
           "(team, id)",
           teams_and_cursors},
          {whole,
           "SELECT body FROM post WHERE team = $1 AND author = $2 LIMIT 5",
           {one_author, absent_pair},
           "(team, author, left(body, 400)); CREATE INDEX ON post (author)",
           all_teams_and_authors},
          {whole,
           "SELECT body FROM post WHERE team = $1 AND author IN (0, 1, 2, 3) AND id > $2 AND state = 'open' ORDER BY "
           "author, id LIMIT 5",
           {spam_of_each_author},
           "(team, author, id)",
           teams_and_cursors},
          {whole,
           "SELECT body FROM post WHERE team = $1 AND id > $2 AND state = 'open' ORDER BY id LIMIT 5",
           {spam_of_each_author, spam},
           "(team, id)",
           teams_and_cursors},
          {whole,
           "SELECT id FROM post WHERE team = $1 AND (author, gone) > ($2, $3) ORDER BY author, gone LIMIT 5",
           {flood, gone},
           "(team, author, gone, id)",
           "SELECT id || ', 1, ' || quote_literal('2020-01-01') FROM team"},
          {whole,
           "SELECT body FROM post WHERE team = $1 ORDER BY id LIMIT 5",
           {old_posts, few_teams},
           "USING brin (team) WITH (pages_per_range = 1); CREATE INDEX ON post (team, id)"},
          {whole,
           "SELECT author FROM post WHERE team = $1 AND id < $2 ORDER BY id DESC LIMIT 5",
           {dead_posts, posts},
           "(team, id); CREATE INDEX ON post (team, id, author)",
           teams_and_cursors},
          {whole,
           "SELECT (SELECT max(body) FROM reply WHERE team = 1) FROM post WHERE team = $1 HAVING count(*) + 98 = $1 "
           "LIMIT 1",
           {posts, replies}},
          {whole,
           "SELECT a.body FROM post a JOIN post b USING (id) WHERE a.team = $1 AND b.team = 12 LIMIT 5",
           {posts, flood}},
          {whole,
           "SELECT r.id FROM post p LEFT JOIN reply r ON r.team = (SELECT id FROM person WHERE id = p.author) WHERE "
           "p.team = $1 ORDER BY 1 LIMIT 5",
           {busy_author, replies}}};
}

std::vector<Feature> statements_of_one_table() {
  return {{whole, "SELECT count(body) FROM reply WHERE team = $1", {replies}},
          {whole, "SELECT body FROM reply WHERE team = $1 ORDER BY id LIMIT 5", {child_tables, dead_replies}},
          {whole,
           "WITH own AS (SELECT * FROM post WHERE team = $1), top AS (SELECT * FROM own ORDER BY id / 10 FETCH FIRST 3 "
           "ROWS WITH TIES) SELECT body FROM top ORDER BY id LIMIT 5",
           {same_ids},
           "(team, (id / 10))"},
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
           "SELECT a.id || ', ' || b.id FROM team a, team b WHERE b.id < 3 OR b.id = a.id",
           "[4, 5]"}};
}

std::vector<Feature> other_ways_to_name_a_team() {
  return {{whole,
           "SELECT body FROM post WHERE team = current_setting('app.team')::int ORDER BY id DESC LIMIT 5",
           {purged, few_teams, old_posts, dead_posts}},
          {whole,
           "(SELECT body FROM post WHERE team = current_setting('app.team')::int ORDER BY id LIMIT 5) UNION ALL "
           "(SELECT body FROM reply WHERE team = current_setting('app.team')::int ORDER BY body LIMIT 5) LIMIT 10",
           {replies, dead_replies}},
          {whole,
           "SELECT body FROM post WHERE team::text = $1 ORDER BY id LIMIT 5",
           {posts, few_teams},
           "USING gist ((team::text) gist_trgm_ops); CREATE INDEX ON post ((team::text), id)",
           "SELECT quote_literal(id) FROM team"},
          {whole,
           "SELECT r.body FROM team t JOIN reply r ON r.team = t.id WHERE t.id = ANY ($1) ORDER BY r.body LIMIT 5",
           {replies},
           "(team, id)",
           "SELECT quote_literal(ARRAY[id]) FROM team",
           "[[4]]"},
          {whole,
           "SELECT body FROM post WHERE team = ANY ($1) ORDER BY id LIMIT 100",
           {new_state},
           "(team); CREATE INDEX ON post (id) WHERE state = 'new'",
           "SELECT quote_literal(ARRAY[id]) FROM team UNION SELECT quote_literal('{}')",
           "[[40]]"},
          {whole,
           "SELECT body FROM post WHERE team = $1::numeric::int AND abs(team) = $1 LIMIT 5",
           {posts},
           "(team, id)",
           "SELECT (id + part)::text FROM team, unnest('{0, 0.2}'::numeric[]) part"},
          {whole,
           "SELECT md5(x) FROM post AS p (id, team, author, gone, state, tags, body, x) WHERE team = $1 LIMIT 5",
           {long_note}},
          {whole,
           "SELECT body FROM post WHERE (team, nullif(author, 9))::seat = $1::seat ORDER BY body LIMIT 5",
           {one_author},
           "(((team, nullif(author, 9))::seat), id)",
           "SELECT DISTINCT quote_literal((team, nullif(author, 9))::seat) FROM post"},
          {whole,
           "SELECT body FROM post WHERE timestamp '2020-03-06 00:30' + team * interval '1 hour' = $1::timestamptz "
           "ORDER BY body LIMIT 5",
           {one_instant},
           "((timestamp '2020-03-06 00:30' + team * interval '1 hour'))",
           "SELECT quote_literal(timestamp '2020-03-06 00:30' + id * interval '1 hour') FROM team"},
          {whole, "SELECT body FROM post WHERE team = $1::bigint ORDER BY id DESC LIMIT 5", {left_by_vacuum, purged}}};
}

std::vector<Feature> statements_with_other_cursors() {
  return {
      {whole,
       "SELECT body FROM live_post WHERE team = $1 AND id > $2 ORDER BY id LIMIT 5",
       {gone_behind_a_policy},
       "(team, id)",
       "SELECT team || ', ' || unnest(ARRAY[min(id), max(id)]) FROM live_post WHERE team IS NOT NULL GROUP BY team"},
      {whole,
       "SELECT sum(author) FROM (SELECT author FROM post WHERE team = $1 AND id > $2 ORDER BY id) newer LIMIT 1",
       {posts, flood},
       "(team, id) INCLUDE (author); CREATE INDEX ON post (team, id)",
       teams_and_cursors},
      {whole,
       "SELECT id FROM post WHERE team = $1 AND (author, id) > ($2, $3) ORDER BY author, id DESC LIMIT 5",
       {flood},
       "(team, author, id DESC)",
       "SELECT team || ', ' || author || ', ' || max(id) FROM post WHERE team IS NOT NULL GROUP BY team, author"},
      {whole,
       "SELECT body FROM post WHERE team = $1 AND state = 'open' AND id > $2 AND id < $2 + 200 ORDER BY id, body LIMIT "
       "5",
       {posts, spam_of_each_author},
       "(team, id) WHERE state = 'open'",
       teams_and_cursors},
      {whole,
       "SELECT id FROM post WHERE team = $1 AND (author, id) > ($2, $3) ORDER BY author DESC, id DESC LIMIT 5",
       {flood},
       "(team, author, id) WITH (fillfactor = 30)",
       "SELECT team || ', ' || author || ', ' || max(id) FROM post WHERE team IS NOT NULL GROUP BY team, author"}};
}

std::vector<Feature> statements_that_read_more_than_a_stretch() {
  return {
      {whole, "SELECT id FROM post WHERE team = $1 ORDER BY author LIMIT 2", {posts, few_teams}, "(author, team, id)"},
      {whole,
       "SELECT coalesce((SELECT body FROM post WHERE team = $1 AND author = $2 ORDER BY id LIMIT 1), (SELECT body FROM "
       "post WHERE team = $1 ORDER BY body LIMIT 1)) LIMIT 1",
       {posts, absent_pair},
       "(team, author, id)",
       all_teams_and_authors},
      {whole,
       "SELECT body FROM post JOIN person a ON a.id = author WHERE (team = $1 OR state = 'new') AND a.id + 97 <> $1 "
       "LIMIT 5",
       {new_state},
       "(team); CREATE INDEX ON post (state)"},
      {whole,
       "SELECT body FROM {0} a UNION ALL SELECT CASE WHEN id = $1 THEN md5(logo) END FROM team WHERE id > 90 LIMIT 15",
       {long_logo}},
      {whole,
       "{0} UNION ALL (SELECT id, body FROM post WHERE team = $1 ORDER BY author, id LIMIT 2) LIMIT 10",
       {dead_of_each_author, dead_posts},
       "(team, id); CREATE INDEX ON post (team, author, id)"},
      {whole,
       "SELECT body FROM post WHERE team = $1 AND author IN (1, 2, 3, 8) LIMIT 5",
       {dead_posts, flood},
       "(team, left(body, 400), author)"}};
}

// A DELETE that is rolled back leaves no dead row.
std::vector<Feature> writes_and_locks() {
  return {
      {whole, "SELECT body FROM post WHERE team = $1 ORDER BY id DESC LIMIT 1 FOR SHARE", {locked_spam, dead_posts}},
      {whole, "SELECT max(id) FROM (SELECT id FROM post WHERE team = $1 FOR UPDATE) own LIMIT 1", {posts}},
      {whole,
       "WITH gone AS (DELETE FROM post WHERE team = $1 AND author = 9 RETURNING 1) SELECT 1 FROM gone LIMIT 1",
       {one_author},
       "(team, author)"},
      {whole,
       "DELETE FROM post p WHERE team = $1 AND author = 9 RETURNING (SELECT max(body) FROM reply WHERE post + 0 = "
       "p.id)",
       {one_author},
       "(team, author)"},
      {whole,
       "DELETE FROM post WHERE id IN (SELECT id FROM post WHERE team = $1 ORDER BY id DESC LIMIT 5)",
       {dead_posts, same_ids}},
      {whole,
       "DELETE FROM post p WHERE team = $1 AND author = 9 AND EXISTS (SELECT FROM post o WHERE o.team = p.team AND "
       "o.id + p.id = 1)",
       {one_author},
       "(team, author, id)"},
      {whole,
       "SELECT t.id FROM team t LEFT JOIN (SELECT team, max(body) FROM reply GROUP BY 1) r ON r.team = t.id WHERE t.id "
       "= $1 LIMIT 1 FOR SHARE OF t",
       {replies}}};
}

}  // namespace

const std::vector<Feature>& features() {
  static const auto all = std::vector{parts_of_a_page(),
                                      whole_statements(),
                                      statements_with_rival_plans(),
                                      statements_of_one_table(),
                                      other_ways_to_name_a_team(),
                                      statements_with_other_cursors(),
                                      statements_that_read_more_than_a_stretch(),
                                      writes_and_locks()} |
                          std::views::join | std::ranges::to<std::vector>();
  return all;
}

const std::vector<Feature>& everyday_statements() {
  static const std::vector<Feature> all{
      {whole, "SELECT bio FROM person WHERE id = $1 LIMIT 1", {busy_author, left_by_vacuum}},
      {whole, "SELECT md5(logo) FROM team WHERE id = $1 LIMIT 1", {long_logo}},
      {whole,
       "SELECT bio, md5(logo) FROM team t RIGHT JOIN person a USING (id) WHERE a.id = $1 LIMIT 1",
       {long_logo, busy_author}},
      {whole,
       "SELECT bio FROM person WHERE id IN ($1, $2, $3) LIMIT 3",
       {busy_author, left_by_vacuum},
       "",
       "SELECT id || ', 9, ' || id + 200 FROM team",
       "[4, 5, 6]"},
      {whole,
       "SELECT id FROM person WHERE bio = $1",
       {busy_author},
       "",
       "SELECT quote_literal(bio) FROM person UNION SELECT quote_literal('nobody')"},
      {whole, "SELECT EXISTS (SELECT FROM post WHERE team = $1) LIMIT 1", {dead_posts, erased}},
      {whole,
       "SELECT id FROM team t WHERE id = $1 AND EXISTS (SELECT FROM reply WHERE team = t.id) LIMIT 1",
       {dead_replies}},
      {whole, "SELECT max(id) FROM post WHERE team = $1 LIMIT 1", {dead_posts, old_posts, erased}},
      {whole, "SELECT count(*) FROM post WHERE team = $1 AND gone IS NULL", {gone, dead_posts}},
      {whole, "SELECT state, count(*) FROM post WHERE team = $1 GROUP BY state", {spam, dead_posts}},
      {whole, "SELECT DISTINCT ON (author) id FROM post WHERE team = $1 ORDER BY author, id DESC", {posts, dead_posts}},
      {whole,
       "SELECT body FROM reply WHERE post = $1 ORDER BY id LIMIT 5",
       {replies, dead_replies},
       "",
       "SELECT post::text FROM reply WHERE post IS NOT NULL UNION SELECT unnest(ARRAY[min(id), max(id)])::text FROM "
       "post GROUP BY team"}};
  return all;
}

}  // namespace scanbound::testing
