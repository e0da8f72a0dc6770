-- The pages of index $1, with its partitions'.
SELECT (sum(pg_relation_size(oid)) / current_setting('block_size')::int)::bigint AS pages
FROM (SELECT $1::regclass UNION SELECT relid FROM pg_partition_tree($1::regclass)) AS tree (oid)
