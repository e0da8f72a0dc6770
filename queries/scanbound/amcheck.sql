-- Where amcheck is, what it can do, and whether this server's pages have checksums that count.
SELECT extnamespace::regnamespace AS schema_name, quote_ident(current_user) AS role,
       EXISTS (SELECT FROM pg_proc WHERE pronamespace = extnamespace AND proname = 'bt_index_check' AND pronargs = 3) AS checks_unique,
       current_setting('data_checksums')::boolean AND NOT current_setting('ignore_checksum_failure')::boolean AS checksums,
       current_setting('zero_damaged_pages')::boolean AS zeroes_pages,
       version() LIKE '%linux%' AS notices_lost_clients
FROM (SELECT) AS always LEFT JOIN pg_extension ON extname = 'amcheck'
