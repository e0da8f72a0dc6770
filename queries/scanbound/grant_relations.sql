-- The tables and views among the names $1, and their partitions if $2. Runs under the contract's search_path.
-- `readable` and `erasable` are of the role $3.
SELECT DISTINCT pg_catalog.format('%s.%I', relnamespace::pg_catalog.regnamespace, relname) AS sql_name,
       relnamespace::pg_catalog.regnamespace::text AS schema_name,
       pg_catalog.quote_ident(rolname) AS owner, rolsuper AS owner_is_superuser,
       pg_catalog.has_table_privilege($3::name, c.oid, 'SELECT') AS readable,
       pg_catalog.has_table_privilege($3::name, c.oid, 'DELETE') AS erasable
FROM pg_catalog.unnest($1::text[]) AS name, pg_catalog.to_regclass(name) AS named (oid),
     LATERAL (SELECT named.oid UNION SELECT relid FROM pg_catalog.pg_partition_tree(named.oid) WHERE $2) AS tree (oid)
JOIN pg_catalog.pg_class AS c ON c.oid = tree.oid JOIN pg_catalog.pg_roles AS r ON r.oid = relowner
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relnamespace <> 'pg_catalog'::pg_catalog.regnamespace
