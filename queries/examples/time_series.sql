-- For contracts/time_series.yaml: 50 devices that report every 10 minutes, in a partition for each day.
CREATE TABLE readings (
  device_id integer NOT NULL,
  at timestamptz NOT NULL,
  value double precision NOT NULL,
  PRIMARY KEY (device_id, at)
) PARTITION BY RANGE (at);
CREATE TABLE readings_0101 PARTITION OF readings FOR VALUES FROM ('2026-01-01Z') TO ('2026-01-02Z');
CREATE TABLE readings_0102 PARTITION OF readings FOR VALUES FROM ('2026-01-02Z') TO ('2026-01-03Z');
CREATE TABLE readings_0103 PARTITION OF readings FOR VALUES FROM ('2026-01-03Z') TO ('2026-01-04Z');
CREATE TABLE readings_0104 PARTITION OF readings FOR VALUES FROM ('2026-01-04Z') TO ('2026-01-05Z');
INSERT INTO readings
SELECT device, at, sin(device + extract(epoch FROM at))
FROM generate_series('2026-01-01Z'::timestamptz, '2026-01-04 23:50Z', '10 min') AS at, generate_series(1, 50) AS device
ORDER BY at;
ANALYZE readings;
