-- The name under which pg_stats has the statistics of key number $2 of index $1, which is an expression.
SELECT attname AS name FROM pg_attribute WHERE attrelid = $1 AND attnum = $2
