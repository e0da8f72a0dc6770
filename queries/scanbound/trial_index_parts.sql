-- The index $1 and its partitions' indexes.
SELECT c.relname AS name, pg_relation_size(c.oid) AS bytes
FROM pg_class AS built
JOIN pg_class AS c ON c.oid = built.oid OR c.oid IN (SELECT relid FROM pg_partition_tree(built.oid))
WHERE built.relname = $1
