-- This database's entries of pg_stat_statements, less Scanbound's own, the costliest first; or those whose id is $1.
-- The extension's schema and its last reset are filled in. The columns that not every version has are read from JSON.
-- An earlier release could leave its PREPARE on an entry of the application's, so that alone does not make one ours.
-- A text is sent as hexadecimal bytes, since in a SQL_ASCII database it may not be UTF-8. At most $2 entries are sent,
-- with texts of at most $3 bytes each and $4 in all. With $5 false no text is read.
WITH entry AS (
  SELECT userid, queryid, query, calls, rows, shared_blks_hit + shared_blks_read AS buffers,
         CASE WHEN queryid IS NULL THEN row_number() OVER () END AS hidden_entry, to_jsonb(recorded) - 'query' AS more
  FROM {schema}.pg_stat_statements($5) AS recorded
  WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND calls > 0
    AND coalesce(queryid = $1::bigint, $1 IS NULL)
    AND (query ~ '\mscanbound_(rows?|found|bytes|key|value|type|near|[0-9]+)\M|pg_catalog\.pg_stat_get_xact_'
         OR query ~ '^SELECT pg_catalog\.set_config\(' AND query !~* '\mfrom\M'
         OR query ~ '\mscanbound_(own|probe_)' AND query !~ '^PREPARE scanbound_probe_') IS NOT TRUE
), statement AS (
  -- A statement that is also sent from inside a function, or under EXPLAIN, has two entries.
  SELECT userid, queryid, sum(calls) AS calls, sum(rows) AS rows, sum(buffers) AS buffers,
         sum(coalesce(more ->> 'total_exec_time', more ->> 'total_time')::float8) / 1000 AS seconds,
         max(coalesce(more ->> 'max_exec_time', more ->> 'max_time')::float8) AS longest_ms,
         coalesce(min((more ->> 'stats_since')::timestamptz), {reset_at}) AS since,
         (array_agg(query ORDER BY query ~* '^\s*explain', calls DESC))[1] AS query
  FROM entry
  GROUP BY userid, queryid, hidden_entry
)
SELECT queryid AS id, userid AS role_oid, pg_get_userbyid(userid) AS role, calls, rows, buffers, seconds, longest_ms,
       floor(1000 * extract(epoch FROM since)) AS since, count(*) OVER () AS statements, octet_length(query) AS length,
       CASE WHEN octet_length(query) <= $3 AND sum(least(octet_length(query), $3)) OVER costliest_first <= $4
            THEN encode(convert_to(query, CASE getdatabaseencoding() WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END), 'hex')
       END AS text
FROM statement
WINDOW costliest_first AS (ORDER BY buffers DESC, queryid, userid ROWS UNBOUNDED PRECEDING)
ORDER BY buffers DESC, queryid, userid
LIMIT $2
