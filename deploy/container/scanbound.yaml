# For compose.yaml, which sets PGPASSWORD. There is no token, so /api is closed.
format: 1
listen: 0.0.0.0:10199
state: /var/lib/scanbound/state.db
targets:
  memory:
    workload: true
    contracts: [contracts/memory.yaml]
    dsn: host=postgres dbname=memory user=scanbound
