-- The functions of amcheck that a verification calls: the form of each with the most arguments.
SELECT DISTINCT ON (proname) p.oid::regprocedure AS signature, pronamespace::regnamespace AS schema_name,
       proname = 'bt_index_parent_check' AS blocks_writers
FROM pg_extension JOIN pg_proc AS p ON pronamespace = extnamespace
WHERE extname = 'amcheck' AND proname IN ('bt_index_check', 'bt_index_parent_check', 'verify_heapam')
ORDER BY proname, pronargs DESC
