-- What table $1 is partitioned by, at any level. An expression has no name.
SELECT DISTINCT attname AS name
FROM pg_partition_tree($1::oid::regclass) JOIN pg_partitioned_table ON partrelid = relid
CROSS JOIN unnest(partattrs::int2[]) AS key (number)
LEFT JOIN pg_attribute ON attrelid = relid AND attnum = key.number
