-- For contracts/job_queue.yaml: two queues with 10,000 jobs each.
CREATE TABLE jobs (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  queue text NOT NULL,
  state text NOT NULL DEFAULT 'waiting',
  run_at timestamptz NOT NULL,
  payload text NOT NULL
);
CREATE INDEX jobs_waiting_idx ON jobs (queue, run_at) WHERE state = 'waiting';
INSERT INTO jobs (queue, run_at, payload)
SELECT (ARRAY['mail', 'reports'])[1 + n % 2], now() - interval '1 day' + n * interval '1 s', repeat('.', 200)
FROM generate_series(1, 20000) AS n;
ANALYZE jobs;
