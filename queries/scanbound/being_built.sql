SELECT EXISTS (SELECT FROM pg_catalog.pg_stat_progress_create_index
               WHERE relid = $1 AND datname = pg_catalog.current_database()) AS being_built
