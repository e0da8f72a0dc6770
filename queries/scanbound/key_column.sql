-- The primary key of table $1, if it is one column. It is not unique among tables that inherit from it.
SELECT quote_ident(attname) AS name
FROM pg_index
JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
WHERE indrelid = $1 AND indisprimary AND indnkeyatts = 1
  AND (SELECT NOT relhassubclass OR relkind = 'p' FROM pg_class WHERE oid = $1)
