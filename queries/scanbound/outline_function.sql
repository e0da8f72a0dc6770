-- What a function named $2 may do, in the schema $1 or in any; or the functions behind an operator, an aggregate or
-- a type of that name: its casts, and a domain's constraints. The volatile
-- ones that are listed only make up a value. IMMUTABLE is only a promise, so such a function may read unless its body is
-- there to see, names no table, and calls nothing that was written in SQL or a procedural language.
-- That is only a guess, so `may_look_up` is true of all but those that are known to read nothing: the IMMUTABLE ones
-- in C but for those that describe the server, and some STABLE ones.
-- A type counts with all that it is made of. A function that makes a record of JSON or hstore may check any domain.
-- The server records no dependency on its own functions, so those of a constraint are read from its tree.
WITH RECURSIVE typed (oid) AS (
  SELECT oid FROM pg_type
  WHERE typname = $2 OR $2 ~ 'json.*_record|^populate_record$|^#=$' AND typtype = 'd' AND oid >= 16384
  UNION
  SELECT part FROM typed JOIN pg_type AS t USING (oid),
  LATERAL (VALUES (typbasetype), (typelem)
           UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid
           UNION ALL SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)
           UNION ALL SELECT refobjid FROM pg_constraint AS c JOIN pg_depend ON classid = 'pg_constraint'::regclass AND objid = c.oid
                     WHERE contypid = t.oid AND refclassid = 'pg_type'::regclass) AS parts (part)
  WHERE t.oid >= 16384
),
named AS (
  SELECT oid FROM pg_proc WHERE proname = $2
  UNION ALL
  SELECT oprcode FROM pg_operator WHERE oprname = $2 AND oid >= 16384
  UNION ALL
  SELECT refobjid FROM pg_depend
  WHERE refclassid = 'pg_proc'::regclass AND classid = 'pg_proc'::regclass
    AND objid IN (SELECT oid FROM pg_proc WHERE proname = $2 AND prokind = 'a' AND oid >= 16384)
  UNION ALL
  SELECT found[1]::oid FROM pg_constraint JOIN typed ON contypid = typed.oid,
  regexp_matches(conbin::text, ':(?:op)?funcid (\d+)', 'g') AS found
  UNION ALL
  SELECT castfunc FROM pg_cast JOIN typed ON casttarget = typed.oid WHERE castfunc >= 16384
)
SELECT bool_or(may_act AND proname = $2) AS is_volatile,
       bool_or(lanname NOT IN ('internal', 'c') AND nspname <> 'pg_catalog' AND CASE
         WHEN provolatile <> 'i' OR lanname NOT IN ('sql', 'plpgsql') THEN true
         ELSE body ~* '\m(from|table|execute)\M'
              OR EXISTS (SELECT FROM pg_proc AS other
                         WHERE other.oid >= 16384 AND other.prolang NOT IN (12, 13) AND other.oid <> p.oid
                           AND other.proname IN (SELECT lower(found[1]) FROM regexp_matches(body, '(\w+)"?\s*\(', 'g') AS found))
         END OR proname ~ '^(table|schema|database)_to_xml') AS may_read,
       bool_or(CASE WHEN may_act THEN true
                    WHEN p.oid >= 16384 AND lanname = 'internal'
                         AND EXISTS (SELECT FROM pg_proc WHERE prosrc = p.prosrc AND provolatile <> 'i' AND oid < 16384) THEN true
                    WHEN p.oid >= 16384 THEN lanname NOT IN ('internal', 'c') OR provolatile = 's' AND proname !~ 'unaccent|similarity'
                    WHEN proname ~ '^(pg_|ts_debug)' THEN proname !~ '^pg_(column_size|typeof|size_pretty|lsn)'
                    ELSE provolatile = 's' AND proname !~ ('time|json|ts(vector|query)|^(date|ts_|to_(char|date|number)|concat|quote_|convert)'
                      '|^(now|age|extract|overlaps|format|length|money|numeric|text|array_to_string|generate_series'
                      '|current_setting|current_user|session_user)$') END) AS may_look_up
FROM named
JOIN pg_proc AS p USING (oid)
JOIN pg_language AS l ON l.oid = prolang
JOIN pg_namespace AS n ON n.oid = pronamespace
CROSS JOIN coalesce(pg_get_function_sqlbody(p.oid), prosrc) AS body
CROSS JOIN LATERAL (SELECT provolatile = 'v' AND NOT (lanname IN ('internal', 'c') AND
  proname ~ '^(random|clock_timestamp|timeofday|gen_random_uuid|uuid_generate_v[147]|uuidv[47])$')) AS habit (may_act)
WHERE nspname = coalesce($1, nspname) OR proname <> $2
