-- How many rows of table $1 have the value $3 in column $2, by the statistics. No row unless the column has many values.
SELECT ceil(reltuples * coalesce(most_common_freqs[array_position(most_common_vals::text::text[], $3)], 1 / known.count))::bigint AS rows
FROM pg_class AS c
JOIN pg_namespace AS n ON n.oid = relnamespace
JOIN pg_stats ON schemaname = nspname AND tablename = relname AND attname = $2 AND inherited = (relkind = 'p'),
LATERAL (SELECT CASE WHEN n_distinct < 0 THEN -n_distinct * reltuples ELSE n_distinct END) AS known (count)
WHERE c.oid = $1 AND known.count >= 100
