-- What verifying the physical index $1 depends on. A standby has nothing of an unlogged table.
SELECT indisunique AS is_unique, relpersistence = 'u' AND pg_is_in_recovery() AS absent
FROM pg_index JOIN pg_class ON oid = indexrelid
WHERE indexrelid = $1
