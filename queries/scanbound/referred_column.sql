-- The table and the column that the column $2 of table $1 refers to, by a foreign key of that one column.
SELECT confrelid::regclass::text AS sql_name, quote_ident(theirs.attname) AS column_name
FROM pg_constraint
JOIN pg_attribute AS own ON own.attrelid = conrelid AND conkey = ARRAY[own.attnum]
JOIN pg_attribute AS theirs ON (theirs.attrelid, theirs.attnum) = (confrelid, confkey[1])
WHERE conrelid = $1 AND contype = 'f' AND own.attname = $2
ORDER BY conparentid
LIMIT 1
