-- The schemas of the extensions that advice can use.
SELECT (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'hypopg') AS hypopg,
       (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_trgm') AS pg_trgm
