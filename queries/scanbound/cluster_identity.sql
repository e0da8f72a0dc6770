-- `cluster` tells this database from any other that may answer at the same address. `statistics` changes whenever
-- the table counters may have started again: on a reset, and after a crash, which resets the shared ones too.
SELECT system_identifier || '/' || d.oid AS cluster, timeline_id AS timeline,
       concat_ws(' ', timeline_id, extract(epoch FROM pg_stat_get_db_stat_reset_time(d.oid)),
                 extract(epoch FROM pg_stat_get_bgwriter_stat_reset_time())) AS statistics
FROM pg_control_system(), pg_control_checkpoint(), pg_database AS d
WHERE datname = current_database()
