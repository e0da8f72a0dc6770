-- The first of table or index $1, and of its partitions or children, whose statistics of column $2 pg_stats hides from this role.
WITH RECURSIVE tree (oid) AS (
  SELECT $1::oid
  UNION ALL
  SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid
)
SELECT attrelid::regclass::text AS sql_name
FROM tree JOIN pg_attribute ON attrelid = tree.oid AND attname = $2
WHERE NOT has_column_privilege(attrelid, attnum, 'SELECT') OR row_security_active(attrelid)
LIMIT 1
