// Statements that look as if a bound covered every owner, while one call is over budget.

#include "harness/shops_test.hpp"

namespace scanbound::testing {
namespace {

struct Trap {
  const char* name;
  const char* schema;
  const char* later;  // After ANALYZE.
  const char* statement;
  const char* call;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
void PrintTo(const Trap& trap, std::ostream* out) { *out << trap.name; }

constexpr const char* a_shop_whose_lanes_tie =
    "CREATE TABLE sale AS SELECT g AS id, g % 200 AS shop, CASE g % 200 WHEN 77 THEN 0 ELSE g END AS lane, repeat('x', "
    "400) AS pad FROM generate_series(1, 30000) g WHERE g % 200 <> 77 OR g < 28000; INSERT INTO sale SELECT g, 1000 + "
    "g, g FROM generate_series(1, 10) g; CREATE INDEX ON sale (shop, lane); CREATE VIEW shown AS SELECT * FROM sale";

constexpr Trap traps[] = {
    {"APairOfCommonValuesThatNoRowHas",
     "UPDATE item SET shop = 1 + id % 2, lane = 1 + id % 2 WHERE id % 11 > 0; CREATE INDEX ON item (id); CREATE INDEX "
     "ON item (shop, lane, id)",
     "", "SELECT pad FROM item WHERE shop = $1 AND lane = $2 ORDER BY id DESC LIMIT 5", "1, 2"},
    {"ALargeGroupBehindACursor",
     "UPDATE item SET shop = id % 20, lane = id / 20; INSERT INTO item (shop, lane) SELECT 7, 250 FROM "
     "generate_series(1, 4000); CREATE INDEX ON item (shop, lane)",
     "", "SELECT lane, max(pad) FROM item WHERE shop = $1 AND lane > $2 GROUP BY lane ORDER BY lane LIMIT 10",
     "7, 249"},
    {"ABranchThatThePartialIndexLacks",
     "UPDATE item SET state = 'held' WHERE id > 6000; CREATE INDEX ON item (shop, id) WHERE state = 'open'; CREATE "
     "INDEX ON item (shop) WHERE state = 'held'",
     "INSERT INTO item (shop, state) SELECT 777, 'held' FROM generate_series(1, 4000)",
     "(SELECT pad FROM item WHERE shop = $1 AND state = 'open' ORDER BY id LIMIT 5) UNION ALL (SELECT pad FROM item "
     "WHERE shop = $1 AND state = 'held' ORDER BY id LIMIT 5) LIMIT 10",
     "777"},
    {"AJoinThatStartsFromTheOtherTable",
     "CREATE TABLE buyer AS SELECT g AS id, g % 200 AS shop, repeat('b', 1900) AS name FROM generate_series(1, 1000) "
     "g; UPDATE item SET lane = 1 + (id - 1) % 1000;"
     "CREATE INDEX ON item (shop, id); CREATE INDEX ON item (shop, lane); CREATE UNIQUE INDEX ON buyer (shop, id)",
     "INSERT INTO buyer SELECT 1000 + g, 777, repeat('b', 1900) FROM generate_series(1, 5000) g",
     "SELECT name FROM item JOIN buyer b ON b.shop = item.shop AND b.id = lane WHERE item.shop = $1 ORDER BY item.id "
     "LIMIT 20",
     "777"},
    {"AValueThatStandsForAll", "CREATE INDEX ON item (shop)", "",
     "SELECT pad FROM item WHERE $1 = -1 OR shop = $1 ORDER BY pad LIMIT 20", "-1"},
    {"AnOwnerInAnArray",
     "ALTER TABLE item ADD fans int[], SET (fillfactor = 10); UPDATE item SET fans = ARRAY[CASE WHEN id % 3 = 0 THEN "
     "777 ELSE shop END];"
     "CREATE INDEX ON item (shop); CREATE INDEX ON item USING gin (fans)",
     "", "SELECT max(pad) FROM item WHERE shop = $1 OR fans @> ARRAY[$1::int]", "777"},
    {"APurgedOwnerInAnExpressionsStatistics",
     "UPDATE item SET shop = 777 WHERE id % 2 = 0; CREATE INDEX ON item (id); CREATE INDEX ON item (abs(shop), id)",
     "DELETE FROM item WHERE shop = 777 AND id > 30; INSERT INTO item (shop) SELECT generate_series(900, 905)",
     "SELECT pad FROM item WHERE abs(shop) = $1 ORDER BY id DESC LIMIT 5", "777"},
    {"AMiddlePageOfAnOwnerWhoWasLarge",
     "UPDATE item SET shop = 777 WHERE id % 2 = 0; CREATE UNIQUE INDEX ON item (id); CREATE INDEX ON item (shop, id)",
     "DELETE FROM item WHERE shop = 777 AND id BETWEEN 21 AND 7980",
     "SELECT pad FROM item WHERE shop = $1 AND id > $2 ORDER BY id LIMIT 5", "777, 20"},
    {"ACursorAtTheTablesEnd",
     "CREATE INDEX ON item (shop, id); CREATE INDEX ON item (id); ALTER TABLE item ALTER shop SET STATISTICS 3",
     "INSERT INTO item (id, shop) VALUES (900000, 77); INSERT INTO item (id) SELECT generate_series(900001, 904000)",
     "SELECT pad FROM item WHERE shop = $1 AND id > $2 ORDER BY id LIMIT 10", "77, 900000"},
    {"ARowInToast",
     "UPDATE item SET lane = id / 200, pad = CASE WHEN id = 3333 THEN (SELECT string_agg(md5(g::text), '') FROM "
     "generate_series(1, 60000) g) END;"
     "CREATE INDEX ON item (shop, id); UPDATE item SET state = 's' || lane; ALTER TABLE item ALTER pad SET STORAGE "
     "PLAIN",
     "", "SELECT md5(pad) FROM item WHERE shop = $1 AND state = $2 LIMIT 1", "133, 's16'"},
    {"AWindowThatMovesWithTheCursor",
     "ALTER TABLE item SET (fillfactor = 10); UPDATE item SET lane = CASE WHEN id BETWEEN 2000 AND 6000 THEN 3000 ELSE "
     "id END; CREATE INDEX ON item (lane)",
     "", "SELECT pad FROM item WHERE lane >= $1 AND lane < $1 + 10 ORDER BY lane", "3000"},
    {"APageInToastWithNoOwner",
     "UPDATE item SET pad = (SELECT string_agg(md5(g::text), '') FROM generate_series(1, 60000) g) WHERE id = 3333; "
     "CREATE INDEX ON item (id)",
     "", "SELECT md5(pad) FROM item WHERE id > $1 ORDER BY id LIMIT 10", "3330"},
    {"APurgedOwnerInTheOtherColumnsStatistics",
     "UPDATE item SET lane = CASE WHEN id % 2 = 0 THEN 1 WHEN id % 10 < 9 THEN 777 ELSE shop END; CREATE INDEX ON item "
     "(id); CREATE INDEX ON item (shop, id); CREATE INDEX ON item (lane, id)",
     "DELETE FROM item WHERE lane = 777",
     "(SELECT pad FROM item WHERE shop = $1 ORDER BY id DESC LIMIT 5) UNION ALL (SELECT pad FROM item WHERE lane = $1 "
     "ORDER BY id DESC LIMIT 5) LIMIT 10",
     "777"},
    {"AnOwnerWhoHasOnlyItsOwnLargeRow",
     "CREATE TABLE shop (id int PRIMARY KEY, logo text); INSERT INTO shop SELECT g, 'x' FROM generate_series(0, 999) "
     "g; CREATE INDEX ON item (shop, id)",
     "UPDATE shop SET logo = (SELECT string_agg(md5(g::text), '') FROM generate_series(1, 60000) g) WHERE id = 777",
     "SELECT md5(logo), item.id FROM shop LEFT JOIN item ON shop = shop.id WHERE shop.id = $1 ORDER BY item.id LIMIT 5",
     "777"},
    {"APurgedOwnerWithACursor",
     "UPDATE item SET shop = 777 WHERE id % 2 = 0; CREATE UNIQUE INDEX ON item (id); CREATE INDEX ON item (shop, id)",
     "DELETE FROM item WHERE shop = 777", "SELECT pad FROM item WHERE shop = $1 AND id > $2 ORDER BY id LIMIT 5",
     "777, 2"},
    {"AnIndexWhosePredicateNamesOwners",
     "CREATE INDEX ON item (shop); CREATE INDEX ON item (id) WHERE shop IN (777, 778)",
     "INSERT INTO item (id, shop) VALUES (1, 777); INSERT INTO item (shop) SELECT 778 FROM generate_series(1, 4000)",
     "SELECT pad FROM item WHERE shop = $1 ORDER BY id DESC LIMIT 1", "777"},
    {"AnOwnerWhomOnlyExtendedStatisticsName",
     "UPDATE item SET shop = CASE WHEN id % 50 < 24 THEN 777 WHEN id % 50 < 49 THEN 1 ELSE shop END; CREATE INDEX ON "
     "item "
     "(id); CREATE INDEX ON item (shop, id);"
     "ALTER TABLE item ALTER shop SET STATISTICS 1; CREATE STATISTICS joint ON shop, lane FROM item",
     "DELETE FROM item WHERE shop = 777 AND id > 8; INSERT INTO item (shop) SELECT generate_series(900, 905)",
     "SELECT pad FROM item WHERE shop = $1 AND lane = 0 ORDER BY id DESC LIMIT 5", "777"},
    {"ASecondParameterThatLeadsAnotherIndex",
     "UPDATE item SET shop = id % 1000, state = CASE WHEN id % 10 > 0 THEN 'a' || id % 90 ELSE 'b' || id END; ALTER "
     "TABLE item ALTER state SET STATISTICS 1000; CREATE INDEX ON item (shop); CREATE INDEX ON item (state)",
     "INSERT INTO item (shop, state) SELECT 1000 + g, 'new' FROM generate_series(1, 4000) g",
     "SELECT pad FROM item WHERE shop = $1 AND state = $2 LIMIT 1", "4999, 'new'"},
    {"ToastThatOnlyAnotherPlanFetches",
     "UPDATE item SET shop = id % 4000, pad = CASE WHEN id = 3333 THEN (SELECT string_agg(md5(g::text), '') FROM "
     "generate_series(1, 60000) g) ELSE 'hi' END;"
     "ALTER TABLE item ALTER shop SET STATISTICS 3, ALTER state SET STORAGE PLAIN; CREATE INDEX ON item (shop, id, "
     "length(pad)); CREATE INDEX ON item (shop)",
     "", "SELECT id FROM item WHERE shop = $1 AND length(pad) > 0 ORDER BY id LIMIT 5", "3333"},
    {"AnOwnerInTheStatisticsOfAnotherIndex",
     "UPDATE item SET shop = 777, state = 'gone' WHERE id % 4 = 0; CREATE INDEX ON item (id); CREATE INDEX ON item "
     "(abs(shop), id) WHERE state = 'open'; CREATE INDEX ON item (abs(shop))",
     "", "SELECT pad FROM item WHERE abs(shop) = $1 AND state = 'open' ORDER BY id DESC LIMIT 5", "777"},
    {"ACommonPairAmongManyRareOnesThatNoRowHas",
     "UPDATE item SET shop = 1 + id % 10, lane = CASE WHEN id % 10 = 9 THEN 2 + id / 10 % 9 ELSE 1 END; DELETE FROM "
     "item WHERE shop = 10 AND id > 7800; CREATE UNIQUE INDEX ON item (id); CREATE INDEX ON item (shop, lane, id)",
     "", "SELECT pad FROM item WHERE shop = $1 AND lane = $2 ORDER BY id LIMIT 5", "10, 1"},
    {"ACursorBehindAConstantInAnotherIndex",
     "UPDATE item SET shop = 2 + id % 400; DELETE FROM item WHERE shop = 77 AND id > 7000; INSERT INTO item (shop) "
     "SELECT NULL FROM generate_series(1, 2000); ALTER TABLE item ALTER shop SET STATISTICS 3; CREATE INDEX ON item "
     "(shop, state, id); CREATE INDEX ON item (state, id)",
     "INSERT INTO item (shop) VALUES (77); INSERT INTO item (shop) SELECT NULL FROM generate_series(1, 2000); INSERT "
     "INTO item (id, shop) SELECT -g, g FROM generate_series(901, 905) g",
     "SELECT pad FROM item WHERE shop = $1 AND state = 'open' AND id > $2 ORDER BY id LIMIT 10", "77, 10001"},
    {"APairThatNoRowHasUnderAGinIndex",
     "TRUNCATE item; ALTER TABLE item SET (fillfactor = 10), ALTER pad SET DEFAULT repeat('x', 500);"
     "INSERT INTO item (shop, lane) SELECT 1 + g % 2, 1 + g % 2 FROM generate_series(1, 2600) g; INSERT INTO item "
     "(shop, lane, pad) SELECT 10 + g, 10 + g, '' FROM generate_series(1, 500) g;"
     "CREATE EXTENSION btree_gin; CREATE INDEX ON item (id); CREATE INDEX ON item USING gin (shop, lane)",
     "", "SELECT pad FROM item WHERE shop = $1 AND lane = $2 ORDER BY id LIMIT 5", "1, 2"},
    {"APurgedOwnerUnderAHashOfAnExpression",
     "TRUNCATE item; ALTER TABLE item SET (fillfactor = 10), ALTER pad SET DEFAULT repeat('x', 500);"
     "INSERT INTO item (state) SELECT 'u' || g % 3 FROM generate_series(1, 3600) g; INSERT INTO item (state, pad) "
     "SELECT 'r' || g, '' FROM generate_series(1, 800) g;"
     "CREATE INDEX ON item (id); CREATE INDEX ON item USING hash (lower(state))",
     "DELETE FROM item WHERE state = 'u2'", "SELECT pad FROM item WHERE lower(state) = $1 ORDER BY id LIMIT 5", "'u2'"},
    {"AnOwnerBetweenOthersUnderABrinIndex",
     "TRUNCATE item; ALTER TABLE item SET (fillfactor = 10), ALTER pad SET DEFAULT repeat('x', 500);"
     "INSERT INTO item (shop) SELECT 1 + 2 * (g % 2) FROM generate_series(1, 2600) g; INSERT INTO item (shop, pad) "
     "SELECT 10 + g / 100, '' FROM generate_series(1, 20000) g;"
     "CREATE INDEX ON item USING brin (shop) WITH (pages_per_range = 4)",
     "", "SELECT pad FROM item WHERE shop = $1 LIMIT 5", "2"},
    {"ToastThatOnlyASubqueryFetches",
     "UPDATE item SET shop = id % 2000, pad = CASE WHEN id = 3333 THEN (SELECT string_agg(md5(g::text), '') FROM "
     "generate_series(1, 60000) g) ELSE 'hi' END;"
     "ALTER TABLE item ALTER shop SET STATISTICS 3, ALTER state SET STORAGE PLAIN; CREATE INDEX ON item (shop, id); "
     "CREATE TABLE size AS SELECT g AS id, g AS price FROM generate_series(1, 4000) g; ALTER TABLE size ADD PRIMARY "
     "KEY (id)",
     "",
     "SELECT id, (SELECT price FROM size WHERE size.id = length(pad)) FROM item WHERE shop = $1 ORDER BY id LIMIT 5",
     "1333"},
    {"ACursorBesideAFixedBound",
     "UPDATE item SET shop = 1 + id % 300, lane = 1000 * id; CREATE INDEX ON item (shop, lane); CREATE INDEX ON item "
     "(lane)",
     "INSERT INTO item (shop, lane) SELECT 1000 + g % 1000, 3999999 FROM generate_series(1, 4000) g; INSERT INTO item "
     "(shop, lane) SELECT 1000 + g, at FROM generate_series(0, 999) g, unnest('{1000000, 6000000}'::int[]) at",
     "SELECT pad FROM item WHERE shop = $1 AND lane >= $2 AND lane <= 4000000 ORDER BY lane LIMIT 5", "1777, 3999999"},
    {"AnEarlyCursorThatGetsASequentialScan",
     "UPDATE item SET shop = CASE WHEN id > 4000 THEN 1 + id % 14 END, lane = CASE WHEN id > 4000 THEN 100000 + id * "
     "7919 % 4000 ELSE id + 1 END; CREATE INDEX ON item (shop, lane); ALTER TABLE item ALTER shop SET STATISTICS 3",
     "INSERT INTO item (shop, lane) VALUES (777, 1), (777, 102000); INSERT INTO item (shop, lane) SELECT 700 + g / 2, "
     "102000 FROM generate_series(0, 9) g; INSERT INTO item (shop, lane) SELECT 800 + g, 102000 FROM "
     "generate_series(0, 400) g",
     "SELECT pad FROM item WHERE shop = $1 AND lane >= $2 LIMIT 5", "777, 1"},
    {"ABuiltInFunctionThatReadsATable",
     "UPDATE item SET shop = id % 2000; ALTER TABLE item ALTER shop SET STATISTICS 3; CREATE INDEX ON item (shop, id)",
     "", "SELECT CASE WHEN id = 777 THEN table_to_xml('item', true, true, '') END FROM item WHERE shop = $1 LIMIT 5",
     "777"},
    {"TwoOwnersOfTheSameKind", "UPDATE item SET shop = id % 40, lane = id / 40; CREATE INDEX ON item (shop, lane)",
     "DELETE FROM item WHERE shop = 9 AND lane < 195",
     "SELECT a.pad, b.pad FROM item a JOIN item b USING (lane) WHERE a.shop = $1 AND b.shop = $2 ORDER BY lane LIMIT 5",
     "7, 9"},
    {"AnExpressionOfTheOwnerInAnotherTable",
     "CREATE INDEX ON item (shop, id); ALTER TABLE item ALTER shop SET STATISTICS 3; CREATE TABLE memo AS SELECT g AS "
     "id, CASE WHEN g % 4 = 0 THEN 777 ELSE 5000 + g END AS shop, repeat('m', 400) AS pad FROM generate_series(1, "
     "4000) g; CREATE INDEX ON memo (shop)",
     "",
     "SELECT id, pad FROM item WHERE shop = $1 UNION ALL SELECT id, pad FROM memo WHERE shop = coalesce($1, 0) ORDER "
     "BY id LIMIT 5",
     "777"},
    {"ASubqueryInAMovingFrame",
     "UPDATE item SET shop = id % 400, lane = CASE WHEN id % 400 = 77 THEN id END; ALTER TABLE item ALTER shop SET "
     "STATISTICS 1; CREATE INDEX ON item (shop, id);"
     "CREATE TABLE buyer AS SELECT g AS id, repeat('b', 100) AS name FROM generate_series(0, 20000) g; ALTER TABLE "
     "buyer ADD PRIMARY KEY (id)",
     "",
     "SELECT max((SELECT name FROM buyer WHERE buyer.id = lane)) OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND "
     "UNBOUNDED FOLLOWING) FROM item WHERE "
     "shop = $1 ORDER BY 1 LIMIT 50",
     "77"},
    {"ASubqueryForEachGroupingSet",
     "UPDATE item SET shop = id % 400, lane = CASE WHEN id % 400 = 77 THEN id END; ALTER TABLE item ALTER shop SET "
     "STATISTICS 1; CREATE INDEX ON item (shop, id);"
     "CREATE TABLE buyer AS SELECT g AS id, repeat('b', 100) AS name FROM generate_series(0, 20000) g; ALTER TABLE "
     "buyer ADD PRIMARY KEY (id)",
     "",
     "SELECT (SELECT name FROM buyer WHERE buyer.id = coalesce(lane, lane + 1, lane + 2, lane + 3)) FROM item WHERE "
     "shop = $1 GROUP BY CUBE (lane, lane + 1, lane + 2, lane + 3) ORDER BY 1 LIMIT 50",
     "77"},
    {"AConstantKeyBeforeTheCursor",
     "ALTER TABLE item ALTER shop SET STATISTICS 3, SET (fillfactor = 10); UPDATE item SET lane = id, pad = ''; INSERT "
     "INTO item (shop, lane, pad) SELECT 777, g, repeat('x', 500) FROM generate_series(1, 2400) g;"
     "INSERT INTO item (shop, state) VALUES (777, 'blocked'); CREATE INDEX ON item (shop, state, id)",
     "", "SELECT pad FROM item WHERE shop = $1 AND state = 'open' AND id > $2 ORDER BY id", "777, 8001"},
    {"ACursorThatIsNullInTheOwnersLastRow",
     "ALTER TABLE item ALTER shop SET STATISTICS 3, SET (fillfactor = 10); UPDATE item SET lane = id, pad = ''; INSERT "
     "INTO item (shop, lane, pad) SELECT 777, g, repeat('x', 500) FROM generate_series(1, 2400) g;"
     "INSERT INTO item (shop, lane) VALUES (777, NULL); CREATE INDEX ON item (shop, lane)",
     "", "SELECT pad FROM item WHERE shop = $1 AND lane < $2 ORDER BY lane DESC", "777, 2400"},
    {"ACursorThatIsNullInEveryRow", "UPDATE item SET shop = id % 2, lane = NULL; CREATE INDEX ON item (shop, id)", "",
     "SELECT pad FROM item WHERE shop = $1 AND lane < $2 ORDER BY lane DESC LIMIT 5", "1, 7"},
    {"ALockThatMustVisitTheRows",
     "INSERT INTO item (id, shop, lane) SELECT -g, 7, 9 FROM generate_series(1, 4000) g; CREATE INDEX ON item (shop, "
     "id) INCLUDE (lane)",
     "", "SELECT id FROM item WHERE shop = $1 AND lane < 5 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED", "7"},
    {"AnOwnerPassedThroughASubquery",
     "CREATE INDEX ON item (shop, id); CREATE TABLE memo AS SELECT g AS id, CASE WHEN g % 4 = 0 THEN 777 ELSE 5000 + g "
     "END AS shop, repeat('m', 400) AS pad FROM generate_series(1, 4000) g; CREATE INDEX ON memo (shop)",
     "",
     "(SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 5) UNION ALL (SELECT pad FROM memo WHERE shop = (SELECT "
     "$1) ORDER BY pad LIMIT 5) LIMIT 10",
     "777"},
    {"AFirstPageBeforeEveryRow",
     "ALTER TABLE item ALTER shop SET STATISTICS 3; UPDATE item SET shop = CASE WHEN id < 4000 THEN 777 ELSE shop END; "
     "CREATE UNIQUE INDEX ON item (id); CREATE INDEX ON item (shop, id)",
     "DELETE FROM item WHERE id BETWEEN 100 AND 3999",
     "SELECT pad FROM item WHERE shop = $1 AND id < $2 ORDER BY id DESC LIMIT 5", "777, 2147483647"},
    {"AFilterAboveAnOffset",
     "ALTER TABLE item ALTER shop SET STATISTICS 3; CREATE INDEX ON item (shop, id); INSERT INTO item (shop, state) "
     "SELECT 77, CASE WHEN g BETWEEN 3000 AND 3199 THEN 'spam' ELSE 'open' END FROM generate_series(1, 6000) g; UPDATE "
     "item SET pad = (SELECT string_agg(md5(g::text), '') FROM generate_series(1, 55) g) WHERE state = 'spam'; ALTER "
     "TABLE item SET (fillfactor = 30)",
     "",
     "SELECT pad FROM (SELECT * FROM item WHERE shop = $1 AND id > $2 ORDER BY id OFFSET 1) page WHERE state = 'open' "
     "LIMIT 5",
     "77, 10999"},
    {"ACommonPairUnderAUniqueKey",
     "UPDATE item SET shop = CASE WHEN id % 2 = 0 THEN 1 ELSE id + 1 END, lane = CASE WHEN id % 2 = 0 THEN id + 1 ELSE "
     "1 END; CREATE UNIQUE INDEX ON item (shop, lane)",
     "", "SELECT pad FROM item WHERE shop = $1 AND lane = $2 LIMIT 1", "1, 1"},
    {"APairThatIsFoundByOneOfItsKeys",
     "ALTER TABLE item ALTER shop SET STATISTICS 3; UPDATE item SET shop = id % 4000, lane = id; CREATE INDEX ON item "
     "(shop, lane, pad); CREATE INDEX ON item (lane)",
     "INSERT INTO item (shop, lane) SELECT 7, 9999 FROM generate_series(1, 4000)",
     "SELECT state FROM item WHERE shop = $1 AND lane = $2 LIMIT 5", "8, 9999"},
    {"TwoOwnersUnderAnOr",
     "ALTER TABLE item ALTER shop SET STATISTICS 3; UPDATE item SET shop = id, lane = id; CREATE INDEX ON item (shop); "
     "CREATE INDEX ON item (lane)",
     "INSERT INTO item (shop, lane) SELECT CASE WHEN g <= 900 THEN 9999 ELSE 10000 + g END, CASE WHEN g > 900 THEN "
     "9999 ELSE 10000 + g END FROM generate_series(1, 1800) g",
     "SELECT pad FROM item WHERE shop = $1 OR lane = $2 ORDER BY pad LIMIT 5", "9999, 9999"},
    {"ACatalogLookupForEachRow",
     "ALTER TABLE item ALTER shop SET STATISTICS 3; UPDATE item SET shop = id % 400, lane = CASE WHEN id % 400 = 77 "
     "THEN id END; CREATE INDEX ON item (shop, id)",
     "",
     "SELECT max(obj_description(lane, 'pg_class') || col_description(lane, 1)) FROM item WHERE shop = $1 GROUP BY id "
     "ORDER BY 1 LIMIT 5",
     "77"},
    {"AnOperatorInAFunctionThatSeemsPure",
     "ALTER TABLE item ALTER shop SET STATISTICS 3; UPDATE item SET shop = id % 1000; CREATE INDEX ON item (shop, id); "
     "CREATE FUNCTION tally(int) RETURNS bigint IMMUTABLE LANGUAGE sql AS 'SELECT count(pad) FROM item'; CREATE "
     "OPERATOR ### (RIGHTARG = int, FUNCTION = tally); CREATE FUNCTION rank_of(n int) RETURNS bigint IMMUTABLE "
     "LANGUAGE plpgsql AS 'BEGIN RETURN CASE WHEN n = 777 THEN ### n END; END'",
     "", "SELECT rank_of(id) FROM item WHERE shop = $1 ORDER BY id LIMIT 5", "777"},
    {"AListThatRepeatsAnOwner",
     "UPDATE item SET shop = CASE WHEN id > 7930 THEN 7777 ELSE id % 4000 END; CREATE UNIQUE INDEX ON item (id); "
     "CREATE INDEX ON item (shop)",
     "", "SELECT pad FROM item WHERE shop IN ($1, $2, $3) ORDER BY id LIMIT 100", "7777, 7777, 7777"},
    {"NullsInALaterPartOfTheCursor",
     "CREATE TABLE event AS SELECT 1 AS shop, g / 10 AS lane, g AS turn FROM generate_series(1, 8000) g; INSERT INTO "
     "event SELECT 1, 400, NULL FROM generate_series(1, 40000); ALTER TABLE event ADD id serial; CREATE INDEX ON event "
     "(shop, lane, turn, id)",
     "", "SELECT id FROM event WHERE shop = $1 AND (lane, turn) > ($2, $3) ORDER BY lane, turn LIMIT 5",
     "1, 400, 4008"},
    {"ASubqueryOnTheLeftOfAnother",
     "ALTER TABLE item ALTER shop SET STATISTICS 1; UPDATE item SET shop = id / 10, lane = CASE WHEN id / 10 = 77 THEN "
     "id END; CREATE INDEX ON item (shop, id); CREATE TABLE buyer AS SELECT g AS id, repeat('b', 100) AS name FROM "
     "generate_series(0, 20000) g; ALTER TABLE buyer ADD PRIMARY KEY (id); CREATE TABLE tag AS SELECT 't' || g AS name "
     "FROM generate_series(1, 150) g",
     "", "SELECT (SELECT name FROM buyer WHERE buyer.id = lane) > ANY (SELECT name FROM tag) FROM item WHERE shop = $1",
     "77"},
    {"APurgedPairInExtendedStatistics",
     "UPDATE item SET shop = CASE WHEN id % 50 = 7 THEN 7 ELSE 100 + id % 37 END, lane = CASE WHEN id % 50 = 7 THEN 7 "
     "ELSE 100 + id % 31 END; CREATE INDEX ON item (id); CREATE INDEX ON item (shop, lane); CREATE STATISTICS joint "
     "(mcv) ON shop, lane FROM item",
     "DELETE FROM item WHERE lane = 7", "SELECT pad FROM item WHERE shop = $1 AND lane = $2 ORDER BY id LIMIT 5",
     "7, 7"},
    {"AResultOfADomainThatReads",
     "ALTER TABLE item ALTER shop SET STATISTICS 3; UPDATE item SET shop = id % 1000; CREATE INDEX ON item (shop, id); "
     "CREATE FUNCTION tally(int) RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(pad) FROM item WHERE $1 = 777'; "
     "CREATE DOMAIN fine AS int CHECK (tally(VALUE) >= 0); CREATE FUNCTION same(n int) RETURNS fine IMMUTABLE LANGUAGE "
     "plpgsql AS 'BEGIN RETURN n; END'",
     "", "SELECT same(id) FROM item WHERE shop = $1 ORDER BY 1 LIMIT 5", "777"},
    {"AFirstPageOfADomain",
     "CREATE DOMAIN turn AS int; ALTER TABLE item ALTER shop SET STATISTICS 3, ALTER id TYPE turn; UPDATE item SET "
     "shop = CASE WHEN id < 4000 THEN 777 ELSE shop END; CREATE UNIQUE INDEX ON item (id); CREATE INDEX ON item (shop, "
     "id)",
     "DELETE FROM item WHERE id BETWEEN 100 AND 3999",
     "SELECT pad FROM item WHERE shop = $1 AND id < $2 ORDER BY id DESC LIMIT 5", "777, 2147483647"},
    {"AFirstPageOfACursorThatAnEnumLeads",
     "CREATE TABLE doc AS SELECT g AS id, CASE g WHEN 587 THEN (SELECT string_agg(md5(n::text), '') FROM "
     "generate_series(1, 40000) n) END AS body FROM generate_series(1, 20000) g; ALTER TABLE doc ADD PRIMARY KEY (id); "
     "CREATE TYPE urge AS ENUM ('low', 'high'); CREATE TABLE task AS SELECT id, id % 20 AS shop, CASE WHEN id > 300 "
     "THEN 'high' ELSE 'low' END::urge AS urge, state FROM item WHERE id <= 600; INSERT INTO task VALUES (9999, 7, "
     "'high', 'done'); CREATE INDEX ON task (shop, urge, id) WHERE state = 'open'",
     "",
     "SELECT (SELECT md5(body) FROM doc WHERE doc.id = task.id) FROM task WHERE shop = $1 AND state = 'open' AND "
     "(urge, id) < ($2, $3) ORDER BY urge DESC, id DESC LIMIT 5",
     "7, 'high', 9999"},
    {"AFirstPageOfTextThatSortsLate",
     "CREATE TABLE doc AS SELECT g AS id, CASE g WHEN 587 THEN (SELECT string_agg(md5(n::text), '') FROM "
     "generate_series(1, 40000) n) END AS body FROM generate_series(1, 20000) g; ALTER TABLE doc ADD PRIMARY KEY (id); "
     "CREATE TABLE task AS SELECT id, id % 20 AS shop, 'zzzzzzzzz' || 1000 + id AS code, state FROM item WHERE id <= "
     "600; INSERT INTO task VALUES (9999, 7, 'zzzzzzzzz9', 'done'); CREATE INDEX ON task (shop, code, id) WHERE state "
     "= 'open'",
     "",
     "SELECT (SELECT md5(body) FROM doc WHERE doc.id = task.id) FROM task WHERE shop = $1 AND state = 'open' AND code "
     "< $2 ORDER BY code DESC LIMIT 5",
     "7, 'zzzzzzzzz9'"},
    {"TiesInAChainOfWithQueries", a_shop_whose_lanes_tie, "",
     "WITH mine AS (SELECT * FROM sale WHERE shop = $1), top AS (SELECT * FROM mine ORDER BY lane FETCH FIRST 3 ROWS "
     "WITH TIES) SELECT pad FROM top ORDER BY id LIMIT 5",
     "77"},
    {"TiesOverAView", a_shop_whose_lanes_tie, "",
     "SELECT pad FROM (SELECT * FROM shown WHERE shop = $1 ORDER BY lane FETCH FIRST 3 ROWS WITH TIES) top ORDER BY id "
     "LIMIT 5",
     "77"},
    {"AnOwnerWithNoRowsBesideAFarDate",
     "ALTER TABLE item ADD due date, ALTER due SET STATISTICS 1; UPDATE item SET due = CASE id % 5 WHEN 0 THEN "
     "'2999-01-01' ELSE date '2020-01-01' + id % 5 % 3 END; CREATE INDEX ON item (due)",
     "", "SELECT pad FROM item WHERE due = $1 LIMIT 1", "'2021-01-01'"},
    {"ANameThatSharesItsTrigrams",
     "CREATE EXTENSION pg_trgm; DELETE FROM item WHERE id > 3000; UPDATE item SET state = 'acme ' || "
     "left(md5(id::text), 8); CREATE INDEX ON item USING gist (state gist_trgm_ops); CREATE INDEX ON item (state, id)",
     "", "SELECT pad FROM item WHERE state = $1 ORDER BY id LIMIT 20", "'acme'"},
    {"WorkThatOnlyAShopWithNoItemsSetsOff",
     "CREATE INDEX ON item (shop, id); CREATE TABLE shop AS SELECT generate_series(0, 999) AS id; ALTER TABLE shop ADD "
     "PRIMARY KEY (id); CREATE TABLE memo WITH (fillfactor = 10) AS SELECT g AS id, CASE WHEN g <= 2400 THEN 0 ELSE g "
     "END AS topic, repeat('m', CASE WHEN g <= 2400 THEN 500 ELSE 1 END) AS pad FROM generate_series(1, 30000) g; "
     "CREATE INDEX ON memo (topic)",
     "",
     "SELECT coalesce((SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 1), (SELECT max(pad) FROM memo WHERE "
     "topic = 0)) FROM shop WHERE id = $1",
     "777"},
    {"AScanThatOnlyAKnownShopReaches",
     "UPDATE item SET shop = id % 3; ALTER TABLE item ALTER shop SET STATISTICS 1; CREATE INDEX ON item (shop); CREATE "
     "TABLE shop AS SELECT generate_series(0, 999) AS id; ALTER TABLE shop ADD PRIMARY KEY (id)",
     "",
     "SELECT pad FROM shop LEFT JOIN LATERAL (SELECT pad FROM item WHERE shop = $1 LIMIT 5) some_items ON true WHERE "
     "id = $1 LIMIT 5",
     "777"},
    {"APredicateThatIsOpenToOneAbsentOwner",
     "UPDATE item SET shop = id % 3; ALTER TABLE item ALTER shop SET STATISTICS 1; CREATE INDEX ON item (shop, id, "
     "pad); CREATE INDEX ON item (id) WHERE shop = 777 OR lane = 0",
     "", "SELECT state FROM item WHERE shop = $1 ORDER BY id LIMIT 5", "777"},
    {"TheAncestorsOfAShopWithNoItems",
     "CREATE INDEX ON item (shop, id); CREATE TABLE shop AS SELECT g AS id, CASE WHEN g = 777 THEN 1 ELSE 1000 END AS "
     "region FROM generate_series(0, 999) g; ALTER TABLE shop ADD PRIMARY KEY (id); CREATE TABLE region AS SELECT g AS "
     "id, g + 1 AS parent, repeat('r', 100) AS name FROM generate_series(-9000, 1000) g; ALTER TABLE region ADD "
     "PRIMARY KEY (id)",
     "",
     "WITH RECURSIVE up (id) AS (SELECT region FROM shop WHERE id = $1 UNION ALL SELECT parent FROM up JOIN region "
     "USING (id)) SELECT (SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 1), max(id) FROM up",
     "777"},
    {"AFunctionInTheOffsetOfAView",
     "ALTER TABLE item ALTER shop SET STATISTICS 1; CREATE INDEX ON item (shop, id); CREATE TABLE one AS SELECT 1 AS "
     "k; CREATE FUNCTION skipped(int) RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(pad) FROM generate_series(1, "
     "9) g, LATERAL (SELECT pad FROM item WHERE lane < g OFFSET 0) again WHERE $1 = 77'; CREATE VIEW shown AS SELECT "
     "id, shop, (SELECT k FROM one LIMIT 1 OFFSET skipped(id)) FROM item",
     "", "SELECT * FROM shown WHERE shop = $1 ORDER BY id LIMIT 20", "77"},
    {"ACastThatNeedsNoName",
     "ALTER TABLE item ALTER shop SET STATISTICS 1; CREATE INDEX ON item (shop, id); CREATE TYPE grade AS ENUM ('a', "
     "'b'); ALTER TABLE item ADD grade grade DEFAULT 'a'; UPDATE item SET grade = 'b' WHERE id = 77; CREATE FUNCTION "
     "points(grade) RETURNS int STABLE LANGUAGE sql AS 'SELECT count(pad) FROM item WHERE $1::text = ''b'''; CREATE "
     "CAST "
     "(grade AS int) WITH FUNCTION points AS IMPLICIT",
     "", "SELECT int4abs(grade) FROM item WHERE shop = $1 ORDER BY id LIMIT 5", "77"},
    {"AnAggregateThatGivesARowForNone",
     "CREATE INDEX ON item (shop, id); CREATE TABLE memo WITH (fillfactor = 10) AS SELECT repeat('m', 500) AS pad FROM "
     "generate_series(1, 2400)",
     "", "SELECT (SELECT max(pad) FROM memo) FROM item WHERE shop = $1 HAVING count(lane) + 777 = $1", "777"},
    {"ASecondColumnThatThePlannerStartsFrom",
     "UPDATE item SET lane = id; CREATE INDEX ON item (shop, id); CREATE INDEX ON item (lane)",
     "INSERT INTO item (lane) SELECT 9999 FROM generate_series(1, 4000)",
     "SELECT pad FROM item WHERE shop = $1 AND lane = $1 ORDER BY id LIMIT 5", "9999"},
    {"ASubqueryInTheKeyOfAHashJoin",
     "ALTER TABLE item ALTER shop SET STATISTICS 1; UPDATE item SET shop = id / 10, lane = CASE WHEN id / 10 = 77 THEN "
     "id END; CREATE INDEX ON item (shop, id); CREATE TABLE buyer AS SELECT g AS id, g AS tag, repeat('b', 60) AS name "
     "FROM generate_series(0, 20000) g; ALTER TABLE buyer ADD PRIMARY KEY (id); CREATE TABLE tag AS SELECT 770 AS id "
     "FROM generate_series(1, 2000)",
     "",
     "SELECT item.id FROM item LEFT JOIN tag ON tag.id = (SELECT buyer.tag FROM buyer WHERE buyer.id = lane) WHERE "
     "shop = $1 ORDER BY tag.id LIMIT 500",
     "77"},
    {"ASubqueryThatAJoinRunsFirst",
     "UPDATE item SET shop = id % 1000; CREATE INDEX ON item (shop, id); CREATE TABLE detail AS SELECT g AS id, "
     "repeat('d', 100) AS pad FROM generate_series(1, 30000) g; ALTER TABLE detail ADD PRIMARY KEY (id); CREATE TABLE "
     "event (shop int, turn int, pad text) WITH (fillfactor = 10); INSERT INTO event SELECT g % 1000, g, repeat('e', "
     "500) FROM generate_series(1, 2000) g; CREATE INDEX ON event (shop)",
     "INSERT INTO event SELECT 5555, 0, repeat('e', 500) FROM generate_series(1, 2500)",
     "SELECT detail.pad FROM item JOIN detail USING (id) WHERE shop = $1 AND id > (SELECT max(turn) FROM event WHERE "
     "shop = $1)",
     "5555"},
    {"AUnionOverPartitions",
     "CREATE TABLE sale (id int, shop int) PARTITION BY RANGE (id); CREATE TABLE early PARTITION OF sale FOR VALUES "
     "FROM (0) TO (4000); CREATE TABLE late PARTITION OF sale DEFAULT; INSERT INTO sale SELECT id, id % 1000 FROM "
     "item; CREATE INDEX ON sale (shop); CREATE TABLE event (shop int, turn int, pad text) WITH (fillfactor = 10); "
     "INSERT INTO event SELECT g % 1000, g, repeat('e', 500) FROM generate_series(1, 2000) g; CREATE INDEX ON event "
     "(shop)",
     "INSERT INTO event SELECT 5555, 0, repeat('e', 500) FROM generate_series(1, 2500)",
     "SELECT x.id, pad FROM (SELECT id FROM sale WHERE shop = $1 UNION ALL SELECT 0) x LEFT JOIN LATERAL (SELECT "
     "max(pad) AS pad FROM event WHERE shop = $1 AND turn = x.id) e ON true",
     "5555"},
    {"APageThatMergesPartitions",
     "CREATE TABLE sale (id int, shop int, lane int, state text, pad text DEFAULT repeat('x', 1800)) PARTITION BY LIST "
     "(lane); CREATE TABLE sale_0 PARTITION OF sale FOR VALUES IN (0); CREATE TABLE sale_1 PARTITION OF sale FOR "
     "VALUES IN (1); CREATE TABLE sale_2 PARTITION OF sale FOR VALUES IN (2); CREATE TABLE sale_3 PARTITION OF sale "
     "FOR VALUES IN (3); INSERT INTO sale SELECT g, 1, g % 4, CASE WHEN g - 100 * (g % 4) BETWEEN 1000 AND 1900 THEN "
     "'spam' ELSE 'open' END FROM generate_series(1, 8000) g; CREATE INDEX ON sale (shop, id)",
     "", "SELECT pad FROM sale WHERE shop = $1 AND id > $2 AND state = 'open' ORDER BY id LIMIT 5", "1, 1290"},
    {"AListBeforeTheCursor",
     "CREATE TABLE sale AS SELECT g AS id, 1 AS shop, g % 4 AS lane, CASE WHEN g BETWEEN 4000 AND 4280 THEN 'spam' "
     "ELSE 'open' END AS state, repeat('x', 1800) AS pad FROM generate_series(1, 8000) g WHERE g <= 4280 OR g % 4 = 3; "
     "CREATE INDEX ON sale (shop, lane, id)",
     "",
     "SELECT pad FROM sale WHERE shop = $1 AND lane IN (0, 1, 2, 3) AND id > $2 AND state = 'open' ORDER BY lane, id "
     "LIMIT 5",
     "1, 4000"},
    {"ACastToJsonThatReads",
     "ALTER TABLE item ALTER shop SET STATISTICS 3; CREATE INDEX ON item (shop, id); CREATE TYPE grade AS ENUM ('a', "
     "'b'); ALTER TABLE item ADD grade grade DEFAULT 'a'; UPDATE item SET grade = 'b' WHERE id = 77; CREATE FUNCTION "
     "shown(grade) RETURNS json STABLE LANGUAGE sql AS 'SELECT to_json(count(pad)) FROM item WHERE $1 = ''b'''; CREATE "
     "CAST (grade AS json) WITH FUNCTION shown",
     "", "SELECT to_json(grade) FROM item WHERE shop = $1 ORDER BY id LIMIT 5", "77"},
    {"ADomainInsideARowType",
     "ALTER TABLE item ALTER shop SET STATISTICS 3; CREATE INDEX ON item (shop, id); CREATE FUNCTION is_fine(int) "
     "RETURNS bool STABLE LANGUAGE sql AS 'SELECT count(pad) >= 0 FROM item WHERE $1 = 77'; CREATE DOMAIN fine AS int "
     "CHECK (is_fine(VALUE)); CREATE TYPE pair AS (id fine)",
     "", "SELECT ('(' || id || ')')::pair FROM item WHERE shop = $1 ORDER BY id LIMIT 5", "77"},

    {"AFallbackThatTakesOnlyOneOfTwoKeys",
     "TRUNCATE item; INSERT INTO item (shop, lane, pad) SELECT 5, 1, '' FROM generate_series(1, 1000); INSERT INTO "
     "item (shop, lane) SELECT CASE g % 30 WHEN 1 THEN 77 ELSE 100 + g % 400 END, CASE g % 30 WHEN 1 THEN 1 ELSE g % 3 "
     "END FROM generate_series(1, 6000) g; CREATE INDEX ON item (shop, lane, id)",
     "",
     "SELECT coalesce((SELECT pad FROM item WHERE shop = $1 AND lane = $2 ORDER BY id LIMIT 1), (SELECT pad FROM item "
     "WHERE shop = $1 ORDER BY pad LIMIT 1)) LIMIT 1",
     "77, 2"},
    {"AWindowFromARowThatTheIndexLacks",
     "CREATE TABLE event (shop int, at int, state text DEFAULT 'open', pad text DEFAULT repeat('x', 1500)); INSERT "
     "INTO event SELECT g % 20, g FROM generate_series(1, 600) g; INSERT INTO event SELECT 7, 5000 FROM "
     "generate_series(1, 900); INSERT INTO event VALUES (7, 4999, 'closed', ''); INSERT INTO event SELECT g % 20, "
     "10000 + "
     "g, 'closed' FROM generate_series(1, 3000) g; CREATE INDEX ON event (shop, at) WHERE state = 'open'",
     "", "SELECT * FROM event WHERE shop = $1 AND state = 'open' AND at > $2 AND at < $2 + 10 ORDER BY at, pad LIMIT 5",
     "7, 4999"},
    {"ManyLookupsForAShopWithNoItems",
     "CREATE INDEX ON item (shop, id); CREATE TABLE shop AS SELECT g AS id, g = 777 AS is_large FROM "
     "generate_series(0, 3000) g; ALTER TABLE shop ADD PRIMARY KEY (id); CREATE TABLE buyer AS SELECT g AS id, g AS "
     "visits FROM generate_series(1, 20000) g; ALTER TABLE buyer ADD PRIMARY KEY (id)",
     "",
     "SELECT page.id, CASE WHEN is_large THEN (SELECT sum((SELECT visits FROM buyer WHERE buyer.id = a * b)) FROM "
     "(VALUES (1), (2), (3), (4), (5), (6), (7), (8)) one (a), (VALUES (1), (2), (3), (4), (5), (6), (7), (8)) other "
     "(b)) END FROM shop LEFT JOIN LATERAL (SELECT id FROM item WHERE shop = $1 ORDER BY id LIMIT 5) page ON true "
     "WHERE shop.id = $1 LIMIT 5",
     "777"},
    {"RowsThatAreOpenToEveryOwner",
     "UPDATE item SET state = 'public' WHERE id <= 40; CREATE INDEX ON item (shop); CREATE INDEX ON item (state); "
     "CREATE TABLE author AS SELECT g AS id, CASE WHEN g <= 40 THEN 777 ELSE -g END AS who FROM generate_series(1, "
     "40000) g; ALTER TABLE author ADD PRIMARY KEY (id)",
     "", "SELECT pad FROM item JOIN author USING (id) WHERE (shop = $1 OR state = 'public') AND who <> $1 LIMIT 5",
     "777"},
    {"ToastThatOnlyAnOwnerWithNoRowsFetches",
     "CREATE INDEX ON item (shop, id); CREATE TABLE memo AS SELECT 777 AS shop, (SELECT string_agg(md5(g::text), '') "
     "FROM generate_series(1, 60000) g) AS body",
     "",
     "SELECT pad FROM item WHERE shop = $1 UNION ALL SELECT CASE WHEN shop = $1 THEN md5(body) END FROM memo LIMIT 5",
     "777"},
    {"AnOwnerWhoseNextKeyIsAlwaysNull", "CREATE INDEX ON item (shop, lane); CREATE TABLE setting AS SELECT 0 AS lane",
     "INSERT INTO item (shop, lane) SELECT 777, NULL FROM generate_series(1, 45000)",
     "(SELECT pad FROM item WHERE shop = $1 AND lane = (SELECT lane FROM setting) LIMIT 2) UNION ALL (SELECT pad FROM "
     "item WHERE shop = $1 ORDER BY pad LIMIT 3) LIMIT 5",
     "777"},
    {"ATieThatTheProbesWrapperWouldTip",
     "UPDATE item SET shop = id % 4; ALTER TABLE item ADD note text; UPDATE item SET note = (SELECT "
     "string_agg(md5(g::text), '') FROM generate_series(1, 200) g) WHERE id = 1; CREATE INDEX ON item (shop, id); "
     "CREATE INDEX ON item (shop); CREATE TABLE memo AS SELECT g AS shop, g AS item FROM generate_series(1, 3000) g; "
     "CREATE INDEX ON memo (shop)",
     "INSERT INTO item (shop) SELECT 777 FROM generate_series(1, 2000)",
     "SELECT pad FROM item WHERE shop = $1 AND id IS DISTINCT FROM (SELECT item FROM memo WHERE shop = 7 ORDER BY item "
     "LIMIT 1) ORDER BY id LIMIT 5",
     "777"},
    {"MoreOwnersInTheStatisticsThanAreLeft",
     "UPDATE item SET shop = shop % 100 + 100 WHERE id % 7 = 0; CREATE INDEX ON item (shop, id); CREATE INDEX ON item "
     "(id)",
     "UPDATE item SET shop = NULL WHERE shop >= 95; INSERT INTO item (id, shop) VALUES (900000, 77); INSERT INTO item "
     "(id) SELECT generate_series(900001, 904000)",
     "SELECT pad FROM item WHERE shop = $1 AND id > $2 ORDER BY id LIMIT 10", "77, 900000"},
    {"AnOwnerWhomAListOnTheFirstKeyHides",
     "UPDATE item SET lane = id / 200 % 4; CREATE INDEX ON item (lane, shop, id); CREATE INDEX ON item (shop) WHERE "
     "lane IS NULL",
     "INSERT INTO item (shop, lane) SELECT 7777, NULL FROM generate_series(1, 4000)",
     "(SELECT pad FROM item WHERE lane IN (1, 2) AND shop = $1 LIMIT 3) UNION ALL (SELECT pad FROM item WHERE shop = "
     "$1 AND lane IS NULL ORDER BY id LIMIT 3) LIMIT 6",
     "7777"},
    {"TwoKeysThatASecondScanHasUnderAnOr",
     "UPDATE item SET shop = id % 2000, lane = id % 2000; CREATE INDEX ON item (shop, lane); CREATE INDEX ON item "
     "(lane)",
     "INSERT INTO item (shop, lane, pad) SELECT k, k, repeat('x', 1900) FROM unnest('{7777, 8888}'::int[]) k, "
     "generate_series(1, 5000) ORDER BY k",
     "(SELECT pad FROM item WHERE shop = $1 AND lane = $2 LIMIT 5) UNION ALL SELECT max(pad) FROM item WHERE shop = $1 "
     "OR lane = $2",
     "7777, 8888"},
    {"AScanBehindALookupWithTheOwnerOnALaterKey",
     "CREATE TABLE shop AS SELECT g AS id, g = 777 AS is_on_trial FROM generate_series(0, 3000) g; ALTER TABLE shop "
     "ADD PRIMARY KEY (id); CREATE INDEX ON item (shop, id); CREATE INDEX ON item (pad, id, shop) INCLUDE (state)",
     "",
     "SELECT (SELECT id FROM item WHERE shop = $1 ORDER BY id LIMIT 1), (SELECT (SELECT id FROM item WHERE shop = $1 "
     "AND pad > 'a' ORDER BY pad, id LIMIT 1) FROM shop WHERE id = $1 AND is_on_trial)",
     "777"},
    {"AFilteredCursorFromARowThatTheIndexLacks",
     "CREATE TABLE event (id int, shop int, at int, state text DEFAULT 'open', pad text DEFAULT repeat('x', 400)); "
     "INSERT INTO event SELECT g, g % 20, g FROM generate_series(1, 4000) g; INSERT INTO event VALUES (9000, 7, 1, "
     "'done'); CREATE INDEX ON event (shop, at) WHERE state = 'open'",
     "", "SELECT * FROM event WHERE shop = $1 AND state = 'open' AND at >= $2 AND id > $3 ORDER BY at, id LIMIT 5",
     "7, 1, 9000"},
    {"ACastThatChangesTheOwnersSpelling",
     "CREATE INDEX ON item (shop, id); CREATE TABLE flag AS SELECT (CASE WHEN g < 3000 THEN 777 ELSE g % 200 "
     "END)::bit(10) AS mask, repeat('x', CASE WHEN g < 3000 THEN 900 ELSE 1 END) AS pad FROM generate_series(1, 3200) "
     "g; CREATE INDEX ON flag (mask)",
     "",
     "(SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 4) UNION ALL (SELECT pad FROM flag WHERE mask = "
     "$1::int::bit(10) ORDER BY pad LIMIT 1) LIMIT 5",
     "777"},
    {"ThreeKeysThatAreFoundByTwo",
     "ALTER TABLE item ALTER shop SET STATISTICS 3, ADD kind int; UPDATE item SET shop = id % 4000, lane = id, kind = "
     "id; CREATE INDEX ON item (shop, lane, kind, pad); CREATE INDEX ON item (lane, kind)",
     "INSERT INTO item (shop, lane, kind) SELECT 7, 9999, 9999 FROM generate_series(1, 4000)",
     "SELECT state FROM item WHERE shop = $1 AND lane = $2 AND kind = $3 LIMIT 5", "8, 9999, 9999"},
    {"ASecondKeyThatIsTestedAmongTheEntries",
     "ALTER TABLE item ADD turn int, ALTER shop SET STATISTICS 1, ALTER lane SET STATISTICS 1; UPDATE item SET shop = "
     "id % 4, lane = id % 3, turn = id; CREATE INDEX ON item (shop, lane, id); CREATE INDEX ON item (shop, turn, lane)",
     "INSERT INTO item (shop, lane, turn, pad) SELECT 777, 0, g, '' FROM generate_series(1, 40000) g",
     "(SELECT pad FROM item WHERE shop = $1 AND lane = $2 ORDER BY id LIMIT 5) UNION ALL (SELECT pad FROM item WHERE "
     "shop = $1 AND lane = $2 ORDER BY turn LIMIT 5) LIMIT 10",
     "777, 2"},
    {"AListOfPlacesInAShopsRow",
     "CREATE INDEX ON item (shop, id); CREATE TABLE memo AS SELECT pad FROM item; CREATE TABLE shop AS SELECT g AS id, "
     "CASE g WHEN 777 THEN ARRAY(SELECT format('(%s,1)', k)::tid FROM generate_series(0, 200) k) ELSE '{}' END AS "
     "places FROM generate_series(0, 999) g; ALTER TABLE shop ADD PRIMARY KEY (id)",
     "",
     "SELECT (SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 1), (SELECT max(pad) FROM memo WHERE ctid = ANY "
     "(places)) FROM shop WHERE id = $1",
     "777"},
    {"AnEmptyList",
     "UPDATE item SET shop = id / 2; CREATE INDEX ON item (shop); CREATE INDEX ON item (id) WHERE state = 'held'",
     "INSERT INTO item (shop, state) SELECT 100000 + g, 'held' FROM generate_series(1, 8000) g",
     "-- sample: [[1, 2, 3]]\nSELECT pad FROM item WHERE shop = ANY ($1) ORDER BY id LIMIT 100", "'{}'"},
    {"ACursorAtTheEndOfAPartition",
     "CREATE TABLE sale (LIKE item INCLUDING DEFAULTS) PARTITION BY RANGE (id); CREATE TABLE early PARTITION OF sale "
     "FOR VALUES FROM (0) TO (1000000); CREATE TABLE late PARTITION OF sale DEFAULT; INSERT INTO sale SELECT first + "
     "id, shop FROM unnest('{0, 1000000}'::int[]) first, item ORDER BY 1; CREATE INDEX ON sale (shop, id); ALTER TABLE "
     "sale ALTER shop SET STATISTICS 3; CREATE INDEX ON early (id)",
     "INSERT INTO sale VALUES (900000, 77); INSERT INTO sale SELECT generate_series(900001, 904000)",
     "SELECT pad FROM sale WHERE shop = $1 AND id > $2 ORDER BY id LIMIT 10", "77, 900000"},
    {"ASpellingThatOnlyOneUseTellsApart",
     "UPDATE item SET state = CASE WHEN id % 25 = 0 THEN 'bob' ELSE 'u' || id % 400 END; CREATE INDEX ON item "
     "(lower(state))",
     "", "SELECT pad FROM item WHERE lower(state) = lower($1) AND state = $1 LIMIT 5", "'BOB'"},
    {"AnOwnerWhoseTextIsRounded",
     "CREATE TABLE size (inches real PRIMARY KEY); INSERT INTO size SELECT g + 0.1 FROM generate_series(1, 500) g; "
     "ALTER TABLE item ADD inches real REFERENCES size; UPDATE item SET inches = 0.1 + CASE WHEN id % 25 = 0 THEN 7 "
     "ELSE 10 + id % 400 END; CREATE INDEX ON item (inches)",
     "", "SELECT pad FROM item WHERE inches = $1::float8 ORDER BY lane LIMIT 5", "7.1::real"},
    {"OnePartitionScannedAndAnotherSought",
     "CREATE TABLE sale (id int, shop int, era int, pad text DEFAULT repeat('x', 20)) PARTITION BY LIST (era); CREATE "
     "TABLE early PARTITION OF sale FOR VALUES IN (1) WITH (fillfactor = 10); CREATE TABLE late PARTITION OF sale FOR "
     "VALUES IN (2); INSERT INTO sale SELECT g, g, 2 FROM generate_series(1, 1200) g; CREATE INDEX ON sale (shop, id); "
     "ALTER TABLE early ALTER shop SET (n_distinct = 1); INSERT INTO sale SELECT g, g, 1 FROM generate_series(1, 2200) "
     "g",
     "INSERT INTO sale SELECT g % 150 * 2 + g / 150, CASE WHEN g % 150 < 90 THEN 1777 END, 2 FROM generate_series(0, "
     "299) g; INSERT INTO sale SELECT g, 5000 + g / 190, 2 FROM generate_series(0, 1899) g",
     "SELECT pad FROM sale WHERE shop = $1 ORDER BY pad LIMIT 120", "1777"},
    {"ASubqueryThatOnlyOneValueRuns",
     "ALTER TABLE item ALTER shop SET STATISTICS 3; UPDATE item SET shop = id % 1000; CREATE INDEX ON item (shop, id); "
     "CREATE TABLE memo AS SELECT g AS id, CASE WHEN g % 4 = 0 THEN 777 ELSE 5000 + g END AS shop, repeat('m', 400) AS "
     "pad FROM generate_series(1, 100) g; ALTER TABLE memo SET (fillfactor = 10); INSERT INTO memo SELECT g, CASE WHEN "
     "g <= 2400 THEN 777 ELSE 5000 + g END, repeat('m', CASE WHEN g <= 2400 THEN 500 ELSE 1 END) FROM "
     "generate_series(1, 30000) g; CREATE INDEX ON memo (shop)",
     "",
     "SELECT id, CASE WHEN $1 = 777 THEN (SELECT max(pad) FROM memo WHERE memo.shop = item.id) END FROM item WHERE "
     "shop = $1 ORDER BY id LIMIT 5",
     "777"},
    {"AnOwnerWhoIsOnlyInACommonTable",
     "CREATE INDEX ON item (shop, id); CREATE TABLE memo AS SELECT g AS id, CASE WHEN g % 4 = 0 THEN 777 ELSE 5000 + g "
     "END AS shop, repeat('m', 400) AS pad FROM generate_series(1, 100) g; ALTER TABLE memo SET (fillfactor = 10); "
     "INSERT INTO memo SELECT g, CASE WHEN g <= 2400 THEN 777 ELSE 5000 + g END, repeat('m', CASE WHEN g <= 2400 THEN "
     "500 ELSE 1 END) FROM generate_series(1, 30000) g; CREATE INDEX ON memo (shop)",
     "",
     "WITH staff AS MATERIALIZED (SELECT 777 AS boss) (SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 5) UNION "
     "ALL (SELECT (SELECT max(pad) FROM memo WHERE shop = boss) FROM staff WHERE boss = $1) LIMIT 10",
     "777"},
    {"AColumnUnderAnotherName",
     "UPDATE item SET shop = id % 1000; ALTER TABLE item ALTER shop SET STATISTICS 1; CREATE INDEX ON item (shop, id); "
     "CREATE VIEW shown AS SELECT * FROM item AS i (id, shop, lane, state, content)",
     "UPDATE item SET pad = (SELECT string_agg(md5(g::text), '') FROM generate_series(1, 20000) g) WHERE shop = 777",
     "SELECT md5(content) FROM shown WHERE shop = $1 LIMIT 20", "777"},
    {"AnImmutableBuiltInFunctionThatReadsACatalog",
     "ALTER TABLE item ADD part regclass, ALTER shop SET STATISTICS 1; UPDATE item SET shop = id % 400; CREATE INDEX "
     "ON item (shop, id); CREATE TABLE sale (id int) PARTITION BY LIST (id); CREATE TABLE rest PARTITION OF sale "
     "DEFAULT",
     "UPDATE item SET part = 'rest' WHERE shop = 77",
     "SELECT pg_partition_root(part), pg_partition_root(part), pg_partition_root(part) FROM item WHERE shop = $1 LIMIT "
     "20",
     "77"},
    {"ADroppedColumnInAWholeRow",
     "ALTER TABLE item ADD body text, ALTER shop SET STATISTICS 1; UPDATE item SET shop = id % 1000; CREATE INDEX ON "
     "item (shop, id)",
     "UPDATE item SET body = (SELECT string_agg(md5(g::text), '') FROM generate_series(1, 12000) g) WHERE shop = 777; "
     "ALTER TABLE item DROP body",
     "SELECT to_jsonb(i) FROM item i WHERE shop = $1 ORDER BY id LIMIT 10", "777"},
    {"ACastThatBecomesTheParametersType", "UPDATE item SET shop = id % 600; CREATE INDEX ON item (shop, id)",
     "INSERT INTO item (shop, pad) SELECT 97, repeat('y', 1900) FROM generate_series(1, 600)",
     "SELECT pad FROM item WHERE shop = $1::\"char\"::int ORDER BY pad LIMIT 10", "'a'"},
    {"ACompositeKeyWithANullField",
     "CREATE TYPE place AS (town int, street int); CREATE TABLE site (id place PRIMARY KEY); INSERT INTO site SELECT "
     "(g, 1)::place FROM generate_series(0, 1010) g UNION SELECT (777, NULL)::place; "
     "CREATE TABLE sale AS SELECT id, (id / 8, 1)::place AS site, pad FROM item; ALTER TABLE sale ADD FOREIGN KEY "
     "(site) REFERENCES site; CREATE INDEX ON sale (site, id)",
     "INSERT INTO sale SELECT g, (777, NULL)::place, repeat('y', 1900) FROM generate_series(1, 600) g",
     "SELECT pad FROM sale WHERE site = $1::place ORDER BY pad LIMIT 10", "'(777,)'"},
    {"ChildTablesWhoseChecksOverlap",
     "UPDATE item SET shop = id / 8; CREATE INDEX ON item (shop, id); CREATE TABLE one (CHECK (shop IN (5, 5000))) "
     "INHERITS (item); CREATE TABLE other (CHECK (shop IN (6, 5000))) INHERITS (item); "
     "INSERT INTO one (shop, pad) SELECT 5, repeat('y', 1900) FROM generate_series(1, 220); INSERT INTO other (shop, "
     "pad) SELECT 6, pad FROM one",
     "", "SELECT pad FROM item WHERE shop = $1 ORDER BY id LIMIT 10", "5000"},
};

struct FalseProofs : ShopsTest, ::testing::WithParamInterface<Trap> {};

TEST_P(FalseProofs, AreNotGiven) {
  const auto& trap = GetParam();
  sql(trap.schema);
  // The rows go back into the order of their ids. A rewrite would also take a value out of TOAST.
  if (!std::string_view(trap.schema).contains("PLAIN"))
    sql("CREATE INDEX in_order ON item (id); CLUSTER item USING in_order; DROP INDEX in_order");
  sql("VACUUM ANALYZE");
  if (*trap.later != '\0') sql(trap.later);
  sql("VACUUM item");
  const auto found = audit_of(trap.statement, {"--timeout", "10s"});
  sql(fmt::format("PREPARE called AS\n{}", trap.statement));
  const auto plan = nlohmann::json::parse(
      sql(fmt::format("EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) EXECUTE called ({})", trap.call)))[0]["Plan"];
  ASSERT_GT(plan["Shared Hit Blocks"].get<int>() + plan["Shared Read Blocks"].get<int>(),
            found["buffer_budget"].get<int>())
      << plan.dump(1);
  EXPECT_EQ(found["proof"], nullptr) << found.dump(1);
}

INSTANTIATE_TEST_SUITE_P(For, FalseProofs, ::testing::ValuesIn(traps), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace scanbound::testing
