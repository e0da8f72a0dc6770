-- 2,000 small tenants, and acme with 1,000 nodes.
CREATE TEMPORARY VIEW owners AS
  SELECT 'acme' AS tenant, n FROM generate_series(1, 1000) AS n
  UNION ALL
  SELECT 'tenant-' || lpad((g / 200)::text, 4, '0'), g % 200 FROM generate_series(0, 399999) AS g;

INSERT INTO memory_nodes (tenant_id, scope_id, path, tier, content, expires_at, content_sha256)
SELECT tenant, 'main', '/projects/' || lpad(n::text, 4, '0') || '/', CASE WHEN n % 10 = 0 THEN 'working' ELSE 'episodic' END,
       repeat('note ', 20), CASE WHEN n % 10 = 0 THEN now() + (n % 20 - 5) * interval '1 hour' END,
       sha256(repeat('note ', 20)::bytea)
FROM owners;

INSERT INTO memory_edges (tenant_id, scope_id, path, source_id, target_id, relation)
SELECT tenant_id, scope_id, path, id, id + 1, 'follows' FROM memory_nodes WHERE id % 10 = 1;

INSERT INTO memory_workset_progress (tenant_id, scope_id, path, workset_id)
SELECT tenant_id, scope_id, path, 1 FROM memory_nodes WHERE id % 50 = 1;

CREATE ROLE scanbound LOGIN IN ROLE pg_monitor;
GRANT SELECT ON memory_nodes, memory_edges, memory_workset_progress TO scanbound;
ALTER ROLE scanbound SET enable_seqscan = off;
ALTER ROLE scanbound SET enable_bitmapscan = off;
ALTER ROLE scanbound SET enable_indexonlyscan = off;
ALTER ROLE scanbound SET enable_sort = off;
ALTER ROLE scanbound SET statement_timeout = '30s';
ALTER ROLE scanbound SET idle_in_transaction_session_timeout = '60s';
