-- What keeps dead versions in this database from being removed, oldest first. A transaction id holds from any
-- database, through the snapshots taken here; a snapshot holds only in its own. VACUUM and catalog_xmin do not hold.
SELECT kind, pid, name, usename, application_name, datname, state, xid_age, has_snapshot_here,
       to_char(since AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') AS since,
       extract(epoch FROM clock_timestamp() - since) AS seconds
FROM (
  SELECT CASE WHEN backend_type = 'walsender' AND datname IS NULL THEN 'standby' ELSE 'backend' END AS kind,
         pid, NULL::text AS name, usename, application_name, datname, state, xact_start AS since,
         greatest(age(backend_xid),
                  CASE WHEN datname = current_database() OR datname IS NULL THEN age(backend_xmin) END) AS xid_age,
         coalesce(datname = current_database() AND backend_xmin IS NOT NULL, false) AS has_snapshot_here
  FROM pg_stat_activity
  WHERE pid <> pg_backend_pid() AND leader_pid IS NULL AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
  UNION ALL
  SELECT 'prepared_transaction', NULL, gid, owner, NULL, database, NULL, prepared, age(transaction), false
  FROM pg_prepared_xacts
  UNION ALL
  SELECT 'replication_slot', active_pid, slot_name::text, NULL, NULL, NULL, NULL, NULL, age(xmin), false
  FROM pg_replication_slots
) AS holder
WHERE xid_age IS NOT NULL
ORDER BY xid_age DESC, holder.since
LIMIT $1
