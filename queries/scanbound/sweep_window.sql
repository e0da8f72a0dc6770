-- One window of a sweep; the names in braces are filled in. It gives a row for each sampled row of the window and for
-- its last, each with the window's totals. The heap counter beside each entry keeps the first measurement, which
-- the walk itself destroys by marking dead entries.
SELECT found, anchored, after[1] - before[1], after[2] - before[2], after[3] - before[3], after[3] - coalesce(heaps[found], before[3]),
       CASE WHEN is_last AND after[1] - before[1] - found > {negligible} THEN
         (SELECT string_agg(scanbound_rows[n] || ' ' || heaps[n] - coalesce(heaps[n - 1], before[3]), ' ')
          FROM generate_series(1 + anchored, found) AS n
          WHERE heaps[n] - coalesce(heaps[n - 1], before[3]) > 1)
       END,
       is_last, sample.*
FROM (SELECT ARRAY[{counters}] OFFSET 0) AS start (counters)
CROSS JOIN LATERAL (
  SELECT count(*)::int AS found, count(anchor)::int AS anchored, coalesce(min(anchor), start.counters) AS before,
         ARRAY[{counters}] AS after, array_agg(row_id) AS scanbound_rows, array_agg(heap) AS heaps
  FROM {entries} AS entry (row_id, heap, anchor)
) AS walked
CROSS JOIN LATERAL (
  SELECT generate_series(anchored + ${first_sample}::int, found, ${stride}::int), false UNION ALL SELECT found, true
) AS wanted (scanbound_n, is_last)
LEFT JOIN LATERAL (SELECT ctid, {keys_and_owners} FROM {table} WHERE ctid = scanbound_rows[scanbound_n] OFFSET 0) AS sample ON true
