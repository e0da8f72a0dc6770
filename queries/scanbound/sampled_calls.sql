-- What the other sessions in this database are running, or ran last. A text that was cut short is left out, and so is
-- one with a parameter, since the server does not show its value. `since` tells one call from the next.
SELECT usename AS role, query, pid || ' ' || query_start AS since,
       extract(epoch FROM CASE state WHEN 'active' THEN clock_timestamp() ELSE state_change END - query_start) * 1000 AS ms
FROM pg_stat_activity AS scanbound_session
WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()
  AND application_name NOT LIKE 'scanbound%' AND query !~ '[$][0-9]' AND query_start IS NOT NULL
  AND octet_length(query) < pg_size_bytes(current_setting('track_activity_query_size')) - 4
