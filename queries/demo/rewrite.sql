UPDATE memory_nodes SET content = reverse(content), content_sha256 = sha256(reverse(content)::bytea)
WHERE tenant_id = 'acme' AND scope_id = 'main' AND scope_version = 1
