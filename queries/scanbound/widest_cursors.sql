-- The least value that the statistics have of column $2, in table $1 and in each of its partitions or children; or if $3
-- the greatest. Where they have only common values, those are in no order, and so are all given.
WITH RECURSIVE tree (oid) AS (
  SELECT $1::oid
  UNION ALL
  SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid
)
SELECT DISTINCT value
FROM tree
JOIN pg_class AS c ON c.oid = tree.oid
JOIN pg_namespace AS n ON n.oid = relnamespace,
LATERAL (SELECT histogram_bounds::text::text[], most_common_vals::text::text[] FROM pg_stats
         WHERE schemaname = nspname AND tablename = relname AND attname = $2 OFFSET 0) AS known (bounds, common),
unnest(CASE WHEN bounds IS NULL THEN common ELSE ARRAY[bounds[CASE WHEN $3 THEN cardinality(bounds) ELSE 1 END]] END) AS value
