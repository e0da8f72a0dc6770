-- An index named $1 that the search path did not lead to, perhaps only for want of USAGE on its schema.
SELECT pg_catalog.format('%I.%I', nspname, relname) AS sql_name,
       pg_catalog.has_schema_privilege(n.oid, 'USAGE') AS usable
FROM pg_catalog.pg_class AS c JOIN pg_catalog.pg_namespace AS n ON n.oid = relnamespace
WHERE relname = $1 AND relkind IN ('i', 'I')
ORDER BY usable DESC
LIMIT 1
