# yaml-language-server: $schema=contract.schema.json
# Keyset pagination: each page of a tenant's orders costs the same, however deep it is.
# Its schema, with sample rows, is ../queries/examples/pagination.sql.
format: 1
name: pagination

limits:
  rows: 50
  time: 200ms

# Near a tenant's last page, the planner expects few rows, and may collect and sort them all. The application sets this too.
settings:
  enable_sort: "off"

selectors:
  orders_page:
    sql: SELECT id, total FROM orders WHERE tenant_id = $1 AND id > $2 ORDER BY id LIMIT 50
    index: orders_pkey
    range: [tenant_id]
    params:
      - {name: tenant, from: tenant_id}
      - {name: after, from: id - 1}  # the page that starts at this row
    overflow: page
