-- This transaction's counters, for each index $1 with its table $2, TOAST table $3 and TOAST index $4.
SELECT pg_catalog.pg_stat_get_xact_numscans(i) AS descents,
       pg_catalog.pg_stat_get_xact_blocks_fetched(i) AS index_buffers,
       pg_catalog.pg_stat_get_xact_tuples_returned(i) AS entries,
       pg_catalog.pg_stat_get_xact_tuples_fetched(i) AS fetched,
       pg_catalog.pg_stat_get_xact_blocks_fetched(t) AS heap_buffers,
       pg_catalog.pg_stat_get_xact_blocks_fetched(toast) + pg_catalog.pg_stat_get_xact_blocks_fetched(toast_i) AS toast_buffers
FROM unnest($1::pg_catalog.oid[], $2::pg_catalog.oid[], $3::pg_catalog.oid[], $4::pg_catalog.oid[]) AS part (i, t, toast, toast_i)
