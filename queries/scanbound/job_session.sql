-- Readies a connection for a job of at most $1 ms. The server keeps that limit even if Scanbound dies. Timeouts that
-- the role has stored would break off a rebuild, or end the wait for its start.
SELECT pid, extract(epoch FROM backend_start) AS backend_start, pg_catalog.pg_is_in_recovery() AS standby,
       (SELECT pg_catalog.count(pg_catalog.set_config(name, wanted.setting, false))
        FROM (VALUES ('statement_timeout', $1), ('lock_timeout', '0'), ('transaction_timeout', '0'),
                     ('idle_session_timeout', $2), ('client_min_messages', 'warning'))
          AS wanted (name, setting) JOIN pg_catalog.pg_settings USING (name))
FROM pg_catalog.pg_stat_get_activity(pg_catalog.pg_backend_pid())
