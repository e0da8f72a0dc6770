# yaml-language-server: $schema=contract.schema.json
# A partitioned time series: one device's readings in a window, whole or not at all.
# Its schema, with sample rows, is ../queries/examples/time_series.sql.
format: 1
name: time_series

limits:
  rows: 1024

# The planner prefers a bitmap scan and a sort, which read the whole window first. The application must set these too.
settings:
  enable_seqscan: "off"
  enable_bitmapscan: "off"
  enable_sort: "off"

selectors:
  readings_between:
    sql: SELECT at, value FROM readings WHERE device_id = $1 AND at >= $2 AND at < $3 ORDER BY at LIMIT 1025
    index: readings_pkey  # the parent index
    range: [device_id, at]
    params:  # the two days around a row, so that the window crosses partitions
      - {name: device, from: device_id}
      - {name: since, from: "at - interval '1 day'"}
      - {name: until, from: "at + interval '1 day'"}
