-- How to ORDER BY each key of index $1, so that the index gives that order without a sort: backward if $2.
SELECT CASE WHEN indcollation[n] <> 0 THEN ' COLLATE ' || indcollation[n]::pg_catalog.regcollation ELSE '' END
       || pg_catalog.format(' USING OPERATOR(%s) NULLS %s',
            (SELECT amopopr::pg_catalog.regoper
             FROM pg_catalog.pg_opclass AS class JOIN pg_catalog.pg_amop ON amopfamily = opcfamily
             WHERE class.oid = indclass[n] AND amoplefttype = opcintype AND amoprighttype = opcintype
               AND amopstrategy = CASE WHEN (indoption[n] & 1 = 1) <> $2 THEN 5 ELSE 1 END),
            CASE WHEN (indoption[n] & 2 = 2) <> $2 THEN 'FIRST' ELSE 'LAST' END) AS ordering
FROM pg_catalog.pg_index, pg_catalog.generate_series(0, indnkeyatts - 1) AS n
WHERE indexrelid = $1
ORDER BY n
