-- The table $2 in the schema $1, or the table that it is a partition of, with a row for itself or each of its partitions.
SELECT t.oid, t.relname AS name, format('%s.%I', t.relnamespace::regnamespace, t.relname) AS sql_name,
       t.relkind = 'p' AS partitioned, t.relrowsecurity AS row_security,
       p.oid AS part_oid, p.reltoastrelid AS toast_oid,
       (SELECT nspname FROM pg_namespace WHERE oid = p.relnamespace) || '.' || p.relname AS part_name,
       format('%s.%I', p.relnamespace::regnamespace, p.relname) AS part_sql_name,
       pg_relation_size(p.oid) AS bytes, pg_relation_size(p.reltoastrelid) > 0 AS has_toasted_values,
       pg_stat_get_live_tuples(p.oid) AS live_rows, pg_stat_get_dead_tuples(p.oid) AS dead_rows
FROM pg_class AS named
JOIN pg_class AS t ON t.oid = coalesce(pg_partition_root(named.oid), named.oid)
CROSS JOIN LATERAL (SELECT t.oid UNION SELECT relid FROM pg_partition_tree(t.oid)) AS tree (oid)
JOIN pg_class AS p ON p.oid = tree.oid AND p.relkind <> 'p'
WHERE named.relname = $2 AND named.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1)
LIMIT $3
