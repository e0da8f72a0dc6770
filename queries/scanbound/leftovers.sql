-- Leftovers on the tables $1. REINDEX CONCURRENTLY names its new copy _ccnew, and the replaced one _ccold.
-- A running build's copy looks the same, so a table is passed over while anything but VACUUM or ANALYZE holds that lock.
SELECT format('%s.%I', relnamespace::regnamespace, relname) AS sql_name,
       relname ~ '_ccold[0-9]*$' AS rebuild_succeeded, pg_relation_size(oid) AS bytes,
       (SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class WHERE oid = indrelid) AS table_sql_name
FROM pg_index JOIN pg_class ON oid = indexrelid
WHERE indrelid = ANY ($1::oid[]) AND NOT indisvalid AND relname ~ '_cc(new|old)[0-9]*$'
  AND NOT EXISTS (SELECT FROM pg_locks
                  WHERE relation = indrelid AND mode = 'ShareUpdateExclusiveLock'
                    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                    AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum UNION ALL SELECT pid FROM pg_stat_progress_analyze))
ORDER BY 1
