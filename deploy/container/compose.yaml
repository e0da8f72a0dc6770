# The reference schema under Scanbound, Prometheus and Grafana: see docs/deployment.md.
services:
  postgres:
    image: postgres:18
    environment:
      POSTGRES_DB: memory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the superuser}
      SCANBOUND_PASSWORD: ${SCANBOUND_PASSWORD:?choose a password for the checking role}
    # load.sql creates the checking role without a password.
    entrypoint:
      - sh
      - -ec
      - |
        cat >/docker-entrypoint-initdb.d/3-finish.sql <<'SQL'
        \getenv password SCANBOUND_PASSWORD
        ALTER ROLE scanbound PASSWORD :'password';
        CREATE EXTENSION IF NOT EXISTS pg_stat_statements;
        VACUUM ANALYZE;
        SQL
        exec docker-entrypoint.sh postgres -c shared_preload_libraries=pg_stat_statements
    volumes:
      - ../../queries/memory/schema.sql:/docker-entrypoint-initdb.d/1-schema.sql:ro
      - ../../queries/demo/load.sql:/docker-entrypoint-initdb.d/2-load.sql:ro
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]  # TCP opens only after the load
      interval: 5s
      start_period: 5m

  scanbound:
    build: {context: ../.., dockerfile: deploy/container/Dockerfile}
    environment:
      PGPASSWORD: ${SCANBOUND_PASSWORD}
    volumes:
      - ./scanbound.yaml:/etc/scanbound/scanbound.yaml:ro
      - ../../contracts:/etc/scanbound/contracts:ro
      - ../../queries:/etc/scanbound/queries:ro
      - scanbound:/var/lib/scanbound
    ports: ["127.0.0.1:10199:10199"]
    depends_on:
      postgres: {condition: service_healthy}
    stop_grace_period: 70s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana}
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboard.json:/etc/grafana/dashboards/scanbound.json:ro
    ports: ["127.0.0.1:3000:3000"]

volumes:
  postgres:
  prometheus:
  scanbound:
