-- What a DELETE on the tables $1 sets off. A partition's copy of its parent's key or trigger is left out.
SELECT 'cascade' AS kind, quote_ident(conname) AS name, confrelid::regclass AS table_name, conrelid::regclass AS reaches
FROM pg_constraint
WHERE contype = 'f' AND confrelid = ANY ($1::oid[]) AND confdeltype = 'c' AND conparentid = 0
UNION ALL
SELECT 'trigger', quote_ident(tgname), tgrelid::regclass, NULL
FROM pg_trigger
WHERE tgrelid = ANY ($1::oid[]) AND tgtype & 8 <> 0 AND NOT tgisinternal AND tgenabled IN ('O', 'A') AND tgparentid = 0
UNION ALL
SELECT 'rule', quote_ident(rulename), ev_class::regclass, NULL
FROM pg_rewrite
WHERE ev_class = ANY ($1::oid[]) AND ev_type = '4' AND ev_enabled IN ('O', 'A')
ORDER BY 1, 2
LIMIT 100
