-- What a statement that has the words $1 may run under the search path $2, though neither it nor its plan shows a call. Each row has the text of a
-- view or a policy that it reaches. A NULL stands for code that is VOLATILE or not in C, and needs no name: a cast, an operator
-- class's function, or a function of a row that is written as its column.
WITH RECURSIVE reached (oid) AS (
  SELECT c.oid FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
  WHERE relname = ANY ($1::name[]) AND nspname = ANY ($1::name[] || $2::name[])
  UNION
  SELECT refobjid FROM reached,
  LATERAL (SELECT 'pg_rewrite'::regclass, r.oid FROM pg_rewrite AS r WHERE ev_class = reached.oid
           UNION ALL SELECT 'pg_policy'::regclass, p.oid FROM pg_policy AS p WHERE polrelid = reached.oid) AS user_of (class, id)
  JOIN pg_depend ON classid = class AND objid = id AND refclassid = 'pg_class'::regclass
)
SELECT pg_get_viewdef(oid) AS text FROM reached JOIN pg_class USING (oid) WHERE relkind = 'v'
UNION ALL
SELECT 'SELECT ' || pg_get_expr(polqual, polrelid) FROM reached JOIN pg_policy ON polrelid = reached.oid WHERE polqual IS NOT NULL
UNION ALL
SELECT NULL WHERE EXISTS (
  SELECT FROM pg_proc
  WHERE (prolang NOT IN (12, 13) AND oid >= 16384 OR provolatile = 'v') AND oid IN (
    SELECT castfunc FROM pg_cast WHERE oid >= 16384
    UNION ALL SELECT amproc FROM pg_amproc WHERE oid >= 16384
    UNION ALL SELECT p.oid FROM pg_proc AS p JOIN pg_type AS t ON t.oid = proargtypes[0]
              WHERE proname = ANY ($1::name[]) AND typtype IN ('c', 'd', 'p')))
