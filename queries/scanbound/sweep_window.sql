-- One window of a sweep; the names in braces are filled in. It gives a row for each sampled row of the window and for
-- its last, each with the window's totals. The heap counter beside each entry keeps the first measurement, which
-- the walk itself destroys by marking dead entries. The first `seen` rows were the last window's.
SELECT found, seen, after[1] - before[1], after[2] - before[2], after[3] - coalesce(heaps[seen], before[3]),
       after[3] - coalesce(heaps[found], before[3]),
       CASE WHEN is_last AND after[1] - before[1] - found > {negligible} THEN
         (SELECT string_agg(scanbound_rows[n] || ' ' || heaps[n] - coalesce(heaps[n - 1], before[3]), ' ')
          FROM generate_series(1 + seen, found) AS n
          WHERE heaps[n] - coalesce(heaps[n - 1], before[3]) > 1)
       END,
       CASE WHEN is_last THEN array_to_string(scanbound_rows[found - {rows_per_page}:found - 1], ' ') END, is_last, sample.*
FROM (SELECT ARRAY[{counters}] OFFSET 0) AS start (counters)
CROSS JOIN LATERAL (
  SELECT coalesce(cardinality(array_agg(heap)), 0) AS found, coalesce(array_position(array_agg(row_id), $1::tid), 0) AS seen,
         {before} AS before, ARRAY[{counters}] AS after, array_agg(row_id) AS scanbound_rows, array_agg(heap) AS heaps
  FROM {entries} AS entry (row_id, heap)
) AS walked
CROSS JOIN LATERAL (
  SELECT generate_series(seen + ${first_sample}::int, found, ${stride}::int), false UNION ALL SELECT found, true
) AS wanted (scanbound_n, is_last)
LEFT JOIN LATERAL (SELECT ctid, {keys_and_owners} FROM {table} WHERE ctid = scanbound_rows[scanbound_n] OFFSET 0) AS sample ON true
