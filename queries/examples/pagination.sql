-- For contracts/pagination.yaml: 100 tenants with 1,000 orders each.
CREATE TABLE orders (
  tenant_id integer NOT NULL,
  id bigint GENERATED ALWAYS AS IDENTITY,
  total numeric(10, 2) NOT NULL,
  PRIMARY KEY (tenant_id, id)
);
INSERT INTO orders (tenant_id, total) SELECT n % 100, n % 997 FROM generate_series(1, 100000) AS n;
ANALYZE orders;
