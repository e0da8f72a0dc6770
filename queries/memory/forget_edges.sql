SELECT id
FROM memory_edges
WHERE tenant_id = $1 AND scope_id = $2 AND scope_version = 1
  AND path >= $3 AND path < regexp_replace($3, '/$', '0')
ORDER BY path
LIMIT $4
