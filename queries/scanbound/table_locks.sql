-- Who holds, or waits for, lock mode $2 on the tables $1. A prepared transaction has no pid.
SELECT virtualtransaction, relation::regclass AS table_name, l.pid, granted, usename, application_name, state
FROM pg_locks AS l LEFT JOIN pg_stat_activity AS a ON a.pid = l.pid
WHERE locktype = 'relation' AND relation = ANY ($1::oid[]) AND mode = $2
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
ORDER BY granted DESC, relation
