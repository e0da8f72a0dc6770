-- A row for each column of index $3. Without that, of each valid index of table $1, and of each that only one of its
-- partitions $2 has.
SELECT i.indexrelid AS oid, format('%s.%I', c.relnamespace::regnamespace, c.relname) AS sql_name, c.relname AS name,
       c.relkind = 'I' AS partitioned, (SELECT amname FROM pg_am WHERE oid = c.relam) AS method, i.indisvalid AS valid,
       i.indisunique AS is_unique, i.indrelid = $1::oid AS whole_table,
       i.indexprs IS NOT NULL OR i.indpred IS NOT NULL AS has_expressions,
       format('%s.%I', t.relnamespace::regnamespace, t.relname) AS table_sql_name, t.relname AS table_name,
       t.relrowsecurity AS row_security, t.relkind = 'r' AND t.relhassubclass AS may_have_children,
       quote_ident(a.attname) AS column_name, n <= i.indnkeyatts AS is_key,
       (SELECT attlen FROM pg_attribute WHERE attrelid = i.indexrelid AND attnum = n) AS fixed_bytes,
       i.indoption[n - 1] & 1 > 0 AS descending, i.indoption[n - 1] & 2 > 0 AS nulls_first,
       (SELECT opcintype = 'oid'::regtype FROM pg_opclass WHERE oid = i.indclass[n - 1]) AS compares_as_oid,
       (SELECT concat(nullif(opcnamespace, 'pg_catalog'::regnamespace)::regnamespace || '.', quote_ident(opcname))
        FROM pg_opclass WHERE oid = i.indclass[n - 1] AND NOT opcdefault) AS operator_class,
       CASE WHEN i.indcollation[n - 1] <> coalesce(a.attcollation, 100) AND (a.attnum > 0 OR i.indcollation[n - 1] <> 0)
            THEN i.indcollation[n - 1]::regcollation::text END AS collation
FROM pg_index AS i
JOIN pg_class AS c ON c.oid = i.indexrelid
JOIN pg_class AS t ON t.oid = i.indrelid
CROSS JOIN generate_series(1, i.indnatts) AS n
LEFT JOIN pg_attribute AS a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[n - 1]
WHERE i.indexrelid = $3::oid
   OR $3 IS NULL AND i.indrelid = ANY ($1::oid || $2::oid[]) AND i.indisvalid
      AND (NOT c.relispartition OR (SELECT NOT indisvalid FROM pg_index WHERE indexrelid = pg_partition_root(c.oid)))
ORDER BY i.indnkeyatts, i.indexrelid, n
