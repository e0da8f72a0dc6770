-- Whether this role may work on the table or index $1, which belongs to the table $2 or one of its partitions.
WITH object AS (
  SELECT c.oid, coalesce(indrelid, c.oid) AS table_oid, indisvalid FROM pg_class AS c LEFT JOIN pg_index ON indexrelid = c.oid
  WHERE c.oid = to_regclass($1)
), tables AS (
  SELECT table_oid AS oid FROM object UNION SELECT relid FROM object, pg_partition_tree(table_oid)
)
SELECT array_agg(t.oid) AS tables, bool_and(indisvalid) AS valid, bool_and(pg_has_role(relowner, 'USAGE')) AS owns,
       bool_and(CASE WHEN current_setting('server_version_num')::int >= 170000 THEN has_table_privilege(t.oid, 'MAINTAIN') END) AS maintains,
       pg_has_role((SELECT datdba FROM pg_database WHERE datname = current_database()), 'USAGE') AS owns_database,
       quote_ident(current_user) AS role, max(t.oid) FILTER (WHERE NOT pg_has_role(relowner, 'USAGE'))::regclass AS not_owned
FROM object, tables JOIN pg_class AS t USING (oid)
WHERE coalesce(pg_partition_root(table_oid), table_oid) = coalesce(pg_partition_root(to_regclass($2)), to_regclass($2))
HAVING count(*) > 0
