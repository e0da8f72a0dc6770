-- Ends our own backend $1 if it is still in the transaction that began at $2, and waits $3 ms to see it go.
SELECT state = 'active' AND wait_event_type IS DISTINCT FROM 'Client' AS was_executing,
       pg_terminate_backend(pid, $3) AS ended
FROM pg_stat_activity
WHERE pid = $1 AND extract(epoch FROM xact_start) = $2::numeric
