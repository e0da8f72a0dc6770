-- What a write to the relation $1 sets off: a row for each column of each foreign key that refers to it, or else one row.
-- In `triggers`, 4 stands for INSERT, 8 for DELETE and 16 for UPDATE, as in pg_trigger. A rule counts as a trigger. A view
-- stands for the tables that it reads.
WITH RECURSIVE written (oid) AS (
  SELECT $1::oid
  UNION
  SELECT other.oid FROM written, LATERAL (
    SELECT inhrelid FROM pg_inherits WHERE inhparent = written.oid
    UNION ALL
    SELECT refobjid FROM pg_rewrite AS r JOIN pg_depend ON (classid, objid, refclassid) = ('pg_rewrite'::regclass, r.oid, 'pg_class'::regclass)
    WHERE ev_class = written.oid AND ev_type = '1') AS other (oid)
)
SELECT format('%s.%I', t.relnamespace::regnamespace, t.relname) AS sql_name, t.relkind = 'v' AS is_view,
       (SELECT coalesce(bit_or(tgtype::int), 0) FROM pg_trigger JOIN written ON written.oid = tgrelid
        WHERE NOT tgisinternal AND tgenabled IN ('O', 'A'))
       | (SELECT coalesce(bit_or(CASE ev_type WHEN '3' THEN 4 WHEN '4' THEN 8 WHEN '2' THEN 16 END), 0)
          FROM pg_rewrite WHERE ev_class = t.oid) AS triggers,
       t.relkind = 'v' AND EXISTS (SELECT FROM pg_constraint JOIN written ON written.oid = confrelid) AS hides_keys,
       k.oid AS key, k.conname AS key_name, k.confdeltype::text AS on_delete, k.confupdtype::text AS on_update,
       child.oid AS child, format('%s.%I', child.relnamespace::regnamespace, coalesce(child.relname, '')) AS child_sql_name,
       child.relkind = 'p' AS child_is_partitioned,
       has_schema_privilege(child.relnamespace, 'USAGE') AND has_table_privilege(child.oid, 'SELECT')
         AND NOT row_security_active(child.oid) AS readable,
       NOT EXISTS (SELECT FROM (SELECT child.oid WHERE child.relkind <> 'p' UNION SELECT relid FROM pg_partition_tree(child.oid) WHERE isleaf) AS part (oid)
                   WHERE NOT EXISTS (
                     SELECT FROM pg_index AS i JOIN pg_class AS x ON x.oid = indexrelid
                     JOIN pg_attribute AS first ON (first.attrelid, first.attnum) = (indrelid, indkey[0])
                     WHERE indrelid = part.oid AND indisvalid AND x.relam IN (403, 405)
                       AND first.attname IN (SELECT attname FROM pg_attribute WHERE attrelid = child.oid AND attnum = ANY (k.conkey))
                       AND coalesce(pg_get_expr(indpred, indrelid) = format('(%I IS NOT NULL)', first.attname), true))) AS indexed,
       (SELECT attname FROM pg_attribute WHERE attrelid = child.oid AND attnum = pair.own) AS child_column,
       (SELECT attname FROM pg_attribute WHERE attrelid = t.oid AND attnum = pair.theirs) AS written_column,
       (SELECT format('%s.%s', oprnamespace::regnamespace, oprname) FROM pg_operator WHERE oid = pair.equals) AS equals
FROM pg_class AS t
-- A partitioned table's key is there once more for each of its partitions.
LEFT JOIN pg_constraint AS k ON k.confrelid = t.oid AND k.contype = 'f'
  AND NOT EXISTS (SELECT FROM pg_constraint AS whole WHERE whole.oid = k.conparentid AND whole.confrelid = t.oid)
LEFT JOIN pg_class AS child ON child.oid = k.conrelid
LEFT JOIN LATERAL ROWS FROM (unnest(k.conkey), unnest(k.confkey), unnest(k.conpfeqop)) WITH ORDINALITY AS pair (own, theirs, equals, n) ON true
WHERE t.oid = $1
ORDER BY k.oid, pair.n
