-- The commonest value of column $2 of table $1, and a rare one, as the planner knows them.
SELECT (most_common_vals::text::text[])[1] AS commonest,
       coalesce((histogram_bounds::text::text[])[array_length(histogram_bounds, 1) / 2 + 1],
                (most_common_vals::text::text[])[array_length(most_common_freqs, 1)]) AS rare
FROM pg_class AS c
JOIN pg_namespace AS n ON n.oid = relnamespace
JOIN pg_stats ON schemaname = nspname AND tablename = relname AND attname = $2 AND inherited = (relkind = 'p')
WHERE c.oid = $1
