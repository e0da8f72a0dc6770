-- The columns of table $1's primary key, in order.
SELECT attname AS name, attnum AS number, pg_catalog.format_type(atttypid, atttypmod) AS type
FROM pg_catalog.pg_constraint, unnest(conkey) WITH ORDINALITY AS key (number, position), pg_catalog.pg_attribute
WHERE conrelid = $1 AND contype = 'p' AND attrelid = conrelid AND attnum = key.number
ORDER BY position
