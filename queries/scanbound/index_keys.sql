-- One row for each column of index $1. Expressions print as they do in the plans, under the same search_path.
SELECT pg_catalog.format('%s.%I', t.relnamespace::pg_catalog.regnamespace, c.relname) AS sql_name,
       pg_catalog.format('%s.%I', t.relnamespace::pg_catalog.regnamespace, t.relname) AS table_sql_name,
       t.relname AS table_name, t.relrowsecurity AS row_security, i.indisvalid AS valid,
       c.relam = 403 AS btree, c.relkind = 'I' AS partitioned,
       pg_catalog.pg_get_expr(i.indpred, i.indrelid) AS predicate,
       pg_catalog.pg_get_indexdef(i.indexrelid, a.attnum, false) AS expression,
       (SELECT attname FROM pg_catalog.pg_attribute
        WHERE attrelid = i.indrelid AND attnum = i.indkey[a.attnum - 1]) AS column_name,
       a.attnum <= i.indnkeyatts AS is_key, a.attlen AS fixed_bytes
FROM pg_catalog.pg_index AS i, pg_catalog.pg_class AS c, pg_catalog.pg_class AS t, pg_catalog.pg_attribute AS a
WHERE i.indexrelid = $1 AND c.oid = $1 AND a.attrelid = $1 AND t.oid = i.indrelid
ORDER BY a.attnum
