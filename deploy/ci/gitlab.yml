# Add to .gitlab-ci.yml. It fails a merge request whose migrations leave a statement without its index.
scanbound:
  image: postgres:18
  services:
    - {name: "postgres:18", alias: db}
  variables: {POSTGRES_HOST_AUTH_METHOD: trust, PGHOST: db, PGUSER: postgres}
  script:
    - apt-get update && apt-get install -y curl
    # SCANBOUND_TARBALL is where you keep what `./dev package` made.
    - curl -fsSL "$SCANBOUND_TARBALL" | tar -xz -C /usr/local --strip-components 1
    - psql -v ON_ERROR_STOP=1 -f db/schema.sql # Or your own migration command.
    - scanbound gate contracts/*.yaml --format junit > gate.xml
  artifacts:
    when: always
    reports: {junit: gate.xml}
