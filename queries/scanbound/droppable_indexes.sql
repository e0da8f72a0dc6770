-- The indexes of the tables $1 that no constraint or CLUSTER needs, and that hold only their keys.
SELECT format('%s.%I', relnamespace::regnamespace, relname) AS sql_name, pg_stat_get_numscans(indexrelid) AS scans
FROM pg_index
JOIN pg_class AS c ON c.oid = indexrelid
WHERE indrelid = ANY ($1::oid[]) AND NOT (indisunique OR indisexclusion OR indisclustered OR relispartition)
  AND indnatts = indnkeyatts
