-- What each of the names $1 can stand for, in any schema: a function, a relation or a type. With $3, the operators that
-- are not built in too. `stranger` is the owner of a function or an operator, unless that is trusted: a superuser, a
-- role that has all of this login's privileges, or one of $2. `reaches` is SQL that names all that the object can bring
-- in, as the server prints it, and `body` is a function's text as its author wrote it.
-- `referrers` are the tables whose foreign keys refer to it. Objects below 16384 are built in.
WITH stranger AS (
  SELECT owner.oid, owner.rolname
  FROM pg_roles AS owner, pg_roles AS login
  WHERE login.rolname = session_user AND NOT owner.rolsuper AND owner.oid <> login.oid AND owner.rolname <> ALL ($2::name[])
    AND (login.rolsuper OR login.rolbypassrls OR login.rolcreaterole OR login.rolcreatedb OR login.rolreplication
         OR NOT pg_has_role(owner.oid, login.oid, 'USAGE'))
), written AS NOT MATERIALIZED (
  -- The functions that are not compiled into the server or an extension, each as a call.
  SELECT p.oid, format('%s.%I()', pronamespace::regnamespace, proname) AS call
  FROM pg_proc AS p
  WHERE p.oid >= 16384 AND prolang NOT IN (12, 13)
), wanted AS (
  SELECT given, given::name AS name FROM unnest($1::text[]) AS given
  UNION SELECT given, lower(given)::name FROM unnest($1::text[]) AS given WHERE pg_encoding_max_length(
    pg_char_to_encoding(getdatabaseencoding())) = 1 AND octet_length(convert_to(given, 'UTF8')) > length(given)
)
SELECT given, 'function' AS kind, nspname AS schema, (SELECT rolname FROM stranger WHERE oid = proowner) AS stranger,
       CASE WHEN p.oid < 16384 OR prolang IN (12, 13) THEN 'compiled' ELSE lanname END AS form, provolatile::text AS volatility,
       pronargs >= 1 AND pronargs - pronargdefaults <= 1 AS takes_one,
       CASE WHEN p.oid >= 16384 THEN concat_ws(' ', pg_get_function_arguments(p.oid), pg_get_function_result(p.oid),
         pg_get_function_sqlbody(p.oid),
         (SELECT concat_ws(' ', format_type(aggtranstype, NULL), (SELECT string_agg(call, ' ') FROM written WHERE written.oid IN
                   (aggtransfn, aggfinalfn, aggcombinefn, aggserialfn, aggdeserialfn, aggmtransfn, aggminvtransfn, aggmfinalfn)))
          FROM pg_aggregate WHERE aggfnoid = p.oid)) END AS reaches,
       CASE WHEN p.oid >= 16384 AND lanname IN ('sql', 'plpgsql') THEN prosrc END AS body, NULL AS referrers
FROM wanted JOIN pg_proc AS p ON proname = name JOIN pg_namespace AS n ON n.oid = pronamespace JOIN pg_language AS l ON l.oid = prolang
UNION ALL
SELECT given, 'relation', nspname, NULL, relkind::text, NULL, NULL, concat_ws(' ',
         CASE relkind WHEN 'v' THEN pg_get_viewdef(c.oid) WHEN 'p' THEN pg_get_partkeydef(c.oid) END,
         (SELECT string_agg(DISTINCT format_type(atttypid, NULL), ' ') FROM pg_attribute WHERE attrelid = c.oid AND atttypid >= 16384),
         (SELECT string_agg(pg_get_expr(adbin, adrelid), ' ') FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
          WHERE adrelid = c.oid AND attgenerated = 'v'),
         (SELECT string_agg(pg_get_expr(polqual, polrelid), ' ') FROM pg_policy WHERE polrelid = c.oid),
         (SELECT string_agg(pg_get_constraintdef(oid), ' ') FROM pg_constraint WHERE conrelid = c.oid AND contype = 'c'),
         (SELECT string_agg(concat_ws(' ', pg_get_expr(indexprs, indrelid), pg_get_expr(indpred, indrelid)), ' ')
          FROM pg_index WHERE indrelid = c.oid),
         (SELECT string_agg(pg_get_expr(stxexprs, stxrelid), ' ') FROM pg_statistic_ext WHERE stxrelid = c.oid),
         (SELECT string_agg(inhrelid::regclass::text, ' ') FROM pg_inherits WHERE inhparent = c.oid),
         (SELECT string_agg(inhparent::regclass::text, ' ') FROM pg_inherits WHERE inhrelid = c.oid AND c.relispartition)), NULL,
       (SELECT string_agg(conrelid::regclass::text, ' ') FROM pg_constraint WHERE confrelid = c.oid)
FROM wanted JOIN pg_class AS c ON relname = name JOIN pg_namespace AS n ON n.oid = relnamespace
WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f', 'c')
UNION ALL
SELECT given, 'type', nspname, NULL, typtype::text, NULL, NULL, concat_ws(' ',
         (SELECT string_agg(format_type(part, NULL), ' ') FROM unnest(ARRAY[typbasetype, typelem]) AS part WHERE part >= 16384),
         (SELECT string_agg(pg_get_constraintdef(oid), ' ') FROM pg_constraint WHERE contypid = t.oid),
         (SELECT string_agg(concat_ws(' ', format_type(rngtypid, NULL), format_type(rngsubtype, NULL),
                                      (SELECT string_agg(call, ' ') FROM written WHERE written.oid IN (rngcanonical, rngsubdiff))), ' ')
          FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)),
         -- A cast is applied without being named.
         (SELECT string_agg(concat_ws(' ', (SELECT call FROM written WHERE written.oid = castfunc), format_type(casttarget, NULL)), ' ')
          FROM pg_cast WHERE pg_cast.oid >= 16384 AND (castsource IN (t.oid, typarray) OR casttarget IN (t.oid, typarray))),
         (SELECT string_agg(call, ' ') FROM pg_amproc JOIN written ON written.oid = amproc
          WHERE pg_amproc.oid >= 16384 AND t.oid IN (amproclefttype, amprocrighttype))), NULL, NULL
FROM wanted JOIN pg_type AS t ON typname = name JOIN pg_namespace AS n ON n.oid = typnamespace
WHERE t.oid >= 16384
UNION ALL
SELECT oprname, 'operator', nspname, (SELECT rolname FROM stranger WHERE oid = oprowner), NULL, NULL, NULL,
       concat_ws(' ', format_type(oprleft, NULL), format_type(oprright, NULL), format_type(oprresult, NULL),
                 -- The planner may use the operator's commutator or negator in its place.
                 (SELECT string_agg(call, ' ') FROM pg_operator AS kin JOIN written ON written.oid = kin.oprcode
                  WHERE kin.oid IN (o.oid, o.oprcom, o.oprnegate))), NULL, NULL
FROM pg_operator AS o JOIN pg_namespace AS n ON n.oid = oprnamespace
WHERE $3 AND o.oid >= 16384
UNION ALL
-- Any statement may use a cast or an operator class that was added to the built-in types. They count as `=` does.
SELECT '=', 'operator', 'pg_catalog', NULL, NULL, NULL, NULL, call, NULL, NULL
FROM written
WHERE $3 AND (oid IN (SELECT castfunc FROM pg_cast WHERE oid >= 16384 AND castsource < 16384 AND casttarget < 16384)
              OR oid IN (SELECT amproc FROM pg_amproc WHERE oid >= 16384 AND amproclefttype < 16384 AND amprocrighttype < 16384))
