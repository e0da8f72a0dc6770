-- The columns of table $1's primary key, in order, each with the equality operator that its index serves.
SELECT attname AS name, attnum AS number, pg_catalog.format_type(atttypid, atttypmod) AS type,
       (SELECT amopopr::pg_catalog.regoper
        FROM pg_catalog.pg_opclass AS class JOIN pg_catalog.pg_amop ON amopfamily = opcfamily
        WHERE class.oid = indclass[n] AND amoplefttype = opcintype AND amoprighttype = opcintype AND amopstrategy = 3) AS equals
FROM pg_catalog.pg_index, pg_catalog.generate_series(0, indnkeyatts - 1) AS n, pg_catalog.pg_attribute
WHERE indrelid = $1 AND indisprimary AND attrelid = indrelid AND attnum = indkey[n]
ORDER BY n
