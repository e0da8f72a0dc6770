-- A subtree's nodes, by tier. Expired rows are marked rather than filtered, so that they count toward the limit.
WITH candidate_rows AS MATERIALIZED (
  SELECT id, path, tier, content, expires_at
  FROM memory_nodes
  WHERE tenant_id = $1 AND scope_id = $2 AND scope_version = 1
    AND path >= $3 AND path < regexp_replace($3, '/$', '0')
  ORDER BY path
  LIMIT $4
)
SELECT id, path, tier, content, coalesce(expires_at <= now(), false) AS expired
FROM candidate_rows
ORDER BY tier DESC, id
