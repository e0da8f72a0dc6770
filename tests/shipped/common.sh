# shellcheck shell=bash
# What the parts share. They run from the repository's root, and write only in $SCRATCH.
set -euo pipefail
: "${SCRATCH:?use ./dev shipped}"

say() { echo "${0##*/}: $*"; }

fail() {
  say "$*" >&2
  exit 1
}

# start NAME COMMAND...: runs a server until the part ends. Its log is shown if the part fails.
start() { "${@:2}" >"$SCRATCH/$1.log" 2>&1 & }

# within SECONDS CLAIM COMMAND...: repeats the command until it succeeds, which proves the claim.
within() {
  local deadline=$((SECONDS + $1))
  until "${@:3}" >"$SCRATCH/last-attempt.log" 2>&1; do
    ((SECONDS < deadline)) || fail "FAILED: $2"
    sleep 0.5
  done
  say "$2"
}

# expect CLAIM COMMAND...: the same with one attempt.
expect() { within 0 "$@"; }

# prints PATTERN COMMAND...: the command succeeds, and a line of its output matches.
prints() {
  local output
  output=$("${@:2}") && echo "$output" && grep -qE -- "$1" <<<"$output"
}

# exits CODE PATTERN COMMAND...: the same for a command that must fail.
exits() {
  local output code=0
  output=$("${@:3}" 2>&1) || code=$?
  echo "exit code $code: $output"
  ((code == $1)) && grep -qE -- "$2" <<<"$output"
}

get() { curl --silent --show-error --noproxy '*' --max-time 5 "${@:2}" "http://127.0.0.1:$1"; }

status_is() { prints "^$1\$" jq -r .status <(get 10199/health); }

sql() { "$PG_BIN/psql" -qAtX -v ON_ERROR_STOP=1 -h "$SCRATCH/postgres" -p 5432 -U postgres -d "${2:-shop}" -c "$1"; }

create_index() { sql 'CREATE INDEX orders_tenant_idx ON orders (tenant_id, id)'; }

# Starts the database that the example in deploy/kubernetes/scanbound.yaml describes. That example's files go to
# $SCRATCH/config, with loopback for both addresses, and the token and the password to $SCRATCH/secrets.
start_shop() {
  local as_nobody=(setpriv --reuid nobody --regid nogroup --clear-groups env --chdir /) data=$SCRATCH/postgres
  install -d -o nobody "$data"
  "${as_nobody[@]}" "$PG_BIN/initdb" -D "$data" -U postgres -E UTF8 --locale C --no-sync \
    --auth-local trust --auth-host scram-sha-256 >/dev/null
  start postgres "${as_nobody[@]}" "$PG_BIN/postgres" -D "$data" -k "$data" -h 127.0.0.1 -p 5432 -F \
    -c shared_preload_libraries=pg_stat_statements
  within 60 "PostgreSQL is up" sql 'CREATE DATABASE shop' postgres

  mkdir "$SCRATCH/config" "$SCRATCH/secrets"
  openssl rand -hex 24 >"$SCRATCH/secrets/token"
  openssl rand -hex 24 >"$SCRATCH/secrets/password"
  sql "CREATE TABLE orders AS SELECT id, id / 100 AS tenant_id, id % 500 AS total FROM generate_series(1, 50000) AS id;
       CREATE ROLE scanbound LOGIN PASSWORD '$(<"$SCRATCH/secrets/password")' IN ROLE pg_monitor;
       GRANT SELECT ON orders TO scanbound; CREATE EXTENSION pg_stat_statements"
  create_index
  sql 'VACUUM ANALYZE'

  local file
  for file in scanbound.yaml shop.yaml; do
    /usr/bin/python3 -c 'import sys, yaml; print(next(yaml.safe_load_all(sys.stdin))["data"][sys.argv[1]], end="")' "$file" \
      <deploy/kubernetes/scanbound.yaml | sed -E 's/0\.0\.0\.0|shop-db/127.0.0.1/' >"$SCRATCH/config/$file"
  done
}

# Has buildah and podman keep their images in $SCRATCH, and need no service of the machine.
use_containers() {
  export PATH=$TOOLS/containers/bin:$PATH TMPDIR=$SCRATCH PODMAN_IGNORE_CGROUPSV1_WARNING=1
  export CONTAINERS_STORAGE_CONF=$SCRATCH/storage.conf CONTAINERS_CONF_OVERRIDE=$SCRATCH/containers.conf
  cat >"$CONTAINERS_STORAGE_CONF" <<TOML
storage = {driver = "vfs", graphroot = "$SCRATCH/images", runroot = "$SCRATCH/run"}
TOML
  cat >"$CONTAINERS_CONF_OVERRIDE" <<TOML
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"] # The defaults are higher than some machines allow.
log_driver = "k8s-file"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
helper_binaries_dir = ["$TOOLS/containers/lib/podman"]
lock_type = "file"
runtime = "runc" # crun does not support a machine with both versions of control groups.
TOML
}
