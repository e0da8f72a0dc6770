-- The buffers of the tables $1 and of their indexes that this backend has visited, since it last reported its counters.
-- Runs under the contract's search_path, so every name has its schema.
SELECT pg_catalog.sum(pg_catalog.pg_stat_get_xact_blocks_fetched(relation)) AS buffers
FROM (SELECT pg_catalog.unnest($1::pg_catalog.oid[])
      UNION ALL SELECT indexrelid FROM pg_catalog.pg_index WHERE indrelid OPERATOR(pg_catalog.=) ANY ($1::pg_catalog.oid[]))
     AS read (relation)
