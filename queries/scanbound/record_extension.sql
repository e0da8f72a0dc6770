-- Where pg_stat_statements is installed, what its version offers, and the server's time.
SELECT extnamespace::regnamespace AS schema, extversion AS version, floor(1000 * extract(epoch FROM now())) AS now,
       to_regprocedure(extnamespace::regnamespace || '.pg_stat_statements(boolean)') IS NOT NULL AS readable,
       to_regprocedure(extnamespace::regnamespace || '.pg_stat_statements_info()') IS NOT NULL AS has_info
FROM pg_extension
WHERE extname = 'pg_stat_statements'
