-- This database's costliest queries with a LIMIT, or the one whose id is $1; the extension's schema is filled in.
SELECT queryid AS id, min(query) AS text, sum(calls) AS calls, max(max_exec_time) AS longest_ms,
       round(sum(shared_blks_hit + shared_blks_read) / sum(calls)) AS buffers
FROM {schema}.pg_stat_statements
WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND calls > 0
  AND coalesce(queryid = $1::bigint, query ~* '\m(limit|fetch)\M' AND query !~* '\m(pg_|scanbound_|information_schema|ctid\M)')
GROUP BY queryid
ORDER BY sum(shared_blks_hit + shared_blks_read) DESC, queryid
LIMIT 1000
