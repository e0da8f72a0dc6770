-- How long ago each of the tables $1 was last vacuumed. They are found by name without a right to their schemas.
SELECT name,
       date_part('epoch', clock_timestamp() - greatest(pg_stat_get_last_vacuum_time(c.oid), pg_stat_get_last_autovacuum_time(c.oid))) AS seconds
FROM unnest($1::text[]) AS name
JOIN pg_namespace AS n ON nspname = (parse_ident(name))[1]::name
JOIN pg_class AS c ON relnamespace = n.oid AND relname = (parse_ident(name))[2]::name
