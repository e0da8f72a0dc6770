-- Values of column $2 from all over what the statistics have of it, in table $1 and in each of its partitions or
-- children: both ends of the histogram, for $1 itself some bounds between, and the commonest values. Where those are all
-- that there is, they are in no order, and so are all given.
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
LATERAL (SELECT value FROM unnest(bounds) WITH ORDINALITY AS bound (value, place)
         WHERE place IN (1, cardinality(bounds))
            OR c.oid = $1 AND (least(place, cardinality(bounds) + 1 - place) IN (2, 4, 8) OR place % (cardinality(bounds) / 8 + 1) = 0)
         UNION ALL
         SELECT unnest(CASE WHEN bounds IS NULL THEN common[:100] ELSE common[:2] END)) AS picked (value)
