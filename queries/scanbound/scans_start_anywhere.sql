-- Whether a sequential scan of $1 pages may start elsewhere than at the first.
SELECT current_setting('synchronize_seqscans')::boolean AND $1::bigint > setting::bigint / 4 AS anywhere
FROM pg_settings
WHERE name = 'shared_buffers'
