# Copy to .github/workflows/. It fails a pull request whose migrations leave a statement without its index.
name: scanbound
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    services:
      postgres:
        image: postgres:18
        env: {POSTGRES_HOST_AUTH_METHOD: trust}
        ports: ["127.0.0.1:5432:5432"]
        options: --health-cmd "pg_isready -h localhost" --health-interval 2s --health-retries 30
    env: {PGHOST: localhost, PGUSER: postgres}
    steps:
      - uses: actions/checkout@v4
      # SCANBOUND_TARBALL is where you keep what `./dev package` made.
      - run: curl -fsSL "$TARBALL" | sudo tar -xz -C /usr/local --strip-components 1
        env: {TARBALL: "${{ vars.SCANBOUND_TARBALL }}"}
      - run: psql -v ON_ERROR_STOP=1 -f db/schema.sql # Or your own migration command.
      - run: scanbound gate contracts/*.yaml --format github
