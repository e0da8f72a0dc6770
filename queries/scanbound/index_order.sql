-- How to ORDER BY each key of index $1, so that the index gives that order without a sort: backward if $2.
-- And whether the key lets equal entries share one index tuple, for which support function 4 vouches.
SELECT CASE WHEN indcollation[n] <> 0 THEN ' COLLATE ' || indcollation[n]::pg_catalog.regcollation ELSE '' END
       || pg_catalog.format(' USING OPERATOR(%s) NULLS %s',
            (SELECT amopopr::pg_catalog.regoper
             FROM pg_catalog.pg_opclass AS class JOIN pg_catalog.pg_amop ON amopfamily = opcfamily
             WHERE class.oid = indclass[n] AND amoplefttype = opcintype AND amoprighttype = opcintype
               AND amopstrategy = CASE WHEN (indoption[n] & 1 = 1) <> $2 THEN 5 ELSE 1 END),
            CASE WHEN (indoption[n] & 2 = 2) <> $2 THEN 'FIRST' ELSE 'LAST' END) AS ordering,
       NOT indisunique
       AND EXISTS (SELECT FROM pg_catalog.pg_opclass AS class JOIN pg_catalog.pg_amproc ON amprocfamily = opcfamily
                   WHERE class.oid = indclass[n] AND amproclefttype = opcintype AND amprocnum = 4)
       AND NOT EXISTS (SELECT FROM pg_catalog.pg_collation WHERE oid = indcollation[n] AND NOT collisdeterministic)
       AND coalesce((SELECT option_value FROM pg_catalog.pg_class, pg_catalog.pg_options_to_table(reloptions)
                     WHERE oid = $1 AND option_name = 'deduplicate_items'), 'on')::boolean AS deduplicates
FROM pg_catalog.pg_index, pg_catalog.generate_series(0, indnkeyatts - 1) AS n
WHERE indexrelid = $1
ORDER BY n
