-- The next chunk of a subtree, after the key $4.
SELECT id
FROM memory_edges
WHERE tenant_id = $1 AND scope_id = $2 AND scope_version = 1
  AND path || id::text > $4 AND path || id::text < regexp_replace($3, '/$', '0')
ORDER BY path || id::text
LIMIT $5
