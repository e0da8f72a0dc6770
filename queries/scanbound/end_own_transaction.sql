-- Terminates our own backend $1, started at $2, if it is still in transaction $3. No row means that it no longer is.
SELECT pg_catalog.pg_terminate_backend(pid)
FROM pg_catalog.pg_stat_get_activity($1)
WHERE extract(epoch FROM backend_start) = $2::numeric AND backend_xid = $3::pg_catalog.xid8::pg_catalog.xid
