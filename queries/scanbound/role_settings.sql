-- The settings that a login as role $1 would have, where this connection's may differ, and both of its timeouts.
-- SET ROLE applies none of them. A null value is one that the checking role's own stored setting conceals.
WITH stored AS (
  SELECT lower(split_part(entry, '=', 1)) AS name, substr(entry, strpos(entry, '=') + 1) AS value,
         setrole = 0 OR pg_get_userbyid(setrole) = coalesce($1, session_user) AS applies,
         setrole <> 0 AND pg_get_userbyid(setrole) = session_user AS ours,
         (setrole <> 0)::int * 2 + (setdatabase <> 0)::int AS precedence
  FROM pg_db_role_setting, unnest(setconfig) AS entry
  WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
), wanted (name) AS (
  SELECT name FROM stored WHERE applies OR ours
  UNION VALUES ('statement_timeout'), ('idle_in_transaction_session_timeout')
)
SELECT quote_ident(coalesce($1, session_user)) AS role, wanted.name,
       coalesce((SELECT value FROM stored WHERE name = wanted.name AND applies ORDER BY precedence DESC LIMIT 1),
                CASE WHEN NOT EXISTS (SELECT FROM stored WHERE name = wanted.name AND ours) THEN reset_val END) AS value,
       boot_val
FROM wanted LEFT JOIN pg_settings USING (name)
WHERE coalesce(context, 'user') = 'user'
