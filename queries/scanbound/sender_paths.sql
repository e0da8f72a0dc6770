-- The search_path that a login as each of the roles $1 has, with its own name for "$user". It is left out where it
-- finds the same schemas as that of any other role.
SELECT role.oid AS role_oid, replace(replace(path, '"$user"', '$user'), '$user', quote_ident(rolname)) AS path
FROM pg_roles AS role,
LATERAL (SELECT substr(entry, 13) AS path, true AS stored, (setrole <> 0)::int * 2 + (setdatabase <> 0)::int AS precedence
         FROM pg_db_role_setting, unnest(setconfig) AS entry
         WHERE setrole IN (0, role.oid) AND entry ILIKE 'search\_path=%'
           AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
         UNION ALL
         -- This connection's default is the server's, unless the checking role or its connection string has its own.
         SELECT CASE WHEN EXISTS (SELECT FROM pg_db_role_setting, unnest(setconfig) AS entry
                                  WHERE pg_get_userbyid(setrole) = session_user AND entry ILIKE 'search\_path=%')
                     THEN boot_val ELSE reset_val END, false, -1
         FROM pg_settings WHERE name = 'search_path'
         ORDER BY precedence DESC LIMIT 1) AS chosen
WHERE role.oid = ANY ($1::oid[])
  AND (stored OR EXISTS (SELECT FROM pg_namespace WHERE nspname IN (rolname, session_user))
       OR path <> (SELECT reset_val FROM pg_settings WHERE name = 'search_path'))
