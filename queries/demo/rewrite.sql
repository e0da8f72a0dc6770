UPDATE memory_nodes SET content = reverse(content) WHERE tenant_id = 'acme' AND scope_id = 'main' AND scope_version = 1
