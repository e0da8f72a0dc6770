-- The planner's sample of the first key of index $1: a column's statistics, or an expression's own.
SELECT pg_catalog.format_type(atttypid, atttypmod) AS type,
       coalesce(histogram_bounds::text::text[], '{}') || coalesce(most_common_vals::text::text[], '{}') AS sample
FROM pg_catalog.pg_index
JOIN pg_catalog.pg_class AS c ON c.oid = CASE WHEN indkey[0] = 0 THEN indexrelid ELSE indrelid END
JOIN pg_catalog.pg_namespace AS n ON n.oid = relnamespace
JOIN pg_catalog.pg_attribute AS a ON attrelid = c.oid AND attnum = greatest(1, indkey[0])
JOIN pg_catalog.pg_stats AS s ON schemaname = nspname AND tablename = relname AND s.attname = a.attname AND NOT inherited
WHERE indexrelid = $1
