-- The share of table $1's rows that the planner expects the commonest value of column $2 to have.
SELECT coalesce(max(most_common_freqs[1]), 0) AS share
FROM pg_class AS c
JOIN pg_namespace AS n ON n.oid = relnamespace
JOIN pg_stats ON schemaname = nspname AND tablename = relname AND attname = $2
WHERE c.oid = $1::oid
