-- What a write to the relation $1 sets off: a row for each column of each foreign key that refers to it, or else one
-- row. In `triggers`, 4 stands for INSERT, 8 for DELETE and 16 for UPDATE, as in pg_trigger. A rule counts as a
-- trigger, and so does a default or a CHECK that calls a function which may read. A view stands for the tables that it
-- reads. An UPDATE that moves a row to another partition deletes and inserts it. A key is hidden if it refers to a
-- table under the relation, or to a generated column. `plain_columns` has a line for each name that no key refers to.
WITH RECURSIVE written (oid) AS (
  SELECT $1::oid
  UNION
  SELECT other.oid FROM written, LATERAL (
    SELECT inhrelid FROM pg_inherits WHERE inhparent = written.oid
    UNION ALL
    SELECT refobjid FROM pg_rewrite AS r JOIN pg_depend ON (classid, objid, refclassid) = ('pg_rewrite'::regclass, r.oid, 'pg_class'::regclass)
    WHERE ev_class = written.oid AND ev_type = '1') AS other (oid)
),
referred AS (
  SELECT attname, attgenerated <> '' AS is_generated,
         confrelid <> $1::oid AND (conparentid = 0 OR (SELECT relkind = 'v' FROM pg_class WHERE oid = $1::oid)) AS is_under
  FROM pg_constraint JOIN written ON written.oid = confrelid JOIN pg_attribute ON attrelid = confrelid AND attnum = ANY (confkey)
)
SELECT format('%s.%I', t.relnamespace::regnamespace, t.relname) AS sql_name, t.relkind = 'v' AS is_view,
       (SELECT coalesce(bit_or(tgtype::int | CASE WHEN tgtype & 12 <> 0 AND (c.relispartition OR c.relkind = 'p') THEN 16 ELSE 0 END), 0)
        FROM pg_trigger JOIN written ON written.oid = tgrelid JOIN pg_class AS c ON c.oid = tgrelid
        WHERE NOT tgisinternal AND tgenabled IN ('O', 'A'))
       | (SELECT coalesce(bit_or(CASE ev_type WHEN '3' THEN 4 WHEN '4' THEN 8 WHEN '2' THEN 16 END), 0)
          FROM pg_rewrite JOIN written ON written.oid = ev_class)
       | (SELECT coalesce(bit_or(events), 0) FROM written,
          LATERAL (SELECT tableoid, oid, 4 FROM pg_attrdef WHERE adrelid = written.oid
                   UNION ALL SELECT tableoid, oid, 20 FROM pg_constraint WHERE conrelid = written.oid) AS caller (class, id, events)
          JOIN pg_depend ON (classid, objid, refclassid) = (class, id, 'pg_proc'::regclass)
          JOIN pg_proc AS p ON p.oid = refobjid WHERE prolang NOT IN (12, 13) AND provolatile <> 'i') AS triggers,
       EXISTS (SELECT FROM referred WHERE is_under OR is_generated) AS hides_keys,
       (SELECT coalesce(string_agg(DISTINCT attname, E'\n'), '') FROM pg_attribute JOIN written ON written.oid = attrelid
        JOIN pg_class AS c ON c.oid = attrelid
        WHERE attnum > 0 AND c.relkind <> 'v' AND NOT EXISTS (
          SELECT FROM referred WHERE is_generated OR referred.attname = pg_attribute.attname)) AS plain_columns,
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
       cardinality(k.conkey) = 1 AND EXISTS (
         SELECT FROM pg_attribute AS own, pg_attribute AS theirs
         WHERE (own.attrelid, own.attnum, theirs.attrelid, theirs.attnum) = (child.oid, pair.own, t.oid, pair.theirs)
           AND own.attcollation = theirs.attcollation
           AND (own.atttypid = theirs.atttypid OR ARRAY[own.atttypid, theirs.atttypid]::regtype[] <@ '{int2, int4, int8}'
                OR ARRAY[own.atttypid, theirs.atttypid]::regtype[] <@ '{text, varchar}')) AS is_plain,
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
