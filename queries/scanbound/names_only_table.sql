-- Whether each relation among the names $1 is the table $2. Runs under the contract's role and search_path.
SELECT coalesce(pg_catalog.bool_and(pg_catalog.to_regclass(name)::pg_catalog.oid OPERATOR(pg_catalog.=) $2::pg_catalog.oid), false) AS only
FROM pg_catalog.unnest($1::pg_catalog.text[]) AS name
