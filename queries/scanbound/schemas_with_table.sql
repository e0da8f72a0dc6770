-- The schemas that have a table named $1, that of the largest table first.
SELECT quote_ident(nspname) AS name
FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
WHERE relname = $1 AND relkind IN ('r', 'p') AND relpersistence <> 't' AND c.oid >= 16384
ORDER BY relpages DESC, nspname
