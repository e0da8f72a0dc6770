-- The table $2 in the schema $1, or the table that it is a partition of, with a row for each of its valid B-tree
-- indexes. `is_scanned` marks the index $3 in that schema, or its parent.
WITH named AS (SELECT to_regclass(format('%I.%I', $1::text, $2::text)) AS table_oid,
                      to_regclass(format('%I.%I', $1::text, coalesce($3::text, ' '))) AS index_oid)
SELECT t.oid::regclass AS table_sql_name, t.relkind = 'p' AS partitioned, i.oid::regclass AS sql_name,
       i.oid = coalesce(pg_partition_root(index_oid), index_oid) AS is_scanned
FROM named JOIN pg_class AS t ON t.oid = coalesce(pg_partition_root(table_oid), table_oid)
LEFT JOIN (pg_index JOIN pg_class AS i ON i.oid = indexrelid AND indisvalid AND i.relam = 403) ON indrelid = t.oid
ORDER BY indnatts, i.oid
