-- A change of a sequence's value outlasts a rollback, unless the transaction has first given it new storage. These do.
SELECT format('ALTER SEQUENCE %s INCREMENT BY %s', seqrelid::regclass, seqincrement) AS statement
FROM pg_sequence
JOIN pg_class AS c ON c.oid = seqrelid
WHERE relpersistence <> 't' AND pg_has_role(relowner, 'USAGE')
