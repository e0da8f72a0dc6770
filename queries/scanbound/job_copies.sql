-- The invalid copies that a concurrent rebuild of index $1, or of its partitions, leaves; except those in $2.
-- A copy's name is its original's, cut to make room for the suffix.
SELECT DISTINCT copy.oid, format('%s.%I', copy.relnamespace::regnamespace, copy.relname) AS sql_name, c.indrelid AS table_oid
FROM (SELECT to_regclass($1) AS relid UNION SELECT relid FROM pg_partition_tree(to_regclass($1))) AS part
JOIN pg_class AS original ON original.oid = part.relid
JOIN pg_index AS o ON o.indexrelid = original.oid
JOIN pg_index AS c ON c.indrelid = o.indrelid AND c.indkey = o.indkey AND NOT c.indisvalid AND c.indexrelid <> o.indexrelid
JOIN pg_class AS copy ON copy.oid = c.indexrelid AND copy.relname ~ '_cc(new|old)[0-9]*$'
CROSS JOIN regexp_replace(copy.relname, '_cc(new|old)[0-9]*$', '') AS stem
WHERE (original.relname = stem OR octet_length(copy.relname) >= 60 AND starts_with(original.relname, stem))
  AND copy.oid <> ALL ($2::oid[])
