-- The columns of table $1.
SELECT attname AS name, format_type(atttypid, -1) AS type, own.typstorage <> 'p' AS toastable,
       base.oid = 'bool'::regtype OR base.typtype = 'e'
         OR EXISTS (SELECT FROM pg_constraint
                    WHERE conrelid = $1 AND contype = 'c' AND conkey = ARRAY[attnum] AND pg_get_expr(conbin, $1) LIKE '%= ANY (%')
         AS few_values,
       base.oid IN ('text'::regtype, 'varchar'::regtype) AS is_text,
       base.typcategory = 'S'
         AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = $1 AND contype = 'f' AND attnum = ANY (conkey))
         AND coalesce((SELECT bool_and(CASE WHEN n_distinct < 0 THEN n_distinct > -0.5 AND -n_distinct * c.reltuples <= 12
                                            ELSE n_distinct <= 12 END)
                       FROM pg_stats AS s
                       WHERE (s.schemaname, s.tablename, s.attname) = (n.nspname, c.relname, a.attname)),
                      NOT EXISTS (SELECT FROM pg_index WHERE indrelid = $1 AND indkey[0] = attnum))
         AS seldom_varies
FROM pg_attribute AS a
JOIN pg_class AS c ON c.oid = attrelid
JOIN pg_namespace AS n ON n.oid = relnamespace
JOIN pg_type AS own ON own.oid = atttypid
JOIN pg_type AS base ON base.oid = coalesce(nullif(own.typbasetype, 0), own.oid)
WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
