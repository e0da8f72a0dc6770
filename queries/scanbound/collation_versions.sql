-- The collations of index $1, each with the version that it was recorded with, and the library's present one.
SELECT DISTINCT oid::regcollation AS name, collprovider = 'd' AS is_default, collversion AS recorded,
       CASE WHEN collprovider <> 'd' THEN pg_collation_actual_version(oid) END AS actual
FROM pg_collation
WHERE oid IN (SELECT unnest(indcollation::oid[]) FROM pg_index WHERE indexrelid = $1
              UNION SELECT refobjid FROM pg_depend
              WHERE classid = 'pg_class'::regclass AND objid = $1 AND refclassid = 'pg_collation'::regclass)
