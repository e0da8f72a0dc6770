# yaml-language-server: $schema=contract.schema.json
# A SKIP LOCKED job queue. Finished jobs leave dead entries at its head, and while an old snapshot keeps them, every
# worker crosses them all. Its schema, with sample rows, is ../queries/examples/job_queue.sql.
format: 1
name: job_queue

limits:
  rows: 10
  time: 100ms
  buffers: 200  # a busy queue always has some dead entries at its head

selectors:
  next_jobs:
    # A probe leaves the locking clause out, so it takes no job, and does not count those that other workers hold.
    sql: |
      SELECT id, payload FROM jobs
      WHERE queue = $1 AND state = 'waiting' AND run_at <= now()
      ORDER BY run_at
      LIMIT 10
      FOR UPDATE SKIP LOCKED
    index: jobs_waiting_idx
    range: [queue]
    params:
      - {name: queue, from: queue}
    samples: [[mail], [reports]]  # listed, since a drained queue has no row to be found by
    overflow: page
