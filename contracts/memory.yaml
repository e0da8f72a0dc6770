# yaml-language-server: $schema=contract.schema.json
# The reference contract: an agent-memory store. Its schema is ../queries/memory/schema.sql.
format: 1
name: memory

limits:
  rows: 1024
  time: 1s

# The application must run these statements with the same settings.
settings:
  enable_seqscan: "off"
  enable_bitmapscan: "off"
  enable_sort: "off"
  enable_indexonlyscan: "off"  # its visibility map reads can double the buffers on a large table
  jit: "off"                   # before PostgreSQL 18, a sort that is "off" but needed looks costly enough to compile

selectors:
  owner_paths:
    query: ../queries/memory/owner_paths.sql
    index: idx_nodes_scope_path_c
    range: [tenant_id, scope_id, path]
    params: &subtree
      - {name: tenant, from: tenant_id}
      - {name: scope, from: scope_id}
      - {name: path, from: "'/'"}
    hide: expired
  candidates:
    query: ../queries/memory/candidates.sql
    index: idx_nodes_scope_path_c
    range: [tenant_id, scope_id, path]
    params: *subtree
    hide: expired
    verify: {value: content, digest: content_sha256}
  forget_edges:
    query: ../queries/memory/forget_edges.sql
    index: idx_edges_scope_path_c
    range: [tenant_id, scope_id, path]
    params: *subtree
    chunk: {query: ../queries/memory/erase_edges.sql, index: idx_edges_erase_keyset_c}
  forget_progress:
    query: ../queries/memory/forget_progress.sql
    index: memory_workset_progress_pkey
    range: [tenant_id, scope_id, scope_version, path]
    params: *subtree
  forget_nodes:
    query: ../queries/memory/forget_nodes.sql
    index: idx_nodes_scope_path_c
    range: [tenant_id, scope_id, path]
    params: *subtree
    chunk: {query: ../queries/memory/erase_nodes.sql, index: idx_nodes_erase_keyset_c}

reads:
  query_subtree: [owner_paths, candidates]

forgets:
  forget_subtree: [forget_edges, forget_progress, forget_nodes]

also_maintain: [idx_nodes_erase_keyset_c, idx_edges_erase_keyset_c]
