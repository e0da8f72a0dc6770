-- How index $1 compares each key: with which operators, for what comes later in its order; and where NULLs go.
SELECT nullif(indcollation[n], 0)::pg_catalog.regcollation AS collation, indoption[n] & 2 = 0 AS nulls_last,
       coalesce((SELECT attnotnull FROM pg_catalog.pg_attribute WHERE attrelid = indrelid AND attnum = indkey[n])
                AND NOT EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = indrelid AND contype = 'n' AND NOT convalidated),
                false) AS not_null,
       (SELECT '::' || pg_catalog.format_type(atttypid, NULL) FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type AS t ON t.oid = atttypid
        WHERE attrelid = indexrelid AND attnum = n + 1 AND typtype = 'c') AS cast,
       operators[3] AS equals,
       operators[CASE WHEN indoption[n] & 1 = 1 THEN 4 ELSE 2 END] AS at_or_before,
       operators[CASE WHEN indoption[n] & 1 = 1 THEN 5 ELSE 1 END] AS before,
       operators[CASE WHEN indoption[n] & 1 = 1 THEN 1 ELSE 5 END] AS after,
       operators[CASE WHEN indoption[n] & 1 = 1 THEN 2 ELSE 4 END] AS at_or_after
FROM pg_catalog.pg_index, pg_catalog.generate_series(0, indnkeyatts - 1) AS n,
LATERAL (SELECT array_agg(amopopr::pg_catalog.regoper ORDER BY amopstrategy) AS operators
         FROM pg_catalog.pg_opclass AS class JOIN pg_catalog.pg_amop ON amopfamily = opcfamily
         WHERE class.oid = indclass[n] AND amoplefttype = opcintype AND amoprighttype = opcintype) AS class
WHERE indexrelid = $1
ORDER BY n
