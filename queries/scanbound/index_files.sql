-- The files of the indexes $1, and their tables' counters. An update that is not HOT leaves a dead entry too.
SELECT c.oid, relfilenode AS file, reltablespace AS tablespace, pg_stat_get_vacuum_count(indrelid) AS vacuums,
       pg_stat_get_tuples_deleted(indrelid) + pg_stat_get_tuples_updated(indrelid)
         - pg_stat_get_tuples_hot_updated(indrelid) AS deletes,
       (SELECT max(other.relfilenode) FROM pg_index AS sibling JOIN pg_class AS other ON other.oid = sibling.indexrelid
        WHERE sibling.indrelid = i.indrelid AND sibling.indisvalid) AS newest_file
FROM pg_class AS c JOIN pg_index AS i ON indexrelid = c.oid
WHERE c.oid = ANY ($1::oid[])
