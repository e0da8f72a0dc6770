-- The owner of each node in a subtree. 0 is the character after /, and a path without a final / selects nothing.
SELECT path, coalesce(expires_at <= now(), false) AS expired
FROM memory_nodes
WHERE tenant_id = $1 AND scope_id = $2 AND scope_version = 1
  AND path >= $3 AND path < regexp_replace($3, '/$', '0')
ORDER BY path
LIMIT $4
