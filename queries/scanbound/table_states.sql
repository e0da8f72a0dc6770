-- For each table of the application's: a text that differs once it has other columns or indexes, and one that differs
-- once it has been written, vacuumed or analyzed. A partition counts for its whole table.
SELECT coalesce(pg_partition_root(c.oid)::oid, c.oid) AS oid,
       sum(relnatts + relrowsecurity::int
           + coalesce((SELECT sum(indexrelid::bigint) FROM pg_index WHERE indrelid = c.oid AND indisvalid), 0)) AS shape,
       sum(pg_stat_get_tuples_inserted(c.oid) + pg_stat_get_tuples_updated(c.oid) + pg_stat_get_tuples_deleted(c.oid)
           + pg_stat_get_vacuum_count(c.oid) + pg_stat_get_autovacuum_count(c.oid) + pg_stat_get_analyze_count(c.oid)
           + pg_stat_get_autoanalyze_count(c.oid) + relfilenode::bigint
           -- A standby's counters stand still.
           + CASE WHEN pg_is_in_recovery() THEN extract(epoch FROM date_trunc('hour', now()))::bigint ELSE 0 END) AS content
FROM pg_class AS c
WHERE relkind IN ('r', 'p', 'm') AND relpersistence <> 't' AND c.oid >= 16384
GROUP BY 1
