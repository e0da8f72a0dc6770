-- What table $1 asks of an INSERT: the columns that it must give, and the keys that its ON CONFLICT may name.
SELECT 'column' AS kind, attname::text AS name, NULL AS columns
FROM pg_attribute
WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped AND attnotnull AND NOT atthasdef AND attidentity = ''
  AND NOT EXISTS (SELECT FROM pg_type WHERE oid = atttypid AND typdefaultbin IS NOT NULL)
  AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = $1 AND tgtype & 7 = 7)  -- BEFORE INSERT, FOR EACH ROW
UNION ALL
SELECT 'key', indexrelid::regclass::text,
       (SELECT string_agg(attname, E'\n' ORDER BY attname COLLATE "C") FROM pg_attribute
        WHERE attrelid = $1 AND attnum = ANY (indkey[:indnkeyatts - 1]))
FROM pg_index
WHERE indrelid = $1 AND indisunique AND indisvalid AND indexprs IS NULL
