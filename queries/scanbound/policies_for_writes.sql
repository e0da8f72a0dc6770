-- One of the tables $1, or of those under such a view, whose policies for one of the commands $2 pick other rows than those for
-- SELECT. A command with no policy finds no row. Runs under the contract's role and search_path.
WITH RECURSIVE reached (oid, is_named) AS (
  SELECT pg_catalog.to_regclass(name)::pg_catalog.oid, true FROM pg_catalog.unnest($1::pg_catalog.text[]) AS name
  UNION
  SELECT refobjid, false FROM reached JOIN pg_catalog.pg_rewrite AS r ON ev_class OPERATOR(pg_catalog.=) reached.oid
  JOIN pg_catalog.pg_depend ON (classid, objid, refclassid) OPERATOR(pg_catalog.=)
                               (r.tableoid, r.oid, 'pg_catalog.pg_class'::pg_catalog.regclass::pg_catalog.oid)
),
policies AS (
  SELECT c.oid, command,
         pg_catalog.array_agg(DISTINCT ROW(polpermissive, polroles, pg_catalog.pg_get_expr(polqual, polrelid))::pg_catalog.text) AS tests
  FROM reached JOIN pg_catalog.pg_class AS c ON c.oid OPERATOR(pg_catalog.=) reached.oid
  JOIN pg_catalog.pg_policy ON polrelid OPERATOR(pg_catalog.=) c.oid
  JOIN pg_catalog.unnest(pg_catalog.array_append($2::pg_catalog.text[], 'r')) AS command
    ON polcmd::pg_catalog.text OPERATOR(pg_catalog.=) ANY (ARRAY[command, '*'])
  -- Under a view, it is the view's owner whom they may apply to.
  WHERE relrowsecurity AND (NOT is_named OR pg_catalog.row_security_active(c.oid))
  GROUP BY c.oid, command
)
SELECT own.oid::pg_catalog.regclass::pg_catalog.text AS name FROM policies AS own
WHERE NOT EXISTS (SELECT FROM policies AS reading
                  WHERE (reading.oid, reading.command, reading.tests) OPERATOR(pg_catalog.=) (own.oid, 'r', own.tests))
LIMIT 1
