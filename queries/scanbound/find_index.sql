-- Takes no lock. Runs under the contract's role and search_path.
SELECT indexrelid AS oid, indrelid AS table_oid
FROM pg_catalog.pg_index
WHERE indexrelid = pg_catalog.to_regclass($1)
