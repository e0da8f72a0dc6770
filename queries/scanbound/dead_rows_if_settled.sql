-- The most buffers that dead rows can add to a read of the tables $1. The server counts those since the last VACUUM.
-- One that skipped the indexes has left entries that it does not count, but only for pages that are not all visible: up
-- to 291 for each. Pages that were added since count as such, because the counters lag. Each level of the tallest unique
-- index past the fourth counts too. The result is NULL if no VACUUM or ANALYZE has set the counters since they were last
-- reset, or if an open transaction, a standby or a slot may keep reads from marking the dead rows.
SELECT CASE WHEN bool_and(pg_relation_size(oid) = 0
                          OR pg_stat_get_live_tuples(oid) >= reltuples / 2
                             AND num_nonnulls(pg_stat_get_last_vacuum_time(oid), pg_stat_get_last_autovacuum_time(oid),
                                              pg_stat_get_last_analyze_time(oid), pg_stat_get_last_autoanalyze_time(oid)) > 0)
             AND NOT pg_is_in_recovery()
             AND pg_has_role('pg_read_all_stats', 'USAGE')
             AND NOT EXISTS (SELECT FROM pg_stat_activity
                             WHERE pid <> pg_backend_pid() AND backend_type <> 'autovacuum worker'
                               AND (backend_xmin IS NOT NULL OR backend_xid IS NOT NULL)
                               AND (state = 'active' AND xact_start > now() - interval '100 ms') IS NOT TRUE)
             AND NOT EXISTS (SELECT FROM pg_prepared_xacts)
             AND NOT EXISTS (SELECT FROM pg_replication_slots WHERE xmin IS NOT NULL)
            THEN sum(floor(pg_stat_get_dead_tuples(oid) * (1 + leaves_for_a_page / 291.0))
                     + unsettled + least(unsettled * leaves_for_a_page, index_pages))
                 + greatest(0, max(levels) - 4) END::bigint AS buffers
FROM pg_class AS c,
LATERAL (SELECT greatest(relpages, pg_relation_size(oid) / current_setting('block_size')::int) - relallvisible) AS pages (unsettled),
LATERAL (SELECT coalesce(max(ceil(291 / greatest(1, i.reltuples / greatest(1, i.relpages - 1)))), 0),
                max(1 + ceil(ln(greatest(1, i.relpages)) / ln(greatest(2, i.reltuples / greatest(1, i.relpages))))) FILTER (WHERE indisunique),
                coalesce(max(i.relpages), 0)
         FROM pg_index JOIN pg_class AS i ON i.oid = indexrelid WHERE indrelid = c.oid) AS widest (leaves_for_a_page, levels, index_pages)
WHERE oid = ANY ($1::oid[])
