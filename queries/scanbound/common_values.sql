-- The values of column $2 of table $1 that the planner knows by name, the commonest first. It plans each partition or
-- child table by that one's own statistics, so those follow.
WITH RECURSIVE tree (oid, level) AS (
  SELECT $1::oid, 0
  UNION ALL
  SELECT inhrelid, level + 1 FROM pg_inherits JOIN tree ON inhparent = tree.oid
)
SELECT value
FROM tree
JOIN pg_class AS c ON c.oid = tree.oid
JOIN pg_namespace AS n ON n.oid = relnamespace,
LATERAL (SELECT most_common_vals FROM pg_stats WHERE schemaname = nspname AND tablename = relname AND attname = $2 OFFSET 0) AS known,
unnest(most_common_vals::text::text[]) WITH ORDINALITY AS common (value, place)
GROUP BY value
ORDER BY min(ARRAY[level, place])
