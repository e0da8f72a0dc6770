-- A text that differs once a function, an operator, a cast, a view or a policy has been made, changed or dropped.
SELECT count(*) || ' ' || coalesce(sum(xmin::text::bigint), 0) AS changes
FROM (SELECT xmin FROM pg_proc WHERE oid >= 16384 UNION ALL SELECT xmin FROM pg_operator WHERE oid >= 16384
      UNION ALL SELECT xmin FROM pg_cast WHERE oid >= 16384 UNION ALL SELECT xmin FROM pg_rewrite WHERE oid >= 16384
      UNION ALL SELECT xmin FROM pg_policy) AS code
