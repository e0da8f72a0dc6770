-- Where pg_stats has the statistics of key number $2 of index $1, which is an expression: under each index of the table,
-- or of one of its partitions, that has the same key. Those that are not partial come first, as the planner uses them.
WITH RECURSIVE tree (oid) AS (
  SELECT indrelid FROM pg_index WHERE indexrelid = $1::regclass
  UNION ALL
  SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid
)
SELECT indexrelid AS index, attname AS name
FROM tree
JOIN pg_index ON indrelid = tree.oid
JOIN pg_class AS c ON c.oid = indexrelid
JOIN pg_attribute ON attrelid = indexrelid
WHERE (indexrelid = $1::regclass OR NOT relispartition)
  AND CASE WHEN indkey[attnum - 1] = 0 THEN pg_get_indexdef(indexrelid, attnum, false) = pg_get_indexdef($1::regclass, $2, false) END
ORDER BY indpred IS NOT NULL, indexrelid
