-- The collation under which index $1 compares each key; null for a type that has none.
SELECT nullif(indcollation[n], 0)::pg_catalog.regcollation AS collation
FROM pg_catalog.pg_index, pg_catalog.generate_series(0, indnkeyatts - 1) AS n
WHERE indexrelid = $1
ORDER BY n
