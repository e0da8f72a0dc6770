-- The values of column $2 of table $1, or of its partitions, that extended statistics name. The planner uses such a list
-- only if a statement tests two of its columns; the tested ones are $3. An empty $2 stands for an expression.
-- The values of several columns that have the same `item` are one combination.
-- `unread` names statistics that may count, and that pg_stats_ext hides from this role or that are on expressions.
WITH RECURSIVE tree (oid) AS (
  SELECT $1::oid
  UNION ALL
  SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid
)
SELECT DISTINCT common.value, pg_statistic_ext.oid || ' ' || common.place AS item,
       CASE WHEN $2::text = '' OR NOT pg_has_role(relowner, 'USAGE') OR row_security_active(c.oid) THEN stxname END AS unread
FROM tree
JOIN pg_statistic_ext ON stxrelid = tree.oid
JOIN pg_class AS c ON c.oid = tree.oid
CROSS JOIN LATERAL (SELECT array_agg(attname::text) FROM pg_attribute
                    WHERE attrelid = stxrelid AND attnum = ANY (stxkeys) AND attname = ANY ($3::text[])) AS tested (names)
LEFT JOIN LATERAL (SELECT most_common_vals[place][array_position(attnames, $2::name)], place
                   FROM pg_stats_ext, generate_subscripts(most_common_vals, 1) AS place
                   WHERE statistics_name = stxname AND tablename = relname OFFSET 0) AS common (value, place) ON true
WHERE CASE WHEN $2::text = '' THEN stxexprs IS NOT NULL
           ELSE 'm' = ANY (stxkind) AND $2 = ANY (names) AND (cardinality(names) > 1 OR stxexprs IS NOT NULL) END
