-- This transaction's counters for each index of the tables $1: the entries that scans met, and those that were live.
-- Runs under the contract's search_path, so every name has its schema.
SELECT indexrelid AS index_oid, indrelid AS table_oid, indisunique AS is_unique,
       pg_catalog.pg_stat_get_xact_tuples_returned(indexrelid) AS entries,
       pg_catalog.pg_stat_get_xact_tuples_fetched(indexrelid) AS fetched,
       extract(epoch FROM pg_catalog.clock_timestamp() OPERATOR(pg_catalog.-)
               greatest(pg_catalog.pg_stat_get_last_vacuum_time(indrelid), pg_catalog.pg_stat_get_last_autovacuum_time(indrelid)))
         AS seconds_since_vacuum
FROM pg_catalog.pg_index
WHERE indrelid OPERATOR(pg_catalog.=) ANY ($1::pg_catalog.oid[])
