-- The commonest values of column $2 of table $1. If $3, also values from all over its range.
SELECT value
FROM pg_class AS c
JOIN pg_namespace AS n ON n.oid = relnamespace
JOIN pg_stats ON schemaname = nspname AND tablename = relname AND attname = $2 AND inherited = (relkind = 'p'),
LATERAL (SELECT histogram_bounds::text::text[]) AS spread (bounds),
unnest((most_common_vals::text::text[])[:4]
       || ARRAY(SELECT bounds[1 + (cardinality(bounds) - 1) * percent / 100]
                FROM unnest('{99, 90, 50, 10}'::int[]) AS percent WHERE $3)) AS value
WHERE c.oid = $1 AND value IS NOT NULL
