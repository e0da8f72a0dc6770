-- What finds this transaction from another connection, even behind a pooler, whose pid is made up.
SELECT pid, extract(epoch FROM backend_start) AS backend_start, pg_catalog.pg_current_xact_id() AS xid
FROM pg_catalog.pg_stat_get_activity(pg_catalog.pg_backend_pid())
